"""Gives Sphinx the pages' trees, which it looks for in files and which are in the store."""

from __future__ import annotations

import os
from typing import Any, Callable

from ..sphinx_api import write_phase
from ..tracking.lookups import TREES, Lookups
from .state import BuildState


def serve_from_store(state: BuildState, lookups: Lookups) -> None:
    env = state.sphinx.app.env

    def load(name: str, usual: Callable[[], Any]) -> Any:
        lookups.note(TREES, name)
        with state.observer.paused():
            if os.path.exists(os.path.join(state.job.doctrees, f"{name}.doctree")):
                state.planner.pages_share_state("an extension rewrites pages after they are read")
                return usual()
            if name not in state.new.readings:
                return usual()
            folder = os.path.join(state.job.scratch, f"trees-{os.getpid()}")
            path = os.path.join(folder, f"{name}.doctree")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(state.store.get_pickle(state.new.readings[name].doctree))
            try:
                return write_phase.load_tree_from(env, folder, name, usual)
            finally:
                os.unlink(path)

    write_phase.around_trees(env, load)
