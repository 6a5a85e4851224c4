"""Renders the site's Jinja2 templates, taking a project's own before docbuild's."""

import re
import traceback
from collections.abc import Mapping
from pathlib import Path

from docbuild.errors import UsageError
from docbuild.templating import TEMPLATES


class SiteTemplates:
    """The templates, with those in `overrides` first. As in Sphinx, `!name` is the built-in one."""

    def __init__(self, overrides: Path | None = None) -> None:
        import jinja2
        from jinja2.sandbox import SandboxedEnvironment

        if overrides and not overrides.is_dir():
            raise UsageError(
                "no-templates",
                f"The `templates` setting names {overrides}, which is not a folder.",
                "Give a folder from where the settings are, or remove the setting.",
            )
        self._overrides = overrides
        built_in = jinja2.FileSystemLoader([TEMPLATES / name for name in ("site", "stamp", "search")])
        own = jinja2.FileSystemLoader([overrides] if overrides else [], encoding="utf-8-sig")
        # The job that publishes holds a token, and promises to run none of the project's code.
        self._environment = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader([own, built_in, jinja2.PrefixLoader({"": built_in}, "!")]),
            autoescape=jinja2.select_autoescape(["html", "xml"]),
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.filters["markdown"] = _markdown

    def render(self, name: str, context: Mapping[str, object]) -> bytes:
        try:
            return self._environment.get_template(name).render(context).encode("utf-8", "replace")
        except Exception as error:
            if not self._overrides:
                raise
            # Jinja2 puts each template's file and line into the traceback.
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._overrides)]
            place = f"{own[-1].filename}:{own[-1].lineno}" if own else self._overrides / name
            remedy = "Correct the template, or remove it to get the built-in one."
            if isinstance(error, RecursionError):
                remedy = f'To build on the built-in template, write {{% extends "!{name}" %}}.'
            cause = f"The template {place} cannot be rendered: {type(error).__name__}: {error}."
            raise UsageError("bad-template", cause, remedy) from error


def _markdown(text: str) -> str:
    """Text that stays text on one line of Markdown."""
    return re.sub(r"[\\`*\[\]<>&]", r"\\\g<0>", " ".join(text.split()))
