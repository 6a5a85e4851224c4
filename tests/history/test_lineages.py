"""What the history claims, from signatures, sources and version numbers."""

import pytest
from packaging.version import Version

from docbuild.content.signatures import parameters
from docbuild.history import definitions
from docbuild.history.lineages import trace
from docbuild.history.timeline import follows_directly
from docbuild.records import Api, Documented
from support import Repo


@pytest.mark.parametrize(
    ("signature", "names"),
    [
        ("()", []),
        (
            "(a, /, b: dict[str, int] = {1: 2, 3: 4}, *, c=', d', **rest) → tuple[e, f]",
            ["a", "/", "b", "c", "**rest"],
        ),
        ("(a[, b[, c]])", ["a", "b", "c"]),
        ("([start, ]stop, step=<function f at 0x1>)", ["start", "stop", "step"]),
        ("(key=lambda x, y: x, größe=[1, 2])", ["key", "größe"]),
        ("[T](self, item: T)", ["item"]),
        ("(self, /)", []),
        ("(cls=None)", ["cls"]),
        ("(a)  or  (a, b)", ["a", "b"]),
        ("(a, ...)", ["a", "..."]),
        ("(*args, **kwargs)", None),
        ("(value, names=None, *, module=None, qualname=None)", None),
        (": int = 3", None),
        ("", None),
    ],
)
def test_parameters(signature, names):
    assert parameters(signature) == names


@pytest.mark.parametrize(
    ("earlier", "later", "depth", "tags", "is_direct"),
    [
        ("1.0", "1.5", 0, "1.0 1.5", True),
        ("1.0", "1.1", 0, "1.0 1.0.1 1.1", False),
        ("1.0", "1.1", 0, "1.0 1.1rc1 1.1", True),
        ("1.0.2", "1.1.3", 2, "1.0.2 1.1 1.1.1 1.1.3", True),
        ("1.0.2", "1.2.3", 2, "1.0.2 1.1 1.2.3", False),
        ("7.1.2", "8.0.4", 0, "7.1.2 8.0.4", False),
        ("19.3.0", "23.2.0", 0, "19.3.0 23.2.0", False),
        ("2023.12.1", "2024.2.0", 0, "2023.12.1 2024.2.0", True),
        ("1.4.2", "2.0", 0, "", True),
        ("1.0", "1.2", 0, "1.2", False),
        ("1.0", "1.1.1", 0, "", False),
    ],
)
def test_missing_releases(earlier, later, depth, tags, is_direct):
    assert (
        follows_directly(Version(earlier), Version(later), depth, [*map(Version, tags.split())]) == is_direct
    )


def api(*entries, source=None):
    objects = {}
    for entry in entries:
        name, _, rest = entry.partition("(")
        kind = "class" if name.split(".")[-1].istitle() else "function"
        objects[name] = Documented(kind, f"api.html#{name}", tuple(rest[:-1].split()) if rest else None, "")
    return Api(objects, source) if source else Api(objects)


def told(*versions):
    lineages = trace({str(number): each for number, each in enumerate(versions)})
    return {
        steps[0]["name"]: [
            (s["in"], s["how"], *sorted(s.keys() - {"in", "how", "name", "at"}))
            for s in steps
            if s["how"] != "placed"
        ]
        for steps in lineages
    }


def test_an_object_that_returns_and_one_that_moves_with_its_members():
    assert told(
        api("a.f", "a.Box", "a.Box.m"), api("a.b.Box", "a.b.Box.m"), api("a.f", "a.b.Box", "a.b.Box.m")
    ) == {
        "a.f": [("1", "removed"), ("2", "restored")],
        "a.Box": [("1", "moved")],
        "a.Box.m": [("1", "moved")],
    }


def test_inventories_alone_give_no_guess_at_a_rename():
    assert told(api("a.solve1"), api("a.solve2")) == {
        "a.solve1": [("1", "removed")],
        "a.solve2": [("1", "added")],
    }


