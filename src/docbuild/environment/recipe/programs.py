"""Tells which programs the docs need, and which package of conda-forge has each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from docbuild import shell
from docbuild.environment.recipe import conf_py, files
from docbuild.records import Checkout

# Each program, with its package on conda-forge and then its packages in Debian and Ubuntu.
_TABLE = """
    dot graphviz graphviz, pandoc pandoc pandoc, doxygen doxygen doxygen, plantuml plantuml plantuml,
    ffmpeg ffmpeg ffmpeg, convert imagemagick imagemagick, rsvg-convert librsvg librsvg2-bin, make make make,
    cmake cmake cmake, ninja ninja ninja-build, swig swig swig, gnuplot gnuplot gnuplot gnuplot-nox,
    gs ghostscript ghostscript, pdftoppm poppler poppler-utils, jq jq jq, msgfmt gettext gettext,
    java openjdk default-jre default-jre-headless default-jdk, npm nodejs nodejs npm, cargo rust cargo rustc,
    go go golang, ruby ruby ruby, gfortran gfortran gfortran, mpirun openmpi openmpi-bin libopenmpi-dev,
    pkg-config pkg-config pkg-config, optipng optipng optipng, git-lfs git-lfs git-lfs, pixi pixi,
    just just just
"""
_ROWS = [row.split() for row in _TABLE.split(",")]
PACKAGES = {program: package for program, package, *_ in _ROWS}
_OF_APT = {name: program for program, _, *names in _ROWS for name in names}
_OF_LANGUAGE = {"nodejs": "npm", "rust": "cargo", "golang": "go", "ruby": "ruby"}
_OF_MODULE = {
    r"sphinx\.ext\.(graphviz|inheritance_diagram)|sphinx_automodapi\.automodapi|graphviz|pydot": "dot",
    r"nbsphinx|pypandoc": "pandoc",
    r"breathe|exhale": "doxygen",
    r"sphinxcontrib\.plantuml": "plantuml",
    r"sphinx_js": "npm",
    r"sphinx\.ext\.imgmath|sphinxcontrib\.tikz": "latex",
}
# Read the Docs has these without being asked, or jobs fetch them.
_OF_COMMAND = ("dot", "pandoc", "doxygen", "plantuml", "make", "cmake", "npm", "jq", "just")


def needed(checkout: Checkout) -> dict[str, str]:
    """Each program, with who needs it."""
    found = {
        program: module
        for module in conf_py.read(checkout.conf).modules
        for pattern, program in _OF_MODULE.items()
        if re.match(rf"({pattern})(\.|$)", module)
    }
    if re.search(r"(?m)^katex_prerender\s*=\s*True", files.text(checkout.conf)):
        found["npm"] = "KaTeX"
    if checkout.conf and (hosted := checkout.hosted):
        programs = [*map(_OF_APT.get, hosted.apt_packages), *map(_OF_LANGUAGE.get, hosted.tools)]
        if checkout.follows_hosted:
            programs += [words[0] for words in hosted.commands if words[0] in _OF_COMMAND]
            # Only pixi itself can run what belongs to another environment than that of the docs.
            used = [words for words in hosted.commands if words[0].endswith("pixi")]
            programs += ["pixi"] * (
                len({name for words in used for name in shell.values_of(words, "-e")}) > 1
            )
        found |= dict.fromkeys(filter(None, programs), hosted.file.name)
    return found


def lacking_from_apt(checkout: Checkout) -> Iterator[str]:
    """The `apt_packages` that have no match on conda-forge, and that this machine does not seem to have."""
    installed = Path("/var/lib/dpkg/info")
    for name in checkout.hosted.apt_packages if checkout.hosted and checkout.conf else ():
        forms = (f"{name}.list", f"{name}:amd64.list", f"{name}:arm64.list")
        if name not in _OF_APT and not any(os.path.exists(installed / form) for form in forms):
            yield name
