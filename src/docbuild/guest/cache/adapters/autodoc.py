"""Records which Python objects a page documents, and compares their fingerprints in the next build."""

from __future__ import annotations

import importlib
import re
from typing import Any

from sphinx import addnodes

from ...sphinx_api import startup
from ...tracking.fingerprints import Fingerprints
from ...tracking.observer import Observer
from ..index import Reading
from ..state import LIBRARY, LISTING, LOGIC

_EXTENSIONS = ("sphinx.ext.autodoc", "sphinx.ext.autosummary")


class Autodoc:
    def __init__(self, app: Any, observer: Observer) -> None:
        self.app = app
        self.observer = observer
        self.fingerprints = Fingerprints(observer)
        self._names: set[str] = set()  # of the objects that the current page may show
        app.connect("doctree-read", self._note_signatures, priority=0)

    def begin_page(self) -> None:
        self._names = set()

    def note_directive(self, directive: Any, modules: set[str]) -> bool:
        """Whether it is autodoc's or autosummary's. If so, note each name that its arguments could mean."""
        if not any(module.startswith(_EXTENSIONS) for module in modules):
            return False
        env = self.app.env
        texts = directive.arguments[:1] or [line for line in directive.content if line.strip()]
        module, owner = env.ref_context.get("py:module"), env.ref_context.get("py:class")
        prefixes = {"", f"{module}." if module else "", f"{module}.{owner}." if module and owner else ""}
        outer = [env.temp_data.get(f"autodoc:{part}") for part in ("module", "class")]
        prefixes |= {"".join(f"{part}." for part in outer[:length] if part) for length in (1, 2)}
        prefixes |= {f"{owner}."} if owner else set()
        for text in texts:
            found = re.match(r"~?([\w.:]+)", text.strip())
            if found:
                self._names.update(prefix + found[1].replace("::", ".") for prefix in prefixes)
        return True

    def _note_signatures(self, _app: Any, doctree: Any) -> None:
        self.observer.notes_sources = False  # viewcode and linkcode run next, and have adapters of their own.
        for node in doctree.findall(addnodes.desc_signature):
            if node.get("module") and node.get("fullname"):
                self._names.add(f"{node['module']}.{node['fullname']}")

    def record(self, reading: Reading) -> None:
        fingerprints = self.fingerprints
        if reading.needs & {LIBRARY, LOGIC}:
            fingerprints.forget()
        reading.imports = fingerprints.modules_in(self._names)
        fingerprints.incomplete = False
        for dotted in sorted(self._names):
            reading.objects[dotted], files = fingerprints.take(dotted)
            reading.outlines.update(map(self.observer.job.portable, files))
        if fingerprints.incomplete:
            reading.needs.update([LIBRARY, LISTING])

    def changed(self, reading: Reading) -> str | None:
        """Import what the page imported, and name the first object that differs."""
        config = self.app.config
        mocks = [
            *getattr(config, "autodoc_mock_imports", ()),
            *getattr(config, "autosummary_mock_imports", ()),
        ]
        with startup.mocked(mocks):
            for module in reading.imports:
                try:
                    importlib.import_module(module)
                except (Exception, SystemExit):
                    return f"{module} cannot be imported"
            for dotted, fingerprint in reading.objects.items():
                if self.fingerprints.take(dotted)[0] != fingerprint:
                    return f"{dotted} changed"
        return None
