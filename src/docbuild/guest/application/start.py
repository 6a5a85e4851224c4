"""Starts Sphinx on the project's own conf.py, with the stamp and the settings laid over it."""

from __future__ import annotations

import logging
import re
import sys
import threading
from contextlib import contextmanager, nullcontext
from typing import Any, Callable, ContextManager, Iterator

from ..digests import digest
from ..job import Job, inside
from ..protocol import Pages, Progress
from ..sphinx_api import interpreter, startup
from ..sphinx_api.startup import Conf
from . import backlinks, docstring_lines, hosted, kernels, pytorch_theme, reproducible
from .inventories import Inventories
from .placeholders import Placeholders

_STAMPED = ("release", "version", "today")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Hooks:
    """Where the page cache joins in. These defaults are for a build without it."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def clock_was_read(self) -> None:
        """conf.py has asked for more of the time than the year."""

    def unobserved(self) -> ContextManager[object]:
        """Surrounds docbuild's own work, which is no input of the pages."""
        return nullcontext()

    def setup(self, app: Any, placeholders: Placeholders) -> None:
        """Runs after the extensions' `setup` functions and that of conf.py."""


@contextmanager
def start(job: Job, hooks: Hooks) -> Iterator[Application]:
    """A Sphinx that is ready to build."""
    sphinx = Application(job, hooks)
    startup.around_conf(sphinx.evaluate_conf)
    startup.filter_reprs(lambda text: reproducible.scrub_repr(job, text))
    interpreter.undate_archives()
    interpreter.keep_more_patterns()
    stream = _WarningStream(job, hooks)
    try:
        folders = job.docs, job.conf, job.html, job.doctrees
        with startup.started(*folders, job.builder, stream, job.tags, sphinx.defines) as sphinx.app:
            yield sphinx
    except Exception:
        sys.stderr.write(stream.traceback)  # An extension may warn of the cause, and raise without it.
        env = getattr(sphinx.app, "env", None)
        if env and env.temp_data.get("docname"):
            job.failed_page = job.relative(str(env.doc2path(env.temp_data["docname"])))
        raise


