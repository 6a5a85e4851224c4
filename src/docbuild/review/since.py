"""The `since` check: objects and parameters that the last release lacks, and that no note dates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.version import Version
from selectolax.lexbor import LexborNode

from docbuild import source
from docbuild.content import pages
from docbuild.history import api, lineages
from docbuild.pipeline.building.build import build
from docbuild.pipeline.editing.published import open_site
from docbuild.progress import job, log
from docbuild.records import Api
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding


class _Note(NamedTuple):
    is_new: bool  #: Whether it is about a version after the last release.
    is_addition: bool
    words: set[str]
    parameters: set[str]  #: Those in whose description it stands.


def since(checked: CheckedDocs) -> Iterator[Finding]:
    last = _last_release(checked)
    if last is None:
        log.warning("There is no earlier release to compare with, so `since` finds nothing.")
        return
    release, old = last
    new = api.from_pages(lambda path: checked.read(path) if path in checked.files else None)
    added, gained = set(), {}
    for steps in lineages.trace({"old": old, "new": new}) if old.objects else ():
        name = next(step["name"] for step in reversed(steps) if "name" in step)
        added |= {name for step in steps if step["how"] == "added"}
        gained[name] = [each for step in steps for key in ("added", "named") for each in step.get(key, ())]
    for name, item in new.objects.items():
        owner = name.rpartition(".")[0]
        if name in added and owner in added and new.objects[owner].kind != "module":
            continue  # One note on a new class is enough.
        if name not in added and not gained.get(name):
            continue
        notes = _notes(checked, item.address, release)
        if name in added and owner in added:
            notes += _notes(checked, new.objects[owner].address, release)
        if name in added and not any(note.is_new or note.is_addition for note in notes):
            yield _finding(checked, name, item.address, f"the new {item.kind} {name} has no `versionadded`")
        for parameter in _undated(gained.get(name, []), notes):
            message = f"the new parameter `{parameter}` of {name} has no `versionadded` or `versionchanged`"
            yield _finding(checked, name, item.address, message)


def _undated(parameters: list[str], notes: list[_Note]) -> list[str]:
    """A new note that names none of them is taken to be about them all."""
    left = set(parameters)
    for note in notes:
        if note.parameters and (note.is_new or note.is_addition):
            left -= note.parameters
        elif note.is_new:
            left -= note.words.intersection(parameters) or set(parameters)
    return sorted(left)


def _notes(checked: CheckedDocs, address: str, release: Version) -> list[_Note]:
    tree, anchor = pages.parse(checked.read(api.page_of(address))), address.partition("#")[2]
    target = next((node for node in tree.css("[id]") if pages.attribute(node, "id") == anchor), None)
    body = target and _scope(target)
    found = []
    for label in body.css(".versionmodified") if body else ():
        note = next((node for node in pages.ancestors(label) if node.tag == "div"), label)
        scope, kind = _scope(note), pages.attribute(note, "class")
        if body and scope and scope.mem_id == body.mem_id and re.search("added|changed", kind):
            number = re.search(r"\d+(\.\d+)*", pages.words(label))
            is_new = not number or Version(number[0]) > release
            words = set(re.findall(r"\w+", pages.words(note).replace(pages.words(label), "")))
            found.append(_Note(is_new, "added" in kind, words, _described(note, body)))
    return found


def _scope(node: LexborNode) -> LexborNode | None:
    """The description of the object, or the section of the module, that a node is in."""
    for outer in (node, *pages.ancestors(node)):
        is_object = outer.tag == "dl" and any(each.tag == "dt" and each.id for each in outer.iter())
        if is_object or outer.tag == "section" or "section" in pages.classes(outer):
            return outer
    return None


def _described(note: LexborNode, body: LexborNode) -> set[str]:
    item = next((node for node in pages.ancestors(note) if node.tag in ("li", "dd")), None)
    if item is None or item.parent is None or item.parent.mem_id == body.mem_id:
        return set()
    term = item if item.tag == "li" else item.prev
    while term is not None and term.tag not in ("li", "dt"):
        term = term.prev
    name = (term and term.css_first("strong")) or item.css_first("strong") or term
    return set(re.findall(r"\w+", pages.words(name)))


def _finding(checked: CheckedDocs, name: str, address: str, message: str) -> Finding:
    """At the docstring, or else where a page names the object."""
    for item in checked.library.docstrings:
        if item.name == name:
            return Finding(checked.relative(item.place.file), item.place.docstring_line, "since", message)
    short, sources = re.escape(re.split(r"\.|::", name)[-1]), checked.sources_of(api.page_of(address))
    # In other languages than Python, a type or another spelling may come before the name.
    lead = r"[\w.]*" if address.endswith((f"#{name}", f"#module-{name}")) else r"[^(\n]*"
    places = (
        (path, line)
        for pattern, paths in (
            (rf"(?m)^.*(\.\. [\w:-]+::|\}}) +{lead}(?<![\w-]){short}(?![\w-])", sources),
            (rf"(?m)^[ \t]*((async )?def |class ){short}\b|^[ \t]*{short} *[:=]", checked.library_files),
        )
        for path, line, _ in checked.occurrences(pattern, paths)
    )
    return Finding(*next(places, (next(iter(sources), checked.configuration), 1)), "since", message)


def _last_release(checked: CheckedDocs) -> tuple[Version, Api] | None:
    """From the site's record where there is one, which spares a build."""
    project, revision = checked.project, checked.workspace.checkout.revision
    with open_site(project) as site:
        last = source.last_release(
            project, revision, checked.workspace.environment.version, site.manifest.release_tags
        )
        if last is None:
            return None
        release, tag = last
        for entry in site.manifest.versions:
            if entry.ref == tag and (recorded := site.api(entry.name)):
                return release, recorded
    with (
        job(tag),
        build(
            project, source.resolve(project, f"refs/tags/{tag}"), checked.options, to_compare=True
        ) as built,
    ):
        return release, built.rendered.api or Api({})
