"""Takes the place of installers, task runners and Sphinx while a recipe's commands run.

It is a script of its own, which needs only the standard library. Its arguments are the folder that it
shares with docbuild, the name of the tool, and that tool's arguments.
"""

import json
import os
import re
import shutil
import signal
import sys
import time
from contextlib import suppress
from itertools import pairwise
from typing import Any, NoReturn

#: docbuild has installed what these would.
INSTALLERS = (
    "pip pip3 asdf apt apt-get sudo virtualenv rustup pyenv flit maturin "
    "pip-sync pip-install-dependency-groups"
)
#: These also run other programs.
RUNNERS = ("uv", "poetry", "pdm", "hatch", "pipenv", "pipx", "conda", "mamba", "micromamba")
#: These would run Sphinx in a way that cannot be followed.
OPAQUE = "nox docbuild sphinx-multiversion sphinx-polyversion sphinx-autobuild mkdocs"
_PYTHONS = ("python", "python3", *(f"python3.{minor}" for minor in range(7, 20)))
NAMES = (*f"{INSTALLERS} {OPAQUE} uvx pixi tox git make sphinx-build".split(), *RUNNERS, *_PYTHONS)
SHELL = "docbuild-shell"
#: Pipes an installer from the network into a shell.
INSTALL_SCRIPT = re.compile(
    r"\b(curl|wget)\b[^|\n]*(pixi|uv|rustup|poetry|pdm|mamba)[^|\n]*\|\s*(\w+=\S+\s+)*(\w*sh|python3?)\b[^;&\n]*"
)
# A here-document or a quoted phrase, which stay as they are; or else a program in an environment.
_IN_AN_ENVIRONMENT = re.compile(
    r"""(?s)<<-? *["']?(?P<end>\w+)["']?.*?\n\s*(?P=end)$|'[^'\s]*\s[^']*'|"[^"\s]*\s[^"]*"|"""
    r"""(?P<quote>["']?)(?<![^\s;&|("'=])[\w$~./{}-]*(?:env\w*|ENV_PATH}?|\.local|\.pixi)/bin/"""
    r"""(?P<name>[\w.-]+)(?P=quote)|'[^']*'|"[^"]*\"""",
    re.MULTILINE,
)
_INSTALLS = ("install", "sync", "run", "export")
_WITH_A_VALUE = re.compile(
    r"-[epnwG]|--(with\S*|(only-|no-)?group|(no-)?extra|python|project|directory|package|from|spec|name|prefix"
    r"|env(ironment)?|env-file|manifest-path|index\S*|extra-index-url|exclude-newer|resolution|prerelease)"
)
_CHECKS = ("linkcheck", "doctest", "spelling", "coverage", "dummy")


def after_options(words: list[str]) -> list[str]:
    """The command in the arguments of one such as `uv run`."""
    while words and words[0].startswith("-") and words[0] not in ("-m", "--module"):
        words = words[2 if _WITH_A_VALUE.fullmatch(words[0]) else 1 :]
    return words


