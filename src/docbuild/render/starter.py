"""Writes a Sphinx project for a library that has none: its README, its pages and an API reference."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from docbuild.errors import DocbuildError
from docbuild.guest.protocol import ApiListing, Failure, ListApi, Member, Module
from docbuild.paths import walk
from docbuild.progress import log
from docbuild.records import BuildWarning, Checkout, Workspace
from docbuild.render.failures import of_import
from docbuild.render.guest_process import Guest
from docbuild.render.own_autodoc import OwnAutodoc
from docbuild.render.readme import FrontPage, heading
from docbuild.templating import TEMPLATES
from docbuild.text import decode

#: A module with more public names than this, or more characters in their docstrings, gets a page for each.
MOST_NAMES = 20
MOST_TEXT = 30_000

_LEDGER = ".docbuild-starter.json"
_MARK = b"# docbuild: default docs"
_EXCLUDED = ["_build", "_static", "_templates", ".*", "**/.*", "node_modules"]
#: Pins that are too old for the event by which `conf.py` rewrites the README's links.
_LACKS_INCLUDE_READ = re.compile(r"(?i)(sphinx==([1-6]|7\.[0-2])|myst.parser==[0-2])\.")
_TOCTREE = re.compile(
    r"^([ \t]*)\.\. toctree::.*\n((?:\1[ \t]+.*\n|[ \t]*\n)*)|\{toctree\}((?s:.*?))^(?:```|:::)", re.M
)


@dataclass
class _ModulePage:
    name: str
    members: list[Member]
    automatic: bool
    elsewhere: bool  #: Whether one of the project's own pages has the module's docstring.
    lazy: bool
    parent: "_ModulePage | None" = None
    children: list[str] = field(default_factory=list)

    @property
    def large(self) -> bool:
        return len(self.members) > MOST_NAMES or sum(member.size for member in self.members) > MOST_TEXT

    @property
    def in_menu(self) -> bool:
        return self.parent is None or self.parent.parent is None


def write_starter(workspace: Workspace) -> list[BuildWarning]:
    """Write the project into the docs folder, unless there is a `conf.py`. Returns the modules left out."""
    if workspace.checkout.conf is not None:
        return []
    docs = workspace.checkout.docs
    listing, omitted = _list_api(workspace)
    files, front = _assemble(workspace, listing)
    for name in _written_earlier(docs) - files.keys():
        (docs / name).unlink()
    for name, data in files.items():
        path = docs / name
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    root = workspace.checkout.root.resolve()
    ledger = {
        "files": {name: _digest(data) for name, data in files.items()},
        "origins": {
            name: (source.relative_to(root).as_posix(), front.shifts.get(name, 0))
            for source, name in front.pages.items()
            if source.is_relative_to(root)
        },
    }
    (docs / _LEDGER).write_text(json.dumps(ledger, sort_keys=True))
    return omitted


def is_default(checkout: Checkout) -> bool:
    """Whether these are the default docs, also once `init` has written them."""
    return checkout.conf is None or _MARK in checkout.conf.read_bytes()


def origins(checkout: Checkout) -> dict[str, tuple[str, int]]:
    """For each page made from a document such as the README: that file, and the lines added above it.

    Both paths are from the top of the repository.
    """
    found = {} if checkout.conf else _ledger(checkout.docs).get("origins", {})
    docs = checkout.docs.relative_to(checkout.root)
    return {(docs / name).as_posix(): (path, shift) for name, (path, shift) in found.items()}


def generated(checkout: Checkout) -> set[str]:
    """The files that docbuild wrote into the checkout, from the top of the repository."""
    docs = checkout.docs.relative_to(checkout.root)
    return {
        (docs / name).as_posix()
        for name in ([] if checkout.conf else _ledger(checkout.docs).get("files", []))
    }


def starter_files(workspace: Workspace) -> dict[str, bytes]:
    """The project's files, by their paths in the docs folder. None takes the place of a user's file."""
    is_too_old = any(map(_LACKS_INCLUDE_READ.match, workspace.environment.packages.pins))
    files, front = _assemble(workspace, _list_api(workspace)[0], relinks_later=not is_too_old)
    for source, page in front.copies.items():
        log.info(f"{page} is a copy of {source.name}, and will not follow it.")
    return files


def _assemble(
    workspace: Workspace, listing: list[Module], relinks_later: bool = False
) -> tuple[dict[str, bytes], FrontPage]:
    checkout, environment = workspace.checkout, workspace.environment
    ours = _written_earlier(checkout.docs)
    theirs = set(walk(checkout.docs)) - ours
    written = (name for name in sorted(theirs) if name.endswith((".md", ".rst")) and "generated/" not in name)
    modules = _module_pages(
        listing, OwnAutodoc(decode((checkout.docs / name).read_bytes()) for name in written)
    )
    folder = "api"
    while any(re.match(rf"{folder}(\.(md|rst)$|/(?!generated/))", name) for name in theirs):
        folder = "reference" if folder == "api" else f"{folder}-api"
    filenames = _filenames(modules)
    _remove_stale_stubs(checkout.docs / folder / "generated", modules, filenames)
    pages = {
        name.rsplit(".", 1)[0]: name
        for name in sorted(theirs)
        if name.endswith((".md", ".rst"))
        and not name.startswith(f"{folder}/generated/")
        and not any(fnmatchcase(part, pattern) for part in name.split("/") for pattern in _EXCLUDED)
    }

    packages = {module.name.split(".")[0] for module in listing}
    foreign = len(packages) == 1 and not packages & environment.modules.keys()
    title = (None if foreign else environment.distribution) or min(packages, default=checkout.project.name)
    front = FrontPage(checkout, set(pages), relinks_later)
    # The user's own front page stays as it is, so the navigation then needs a page to itself.
    root = "index" if "index" not in pages else "contents" if "contents" not in pages else "all-contents"
    root_file = front.write(title) if root == "index" else f"{root}.rst"
    files = front.files
    files.setdefault(root_file, f"{heading('Contents', '=')}\n".encode())

    linked = [name.rsplit(".", 1)[0] for name in front.pages.values() if name != root_file]
    unlisted = sorted(pages.keys() - _listed(checkout.docs, pages), key=lambda page: (page != "index", page))
    navigation = _render(
        "navigation.rst",
        pages=unlisted + linked,
        hidden=root == "index",
        modules=[f"{folder}/{module.name}" for module in modules if module.in_menu],
    ).strip()
    if root_file.endswith(".md"):
        navigation = f"```{{eval-rst}}\n{navigation}\n```"
    files[root_file] = files[root_file].rstrip() + f"\n\n{navigation}\n".encode()

    for module in modules:
        bases = sorted({base for member in module.members for base in member.bases})
        files[f"{folder}/{module.name}.rst"] = _render(
            "module.rst", **vars(module), large=module.large, bases=bases
        ).encode()
    for template in (TEMPLATES / "starter/_templates").iterdir():
        files[f"_templates/{template.name}"] = template.read_bytes()
    files["conf.py"] = _render(
        "conf.py",
        project=title,
        root=root,
        theme=workspace.settings.theme,
        excluded=_EXCLUDED,
        static=any(name.startswith("_static/") for name in theirs | files.keys()),
        filenames=filenames,
        links=front.links,
        bases={name: member.bases for name, member in _own_pages(modules) if member.bases},
    ).encode()
    return {name: data for name, data in files.items() if name not in theirs}, front


def _module_pages(listing: list[Module], own: OwnAutodoc) -> list[_ModulePage]:
    """The modules that get a page, each with its place in the navigation."""
    found = list(map(own.rest, listing))
    filled = [module.name for module in found if module.members]
    names = {module.name for module in found}
    pages = {
        module.name: _ModulePage(
            module.name, module.members, module.automatic, module.name in own.modules, module.lazy
        )
        for module in found
        if (
            module.name.rpartition(".")[0] not in names
            and found == listing
            and module.name not in own.modules
        )
        or any(f"{name}.".startswith(f"{module.name}.") for name in filled)
    }
    for name, page in pages.items():
        page.parent = pages.get(name.rpartition(".")[0])
        if page.parent:
            page.parent.children.append(name)
    return list(pages.values())


def _list_api(workspace: Workspace) -> tuple[list[Module], list[BuildWarning]]:
    settings, guest = workspace.settings, Guest(workspace)
    modules = list(settings.modules or workspace.environment.modules)
    listing = guest.request(ListApi(modules, list(settings.check_ignore), str(workspace.checkout.project)))
    remedy = (
        "Fix the module or add what it needs to `install`. To document other modules, set `modules`; "
        "to leave this one out, name it in `check.ignore`."
    )
    if not isinstance(listing, ApiListing):
        printed = guest.output() + (listing.traceback if isinstance(listing, Failure) else "")
        raise DocbuildError("library-import", "Importing the library ended Python.", remedy, printed)
    omitted = []
    for failure in listing.failures:
        found = of_import(failure)
        if not failure.optional:
            raise DocbuildError("library-import", f"{found}.", remedy)
        omitted.append(replace(found, message=f"{found.message}. The API reference leaves it out."))
        log.warning("%s", omitted[-1])
    if not modules:
        log.warning("No Python package was found, so there is no API reference. Name one in `modules`.")
    return listing.modules, omitted


def _own_pages(modules: list[_ModulePage]) -> Iterator[tuple[str, Member]]:
    for module in modules:
        for member in module.members if module.large else ():
            yield f"{module.name}.{member.name}", member


def _filenames(modules: list[_ModulePage]) -> dict[str, str]:
    seen: dict[str, int] = {}
    renamed = {}
    for name in sorted(name for name, _ in _own_pages(modules)):
        count = seen[name.lower()] = seen.get(name.lower(), 0) + 1
        if count > 1:
            renamed[name] = f"{name}-{count}"
    return renamed


def _remove_stale_stubs(folder: Path, modules: list[_ModulePage], filenames: dict[str, str]) -> None:
    """Autosummary leaves the page of a name that is gone, and that page would fail to import."""
    wanted = {filenames.get(name, name) for name, _ in _own_pages(modules)}
    for stub in folder.glob("*.rst"):
        if stub.stem not in wanted:
            stub.unlink()


def _listed(docs: Path, pages: dict[str, str]) -> set[str]:
    """The pages that the user's own toctrees hold, or that ask to be in none."""
    listed = set()
    for page, name in pages.items():
        text = decode((docs / name).read_bytes()) + "\n"
        if re.search(r"^(:orphan:|orphan: *true)", text, re.MULTILINE):
            listed.add(page)
        for line in "\n".join(match[2] or match[3] or "" for match in _TOCTREE.finditer(text)).splitlines():
            entry = re.sub(r".*<(.*)>$", r"\1", line.strip()).removesuffix(".md").removesuffix(".rst")
            pattern = posixpath.normpath(posixpath.join("/", posixpath.dirname(page), entry)).lstrip("/")
            listed |= {other for other in pages if entry and other != page and fnmatchcase(other, pattern)}
    return listed - {"index"}


def _written_earlier(docs: Path) -> set[str]:
    """The files that an earlier call wrote, and that the user's files have not replaced since."""
    ledger = _ledger(docs).get("files", {})
    present = ledger.keys() & walk(docs)
    return {name for name in present if _digest((docs / name).read_bytes()) == ledger[name]}


def _ledger(docs: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((docs / _LEDGER).read_text()))
    except (OSError, ValueError):
        return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _render(template: str, /, **values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(TEMPLATES / "starter")
    environment = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["heading"] = heading
    environment.filters["literal"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template(f"{template}.jinja").render(values)
