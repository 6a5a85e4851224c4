"""Evaluates GitHub Actions' expressions and ref filters, by the rules in its documentation."""

import json
import math
import re

_TOKEN = re.compile(r"\s*('(?:[^']|'')*'|[\w.-]+|&&|\|\||[=!]=|[!(),])")
_EMBEDDED = re.compile(r"\$\{\{(.*?)}}", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS = {
    "contains": lambda whole, part: text(part).lower() in text(whole).lower(),
    "startsWith": lambda whole, part: text(whole).lower().startswith(text(part).lower()),
    "format": lambda form, *values: form.format(*map(text, values)),
    "fromJSON": json.loads,
}


def text(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _is_true(value):
    return value not in (None, False, 0, "")


def _number(value):
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return math.nan


def _equal(left, right):
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    return _number(left) == _number(right)


def evaluate(expression, contexts):
    """`contexts` holds the status functions too. Anything unknown fails, but for a missing property."""
    tokens = _TOKEN.findall(expression)
    assert not _TOKEN.sub("", expression).strip(), expression

    def take(*wanted):
        return tokens.pop(0) if tokens and tokens[0] in wanted else None

    def either():
        value = both()
        while take("||"):
            other = both()
            value = value if _is_true(value) else other
        return value

    def both():
        value = comparison()
        while take("&&"):
            other = comparison()
            value = other if _is_true(value) else value
        return value

    def comparison():
        value = single()
        while operator := take("==", "!="):
            value = _equal(value, single()) == (operator == "==")
        return value

    def arguments():
        values = []
        while not take(")"):
            values.append(either())
            take(",")
        return values

    def single():
        token = tokens.pop(0)
        if token == "!":
            return not _is_true(single())
        if token == "(":
            (value,) = arguments()
            return value
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token in _CONSTANTS or token.isdigit():
            return json.loads(token)
        if take("("):
            return (_FUNCTIONS | contexts)[token](*arguments())
        first, *keys = token.split(".")
        value = contexts[first]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    value = either()
    assert not tokens, expression
    return value


def fill(value, contexts):
    return _EMBEDDED.sub(lambda found: text(evaluate(found[1], contexts)), text(value))


def bare(expression):
    whole = _EMBEDDED.fullmatch(expression.strip())
    return whole[1] if whole else expression


def holds(condition, contexts, *, success, failure):
    """Whether a job or step runs. A condition with no status function has `success() &&` before it."""
    condition = bare(condition or "success()")
    status = {"success": success, "failure": failure, "cancelled": False, "always": True}
    if not success and not re.search(rf"\b({'|'.join(status)})\(", condition):
        return False
    functions = {name: lambda answer=answer: answer for name, answer in status.items()}
    return _is_true(evaluate(condition, contexts | functions))


def matches(patterns, name):
    """Whether a `branches` or `tags` filter lets this name through."""
    special = {"**": ".*", "*": "[^/]*", "+": "+", "?": "?"}

    def part(found):
        return special.get(found[0]) or (found[0] if found[0][0] == "[" else re.escape(found[0][-1]))

    return any(re.fullmatch(re.sub(r"\\.|\*\*|\[.*?]|.", part, pattern), name) for pattern in patterns)
