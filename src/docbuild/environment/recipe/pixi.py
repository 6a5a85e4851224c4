"""Reads pixi's manifest: the environment for the docs, and its tasks."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from packaging.utils import canonicalize_name

from docbuild import shell
from docbuild.environment.recipe import docs_tools, environment_yml, files, sources
from docbuild.environment.recipe.conda_request import FORGE, CondaRequest
from docbuild.environment.recipe.readers.context import DOCS_NAMES
from docbuild.environment.recipe.requirement_line import name_of
from docbuild.progress import log


@dataclass(frozen=True)
class Manifest:
    file: Path
    data: dict[str, Any]
    pyproject: dict[str, Any]  #: The whole file, if the manifest is a part of pyproject.toml.

    @classmethod
    def find(cls, *folders: Path) -> Self | None:
        for folder in folders:
            if (file := folder / "pixi.toml").is_file():
                return cls(file, files.toml(file), {})
            if "tool.pixi" in files.text(file := folder / "pyproject.toml"):
                return cls(file, files.table(whole := files.toml(file), "tool", "pixi"), whole)
        return None

    def docs_environment(self, commands: Sequence[tuple[str, ...]]) -> str | None:
        """Of the environments that have Sphinx, the one that these commands use, else the most apt."""
        used = [words for words in commands if any(word.endswith("pixi") for word in words)]
        named = {name for words in used for name in shell.values_of(words, "-e", "--environment")}
        fitting = [
            name
            for name in dict.fromkeys(("default", *files.table(self.data, "environments")))
            if canonicalize_name(name) in DOCS_NAMES
            or any(docs_tools.is_for_docs(name_of(line)) for line in [*self._specs(name), *self._pip(name)])
        ]

        def rank(name: str) -> tuple[bool, bool, int]:
            return name not in named, canonicalize_name(name) not in DOCS_NAMES, len(self._features(name))

        return min(fitting, key=rank, default=None)

    def request(self, name: str, root: Path) -> CondaRequest:
        folder, parts = self.file.parent, self._parts(name)
        if scripts := [script for part in parts for script in files.strings(part, "activation", "scripts")]:
            log.warning("Left out of %s: the activation scripts %s.", self.file.name, ", ".join(scripts))
        workspace = files.table(self.data, "workspace") or files.table(self.data, "project")
        listed = [item for part in (*parts, workspace) for item in files.items(part, "channels")]
        listed.sort(key=lambda item: -rank if isinstance(rank := files.at(item, "priority"), int) else 0)
        names = (files.string(item) or files.string(item, "channel") for item in listed)
        channels = [environment_yml.channel(each, folder) for each in names if each not in ("", "nodefaults")]
        variables = {
            key: str(value)
            for part in reversed(parts)
            for key, value in files.table(part, "activation", "env").items()
        }
        lock = folder / "pixi.lock"
        return CondaRequest(
            f"the `{name}` environment of {self.file.relative_to(root).as_posix()}",
            tuple(dict.fromkeys(self._specs(name))),
            tuple(dict.fromkeys(channels or [FORGE])),
            strict=workspace.get("channel-priority", "strict") == "strict",
            constraints=tuple(self._specs(name, "constraints")),
            lock=lock if lock.is_file() else None,
            environment=name,
            folder=folder,
            pip=tuple(self._pip(name)),
            variables={**variables, "PIXI_PROJECT_ROOT": str(folder), "PIXI_ENVIRONMENT_NAME": name},
        )

    def tasks(self, environment: str) -> dict[str, str]:
        """Each task as a shell script, which hands its arguments to the last command."""
        found = {
            k: v for part in self._parts(environment)[::-1] for k, v in files.table(part, "tasks").items()
        }
        return {name: self._script(task) for name, task in found.items()}

    def _script(self, task: Any) -> str:
        before = (
            task if isinstance(task, list) else files.at(task, "depends-on") or files.at(task, "depends_on")
        )
        lines = []
        for item in before if isinstance(before, list) else [before] * bool(before):
            words = [files.string(item) or files.string(item, "task"), *files.strings(item, "args")]
            lines.append(shlex.join(["pixi", "run", *words]))
        lines += [f"cd {shlex.quote(str(self.file.parent / files.string(task, 'cwd')))}"]
        lines += [f'export {key}="{value}"' for key, value in files.table(task, "env").items()]
        command = files.string(task) or files.string(task, "cmd") or " ".join(files.strings(task, "cmd"))
        declared = files.items(task, "args")
        for number, item in enumerate(declared, 1):
            name, default = files.string(item) or files.string(item, "arg"), files.string(item, "default")
            command = re.sub(rf"\{{\{{ *{re.escape(name)} *\}}\}}", "\0", command)
            command = command.replace("\0", f"${{{number}-{default}}}")
        return "\n".join([*lines, command.strip() + ' "$@"' * bool(command and not declared)])

    def _features(self, environment: str) -> list[str]:
        declared = files.at(self.data, "environments", environment)
        return files.strings(declared) or files.strings(declared, "features")

    def _parts(self, environment: str) -> list[dict[str, Any]]:
        """The tables that make up an environment on this machine, the one that prevails first."""
        features = [files.table(self.data, "feature", name) for name in self._features(environment)]
        features.insert(0, files.table(self.data, "environments", environment))
        if not files.at(self.data, "environments", environment, "no-default-feature"):
            features.append(self.data)
        targets = environment_yml.PLATFORMS[::-1]
        return [
            part for each in features for part in (*(files.table(each, "target", t) for t in targets), each)
        ]

    def _entries(self, environment: str, kind: str) -> Iterator[tuple[str, Any]]:
        for part in self._parts(environment):
            for name, value in files.table(part, kind).items():
                is_shared = files.at(value, "workspace")
                yield name, files.at(self.data, "workspace", "dependencies", name) if is_shared else value

    def _specs(self, environment: str, kind: str = "dependencies") -> Iterator[str]:
        entries = list(self._entries(environment, kind))
        if any(files.string(value, "path") in (".", "./") for _, value in entries):
            entries += files.table(self.data, "package", "run-dependencies").items()
        if self.pyproject and kind == "dependencies":  # pixi adds Python to such a project.
            entries.append(("python", files.string(self.pyproject, "project", "requires-python")))
        for name, value in entries:
            if not sources.line(name, value):
                channel, build = files.string(value, "channel"), files.string(value, "build")
                version = (files.string(value) or files.string(value, "version") or "*").replace(" ", "")
                yield f"{channel}{channel and '::'}{name} {version} {build}".strip()

    def _pip(self, environment: str) -> Iterator[str]:
        # What pixi would build from a folder or a repository is a Python project too, or of no use to Sphinx.
        built = (sources.line(name, value) for name, value in self._entries(environment, "dependencies"))
        yield from filter(None, built)
        for name, value in self._entries(environment, "pypi-dependencies"):
            extras = f"[{','.join(names)}]" if (names := files.strings(value, "extras")) else ""
            version = (files.string(value) or files.string(value, "version")).strip()
            yield sources.line(name, value, extras) or f"{name}{extras}{'' if version == '*' else version}"
        for part in (*self._parts(environment), files.table(self.data, "workspace")):
            options = files.table(part, "pypi-options")
            yield from (f"--index-url {url}" for url in files.strings(options, "index-url"))
            yield from (f"--extra-index-url {url}" for url in files.strings(options, "extra-index-urls"))
        for name in self._features(environment):
            yield from files.strings(self.pyproject, "project", "optional-dependencies", name)
            if group := files.strings(self.pyproject, "dependency-groups", name):
                yield from (*group, f"--group {name}")
