"""The checks that compare the docs with the library's code: `coverage` and `docstrings`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from docstring_parser import ParseError, google, numpydoc

from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding

_MAIN_TITLES = ("Args", "Arguments", "Parameters", "Params")
_MORE_TITLES = ("Keyword Args", "Keyword Arguments", "Other Parameters", "Kwargs", "Attributes")
# docstring_parser refuses a whole docstring for a role at the start of a line or a type with a space,
# and both are common in Sphinx's style.
_FIELD = re.compile(
    r"^:(?:(?P<main>param|parameter|arg|argument)|(?P<extra>key|keyword|kwarg|kwparam)|ivar|var) "
    r"(?:.*? )??(?P<names>[\\*]*\w+\\?_?(?:, ?[\\*]*\w+)*) ?:(?:\s|$)",
    re.MULTILINE,
)
_DEFERRAL = re.compile(
    r"(?i)\b(same|differ\w*|other|remaining|rest|see|like|wrapper|addition\w*)\b[^.`]{0,60}`"
)


@dataclass
class ParameterList:
    """The names that a docstring describes."""

    main: list[str] = field(default_factory=list)  #: Those of the usual parameter section.
    extra: list[str] = field(default_factory=list)  #: Keyword arguments, listed apart.
    attributes: list[str] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        return {name.lstrip("*") for name in self.main + self.extra + self.attributes}


def coverage(checked: CheckedDocs) -> Iterator[Finding]:
    for item in checked.library.undocumented:
        message = f"no page documents the {item.kind} {item.name}"
        yield Finding(checked.relative(item.place.file), item.place.line, "coverage", message)


def docstrings(checked: CheckedDocs) -> Iterator[Finding]:
    for item in checked.library.docstrings:
        if item.parameters is None:
            continue
        missing, unknown = disagreements(item.text, item.parameters, item.related)
        path, line = checked.relative(item.place.file), item.place.docstring_line
        for name in (name for name in missing if name not in item.implied):
            yield Finding(path, line, "docstrings", f"{item.name} does not describe its parameter `{name}`")
        for name in unknown:
            yield Finding(path, line, "docstrings", f"{item.name} has no parameter `{name}`")


def disagreements(text: str, parameters: list[str], related: list[str]) -> tuple[list[str], list[str]]:
    """The parameters that a docstring's list lacks, and the entries that are no parameters."""
    listed = parameter_list(text)
    described = listed.names.union(*(parameter_list(other).names for other in related))
    # A first line such as `add(input, other) -> Tensor` takes the place of the signature.
    if re.match(r"[\w.]+\(.*(\)( *->.*)?|[,\\])$", text.partition("\n")[0]):
        return [], []
    receiver = parameters[:1] if parameters[:1] in (["self"], ["cls"], ["mcs"], ["mcls"]) else []
    missing = [
        name for name in parameters if name not in described and name not in receiver and name[0] not in "*_"
    ]
    accepted = {name.lstrip("*") for name in parameters}
    # With `*args` or `**kwargs`, an entry may describe what goes into them.
    open_ended = any(
        name.startswith("*") and name.lstrip("*") not in described for name in parameters
    ) or any(name.startswith("**") for name in parameters)
    unknown = [name for name in listed.main + listed.extra if name.lstrip("*") not in accepted]
    only_starred = all(f"**{name.lstrip('*')}" in (*parameters, "**kwargs") for name in listed.main)
    # "Takes the same arguments as `other`, and also ..." lists a few on purpose.
    defers = _DEFERRAL.search(text) and len(missing) >= max(3, len(parameters) - len(missing))
    return [] if only_starred or defers else missing, [] if open_ended else list(dict.fromkeys(unknown))


def parameter_list(text: str) -> ParameterList:
    """Read a docstring in Google's, NumPy's or Sphinx's style."""
    found = ParameterList()

    def add(title: str, written: str) -> None:
        names = [name.strip(" `") for name in re.split(r",|/| and ", re.split(r"[(\[:]", written)[0])]
        names = [name.replace("\\", "") for name in names]
        group = (
            found.main
            if title in _MAIN_TITLES
            else found.attributes
            if title == "Attributes"
            else found.extra
        )
        names = [name for name in names if name not in ("", "...", "None")]
        # Anything else is a sentence.
        if all(name.lstrip("*").isidentifier() for name in names):
            group.extend(names)

    for match in _FIELD.finditer(text):
        add("Args" if match["main"] else "Kwargs" if match["extra"] else "Attributes", match["names"])
    for title in (*_MAIN_TITLES, *_MORE_TITLES):
        if title in text:
            for written in _entries(text, title):
                add(title, written)
    return found


def _entries(text: str, title: str) -> list[str]:
    # One section at a time, so that a slip in another does not hide this one.
    if re.search(rf"^{title}:[ \t]*$", text, re.MULTILINE):
        if text.startswith(f"{title}:\n") and not text[len(title) + 1 :].lstrip("\n").startswith(" "):
            text = re.sub(r"\n(?=[^\n])", "\n    ", text.split("\n\n")[0])  # Trimming took its indentation.
        try:
            section = google.Section(title, "param", google.SectionType.MULTIPLE)
            return [item.args[1] for item in google.GoogleParser([section]).parse(f"\n{text}").params]
        except ParseError:
            return []
    section_text = re.search(
        rf"^{title}[ \t]*\n-{{3,}}[ \t]*\n(?s:(.*?))(?=^\S.*\n-{{3,}}[ \t]*$|\Z)", text, re.MULTILINE
    )
    if not section_text:
        return []
    return [item.args[1] for item in numpydoc.ParamSection(title, "param").parse(section_text[1])]
