"""Keeps Jupyter's kernels, and myst-nb's cache of what they gave, from outliving a build."""

from __future__ import annotations

import os
from typing import Any, Callable, ContextManager

from ..job import Job
from ..lifeline import Lifeline
from ..sphinx_api.executed import after_import


def setup(app: Any, job: Job, unobserved: Callable[[], ContextManager[object]]) -> None:
    def tie_kernels(launcher: Any) -> None:
        """Each is in a session of its own, where the signal that ends the build does not reach it."""

        class Kernel(launcher.Popen):  # type: ignore[misc]
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options)
                with unobserved():
                    self._lifeline = Lifeline(self.pid)

            def wait(self, timeout: float | None = None) -> Any:
                status = super().wait(timeout)
                self._lifeline.release()
                return status

        launcher.Popen = Kernel

    def move_cache(_app: Any, config: Any) -> None:
        """It goes by a notebook's text alone. One that is committed is the project's choice, and stays."""
        for name in ("nb_execution_cache_path", "jupyter_cache"):
            path = os.path.abspath(getattr(config, name, "") or job.root)
            if job.portable(path) == path:
                config[name] = os.path.join(job.scratch, "jupyter_cache")

    def undate_cells(client: Any) -> None:
        """A notebook that is offered for download says when each cell ran."""
        client.timestamp = lambda *_: "1980-01-01T00:00:00Z"

    after_import({"jupyter_client.launcher": tie_kernels, "nbclient.client": undate_cells})
    app.connect("config-inited", move_cache)
