"""Runs the checks on one revision, and sets the result against the baseline."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from docbuild import source
from docbuild.cache import output_folder
from docbuild.errors import UsageError
from docbuild.pipeline.building.build import render, workspace
from docbuild.pipeline.options import BuildOptions
from docbuild.progress import log, stage
from docbuild.records import Project
from docbuild.review import addresses, examples, external, library, since, terms
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import BASELINE, Finding, read_baseline, subtract, write_baseline
from docbuild.settings import Settings

_OUTAGE = "failed to reach any of the inventories"
_MAYBE_FOREIGN = re.compile(
    r"reference target not found: '?(?P<package>\w*)|inventory for external"
    r"|(undefined label|unknown document|term not in glossary): '?[\w-]+:"
)


@dataclass(frozen=True)
class CheckResult:
    """`findings` are those that the baseline does not hold."""

    findings: tuple[Finding, ...]
    accepted: int  #: Findings that the baseline holds.
    fixed: int  #: Entries of the baseline that were not found again.


def _warnings(checked: CheckedDocs) -> Iterator[Finding]:
    offline = any(_OUTAGE in warning.message for warning in checked.rendered.warnings)
    if offline:
        log.warning(
            "An intersphinx inventory is out of reach. References to other projects are not checked, "
            "but a `:ref:` to one without its prefix counts as undefined."
        )
    packages = {module.split(".")[0] for module in checked.modules}
    for warning in checked.rendered.warnings:
        foreign = _MAYBE_FOREIGN.search(warning.message)
        if offline and (_OUTAGE in warning.message or (foreign and foreign["package"] not in packages)):
            continue
        message = " ".join(warning.message.strip().split("\n\n")[0].split())
        path = warning.path if warning.path.rpartition("/")[2] else checked.configuration
        yield Finding(path, warning.line or 1, "warnings", message)


CHECKS: dict[str, Callable[[CheckedDocs], Iterable[Finding]]] = {
    "warnings": _warnings,
    "coverage": library.coverage,
    "docstrings": library.docstrings,
    "examples": examples.examples,
    "links": addresses.links,
    "insecure": addresses.insecure,
    "terms": terms.terms,
    "since": since.since,
    "external": external.external,
}
NAMED_ONLY = frozenset({"since", "external"})


def check(
    project: Project,
    ref: str | None = None,
    options: BuildOptions | None = None,
    *,
    only: Iterable[str] = (),
    update_baseline: bool = False,
) -> CheckResult:
    """Find faults in the docs of `ref`, or of the working tree.

    `only` names the checks to run. With `update_baseline`, their findings become the accepted ones.
    """
    names = _chosen(only, project.settings)
    baseline = read_baseline(project.root / BASELINE)
    options = options or BuildOptions()
    revision = source.working_tree(project) if ref is None else source.resolve(project, ref)
    found = set()
    # One workspace for both, because the checks read sources that the build generates.
    with output_folder() as folder, workspace(project, revision, options) as space:
        checked = CheckedDocs(project, options, space, render(space, folder / "html", options))
        for name in names:
            stage(f"Checking {name}")
            for finding in CHECKS[name](checked):
                found.add(Finding(*checked.origin(finding.path, finding.line), name, finding.message))
    findings = sorted(found)
    accepted = [entry for entry in baseline if entry.check in names]
    if update_baseline:
        write_baseline(
            project.root / BASELINE, findings + [item for item in baseline if item.check not in names]
        )
        accepted = findings
    new = subtract(findings, accepted)
    return CheckResult(tuple(new), len(findings) - len(new), len(subtract(accepted, findings)))


def _chosen(only: Iterable[str], settings: Settings) -> list[str]:
    names = {name.strip().lower() for name in only} - {""}
    for name in sorted(names - CHECKS.keys()):
        close = difflib.get_close_matches(name, CHECKS, n=1)
        remedy = f"Did you mean `{close[0]}`?" if close else f"The checks are: {', '.join(CHECKS)}."
        raise UsageError("unknown-check", f"There is no check named `{name}`.", remedy)
    names = names or (CHECKS.keys() - NAMED_ONLY) | ({"since"} if settings.check_since else set())
    return [name for name in CHECKS if name in names]
