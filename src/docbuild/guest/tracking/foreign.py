"""Finds the code that is not Sphinx's own, notices when it runs, and watches the state that it keeps."""

from __future__ import annotations

import builtins
import functools
import os
import sys
import types
from contextlib import ExitStack, contextmanager
from typing import Any, Iterator

from ..digests import digest
from ..sphinx_api import common_state, interpreter, startup
from . import arguments, chance
from .answers import CHANCE, CODE, COMMON
from .library import Library
from .observer import Observer, Seen
from .owners import LIBRARY, PROJECT, PYTHON, TRUSTED, package_of, scope_of
from .places import Places
from .tables import Tables
from .values import Globals, Picture, essentials


class Foreign:
    def __init__(
        self, observer: Observer, places: Places, tables: Tables, library: Library, app: Any
    ) -> None:
        self.observer, self.places, self.tables, self.library, self.app = (
            observer,
            places,
            tables,
            library,
            app,
        )
        self.owners, self.values = observer.owners, places.values
        self.roots: dict[str, dict[int, Any]] = {}  # for each owner, what Sphinx holds of its code
        self.calls = 0
        self._extensions = {package_of(name) for name in app.extensions} | {PROJECT}
        self._states: dict[str, tuple[object, list[Any]]] = {}
        self._modules = interpreter.ModuleWatch(self._module_used)
        self._work: ExitStack | None = None
        self.has_run = False  # foreign code has run in the current work
        self._overridden: dict[str, Any] = {}
        self._writing = False
        self._patches = self._find_patches()
        self._common = self._take_common()
        self._common_digest = ""
        observer.answers.kinds[CODE] = lambda owner: self._state(owner).digest
        observer.answers.kinds[CHANCE[0]] = lambda _: digest(chance.state())
        observer.answers.kinds[COMMON[0]] = lambda _: self._common_digest

    def begin_phase(self, writing: bool) -> None:
        """Hooks for the whole site have run, and may have changed anything."""
        self._writing = writing
        self.observer.answers.standing.clear()
        self._common = self._take_common()
        self._common_digest = self._common.digest
        self.places.checked.clear()

    def new_patch(self) -> str:
        """The owner of a patch that was put into Sphinx after it had started, too late to be watched."""
        known = set(map(id, self._patches))
        late = Picture(self.values, [each for each in self._find_patches() if id(each) not in known])
        return next((owner for owner, _ in late.met), "")

    def own_classes(self) -> list[Any]:
        """The data of classes that the project defines or names, such as a lexer's rules."""
        kinds = [each for roots in self.roots.values() for each in roots.values() if isinstance(each, type)]
        kinds = [each for each in kinds if self.is_projects(self.owners.of_class(each))]
        modules = [each for each in list(sys.modules.values()) if self.is_projects(self._owner_of(each))]
        named = [each for scope in (self.values.conf, *map(scope_of, modules)) for each in scope.values()]
        kinds += [each for each in named if isinstance(each, type) and self.owners.of_class(each) == TRUSTED]
        return [Globals(vars(each)) for each in kinds]

    def is_projects(self, owner: str) -> bool:
        return owner == PROJECT or owner.partition(".")[0] in self.observer.job.modules

    def hooks_into(self, event: str) -> bool:
        return bool(Picture(self.values, startup.handlers(self.app, event)).met)

    def _take_common(self) -> Picture:
        """Also finds the foreign code that Sphinx may call, and has each of its functions report."""
        root, tables = common_state.gather(self.app, self._writing)
        root.update(patches=self._patches, overridden=self._overridden, folder=os.getcwd(), path=sys.path)
        found = Picture(self.values, [root, *common_state.registered(self.app)])
        new = [each for _, each in found.met if not any(id(each) in roots for roots in self.roots.values())]
        for each in new:
            is_code = isinstance(each, (type, types.FunctionType))
            for part in [each, *(each if isinstance(each, type) else type(each)).__mro__]:
                owner = self._register(part if isinstance(part, (type, types.FunctionType)) else type(part))
                if owner and (is_code or part is each):
                    self.roots.setdefault(owner, {})[id(part)] = part
        for owner, each in Picture(self.values, new, opened=self.roots).met:
            if type(each) is types.FunctionType and owner in self.roots:
                interpreter.on_call(each, functools.partial(self._called, owner))
        if new:
            self._modules.start(each for each in list(sys.modules.values()) if self._owner_of(each))
        return Picture(self.values, root).watch(*tables)

    def _register(self, code: Any) -> str:
        scope = scope_of(sys.modules.get(code.__module__)) if isinstance(code, type) else code.__globals__
        owner = self.owners.of_class(code) if isinstance(code, type) else self.owners.of_scope(scope)
        owner = self.owners.extends_sphinx(scope) if owner == LIBRARY else owner
        return "" if owner in (PYTHON, TRUSTED) else owner

    def _find_patches(self) -> list[Any]:
        """The code of extensions and of the project that stands in Sphinx's own modules and classes."""

        def is_foreign(value: Any) -> bool:
            owner = self.owners.of_value(value)
            is_extension = owner in self._extensions or owner in self.roots or "sphinx" in owner
            return is_extension or (owner == LIBRARY and not self.owners.documents_a_tool)

        modules = [each for each in list(sys.modules.values()) if self.owners.of_module(each) == TRUSTED]
        return [each for each in common_state.code_in(map(scope_of, modules)) if is_foreign(each)]

    def _owner_of(self, module: Any) -> str:
        owner = self.owners.of_module(module)
        return owner if owner in self.roots else ""

    def _module_used(self, module: Any, name: str) -> None:
        if name not in ("__name__", "__file__", "__class__"):
            self.ran(self.owners.of_module(module))

    def _state(self, owner: str) -> Any:
        roots = self.roots.get(owner, {})
        mark, root = self._states.get(owner, (None, []))
        if mark != (len(sys.modules), len(roots)):
            modules = sorted(
                (name, each) for name, each in sys.modules.items() if self._owner_of(each) == owner
            )
            if len(root) != len(modules) + len(roots):
                root = [*(Globals(scope_of(module)) for _, module in modules), *roots.values()]
            self._states[owner] = (len(sys.modules), len(roots)), root
        return self.places.get((CODE, owner), root, [owner])

    def _called(self, owner: str, code: types.CodeType, args: Any, kwargs: Any) -> None:
        seen = self.observer.seen
        if seen.documents and not seen.looks and not self.observer.is_paused:
            seen.looks = arguments.reach_library(self.values, code, args, kwargs)
        self.ran(owner)

    def ran(self, owner: str) -> None:
        observer = self.observer
        if observer.is_paused:
            return
        self.calls += 1
        observer.answers.standing.clear()
        self.places.checked.clear()
        self.library.watch_hook()
        if self._work is None or (CODE, owner) in observer.seen.asked:
            return
        with observer.guarded():
            if not self.has_run:
                self._start(self._work)
            picture = self._state(owner).picture
        if picture.opaque:
            observer.needs_turn()
        observer.ask(CODE, owner)
        self.may_run(picture)

    def may_run(self, picture: Picture) -> None:
        """Count the code in `picture` as run, since it is in reach of what runs now."""
        for owner in dict.fromkeys(owner for owner, _ in picture.met):
            if owner in self.roots:
                self.ran(owner)
            elif owner == LIBRARY:
                self.library.use()

    @contextmanager
    def watching(self, seen: Seen) -> Iterator[None]:
        """Surrounds a piece of work."""
        self.observer.ask(*COMMON)
        self.has_run = False
        try:
            with ExitStack() as self._work:
                yield
        finally:
            self._work = None
        self.places.checked.clear()
        if self.has_run and self._chance != chance.state():
            seen.asked[CHANCE] = digest(self._chance)
        if self.has_run and (self._process != _process_state() or self._common.may_differ()):
            before, self._common = self._common, self._take_common()
            if self._process != _process_state() or before.digest != self._common.digest:
                seen.leaves = f"{seen.owners()} changes what later pages start from"
            if before.digest != self._common.digest:
                self._common_digest = self._common.digest

    def _start(self, work: ExitStack) -> None:
        self.has_run, self._process, self._chance = True, _process_state(), chance.state()
        if self._common.may_differ():
            self._common = self._take_common()
        work.enter_context(self.tables.watching_attributes(self._overridden))


def _process_state() -> list[object]:
    return [os.getcwd(), os.environ.copy(), [*map(id, essentials(vars(builtins)).values())]]