class Application:
    """Sphinx's application, `app`, with what docbuild has added to it."""

    def __init__(self, job: Job, hooks: Hooks) -> None:
        self.job = job
        self.hooks = hooks
        self.app: Any = None
        self.conf: Conf = {}  # the globals of conf.py, as its own functions see them
        self.conf_promises: dict[str, Any] = {"parallel_read_safe": True}  # what its `setup` returns
        # Sphinx takes these over conf.py's values. Those that docbuild sets or hides must come before that.
        self.defines: dict[str, Any] = {key: job.defines[key] for key in job.defines if key not in _STAMPED}
        self.inventories = Inventories(job)
        self.placeholders = Placeholders(job, [])

    def evaluate_conf(self, evaluate: Callable[[], Conf]) -> Conf:
        with reproducible.commit_time(self.job, self.hooks.clock_was_read):
            self.conf = evaluate()
            if self.job.as_hosted:
                hosted.undo_service(self.job, self.conf)
        conf = dict(self.conf)
        conf.update((key, self.job.defines[key]) for key in _STAMPED if key in self.job.defines)
        for key, value in self.job.overrides.items():
            if isinstance(value, dict) and isinstance(conf.get(key), dict):
                value = {**conf[key], **value}
            conf[key] = value
        declared = [str(conf[key]) for key in ("release", "version") if conf.get(key)]
        self.placeholders = Placeholders(self.job, declared)
        conf = {
            key: value if key == "__builtins__" else self.placeholders.hide(value)
            for key, value in conf.items()
        }
        self.defines.update(self.placeholders.hide(dict(self.defines)))
        conf["release"] = self.placeholders.release
        options = conf.get("html_theme_options")
        if isinstance(options, dict) and options.get("switcher"):
            options["check_switcher"] = False  # the file that it would fetch is published after the build
        if isinstance(conf.get("sphinx_gallery_conf"), dict):  # an example's running time is never the same
            conf["sphinx_gallery_conf"].setdefault("min_reported_time", sys.maxsize)
        with self.hooks.unobserved():
            self.inventories.localise(conf)
        own_setup = conf.get("setup")

        def setup(app: Any) -> Any:
            result = own_setup(app) if own_setup else None
            if own_setup:
                self.conf_promises = result if isinstance(result, dict) else {}
            self._setup(app)
            return result

        conf["setup"] = setup
        return conf

    def _setup(self, app: Any) -> None:
        logging.getLogger("sphinx").setLevel(logging.WARNING)  # nobody reads its progress
        self.hooks.setup(app, self.placeholders)
        kernels.setup(app, self.job, self.hooks.unobserved)
        docstring_lines.setup(app)
        startup.label_myst_equations(lambda: f"{digest(app.env.docname)[:8]}-{app.env.new_serialno('myst')}")
        pytorch_theme.setup(app, self.job.templates)
        if self.job.builder.endswith("html"):  # Nothing stamps a book.
            app.connect("config-inited", self._hide_dates)
        app.connect("doctree-resolved", lambda _app, tree, _name: reproducible.scrub_tree(self.job, tree))
        if "sphinx.ext.viewcode" in app.extensions:
            app.connect("html-page-context", backlinks.mend)

    def _hide_dates(self, _app: Any, config: Any) -> None:
        from sphinx.locale import get_translation

        def token(name: str, pattern: str | None) -> str:
            usual = get_translation("sphinx")("%b %d, %Y")
            with self.hooks.unobserved():
                return self.placeholders.date(name, str(pattern or usual), config.language or "en")

        if config.today:
            config.today = self.placeholders.date("today", str(config.today), None)
        else:
            config.today = token("today", config.today_fmt)
        startup.on_build_date(lambda pattern: token("updated", pattern))

    def use_cores(self) -> None:
        """As `sphinx-build -j` does, if all extensions allow it. Code in conf.py must say so too."""
        promises = [self.conf_promises, *map(vars, self.app.extensions.values())]
        if all(each.get("parallel_read_safe") and each.get("parallel_write_safe", True) for each in promises):
            self.app.parallel = self.job.jobs if threading.active_count() == 1 else 0

    def build_all(self, why: str) -> dict[str, str]:
        """Leave reading and writing to Sphinx's own loops. Returns the reason for each page."""
        self.app.connect("source-read", lambda *_: self.job.send(Progress("Reading")))
        self.app.connect("html-page-context", lambda *_: self.job.send(Progress("Writing")))
        self.app.build()
        return dict.fromkeys(self.sources(), why)

    def pages(
        self, sources: dict[str, str], warnings: list[str], wrong_library: list[str], rebuilt: dict[str, str]
    ) -> Pages:
        """The answer for the host."""
        stamp, tokens, title = self.placeholders.stamp, self.placeholders.tokens(), self.app.config.project
        front, warnings = self.page(self.app.config.master_doc), list(dict.fromkeys(warnings))
        return Pages(stamp, tokens, str(title), front, sources, warnings, wrong_library, rebuilt)

    def sources(self) -> dict[str, str]:
        """Each page's source file."""
        env = self.app.env
        return {
            self.page(name): self.job.relative(str(env.doc2path(name))) for name in sorted(env.found_docs)
        }

    def page(self, name: str) -> str:
        """The file that Sphinx writes for a page."""
        path = str(self.app.builder.get_outfilename(name))
        return inside(self.job.html, path)


class _WarningStream:
    def __init__(self, job: Job, hooks: Hooks) -> None:
        self.job = job
        self.hooks = hooks
        self.traceback = ""  # the last warning that has one

    def write(self, text: str) -> None:
        text = _COLOUR.sub("", text).strip()
        self.traceback = text + "\n" if "Traceback" in text else self.traceback
        if text:
            self.hooks.warn(self.job.relative_text(text))

    def flush(self) -> None:
        pass
