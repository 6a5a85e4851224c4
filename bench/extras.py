"""Times what Markdown and the instant search add to a build, beside that build with no page cache."""

import statistics
import time
from dataclasses import replace

from harness import arguments, make_repository, scratch

from docbuild import cache, source
from docbuild.pipeline.building import extras
from docbuild.pipeline.building.build import render, workspace
from docbuild.pipeline.options import BuildOptions
from docbuild.pipeline.project import open_project


def main():
    options = arguments(__doc__).parse_args()
    with scratch() as folder:
        make_repository(options, folder / "repo")
        project, how = open_project(folder / "repo"), BuildOptions()
        with workspace(project, source.resolve(project, "main"), how) as ready, cache.output_folder() as out:
            start = time.perf_counter()
            rendered = render(ready, out / "html", how)
            whole = time.perf_counter() - start
            print(f"| Step | Time | Share |\n|---|---|---|\n| Rendering every page | {whole:.1f} s | |")
            for name, search, markdown in ("The API's record", 0, 0), ("Search", 1, 0), ("Markdown", 0, 1):
                times = []
                for _ in range(options.runs):
                    before, start = set(rendered.folder.rglob("*.*")), time.perf_counter()
                    extras.add(ready, replace(rendered, search=search, markdown=markdown), remembering=False)
                    times.append(time.perf_counter() - start)
                    for file in set(rendered.folder.rglob("*.*")) - before:
                        file.unlink()
                seconds = statistics.median(times)
                print(f"| {name} | {seconds:.1f} s | {seconds / whole:.1%} |")


if __name__ == "__main__":
    main()
