"""Gives Sphinx the pages' trees, which it looks for in files and which are in the store."""

from __future__ import annotations

import os
from typing import Any, Callable

from ..digests import digest
from ..job import read_file
from ..sphinx_api import write_phase
from ..tracking.answers import ONE_BUILD
from ..tracking.lookups import TREES
from .state import BuildState


def names(state: BuildState) -> dict[str, str]:
    """A digest of each page's tree. An extension may have written one anew since the page was read."""
    found, folders = {}, os.walk(state.job.doctrees)
    has_any = any(name.endswith(".doctree") for _, _, files in folders for name in files)
    for name in state.app.env.all_docs:
        data = has_any and read_file(_file(state.job.doctrees, name))
        found[name] = digest(data) if data else state.new.readings[name].doctree
        if name in state.lenders:
            found[name] += state.values.digest([node for _, node in state.lenders[name].lent])
    return found


def serve_from_store(state: BuildState) -> None:
    env, tables = state.app.env, state.tables

    def load(name: str, usual: Callable[[], Any]) -> Any:
        if tables.keys and TREES not in tables.keys:
            state.observer.seen.asked[ONE_BUILD, "an extension reads it along with another page"] = ""
        tables.note(TREES, name)
        with state.observer.paused():
            if name not in state.new.readings or os.path.exists(_file(state.job.doctrees, name)):
                return usual()
            folder = os.path.join(state.job.scratch, f"trees-{os.getpid()}")
            _write(state, folder, name)
            try:
                return write_phase.load_tree_from(env, folder, name, usual)
            finally:
                os.unlink(_file(folder, name))

    def write_files() -> None:
        """Foreign code is looking for the files themselves."""
        if tables.keys:
            state.observer.needs_turn()
            state.observer.ask(ONE_BUILD, "an extension reads the trees of other pages")
        for name in state.new.readings.keys() - written:
            written.add(name)
            if not os.path.exists(_file(state.job.doctrees, name)):
                _write(state, state.job.doctrees, name)

    written: set[str] = set()
    state.observer.on_trees = write_files
    write_phase.around_trees(env, load)


def _write(state: BuildState, folder: str, name: str) -> None:
    os.makedirs(os.path.dirname(_file(folder, name)), exist_ok=True)
    with open(_file(folder, name), "wb") as file:
        file.write(state.store.get_pickle(state.new.readings[name].doctree))


def _file(folder: str, name: str) -> str:
    return os.path.join(folder, f"{name}.doctree")
