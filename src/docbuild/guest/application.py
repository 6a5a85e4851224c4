"""Starts Sphinx on the project's own conf.py, with the stamp and the settings laid over it."""

from __future__ import annotations

import logging
import os
import re
import sys
from contextlib import ExitStack, nullcontext
from typing import Any

import sphinx
import sphinx.application
import sphinx.config
import sphinx.util.docutils
import sphinx.util.logging

from . import shortcuts, steady, theme
from .inventories import Inventories
from .job import Job
from .observe import Observer
from .placeholders import Placeholders
from .stubs import Stubs

_BACKLINK = re.compile(r'(<a class="viewcode-back" href="[^"#]*#)([^"]*)')


class Application:
    """A Sphinx that is ready to build."""

    def __init__(self, job: Job, observer: Observer, stubs: Stubs, stack: ExitStack) -> None:
        self.job = job
        self.observer = observer
        self.stubs = stubs
        self.inventories = Inventories(job)
        self.conf: dict[str, Any] = {}  # the globals of conf.py, as its own functions see them
        self.placeholders = Placeholders(job, [])
        evaluate = sphinx.config.eval_config_file

        def evaluating(*args: Any, **kwargs: Any) -> dict[str, Any]:
            sphinx.config.eval_config_file = evaluate
            with steady.commit_time(job, lambda: observer.seen.variables.add("SOURCE_DATE_EPOCH")):
                self.conf = evaluate(*args, **kwargs)
            return self._adjusted(self.conf)

        sphinx.config.eval_config_file = evaluating
        # Warnings must arrive while their page is the current one.
        sphinx.util.logging.pending_warnings = nullcontext  # type: ignore[assignment]
        sphinx.util.logging.OnceFilter = lambda: logging.Filter()  # type: ignore[assignment,misc]
        steady.scrub_reprs(job)
        steady.undate_archives()
        if not job.plain:
            shortcuts.compile_templates_once(observer)
        if sphinx.version_info >= (7,) and not job.plain:
            shortcuts.analyse_modules_once(observer)
        patch = sphinx.util.docutils.patch_docutils
        stack.enter_context(patch(job.conf))
        stack.enter_context(sphinx.util.docutils.docutils_namespace())
        arguments = (job.docs, job.conf, job.html, job.doctrees, job.builder)
        self.app: Any = sphinx.application.Sphinx(*arguments, status=None, warning=observer, freshenv=True)  # type: ignore[arg-type]

    def _adjusted(self, written: dict[str, Any]) -> dict[str, Any]:
        conf = dict(written)
        for key, value in self.job.overrides.items():
            both_tables = isinstance(value, dict) and isinstance(conf.get(key), dict)
            conf[key] = {**conf[key], **value} if both_tables else value
        declared = [str(conf[key]) for key in ("release", "version") if conf.get(key)]
        self.placeholders = Placeholders(self.job, declared)
        conf = {
            key: value if key == "__builtins__" else self.placeholders.hide(value)
            for key, value in conf.items()
        }
        conf["release"] = self.placeholders.release
        options = conf.get("html_theme_options")
        if isinstance(options, dict) and options.get("switcher"):
            options["check_switcher"] = False  # the file that it would fetch is published after the build
        if isinstance(conf.get("sphinx_gallery_conf"), dict):  # an example's running time is never the same
            conf["sphinx_gallery_conf"].setdefault("min_reported_time", sys.maxsize)
        with self.observer.scope():
            self.inventories.localise(conf)
        own_setup = conf.get("setup")

        def setup(app: Any) -> Any:
            result = own_setup(app) if own_setup else None
            logging.getLogger("sphinx").setLevel(logging.WARNING)  # nobody reads its progress
            if sphinx.version_info >= (7,) and not self.job.plain:
                shortcuts.write_stubs_quickly()
                self.stubs.setup(app)
            theme.setup(app, self.job.templates)
            app.connect("config-inited", self._hide_dates)
            app.connect("doctree-resolved", lambda _app, tree, _name: steady.scrub_tree(self.job, tree))
            if "sphinx.ext.viewcode" in app.extensions:
                app.connect("html-page-context", _mend_backlinks)
            return result

        conf["setup"] = setup
        return conf

    def _hide_dates(self, app: Any, config: Any) -> None:
        def hidden(name: str, pattern: str | None) -> str:
            return self.placeholders.date(
                name, str(pattern or sphinx.locale._("%b %d, %Y")), config.language or "en"
            )

        given = self.placeholders.date("today", str(config.today), None) if config.today else ""
        config.today = given or hidden("today", config.today_fmt)
        if isinstance(config.html_last_updated_fmt, str):
            config.html_last_updated_fmt = hidden("updated", config.html_last_updated_fmt)

    def sources(self) -> dict[str, str]:
        """Each page's source file."""
        env = self.app.env
        return {
            self.page(name): self.job.relative(str(env.doc2path(name))) for name in sorted(env.found_docs)
        }

    def page(self, name: str) -> str:
        """The file that Sphinx writes for a page."""
        return os.path.relpath(str(self.app.builder.get_outfilename(name)), self.job.html).replace(
            os.sep, "/"
        )

    def preloadable(self) -> list[str]:
        """The modules that a later build may find loaded: none if Sphinx itself needs the library."""
        from .trust import TOOLS, is_trusted

        if TOOLS.intersection(self.job.modules):
            return []
        standard = set(getattr(sys, "stdlib_module_names", ())) - set(self.job.modules)
        files = {
            name: vars(module).get("__file__")
            for name, module in list(sys.modules.items())
            if is_trusted(name) or name.partition(".")[0] in standard
        }
        return [name for name, path in files.items() if path and not self.observer.tracks(path)]


def _mend_backlinks(app: Any, name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """Viewcode joins the page of one name to the anchor of another when an object has two."""
    entry = getattr(app.env, "_viewcode_modules", {}).get(context.get("title"))
    if not entry or not name.startswith("_modules/"):
        return
    _code, _tags, pages, module = entry
    objects = app.env.domaindata["py"]["objects"]

    def mend(link: re.Match[str]) -> str:
        own = link[2][len(module) + 1 :]

        def is_there(full: str) -> bool:
            found = objects.get(full)
            return bool(found) and found[0] == pages.get(own) and not getattr(found, "aliased", False)

        if is_there(link[2]):
            return link[0]
        return link[1] + min(
            (full for full in objects if full.endswith("." + own) and is_there(full)), default=link[2]
        )

    context["body"] = _BACKLINK.sub(mend, context["body"])
