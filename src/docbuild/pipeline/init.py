"""Writes the default docs into the user's checkout, for editing."""

from pathlib import Path

from docbuild import source
from docbuild.pipeline.building.build import workspace
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import log
from docbuild.records import Project
from docbuild.render.starter import starter_files


def init(project: Project, options: BuildOptions | None = None) -> list[Path]:
    """Write a Sphinx project where there is none, and return the new files. Nothing is overwritten."""
    revision = source.working_tree(project)
    # Looking first spares a project that has docs the wait for an environment.
    with source.checkout(project, revision, project.settings) as checkout:
        if checkout.conf:
            log.info(
                f"{checkout.conf.relative_to(checkout.root).as_posix()} exists, so the docs stay as they are."
            )
            return []
    with workspace(project, revision, options or BuildOptions()) as space:
        docs = project.git.root / space.checkout.docs.relative_to(space.checkout.root)
        files = starter_files(space)
    # Autosummary writes these pages anew in each build.
    files.setdefault(".gitignore", b"generated/\n_build/\n")
    written = []
    for name, data in sorted(files.items()):
        path = docs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            continue
        written.append(path)
    return written
