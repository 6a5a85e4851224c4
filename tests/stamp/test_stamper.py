"""Filling in placeholders, and the tags in a page's head."""

import dataclasses
import json
import zlib

import pytest
from selectolax.lexbor import LexborHTMLParser

from docbuild import stamp
from docbuild.records import Label, Placeholder, Rendered
from support import read_tree

STAMP = "1.9a0+9bc97fc"
DATED = "html_last_updated_fmt = '0date0'\ncopyright = 'at 0commit0'\nversion = '0stamp0'\n"


def finished(rendered, **fields):
    return dict(stamp.stamped(rendered, Label(rendered.stamp, **fields)))


def loose(folder, files, value, kind="date"):
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return Rendered(folder, "1.0", (Placeholder("0token0", value, kind),), "", "html", {}, (), {})


def test_filled_in_pages_equal_a_build_with_the_real_values(render):
    files = finished(render("classic", DATED), name="main")
    real = f"html_last_updated_fmt = 'Dec 25, 2026'\ncopyright = 'at 9bc97fc'\nversion = release = '{STAMP}'"
    folder = render("classic", real).folder
    # Sphinx splits a real version into several search words.
    for name in read_tree(folder).keys() - {".buildinfo", "searchindex.js"}:
        assert stamp.unstamp(files[name]) == (folder / name).read_bytes(), name


def test_the_inventory_is_filled_in_too(tmp_path):
    header = b"# Sphinx inventory version 2\n# Project: P\n# Version: %s\n# The remainder is compressed.\n"
    inventory = header % b"0token0" + zlib.compress(b"index std:doc -1 index.html P 0token0\n", 9)
    filled = finished(loose(tmp_path, {"objects.inv": inventory}, "1+abc", "stamp"))["objects.inv"]
    assert filled == header % b"1+abc" + zlib.compress(b"index std:doc -1 index.html P 1+abc\n", 9)


def test_a_value_is_escaped_for_where_it_lands(tmp_path):
    date = '25 <Dec> \'26 & "é" </script>'
    files = {
        "a.html": b'<p title="0token0">0token0</p><script>"0token0"</script>',
        "a.js": b'"0token0"',
        "a.txt": b"0token0",
    }
    files = finished(loose(tmp_path, files, date))
    page = LexborHTMLParser(files["a.html"])
    assert page.css_first("p").text() == page.css_first("p").attrs["title"] == date
    assert json.loads(page.css_first("script").text()) == json.loads(files["a.js"]) == date
    assert files["a.txt"] == date.encode()


def test_files_that_are_not_pages_are_left_alone(tmp_path):
    page = b'<html><head><link href="_static/pygments.css"></head><body></body></html>'
    files = {
        "_static/macros.html": page,
        "_downloads/example.html": page,
        "fragment.html": b'<p><a href="_static/pygments.css">A fragment</a></p>',
        "extra.html": b"<html><head></head><body>Copied as it is</body></html>",
        "picture.png": b"\x89PNG\0 0token0",
        "broken.inv": b"# Sphinx inventory version 2\n\n\n\nnot compressed",
    }
    assert finished(loose(tmp_path, files, "today"), name="main") == files


def test_pages_that_stand_alone_need_no_root_file(render):
    files = finished(render())
    page = LexborHTMLParser(files["guide/api.html"])
    assert page.css_first(".docbuild-stamp").text() == STAMP
    assert not page.css(".docbuild-stamp a")
    tags = page.css("link[rel=stylesheet], script[src]")
    addresses = (tag.attributes.get("href") or tag.attrs["src"] for tag in tags)
    needed = {address.split("?")[0].removeprefix("../") for address in addresses}
    assert needed and needed <= files.keys()


def test_one_file_on_demand_is_the_same_file(render):
    stamper = stamp.Stamper(render(), Label(STAMP))
    files = finished(render())
    assert {name: stamper.file(name) for name in files} == files
    for name in ("nothing.html", "guide", "", "../docs/conf.py", str(render().folder / "index.html"), "a\0"):
        assert stamper.file(name) is None


@pytest.mark.parametrize(
    ("own", "fields", "canonical"),
    [
        (False, {"url": "https://example.org/a&b/"}, ["https://example.org/a&b/stable/guide/api.html"]),
        (True, {"url": "https://example.org/"}, ["https://example.org/stable/guide/api.html"]),
        (False, {}, ["../../stable/guide/api.html"]),
        (True, {}, ["https://example.com/guide/api.html"]),
        (False, {"stable": frozenset()}, []),
        (True, {"kind": "preview"}, []),
    ],
)
def test_canonical_links_lead_to_stable_and_previews_are_not_indexed(render, own, fields, canonical):
    rendered = render("alabaster", "html_baseurl = 'https://example.com/'" if own else "")
    files = finished(rendered, **{"name": "x", "stable": frozenset({"guide/api.html"})} | fields)
    page = LexborHTMLParser(files["guide/api.html"])
    assert [link.attrs["href"] for link in page.css("link[rel=canonical]")] == canonical
    assert len(page.css("head > meta[name=robots][content=noindex]")) == ("kind" in fields)


def test_the_head_setting_is_on_every_page(render):
    files = finished(render(), name="main", head='<script data-site="é"></script>')
    pages = [data for name, data in files.items() if name.endswith(".html")]
    assert [len(LexborHTMLParser(page).css('head > [data-site="é"]')) for page in pages] == [1] * 5


def test_a_shared_stamp_leaves_a_merge_one_file_to_change(render):
    merged = render("classic", DATED, "1.9a0+1234567", "1234567", "Jan 1, 2027")
    before, after = (finished(r, name="main", shared=True) for r in (render("classic", DATED), merged))
    assert [name for name in after if before[name] != after[name]] == ["_static/docbuild-stamp.json"]
    page = LexborHTMLParser(after["index.html"])
    assert page.css_first(".docbuild-stamp").text() == "main"
    assert page.css_first("title").text().endswith("Shapes main documentation")
    label = Label(merged.stamp, "main", shared=True)
    assert stamp.restamp("index.html", after["index.html"], label) == after["index.html"]


@pytest.mark.parametrize("fields", [{"name": "1.0", "kind": "release"}, {}])
def test_releases_and_lone_pages_are_never_shared(render, fields):
    assert finished(render(), shared=True, **fields) == finished(render(), **fields)


@pytest.mark.parametrize(
    "conf", ["", DATED, "copyright = 'Stand: 0date0 (0commit0)'"], ids=["plain", "dated", "own wording"]
)
def test_new_stamps_are_no_change_of_content(render, conf):
    merged = render("classic", conf, "1.9a0+1234567", "1234567", "January 1, 2027")
    old = finished(render("classic", conf), name="main")["index.html"]
    new = finished(merged, name="main", head="<!-- new -->")["index.html"]
    assert stamp.same_content(old, new, merged.placeholders)
    assert not stamp.same_content(old, new.replace(b"This is", b"This was"), merged.placeholders)
    assert not stamp.same_content(old, new + b"<p>More</p>", merged.placeholders)


def test_a_page_with_a_source_is_stamped_in_a_theme_with_no_assets(tmp_path):
    rendered = loose(tmp_path, {"a.html": b"<html><head></head><body>Bare</body></html>"}, "")
    files = finished(dataclasses.replace(rendered, sources={"a.html": "docs/a.rst"}))
    assert LexborHTMLParser(files["a.html"]).css_first(".docbuild-stamp").text() == "1.0"
