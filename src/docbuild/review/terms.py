"""The `terms` check: finds wrong spellings in the built pages' prose, then their lines in the sources."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from docbuild.content import pages
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding

_NOT_PROSE = (
    "pre, code, tt, kbd, samp, var, cite, svg, .math, .sig, .classifier, .toctree-wrapper, .contents, "
    "table.autosummary, .guilabel, .menuselection, .command, .program, a:not(.toc-backref)"
)
_BLOCKS = "p, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6, div, figcaption, caption, summary"
_CODE = "\ufffc"  # Stands where code or a reference was.
_MARKUP = re.compile(r"(?::[\w:-]+:|\{[\w:-]+\})?(`+)[^`]+\1|\[[^]\n]*\]\([^)\n]*\)")
_CONTEXT = 5


def terms(checked: CheckedDocs) -> Iterator[Finding]:
    spellings = checked.workspace.settings.check_terms
    patterns = {wrong: _pattern(wrong) for wrong in spellings if wrong.strip() and wrong != spellings[wrong]}
    in_library = {
        wrong: _candidates(checked, pattern, checked.library_files) for wrong, pattern in patterns.items()
    }
    for page in filter(pages.is_written, checked.pages if patterns else ()):
        sources = checked.sources_of(page)
        taken = set()
        for text, is_heading in _prose(pages.main_content(pages.parse(checked.read(page)))):
            for wrong, pattern in patterns.items():
                for match in re.finditer(pattern, text):
                    if _is_right(match, spellings[wrong], is_heading):
                        continue
                    candidates = _candidates(checked, pattern, sources) + in_library[wrong]
                    wanted = _neighbours(match)
                    best = max(
                        candidates,
                        key=lambda item: (_likeness(wanted, item[3]), item[:3] not in taken),
                        default=None,
                    )
                    # Words that are in none of the project's files are not the project's to mend.
                    if best:
                        taken.add(best[:3])
                        yield Finding(best[0], best[1], "terms", f'write "{spellings[wrong]}", not "{wrong}"')


def _pattern(wrong: str) -> str:
    """The term as a word of its own, and not as a part of a name, a path or an address."""
    return r"(?<![\w/@])(?<!\w\.)" + r"\s+".join(map(re.escape, wrong.split())) + r"(?![\w(@]|\.\w)"


def _prose(main: LexborNode) -> Iterator[tuple[str, bool]]:
    """Each block's own text, and whether it is a heading."""
    for node in reversed(main.css("dt")):
        if pages.is_signature(node):
            node.decompose()
        elif pages.words(node).rstrip(":") == "Return type" and node.parent:
            value = node.next
            while value is not None and value.tag != "dd":
                value = value.next
            if value is not None:
                value.replace_with(_CODE)
    for node in reversed(main.css(_NOT_PROSE)):
        node.replace_with(_CODE)
    for node in reversed(main.css(_BLOCKS)):
        text = pages.words(node)
        if any("field-list" in pages.classes(outer) for outer in pages.ancestors(node)):
            text = re.sub(r"^\S+( \(.*?\))? \u2013 ?", "", text)  # A parameter's name and type.
        yield text, bool(re.fullmatch(r"h\d|th|caption", node.tag or "")) or "rubric" in pages.classes(node)
        if node.mem_id != main.mem_id:
            node.replace_with(" ")
    if not main.css_matches(_BLOCKS):
        yield pages.words(main), False


def _is_right(match: re.Match[str], right: str, is_heading: bool) -> bool:
    text, wrong = match.string, match[0]
    # "Tensor" may be a part of its own correction, "Tensor object".
    if any(
        text.startswith(right, match.start() - part.start()) for part in re.finditer(re.escape(wrong), right)
    ):
        return True
    if wrong != right[:1].upper() + right[1:]:
        return False
    # The capital is then a matter of grammar at the start of a sentence, and in a title-cased heading.
    starts = re.search(r"(^|[.!?:]['\")\u201d]? )[('\"\u201c\d. ]*$", text[: match.start()])
    others = [word for word in re.findall(r"[^\W\d]{4,}", text)[1:] if word not in (wrong, "with", "from")]
    return bool(starts) or (is_heading and all(word[0].isupper() for word in others))


_Candidate = tuple[str, int, int, tuple[list[str], list[str]]]


def _candidates(checked: CheckedDocs, pattern: str, paths: list[str]) -> list[_Candidate]:
    found = []
    for path, line, match in checked.occurrences(pattern, paths):
        start = match.string.rfind("\n", 0, match.start()) + 1
        spans = _MARKUP.finditer(match.string[start : match.end() + 200].partition("\n")[0])
        if not any(span.start() <= match.start() - start < span.end() for span in spans):
            found.append((path, line, match.start(), _neighbours(match)))
    return found


def _neighbours(match: re.Match[str]) -> tuple[list[str], list[str]]:
    """The words before a match, nearest first, and those after it."""
    before = _MARKUP.sub("", match.string[max(0, match.start() - 150) : match.start()])
    after = _MARKUP.sub("", match.string[match.end() : match.end() + 150])
    return re.findall(r"[^\W_]+", before)[::-1][:_CONTEXT], re.findall(r"[^\W_]+", after)[:_CONTEXT]


def _likeness(first: tuple[list[str], list[str]], second: tuple[list[str], list[str]]) -> int:
    sides = zip(first, second, strict=True)
    return sum(a == b for ours, theirs in sides for a, b in zip(ours, theirs, strict=False))
