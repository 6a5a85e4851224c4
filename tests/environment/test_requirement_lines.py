"""Pins, extras and markers are read by the packaging standards, and old slips are still let through."""

import zipfile

import pytest
from packaging.requirements import Requirement

from docbuild.environment.library import unpacking
from docbuild.environment.recipe import poetry
from docbuild.environment.recipe.requirement_line import extras_of, pinned_version, without_pin


@pytest.mark.parametrize(
    ("line", "exact", "loose"),
    [
        ("a==1.0", "1.0", "a"),
        ("a===1.0", "1.0", "a"),
        ("a==v1.0", "v1.0", "a"),
        ("a!=1.1.*,==1.0", "1.0", "a!=1.1.*"),
        ("a==2.*", "", "a"),
        ('a[b]==1; python_version == "3.9"', "1", 'a[b]; python_version == "3.9"'),
        ('a>=1; python_version=="3.9"', "", 'a>=1; python_version=="3.9"'),
        ("a @ https://example.org/a.zip?v==1", "", "a @ https://example.org/a.zip?v==1"),
        ("https://example.org/a.zip?v==1", "", "https://example.org/a.zip?v==1"),
        ("a[b]==2013d; os_name == 'nt'", "2013d", "a[b]; os_name == 'nt'"),
        ("a>=1.*", "", "a>=1.*"),
    ],
)
def test_pins(line, exact, loose):
    assert (pinned_version(line), without_pin(line)) == (exact, loose)


def test_a_series_is_a_pin_only_when_asked_for():
    assert pinned_version("a==2.*", or_series=True) == "2.*"


@pytest.mark.parametrize(
    ("line", "extras"),
    [
        ("a [Docs_Site, b]>=1", {"docs-site", "b"}),
        ("a; os_name == '[b]'", set()),
        ("a[b]>=1.*", {"b"}),
        ("a[b c,]", {"b", "c"}),
    ],
)
def test_extras(line, extras):
    assert extras_of(line) == extras


def unpack(folder, line):
    with zipfile.ZipFile(folder / "lib.whl", "w") as wheel:
        wheel.writestr("lib-1.dist-info/METADATA", f"Name: lib\nVersion: 1\nRequires-Dist: {line}\n")
    fields = unpacking.unpack(folder / "lib.whl", folder, folder)
    return {"": fields["requires"], **fields["extras"]}


@pytest.mark.parametrize(
    ("line", "on_posix", "on_windows"),
    [
        ("a", {""}, {""}),
        ("a; extra == 'Docs_Site'", {"docs-site"}, {"docs-site"}),
        ("a; 'docs' == extra", {"docs"}, {"docs"}),
        ("a; extra != 'slim'", {""}, {""}),
        ("a; extra == 'x' and extra == 'y'", set(), set()),
        ("a; os_name == 'nt' and extra == 'docs'", set(), {"docs"}),
        ("a; os_name == 'nt' or extra == 'docs'", {"docs"}, {"", "docs"}),
        ("a; (os_name == 'nt' and extra == 'x') or (os_name == 'posix' and extra == 'y')", {"y"}, {"x"}),
        ("a @ https://example.org/a;b.zip ; extra == 'docs'", {"docs"}, {"docs"}),
    ],
)
def test_which_extras_of_a_wheel_need_a_package(tmp_path, line, on_posix, on_windows):
    for system, expected in (("posix", on_posix), ("nt", on_windows)):
        markers = [
            (extra, Requirement(one).marker)
            for extra, lines in unpack(tmp_path, line).items()
            for one in lines
        ]
        # uv gets the lines with no extra in force.
        assert {
            extra for extra, marker in markers if not marker or marker.evaluate({"os_name": system})
        } == expected


@pytest.mark.parametrize(
    ("line", "always", "for_docs"),
    [
        ("a>=1.*", ["a>=1.*"], None),
        ("a (>=1.*) ; extra=='docs'", [], ['a (>=1.*) ; python_version >= "3"']),
        ("a; extra=='docs' and nonsense", [], ["a; extra=='docs' and nonsense"]),
    ],
)
def test_a_slip_in_a_wheels_extra_does_not_reach_other_builds(tmp_path, line, always, for_docs):
    found = unpack(tmp_path, line)
    assert (found[""], found.get("docs")) == (always, for_docs)


@pytest.mark.parametrize(
    ("pythons", "version", "needed"),
    [
        ("^3.8.1", "3.8.10", True),
        ("^3.8.1", "3.8.0", False),
        ("<3.9", "3.8.10", True),
        ("<3.9", "3.9.0", False),
    ],
)
def test_poetrys_python_becomes_a_marker(pythons, version, needed):
    [line] = poetry.group({"dev-dependencies": {"a": {"version": "*", "python": pythons}}}, "dev")
    python = {"python_full_version": version, "python_version": version.rpartition(".")[0]}
    assert Requirement(line).marker.evaluate(python) == needed
