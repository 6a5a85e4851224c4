"""Renders a working tree over and over, as a live preview does, beside a plain build of it."""

import functools
import itertools
import os
import subprocess
import sys
import zlib
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import uv

from docbuild import source, stamp
from docbuild.cache import output_folder
from docbuild.guest.tracking.owners import EXTENSIONS, SPHINX_NEEDS
from docbuild.pipeline.building.build import workspace
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project
from docbuild.records import Label
from docbuild.render import Mode, Renderer

RANGES = [*SPHINX_NEEDS.values(), *EXTENSIONS.values()]
ALL, SOME = object(), object()  # every page; pages that the caller checks for itself


def files(rendered):
    return dict(stamp.stamped(rendered, Label(rendered.stamp)))


@contextmanager
def renders(repo, *, mode=Mode.SKETCH, jobs=1, venv=sys.prefix):
    """Yields a function that renders the working tree as it is then."""
    project = open_project(repo.root)
    options = BuildOptions(venv=venv and Path(venv))
    with (
        output_folder() as folder,
        workspace(project, source.working_tree(project), options) as ready,
        Renderer(ready, jobs=jobs, warm=True) as renderer,
    ):
        numbers = itertools.count()

        def render(on_page=None):
            renderer.workspace = replace(ready, checkout=source.refresh(project, renderer.workspace.checkout))
            return renderer.render(folder / str(next(numbers)), mode, on_page)

        render.warm_up = lambda: renderer.warm_up(folder / "unseen")
        yield render


@contextmanager
def checked(repo, cache, **options):
    """Like `renders`, and each result must equal that of a build without the cache, in another folder.

    The function takes the pages that must be rendered and no others, by their names without `.html`.
    """
    with (
        mock.patch.dict(os.environ, DOCBUILD_CACHE_DIR=str(cache)),
        renders(repo, **options) as cached,
        renders(repo, **options | {"mode": Mode.PLAIN, "jobs": 1}) as plain,
    ):

        def render(expected):
            ours, theirs = cached(), plain()
            assert "the page cache failed" not in ours.rebuilt.values()
            assert ours.warnings == theirs.warnings
            ours_files, their_files = files(ours), files(theirs)
            assert sorted(ours_files) == sorted(their_files), ours_files.keys() ^ their_files.keys()
            for name, data in ours_files.items():
                assert data == their_files[name], (
                    name,
                    set(data.split(b"\n")) ^ set(their_files[name].split(b"\n")),
                )
            if expected is ALL:
                assert ours.rebuilt.keys() >= ours.sources.keys(), ours.rebuilt
            elif expected is not SOME:
                assert sorted(ours.rebuilt) == sorted(f"{name}.html" for name in expected), ours.rebuilt
            return ours

        yield render


@functools.cache
def environment(folder, *packages, python=None):
    """A virtual environment with these packages, made once."""
    venv = folder / f"venv-{zlib.crc32(repr(packages).encode())}"
    # A release past its trusted range costs more pages, and the tests count them.
    limits = folder / "trusted.txt"
    limits.write_text("".join(f"{name}<={last}.9999\n" for name, _, last in RANGES))
    for command in (
        ["venv", "-p", python or sys.executable, venv],
        ["pip", "install", "-p", venv, "-c", limits, *packages],
    ):
        subprocess.run([uv.find_uv_bin(), "--quiet", *command], check=True)
    return venv


def themed(tmp_path, sphinx):
    """An environment with this series of Sphinx and the common themes."""
    return environment(
        tmp_path.parent, f"sphinx=={sphinx}.*", "pydata-sphinx-theme", "sphinx-rtd-theme", "furo"
    )


def edit(repo, file, old, new):
    text = (repo.root / file).read_text()
    assert old in text
    (repo.root / file).write_text(text.replace(old, new))
