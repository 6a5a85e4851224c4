"""Finds the workflows that publish to the same branch as docbuild, and says what they would do to it."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from docbuild.environment.recipe import files
from docbuild.pipeline.workflows.existing import FOLDER, Workflow
from docbuild.records import Project
from docbuild.shell import values_of

_USUAL = "gh-pages"
_FORCES = "its forced push"
_CLEANS = "its clean-out of the branch"
_COMPETES = "deploys to GitHub Pages with {}. Pages has one source: that workflow, or the branch {}."
# Actions that are made for Pages, and so go to gh-pages unless they are told otherwise.
_PAGES_ACTION = re.compile(r"gh-?pages|github-pages|pages-deploy|^sphinx-notes/pages|pr-preview-action")
_PUSH_ACTION = re.compile(r"push|git-publish|auto-commit|add-and-commit")
_BRANCH_INPUTS = ("publish_branch", "target_branch", "preview_branch", "remote_branch", "branch")
_REPOSITORY_INPUTS = ("external_repository", "repository_name", "repository", "repo")
_FOLDER_INPUTS = ("destination_dir", "target_folder", "target_dir", "target_path")
# The input that makes an action remove what it did not publish, the value that does so, and the default.
_WIPES = {
    "peaceiris/actions-gh-pages": ("keep_files", False, False),
    "jamesives/github-pages-deploy-action": ("clean", True, True),
    "crazy-max/ghaction-github-pages": ("keep_history", False, False),
    "s0/git-publish-subdir-action": ("clear_globs_file", False, False),
}
_TOOL = re.compile(
    r"(?<![\w.-])(ghp[-_]import(?= +[-\w./$\"'])|mike +(?:deploy|set-default)|mkdocs +gh-deploy"
    r"|gh-pages(?= .*(?:-d|--dist)\b)|git(?: +-[Cc] +\S+)*(?: +subtree)? +push)([^\n;&|]*)"
)
_REMOVES = re.compile(r"\b(git +rm|rm) +(-\S+ +)+(\./?|(\./)?\*)([\s;&|]|$)|--orphan|rsync .*--delete")


class Publisher(NamedTuple):
    tool: str
    wipes: str = ""  #: What of it would remove the versions.
    competes: bool = False  #: Whether it deploys to Pages with no branch.


def warnings(project: Project, workflow: Workflow) -> list[str]:
    name, branch = f"{FOLDER}/{workflow.path.name}", project.settings.branch
    if workflow.data is None:
        is_suspect = re.search(rf"{re.escape(branch)}|[-/]pages\b|ghp.import|mike |gh-deploy", workflow.code)
        words = f"{name} cannot be read as YAML, and may publish to {branch}. Check that it does not."
        return [words] if is_suspect else []
    found: list[Publisher] = []
    for job in files.table(workflow.data, "jobs").values():
        variables = files.table(workflow.data, "env") | files.table(job, "env")
        found += _in_job(project, list(_steps(project, files.items(job, "steps"), variables)))
    return [f"{name} {_words(one, branch)}" for one in dict.fromkeys(found)]


def _words(found: Publisher, branch: str) -> str:
    if found.competes:
        effect = _COMPETES.format(found.tool, branch)
    elif found.wipes:
        effect = f"publishes to {branch} with {found.tool}, and {found.wipes} would wipe docbuild's versions."
    else:
        effect = f"publishes to {branch} with {found.tool}, and may overwrite what docbuild puts there."
    return f"{effect} It was left as it is: remove that step when you commit docbuild's workflows."


class _Step(NamedTuple):
    uses: str
    inputs: dict[str, str]  #: With its variables, which older actions take instead. Keys are in snake_case.
    script: str


def _steps(project: Project, steps: list[Any], variables: dict[str, Any], depth: int = 0) -> Iterator[_Step]:
    """The steps with known variables filled in, and with the local actions and scripts that they run."""
    root = project.git.root
    for step in steps:
        known, uses = variables | files.table(step, "env"), files.string(step, "uses").strip()
        given = files.table(step, "env") | files.table(step, "with")
        if uses.startswith("./") and depth < 3:
            for path in filter(os.path.isfile, (root / uses / "action.yml", root / uses / "action.yaml")):
                inner = files.items(Workflow.read(path).data, "runs", "steps")
                yield from _steps(project, inner, known | given, depth + 1)
            continue
        script = files.string(step, "run")
        named = re.findall(r"(?<![\w./$-])\.?[\w./-]+\.(?:ba)?sh\b", script)
        script = "\n".join([script, *(files.text(root / path.lstrip("/")) for path in named)])
        script = re.sub(r"(?m)^[ \t]*(#.*|echo [^\n;&|]*)|\\\n", " ", script)
        script = re.sub(r" install [^\n;&|]*", "", script)  # Installing a tool is not running it.
        known |= dict(re.findall(r"(?m)^\s*(?:export +)?(\w+)=[\"']?([\w./-]+)[\"']?$", script))
        inputs = {key.lower().replace("-", "_"): _filled(files.string(given, key), known) for key in given}
        yield _Step(uses, inputs, _filled(script, known))


def _filled(text: str, variables: Mapping[str, Any]) -> str:
    def value(found: re.Match[str]) -> str:
        return files.string(variables, found[1] or found[2] or found[3]) or found[0]

    return re.sub(r"\$\{\{ *(?:env|inputs)\.([\w-]+) *}}|\$\{(\w+)}|\$(\w+)", value, text).strip()


def _in_job(project: Project, steps: list[_Step]) -> Iterator[Publisher]:
    branch = project.settings.branch
    script = "\n".join(step.script for step in steps)
    # A push that names no branch goes to the one that the job has switched to.
    switches = rf"git .*\b(checkout|switch|worktree|clone)\b.*[\s=\"']{re.escape(branch)}(?![\w/.-])"
    is_on_it = bool(re.search(switches, script)) or any(
        step.uses.startswith("actions/checkout") and _is_branch(step.inputs.get("ref", ""), branch)
        for step in steps
    )
    cleans = _CLEANS * bool(is_on_it and _REMOVES.search(script))
    for step in steps:
        found = [_action(project, step, is_on_it, cleans)]
        found += [_command(tool, rest, branch, is_on_it, cleans) for tool, rest in _TOOL.findall(step.script)]
        yield from filter(None, found)


def _is_branch(ref: str, branch: str) -> bool:
    return ref.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") == branch


def _action(project: Project, step: _Step, is_on_it: bool, cleans: str) -> Publisher | None:
    tool, _, version = step.uses.partition("@")
    name, branch = tool.lower(), project.settings.branch

    def first(keys: tuple[str, ...]) -> str:
        return next(filter(None, map(step.inputs.get, keys)), "")

    def is_on(key: str, default: bool = False) -> bool:
        return step.inputs[key].lower() != "false" if step.inputs.get(key) else default

    is_newer_notes = name == "sphinx-notes/pages" and not re.match(r"v?[12]\b", version)
    if name == "actions/deploy-pages" or is_newer_notes:
        return Publisher(tool, competes=True) if is_on("publish", True) else None
    target, repository = first(_BRANCH_INPUTS), first(_REPOSITORY_INPUTS).lower()
    if _PAGES_ACTION.search(name):
        is_ours = "$" in target or _is_branch(target or _USUAL, branch)
    else:
        is_ours = bool(_PUSH_ACTION.search(name)) and (_is_branch(target, branch) if target else is_on_it)
    remote = project.settings.remote
    address = (project.git.attempt("config", f"remote.{remote}.url").text or remote) if repository else ""
    is_elsewhere = re.fullmatch(r"[\w.-]+/[\w.-]+", repository) and repository not in address.lower()
    if not is_ours or is_elsewhere:
        return None
    if flag := next(filter(is_on, ("force_orphan", "single_commit")), None):
        return Publisher(tool, "`force_orphan`" if flag == "force_orphan" else "`single-commit`")
    if name in _WIPES:
        key, wiping, default = _WIPES[name]
        is_at_root = first(_FOLDER_INPUTS).strip("./") in ("", project.settings.prefix)
        return Publisher(tool, _CLEANS * (is_on(key, default) == wiping and is_at_root))
    forces = is_on("force") or "--force" in step.inputs.get("push_options", "") or "mkdocs" in name
    return Publisher(tool, _FORCES if forces else cleans)


def _command(tool: str, rest: str, branch: str, is_on_it: bool, cleans: str) -> Publisher | None:
    rest = re.sub(r"\$\{\{.*?}}", "$X", rest)
    words = tuple(rest.split())
    with suppress(ValueError):
        words = tuple(shlex.split(rest, comments=True))
    letters = "".join(word[1:] for word in words if re.fullmatch(r"-[a-z]+", word))
    forces = "f" in letters or any(word.startswith(("--force", "--mirror", "+")) for word in words)
    if tool.startswith("git"):
        refs = [word for word in words if word[:1] != "-"][1:]
        is_current = is_on_it and set(refs) <= {"HEAD"} and "--tags" not in words
        is_ours = is_current or any(_is_branch(ref, branch) for ref in refs)
        return Publisher("`git push`", _FORCES if forces else cleans) if is_ours else None
    target = [_USUAL, *values_of(words, "-b", "--branch", "--remote-branch")][-1]
    if "$" not in target and target != branch:
        return None
    spares = tool.startswith("mike") or values_of(words, "-x", "--prefix", "-e", "--dest") or "--add" in words
    is_orphan = tool.startswith("ghp") and ("o" in letters or "--no-history" in words)
    return Publisher(tool.split()[0], _FORCES if is_orphan else "" if spares else _CLEANS)
