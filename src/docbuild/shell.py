"""Reads shell scripts, as far as that can be done without a shell."""

import re
import shlex
from collections.abc import Iterator

_BETWEEN = re.compile(r"&&|\|\||\n|;\s+(?=[a-z]+(?:\s|$))(?!python_|sys_|platform_|os_|implementation_)")
_BEFORE_THE_PROGRAM = re.compile(r"\w+=.*|then|else|do|time|env|sudo|exec", re.DOTALL)


def split_commands(script: str) -> Iterator[tuple[str, ...]]:
    """The words of each simple command, from the program's name on."""
    for line in _BETWEEN.split(script.replace("\\\n", " ")):
        try:
            words = shlex.split(line, comments=True)
        except ValueError:
            continue
        while words and _BEFORE_THE_PROGRAM.fullmatch(words[0]):
            del words[0]
        if words:
            yield tuple(words)


def is_plain(script: str) -> bool:
    """Whether all of its commands run, where it starts, and on the files that they spell out."""
    return not re.search(r"(^|[\s;&(])(cd|pushd|if|case|for)\s|\*\.(whl|tar)|install .*\$", script)


def values_of(words: tuple[str, ...], *options: str) -> list[str]:
    """What a command gives for these options, as `-e docs` or as `--env=docs`."""
    parts = [part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return [parts[number + 1] for number, part in enumerate(parts[:-1]) if part in options]
