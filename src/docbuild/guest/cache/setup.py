"""Digests the settings and extensions. If any differs from the last build's, no page is reused."""

from __future__ import annotations

import os
import sys
from typing import Any

from sphinx.highlighting import lexers

from ..digests import digest
from ..job import read_file
from ..tracking.answers import CONTENT
from ..tracking.owners import PROJECT, scope_of
from ..tracking.values import Picture
from .examples import gallery
from .library_edits import without_docstrings
from .state import BuildState


def digests(state: BuildState) -> dict[str, str]:
    """Each is under the reason to give if it differs."""
    job, app, observer = state.job, state.app, state.observer
    hide = state.sphinx.placeholders.without_commit
    files = {os.path.join(job.conf, name) for name in ("conf.py", "docutils.conf")}
    # The catalogues that are loaded by now translate the words of Sphinx and the theme.
    files.update(
        job.local(path) for kind, path in observer.seen.asked if kind == CONTENT and path[-3:] == ".po"
    )
    code = {path: hide(read_file(path) or b"") for path in files}
    for module in list(sys.modules.values()):
        owner, path = observer.owners.of_module(module), scope_of(module).get("__file__")
        if path in observer.imported and (owner == PROJECT or observer.owners.documents_a_tool):
            code[path] = hide(observer.imported[path])
        elif path in observer.imported and owner in state.foreign.roots:
            code[path] = without_docstrings(hide(observer.imported[path]))
    found = {f"{job.relative_text(path)} changed": digest(code[path]) for path in sorted(code)}
    found["a symbolic link changed"] = digest(job.link_targets)  # Sphinx resolves them unobserved.
    values: dict[str, Any] = {option.name: option.value for option in app.config}
    if isinstance(values.get("sphinx_gallery_conf"), dict):
        values["sphinx_gallery_conf"] = gallery.settings(values["sphinx_gallery_conf"])
    values.update(builder=job.builder, tags=set(app.tags), docs=job.docs, workdir=job.workdir)
    values.update(lexers=lexers, intersphinx=len(getattr(app.env, "intersphinx_cache", ())))
    for name, value in values.items():
        picture = Picture(state.values, value)
        why = f"holds a {picture.opaque}, which cannot be compared" if picture.opaque else "changed"
        found[f"`{name}` {why}"] = picture.digest
    found["the data of a class that the project's extensions use changed"] = state.values.digest(
        state.foreign.own_classes()
    )
    return found
