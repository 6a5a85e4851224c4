"""Says why a build failed or must be refused, and what to do about it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from docbuild import cache, process
from docbuild.errors import DocbuildError
from docbuild.guest.protocol import Failure, ImportFailure, Message
from docbuild.package_names import package_for
from docbuild.progress import log
from docbuild.records import BuildWarning, Checkout

_FAILED_IMPORT = re.compile(r"(autodoc: |\[autosummary\] |autosummary: )?failed to import", re.IGNORECASE)
_TRACEBACK = "Traceback (most recent call last):\n"
_NETWORK = ("URLError", "HTTPError", "ConnectionError", "ConnectionRefusedError", "ProxyError", "gaierror")
_NO_MODULE = re.compile(r"No module named '?([\w.]+)")
# Autosummary tries each part of a name as a module, and reports every attempt.
_RAISED = re.compile(
    r"\b(?!AttributeError|ModuleNotFoundError|KeyError|ValueError: not enough)\w+(Error|Exit|Exception): "
)


def explain(failure: Message | None, printed: str) -> DocbuildError:
    """The error for an exception that ended the guest's task, or for a guest that gave no answer."""
    if not isinstance(failure, Failure):
        return DocbuildError(
            "build-crashed",
            "The Python that ran Sphinx ended without a result.",
            "Look for a crash in a compiled module, a call to os._exit, or a lack of memory.",
            printed,
        )
    log.debug("%s", failure.traceback)
    *callers, place = [f"{each}: " for each in failure.places] or [""]
    printed += "".join(f"{caller}led to the error\n" for caller in callers)
    within = f" in the example {failure.example}" * bool(failure.example)
    within = within or f" on {failure.page}" * bool(failure.page and not place)
    cause = f"The Sphinx build failed{within}. {place}{failure.kind}: {failure.message}"
    if failure.missing:
        return DocbuildError("missing-package", cause, _install(failure.missing), printed)
    if failure.kind == "ThemeError" and "no theme named" in failure.message:
        return DocbuildError("missing-package", cause, _install("that theme"), printed)
    if failure.kind == "VersionRequirementError":
        remedy = "Allow a newer Sphinx, or hold that extension back with `install` or `resolve-date`."
    elif failure.kind == "UndefinedError":
        remedy = "If a build script gives templates that value, set it as `sphinx.html_context.NAME`."
    elif failure.kind in _NETWORK:
        remedy = (
            "The docs need the network while they build. Try again when it is in reach, "
            "or leave out the extension that needs it with the `sphinx.extensions` setting."
        )
    else:
        remedy = (
            "Fix that error; --verbose shows where it arose. "
            "For an old release, use `overrides` to change its `sphinx`, `install` or `prepare`."
        )
    return DocbuildError("build-failed", cause, remedy, printed)


def clearer(plain: Message | None, cached: Message | None) -> Message | None:
    """Sphinx's workers do not say where an error arose. The attempt before them met it in one process."""
    if isinstance(plain, Failure) and isinstance(cached, Failure) and plain.kind == "SphinxParallelError":
        return cached if plain.message in cached.traceback else plain
    return plain


def report_cache_fault(trace: str, checkout: Checkout) -> None:
    """Say that the pages were built without the cache, and keep the traceback for a report."""
    log.debug("%s", trace)
    evidence = "the output of --verbose"
    name = cache.key(checkout.revision.name, checkout.revision.commit)
    with suppress(OSError), cache.entry("logs", name) as folder:
        (folder / "cache-fault.log").write_text(process.redact(trace), "utf-8", "replace")
        evidence = str(folder / "cache-fault.log")
    log.warning(
        "The build with the page cache failed, so every page was built without it. "
        f"If this happens again, please report it with {evidence}."
    )


def _install(what: str) -> str:
    return (
        f"Add the package that provides {what} to the project's docs requirements, or set "
        f'`install = ["...", "{package_for(what) or "PACKAGE"}"]`. '
        "With --venv, install it in that environment."
    )


def refuse_wrong_library(files: Sequence[str], checkout: Checkout) -> None:
    if files:
        raise DocbuildError(
            "wrong-library",
            f"Sphinx imported {files[0]}, which is not the code of {checkout.revision.ref}.",
            "Remove what puts that copy first on sys.path; with --venv, install this revision there.",
        )


def refuse_failed_imports(warnings: Sequence[BuildWarning], checkout: Checkout) -> None:
    """Sphinx only warns of these, and writes API pages with nothing on them."""
    failed = failed_imports(warnings)
    if checkout.revision.kind == "release":
        # A tag cannot be mended, and a name that its code never had hides nothing from readers.
        failed = [warning for warning in failed if not _only_misnamed(warning.message)]
    if not failed:
        return
    first = failed[0]
    # Autosummary also reports the parts of the name that are no modules.
    named = re.findall(r"\w+", re.split(r"\n|No module", first.message)[0])
    lacking = [
        name
        for name in _NO_MODULE.findall(first.message)
        if "." not in name or name.split(".")[0] not in named
    ]
    remedy = "Fix the import, or the name in the docs."
    if lacking and not (lacking[0] in named and _only_misnamed(first.message)):
        remedy = _install(lacking[0])
    raise DocbuildError(
        "import-failed",
        f"{first}" + (f"\n{len(failed) - 1} more like it are listed above." if len(failed) > 1 else ""),
        f"{remedy} To publish with the gap, set `allow-failed-imports = true`.",
        "\n".join(map(str, failed[1:])),
    )


def _only_misnamed(message: str) -> bool:
    """Whether the module was imported, and merely lacks the name."""
    lacking = re.findall(r"has no attribute '(\w+)'|AttributeError: (\w+)", message)
    asked = re.findall(r"\w+", message.partition("\n")[0])
    is_module = "failed to import module" in message
    return not is_module and not _RAISED.search(message) and any((a or b) in asked for a, b in lacking)


def without_traceback(warning: BuildWarning) -> BuildWarning:
    """Keep the first exception, and move the warning to the line of the user's that raised it."""
    before, _, trace = warning.message.partition(_TRACEBACK)
    trace = re.split(r"\n\n(?:The above exception|During handling)", trace)[0]
    own = re.findall(r'(?m)^ +File "([^<"][^"]*)", line (\d+)', trace)
    own = [(path.replace("\\", "/"), int(line)) for path, line in own if not Path(path).is_absolute()]
    raised = " ".join(line for line in trace.splitlines() if line[:1].strip())
    path, line = own[-1] if own else (warning.path, warning.line)
    return BuildWarning(path, line, f"{before.rstrip()}\n{raised}")


def of_import(failure: ImportFailure) -> BuildWarning:
    """At the line of the library's that the error came from."""
    log.debug("%s", failure.traceback)
    trace = failure.traceback.rpartition(_TRACEBACK)[2]
    place = without_traceback(BuildWarning("", None, _TRACEBACK + trace))
    return BuildWarning(place.path, place.line, f"{failure.module} cannot be imported ({failure.reason})")


def failed_imports(warnings: Sequence[BuildWarning]) -> list[BuildWarning]:
    return [warning for warning in warnings if _FAILED_IMPORT.match(warning.message)]
