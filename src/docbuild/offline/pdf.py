"""Runs LaTeX on what Sphinx's builder wrote."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from docbuild import process
from docbuild.errors import DocbuildError
from docbuild.progress import log

#: What Sphinx needs on Debian and Ubuntu, for pdflatex, xelatex and lualatex.
PACKAGES = (
    "latexmk texlive-latex-recommended texlive-latex-extra texlive-fonts-recommended tex-gyre "
    "texlive-xetex texlive-luatex fonts-freefont-otf xindy"
)
_GET_LATEX = (
    f"On Debian or Ubuntu, run `sudo apt-get install {PACKAGES}`; elsewhere, install TeX Live or MacTeX. "
    "For GitHub, remove docbuild's workflows and run `docbuild init --github` again."
)
_ERROR = re.compile(r"^! .*(?:\n.*){0,8}?\nl\.\d+ .*|^! .*|^.*(?:command|:) not found.*", re.MULTILINE)
_LACKING = re.compile(r"^No U\+(\w+)$|^Missing character: .*\(U\+(\w+)\)", re.MULTILINE)
_WIDE_MATRICES = r"\ifcsname c@MaxMatrixCols\endcsname\addtocounter{MaxMatrixCols}{40}\fi"
_ID = re.compile(rb"/ID ?\[ ?<([0-9A-Fa-f]{32})> ?<([0-9A-Fa-f]{32})> ?\]")


def require_latex(variables: Mapping[str, str]) -> None:
    if not shutil.which("latexmk", path=variables.get("PATH")):
        raise DocbuildError("download-failed", "LaTeX is not installed: there is no latexmk.", _GET_LATEX)


def typeset(tex: Path, engine: str, variables: Mapping[str, str], epoch: int, timeout: float) -> bytes:
    """As the Makefile that Sphinx writes would, which Windows could not run."""
    how = ["-r", "latexmkjarc", "-pdfdvi"] if engine in ("platex", "uplatex") else ["-pdf"]
    command = [
        "latexmk",
        *how,
        "-dvi-",
        "-ps-",
        "-interaction=nonstopmode",
        "-halt-on-error",
        f"./{tex.name}",
    ]
    index = re.search(r"(?m)^export XINDYOPTS\s*=(.*)", makefile := _read(tex.with_name("Makefile")))
    more = " ".join(re.findall(r"(?m)^XINDYOPTS\s*\+=(.*)", makefile))
    fixed = {"SOURCE_DATE_EPOCH": str(epoch), "FORCE_SOURCE_DATE": "1", "TZ": "UTC", "max_print_line": "1000"}
    variables = {"XINDYOPTS": f"{index[1]} {more}" if index else "", **variables, **fixed}
    _lift_limits(tex)
    done = process.run(command, cwd=tex.parent, env=variables, timeout=timeout)
    if done.status or not tex.with_suffix(".pdf").exists():
        raise _failure(done.output)
    if lacking := sorted({chr(int(a or b, 16)) for a, b in _LACKING.findall(_read(tex.with_suffix(".log")))}):
        log.warning(
            f"The PDF's fonts lack {' '.join(lacking[:20])}, so it shows codes or gaps for them. "
            'Set `latex_engine = "xelatex"` and a font that has them, in conf.py or under `sphinx`.'
        )
    data = tex.with_suffix(".pdf").read_bytes()
    # LaTeX derives the file's identifier from the folder that it ran in.
    own = hashlib.sha256(_ID.sub(b"", data)).hexdigest()[:32].encode()
    return _ID.sub(lambda found: found[0].replace(found[1], own).replace(found[2], own), data)


def _lift_limits(tex: Path) -> None:
    """LaTeX would give up the whole book for one character that it does not know, or one wide matrix."""
    text = tex.read_text("utf-8", "surrogateescape")
    lines = (
        rf"\ifcsname u8:\detokenize{{{letter}}}\endcsname\else\DeclareUnicodeCharacter{{{code}}}"
        rf"{{\typeout{{No U+{code}}}\mbox{{[U+{code}]}}}}\fi"
        for letter in sorted(set(text))
        if letter > "\x9f" and (code := f"{ord(letter):04X}")
    )
    declarations = "\n".join(
        [r"\ifdefined\DeclareUnicodeCharacter\ifdefined\pdftexversion", *lines, r"\fi\fi"]
    )
    start = "\n\\begin{document}"
    tex.write_text(
        text.replace(start, f"\n{declarations}\n{_WIDE_MATRICES}{start}", 1), "utf-8", "surrogateescape"
    )


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.exists() else ""


def _failure(output: str) -> DocbuildError:
    found = _ERROR.search(output)
    lines = found[0].splitlines() if found else ["it gave no reason"]
    cause = " ".join(dict.fromkeys([lines[0].removeprefix("! "), lines[-1].removeprefix("! ")]))[:400]
    remedy = "Correct that in the docs or their LaTeX settings; --verbose shows LaTeX's output."
    if re.search(
        r"\.(sty|cls|def)' not found|: +not found|command not found|font.*(found|loadable)", cause, re.I
    ):
        remedy = f"A part of LaTeX may be missing. {_GET_LATEX}"
    return DocbuildError("download-failed", f"LaTeX stopped: {cause.rstrip('.')}.", remedy, output)
