"""Each released command still takes its arguments and flags."""

import re

import pytest

from released.frozen import INTERFACE, SAMPLES, run_each

COMMANDS = INTERFACE["commands"]
BUNDLES = SAMPLES / "release.zip", SAMPLES / "branch.zip"


def spellings(command):
    """Each spelling of each flag, with its value or with an empty string."""
    for flag in COMMANDS[command]["flags"]:
        names, _, value = flag.partition(" ")
        yield from ((name, value) for name in names.split("/"))


def command_lines(command):
    forms = [[*command.split(), *arguments.split()] for arguments in COMMANDS[command]["arguments"]]
    yield from forms
    for name, value in spellings(command):
        if not value:
            # A flag that had come to need a value would find none at the end of the line.
            yield [*forms[0], name]
        else:
            yield [*forms[0], name, value]
            # Joined to its flag, the value cannot pass for an argument.
            yield [*forms[0], f"{name}={value}" if name.startswith("--") else name + value]


@pytest.mark.parametrize("command", COMMANDS)
def test_arguments_and_flags_are_accepted(tmp_path, monkeypatch, command):
    monkeypatch.setenv("DOCBUILD_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    # Outside a repository, a command that has understood its command line stops before it does any work.
    *released, unknown = run_each(tmp_path, [*command_lines(command), [*command.split(), "--no-such-flag"]])
    assert {" ".join(done.args): done.stderr for done in released if not understood(done)} == {}
    assert not understood(unknown)


def understood(done):
    return done.returncode == 0 or "[no-repository]" in done.stderr


def test_help_and_version(tmp_path):
    asking = [[*command.split(), flag] for command in ("", *COMMANDS) for flag in ("-h", "--help")]
    version, *helps = run_each(tmp_path, [["--version"], *asking])
    assert version.returncode == 0 and re.match(r"docbuild, version \d", version.stdout)
    assert [done.args for done in helps if done.returncode or "Usage: docbuild" not in done.stdout] == []


def test_the_previews_default_address(tmp_path):
    (done,) = run_each(tmp_path, [["serve", "--help"]])
    words = " ".join(done.stdout.split())
    assert "default: 127.0.0.1" in words and "default: 8000" in words


def test_flags_that_may_be_repeated(clone):
    clone.docbuild("publish", "--from", BUNDLES[0], "--alias", "one", "--alias", "two", "--push")
    assert clone.oids("one", "two") == clone.oids("1.2", "1.2")
    done = clone.json("publish", "--from", BUNDLES[0], "--from", BUNDLES[1], "--dry-run")
    assert [version["name"] for version in done["versions"]] == ["1.2", "main"]
