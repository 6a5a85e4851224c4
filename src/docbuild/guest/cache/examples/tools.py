"""Puts the runner between the build and each tool that runs examples, in the versions that tests cover."""

from __future__ import annotations

import ast
import os
import re
import sys
from typing import Any, Callable

from ...digests import digest
from ...job import read_file
from ...sphinx_api.executed import after_import
from ...tracking import answers
from ...tracking.owners import untested
from .directives import Plots, Shells
from .gallery import Gallery
from .notebooks import Notebooks
from .runner import Examples

TESTED = {
    "sphinx-gallery": ("0.18", "0.22"),
    "nbclient": ("0.7", "0.11"),
    "nbconvert": ("7.0", "7"),
    "nbsphinx": ("0.9", "0.9"),
    "myst-nb": ("1.0", "1"),
    "matplotlib": ("3.7", "3.11"),
    "ipython": ("8.12", "9"),
}
_EXTENSIONS = (
    "myst_nb",
    "nbsphinx",
    "jupyter_sphinx",
    "matplotlib.sphinxext.plot",
    "IPython.sphinxext.ipython_d",
)
_EXAMPLE = re.compile(rb'"cell_type"|(\.\. +|\{)(code-cell|jupyter-execute|plot|ipython)(::|\})')


def adapt(examples: Examples, app: Any) -> None:
    """Any other version is left to the page cache, as is Python 3.7, where no example can be watched."""
    if not hasattr(sys, "addaudithook"):
        return
    notebooks = Notebooks(examples, app)
    adapters: list[tuple[str, str, Callable[[Any], object]]] = [
        ("sphinx-gallery", "sphinx_gallery.gen_gallery", lambda _: Gallery(examples, app)),
        ("nbclient", "nbclient.client", notebooks.adapt_client),
        ("nbconvert", "nbconvert.preprocessors.execute", notebooks.adapt_preprocessor),
        ("nbsphinx", "nbsphinx", notebooks.adapt_pandoc),
        ("myst-nb", "myst_nb.core.execute.direct", notebooks.adapt_timer),
        ("myst-nb", "myst_nb.core.execute.cache", notebooks.adapt_cache),
        ("matplotlib", "matplotlib.sphinxext.plot_directive", lambda module: Plots(examples, app, module)),
        ("ipython", "IPython.sphinxext.ipython_directive", lambda module: Shells(examples, app, module)),
    ]

    def if_tested(package: str, adapter: Callable[[Any], object]) -> Callable[[Any], None]:
        def adapting(module: Any) -> None:
            with examples.observer.guarded():
                if not untested((package, *TESTED[package])):
                    adapter(module)

        return adapting

    after_import({module: if_tested(package, adapter) for package, module, adapter in adapters})
    examples.setup.update(_setup(examples))


def has_examples(app: Any, path: str) -> bool:
    """A guess, for a page that has not been read before."""
    uses_tool = any(name.startswith(_EXTENSIONS) for name in app.extensions)
    return uses_tool and bool(_EXAMPLE.search(read_file(path) or b""))


def _setup(examples: Examples) -> dict[str, Callable[[], str]]:
    """An example that Sphinx runs in its own process finds there all that conf.py has done."""
    job, seen = examples.job, examples.observer.seen
    with examples.observer.paused():
        source = read_file(os.path.join(job.conf, "conf.py")) or b""
        conf = digest(ast.dump(ast.parse(source)) + repr(job.overrides))
    lasting = (each for each in seen.asked.items() if each[0][0] == answers.VARIABLE and each[0][1])
    variables = digest(repr(sorted(each for each in lasting if not answers.OF_ONE_RUN.match(each[0][1]))))
    return {"conf.py changed": lambda: conf, "a variable that conf.py reads changed": lambda: variables}