class StandIn:
    def __init__(self, folder: str) -> None:
        self.folder, self.bin = folder, os.path.join(folder, "bin")

    def run(self, name: str, words: list[str]) -> NoReturn:
        """Do what `name` should, and end."""
        rest = after_options(words)
        if name == SHELL:
            self.shell(words[:-1], words[-1])
        if name.startswith("python"):
            self.python(words)
        if name == "make":
            self.real(name, [f"SHELL={SHELL}", *words])
        if name == "git" and not re.match(r"fetch|pull|(submodule|lfs) (update|pull|fetch)", " ".join(rest)):
            self.real(name, words)
        if not os.path.exists(f"{self.folder}/tasks.json"):  # It is conf.py that asks, and nobody listens.
            sys.exit(0)
        if name == "sphinx-build":
            self.sphinx(words)
        if name in ("pip", "pip3", "pip-install-dependency-groups", "uvx", *RUNNERS) and (
            name == "uvx" or {*_INSTALLS} & {*rest[:2]} or "-" in name
        ):
            self.report(f"install-{os.getpid()}", {"words": [name, *words]})
        elif name in ("pip", "pip3") and rest[:1] in (["freeze"], ["list"], ["show"]):
            self.uv("pip", *rest, "--quiet")
        elif name in ("pip", "pip3") and rest[:1] in (["wheel"], ["download"]):
            self.uv("tool", "run", "pip", *words)
        elif name == "pdm" and rest[:1] and rest[0] in self.tasks(name):
            self.command(name, words, rest)
        if name == "uv" and re.match(
            r"export|build|version|tree|pip (compile|freeze|list|show|tree)", " ".join(rest)
        ):
            self.uv(*words)
        if name == "tox":
            names = [
                word[2:] or after
                for word, after in zip(words, [*words[1:], ""], strict=True)
                if word[:2] == "-e"
            ]
            for each in ",".join(names).split(","):
                if each not in self.tasks(name):
                    self.give_up([name, *words])
            scripts = "".join(f"(\n{self.tasks(name)[each]}\n)\n" for each in ",".join(names).split(","))
            self.shell(["-ec"], scripts, *(words[words.index("--") + 1 :] if "--" in words else ()))
        if name == "pixi":
            self.pixi(words, rest)
        if (
            name == "uvx"
            or (name, rest[:2]) == ("uv", ["tool", "run"])
            or (name, rest[:1]) == ("pipx", ["run"])
        ):
            self.tool(after_options(rest[{"uvx": 0, "pipx": 1, "uv": 2}[name] :]), words)
        if name in RUNNERS and rest[:1] == ["run"]:
            self.command(name, words, after_options(rest[1:]))
        if name == "sudo" and rest:
            self.command(name, [], rest)
        if name in OPAQUE.split():
            self.give_up([name, *words])
        sys.exit(0)

    def real(self, name: str, words: list[str]) -> NoReturn:
        path = os.environ.get("PATH", "").rpartition(self.bin + os.pathsep)[2]
        self.start(shutil.which(name, path=path), name, words)

    def start(self, program: str | None, name: str, words: list[str]) -> NoReturn:
        if program is None:
            sys.stderr.write(f"{name}: command not found\n")
            sys.exit(127)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # type: ignore[attr-defined, unused-ignore]
        os.execv(program, [program, *words])

    def shell(self, flags: list[str], script: str, *arguments: str) -> NoReturn:
        """Run a script, which may name its tools by their paths in environments that were never made."""

        def on_path(found: re.Match[str]) -> str:
            if not found["name"]:
                return found[0]
            is_ours = os.path.lexists(f"{self.bin}/{found['name']}")
            return f'"$DOCBUILD_STAND_INS"/{found["name"]}' if is_ours else str(found["name"])

        script = _IN_AN_ENVIRONMENT.sub(on_path, INSTALL_SCRIPT.sub("true", script))
        # With this option, bash runs what was written for dash too.
        name, *options = ["bash", "-O", "xpg_echo"] if shutil.which("bash") else ["sh"]
        self.real(name, [*options, *flags, script, "sh", *arguments])

    def python(self, words: list[str]) -> NoReturn:
        if words[:1] == ["setup.py"] and {"install", "develop"} & set(words):
            sys.exit(0)
        for number, word in enumerate(words):
            if word.startswith(("-m", "-Im")):
                module, *rest = [*filter(None, [word.partition("m")[2]]), *words[number + 1 :]] or [""]
                if module in ("sphinx", "sphinx.cmd.build"):
                    self.sphinx(rest)
                if module in (*NAMES, "venv", "ensurepip"):
                    self.run(module, rest)
            if not word.startswith("-") and words[number - 1] not in ("-W", "-X"):
                break
        self.real("python", words)

    def tasks(self, tool: str) -> dict[str, str]:
        with open(f"{self.folder}/tasks.json", encoding="utf-8") as file:
            return dict(json.load(file).get(tool, {}))

    def command(self, tool: str, words: list[str], command: list[str]) -> NoReturn:
        """Run a tool's task, or a program. The environment is the same for all."""
        options = dict(pairwise(words[: len(words) - len(command)]))
        os.chdir(options.get("--directory", "."))
        name, *rest = command or ["true"]
        for key in (name, f"{options.get('-e', 'default')}:{name}"):
            if key in self.tasks(tool):
                self.shell(["-ec"], self.tasks(tool)[key], *rest)
        if tool == "uv" and name.endswith(".py") and os.path.isfile(name):
            with open(name, "rb") as script:
                if b"# /// script" in script.read():  # It names its own dependencies.
                    self.uv("run", "--script", *command)
        if name in ("-m", "--module") or name.endswith(".py"):
            self.python([name.replace("--module", "-m"), *rest])
        name = name.rpartition(":")[2] if tool == "hatch" else name
        self.start(shutil.which(name), name, rest)

    def tool(self, command: list[str], words: list[str]) -> NoReturn:
        """Run a program that uv would fetch."""
        if command and shutil.which(name := re.split(r"[@=<>\[]", command[0])[0]):
            self.command("", [], [name, *command[1:]])
        words = words[words.index("run") + 1 :] if "run" in words[:2] else words
        self.uv("tool", "run", *words)

    def uv(self, *words: str) -> NoReturn:
        os.environ.pop("PYTHONPATH", None)
        os.environ["GIT_DEFAULT_HASH"] = "sha1"  # uv knows no other.
        os.environ["PATH"] = os.environ.get("PATH", "").rpartition(self.bin + os.pathsep)[2]
        self.start(self.tasks("own")["uv"], "uv", list(words))

    def pixi(self, words: list[str], rest: list[str]) -> NoReturn:
        command = after_options(rest[1:])
        if rest[:1] == ["run"] and command and (command[0] in self.tasks("pixi") or shutil.which(command[0])):
            self.command("pixi", words, command)
        if rest[:1] in (["run"], ["build"], ["publish"], ["exec"]):
            self.real("pixi", words)  # This needs another environment than that of the docs.
        sys.exit(0)

    def sphinx(self, words: list[str]) -> NoReturn:
        """Hand the first build of HTML to docbuild, skip checks, and leave the rest to Sphinx."""
        import argparse

        parser = argparse.ArgumentParser("sphinx-build", add_help=False)
        for names in (
            "-b --builder -M",
            "-c --conf-dir",
            "-d --doctree-dir",
            "-j --jobs",
            "-w --warning-file",
        ):
            parser.add_argument(*names.split())
        for names in ("-t --tag", "-D --define", "-A --html-define"):
            parser.add_argument(*names.split(), action="append", default=[])
        flags = ("-W --fail-on-warning", "-n --nitpicky", "-C --isolated", *(f"-{c}" for c in "aEqQvNTP"))
        for names in flags:
            parser.add_argument(*names.split(), action="store_true")
        options, others = parser.parse_known_args(words)
        folders, builder = [word for word in others if not word.startswith("-")], options.builder or "html"
        if builder in _CHECKS:
            self.leave_out(f"Sphinx's {builder} builder")
        if builder in ("html", "dirhtml", "singlehtml") and len(folders) > 1:
            output = os.path.join(folders[1], builder) if "-M" in words else folders[1]
            call = vars(options) | {"builder": builder, "docs": folders[0], "output": output}
            self.hand_over(["sphinx-build", *words], call, os.path.abspath(options.conf_dir or folders[0]))
        if builder == "clean":
            sys.exit(0)
        os.environ["DOCBUILD_REAL"] = "1"
        self.real("python", ["-m", "sphinx", *words])

    def leave_out(self, what: str) -> NoReturn:
        with open(f"{self.folder}/left-out", "a", encoding="utf-8") as file:
            file.write(f"{what}\n")
        sys.exit(0)

    def give_up(self, command: list[str]) -> NoReturn:
        """Where the docs are built, such a command ends the recipe. Elsewhere, it is only left out."""
        self.hand_over(command, {}, os.environ.get("DOCBUILD_TAKES_OVER") or "*")
        self.leave_out(f"`{' '.join(command)}`")

    def hand_over(self, command: list[str], call: dict[str, Any], conf: str) -> None:
        """If this is the build that docbuild takes over, wait until that is done, and end."""
        if os.environ.get("DOCBUILD_TAKES_OVER") in ("*", conf):
            with suppress(FileExistsError):
                os.mkdir(f"{self.folder}/taken")  # Of several calls at once, only one gets past this.
                self.report("call", call | {"command": " ".join(command), "variables": dict(os.environ)})
                os.mkdir(f"{self.folder}/taken/done")
                sys.exit(0)
            # docbuild's build undoes what is written to the checkout meanwhile.
            while not os.path.exists(f"{self.folder}/taken/done"):
                time.sleep(0.05)

    def report(self, name: str, facts: dict[str, Any]) -> None:
        """Leave a file for docbuild, and wait until that has dealt with it and removed it."""
        with open(partial := f"{self.folder}/partial-{os.getpid()}", "w", encoding="utf-8") as file:
            json.dump(facts | {"cwd": os.getcwd()}, file)
        os.replace(partial, f"{self.folder}/{name}")
        while os.path.exists(f"{self.folder}/{name}"):
            time.sleep(0.05 if name == "call" else 0.005)


if __name__ == "__main__":
    StandIn(sys.argv[1]).run(sys.argv[2], sys.argv[3:])
