"""Each command's --json still has the released keys, with values of the released types."""

import pytest

from released.frozen import INTERFACE, SAMPLES, SampleClone
from support import VENV

SHAPES = INTERFACE["json"]
TYPES = {"string": [str], "integer": [int], "number": [int, float], "boolean": [bool]}


def leaves(shape, place=""):
    """The place of each plain value in a shape."""
    if isinstance(shape, str):
        return {place}
    if isinstance(shape, list):
        return leaves(shape[0], f"{place}[]")
    return {leaf for key, inner in shape.items() for leaf in leaves(inner, f"{place}.{key}")}


def compare(value, shape, place=""):
    """Fail unless `value` has that shape. Yields the place of each plain value that it holds."""
    if isinstance(shape, str):
        assert type(value) in TYPES[shape], f"{place} is {value!r}, which is no {shape}"
        yield place
        return
    assert type(value) is type(shape), f"{place} is {value!r}"
    if isinstance(shape, list):
        for item in value:
            yield from compare(item, shape[0], f"{place}[]")
        return
    for key, inner in shape.items():
        for name in value if key == "*" else [key.removesuffix("?")]:
            assert name in value, f"{place}.{name} is missing"
            if value[name] is not None or not key.endswith("?"):
                yield from compare(value[name], inner, f"{place}.{key}")


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    """What each command printed, in runs that between them fill every list and every optional value."""
    folder = tmp_path_factory.mktemp("json")
    clone, printed = SampleClone.make(folder), {name: [] for name in SHAPES}
    env = {"DOCBUILD_CACHE_DIR": str(folder / "cache")}

    def run(command, *arguments, status=0):
        printed[command].append(clone.json(*command.split(), *arguments, status=status, env=env))

    run("list")
    run("plan")
    run("init", "--github", "--source", "https://example.org/docbuild.git", *VENV)
    run("html", "faults", "-o", folder / "html", "--bundle", folder / "bundle", "-j", "1", *VENV)
    run("check", "faults", *VENV, status=1)

    # Against 1.0 or 1.1, this adds, changes and removes pages and functions, and Sphinx warns about it.
    clone.git("checkout", "-q", "faults")
    module = (clone.root / "src/shapes/__init__.py").read_text()
    clone.commit({"src/shapes/__init__.py": module.replace("def volume(", "def cube_volume(")}, tag="v2.0")
    clone.commit({"docs/conf.py": "raise RuntimeError('no docs')"}, tag="v2.1")
    run("publish", "v1.0", "--name", "moving", *VENV)
    run("publish", "v2.0", "--name", "moving", "--force", *VENV)
    run("publish", "v2.*", *VENV, status=1)
    run("publish", "--from", SAMPLES / "release.zip", "--name", "moving")
    run("republish", "moving", *VENV)
    run("diff", "--published", "1.0", "moving")
    run("diff", "--published", "1.1", "moving")

    run("alias", "latest", "1.1")
    run("rollback", "next")
    clone.write({"docbuild.toml": "head = '<meta name=counted>'"})
    run("restamp", "--all")
    run("delete", "latest", "--dry-run")
    run("delete", "latest", "--push")
    run("prune", "--previews")
    clone.remote.git("branch", "mike", clone.remote.git("rev-list", "--max-parents=0", "gh-pages"))
    run("adopt", "--branch", "mike")
    run("cache info")
    run("cache clear")
    printed["any failure"] = [clone.json("delete", "9.9", status=1), clone.json("delete", status=2)]
    return printed


@pytest.mark.parametrize("command", SHAPES)
def test_keys_and_types(documents, command):
    # Commands that share a shape share the work of filling it.
    shape = SHAPES[command]
    alike = [name for name in SHAPES if SHAPES[name] is shape]
    assert documents[command]
    seen = {place for name in alike for printed in documents[name] for place in compare(printed, shape)}
    assert leaves(shape) - seen == set()


def test_the_words_for_what_became_of_a_version(documents):
    runs = documents["publish"] + documents["republish"]
    assert [[version["status"] for version in run["versions"]] for run in runs] == [
        ["published"],
        ["published"],
        ["built", "failed"],
        ["skipped"],
        ["unchanged"],
    ]


def test_the_names_of_the_checks(documents):
    assert {finding["check"] for finding in documents["check"][0]} >= set(INTERFACE["checks"])