def test_parameters_claim_no_more_than_is_known():
    assert told(api("a.f(x)", "a.g(**kw)"), api("a.f", "a.g(y **kw)"), api("a.f(x y)", "a.g(**kw)")) == {
        "a.f": [("2", "changed", "added", "since")],
        "a.g": [("1", "changed", "named"), ("2", "changed", "unnamed")],
    }


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("x /", "y /", []),
        ("x", "y /", []),
        ("x", "y", [("1", "changed", "added", "removed")]),
        ("x /", "x y /", [("1", "changed", "added")]),
        ("*args", "x y", [("1", "changed", "named")]),
        ("x y", "*args", [("1", "changed", "unnamed")]),
        ("*args", "*args key", [("1", "changed", "added")]),
    ],
)
def test_parameters_that_go_by_their_place(old, new, said):
    assert told(api(f"a.f({old})"), api(f"a.f({new})")) == {"a.f": said}


def test_what_the_source_had_is_not_called_new_or_removed(tmp_path):
    def read(number, code):
        files = {"__init__.py": "from ._core import *", "_core.py": code, "bad.py": "print 'x'"}
        Repo(tmp_path / number).write(files)
        return definitions.read({"a": tmp_path / number})

    base = "class Base:\n    def __init__(self): self.size = 1\nclass Box(Base): pass\n"
    first, second = read("0", base), read("1", f"{base}def late(): pass")
    versions = (
        api("a.Box", "a.Base", source=first),
        api("a.Box", "a.Box.size", source=second),
        api("a.late", "a.new"),
    )
    found = told(*versions)
    assert found["a.Box.size"] == [("2", "removed")]
    assert found["a.Base"] == [("1", "undocumented")]
    assert (found["a.late"], found["a.new"]) == ([("2", "documented")], [("2", "added")])


def test_the_source_tells_classes_of_one_name_apart(tmp_path):
    Repo(tmp_path).write(
        {
            "__init__.py": "from math import floor\nfrom .sync import Client, make\nclass Bag(dict): pass",
            "sync.py": "class Client:\n    def stream(self): pass\ndef make(name): pass",
            "aio.py": "from . import sync as s\nclass Client: pass\nclass Fast(s.Client): pass",
        }
    )
    source = definitions.read({"a": tmp_path})
    names = ["a.Client.stream", "a.aio.Fast.stream", "a.Bag.pop", "a.aio.Client.stream", "a.floor"]
    assert [name for name in names if definitions.has(source, name)] == names[:3]
    for name, kind, shown, known in [
        ("a.make", "function", (), None),
        ("a.Client.stream", "method", (), ()),
        ("a.Client", "class", None, ()),
        ("a.Bag", "class", None, None),
    ]:
        assert (
            definitions.with_known_parameters(source, name, Documented(kind, "", shown, "")).parameters
            == known
        )


def test_a_backport_is_no_removal():
    lineages = trace(
        {
            "1.0": api("a.g()"),
            "1.0.1": api("a.f", "a.g(x)"),
            "1.1": api("a.g()"),
            "1.2": api("a.f", "a.g(x)"),
        },
        earlier={"1.1"},
    )
    assert [step["how"] for step in lineages[1]] == ["added", "absent", "added"]
    assert not any(step.get("removed") for step in lineages[0])


@pytest.mark.parametrize(
    ("new", "summary", "how"),
    [
        ("b.load", "Import a plugin.", "removed"),
        ("b.load", "Read one shape from a file.", "moved"),
        ("a.loads", "Read a shape from text, now.", "removed"),
    ],
)
def test_a_name_alone_makes_no_move(new, summary, how):
    first = Api({"a.load": Documented("function", "a.html", ("path",), "Read a shape from a file.")})
    second = Api({new: Documented("function", "b.html", ("name",), summary)})
    assert told(first, second)["a.load"][0] == ("1", how)


@pytest.mark.parametrize("names", [("x",), ("x", "/")])
def test_the_same_parameters_make_a_move_whatever_the_summary(names):
    first = Api({"a.f": Documented("function", "a.html", ("x",), "Adds one.")})
    second = Api({"b.f": Documented("function", "b.html", names, "Quite other words.")})
    assert told(first, second) == {"a.f": [("1", "moved")]}
