"""Which differences `--verify` puts down to the clock or chance."""

from docbuild.pipeline.building.verify import Site, varying


def site(**changed):
    names = ("a.html", "b.html", "sg_execution_times.html", "searchindex.js")
    return Site({name: changed.get(name.split(".")[0], b"") for name in names}, {})


def test_other_running_times_excuse_no_stale_example():
    ours, again = site(a=b"stale", b=b"drawn"), site(b=b"other", sg_execution_times=b"3", searchindex=b"3")
    assert varying({"a.html": False, "b.html": False}, ours, site(), lambda: again) == {"b.html"}


def test_running_times_alone_need_no_third_build():
    ours = site(sg_execution_times=b"3", searchindex=b"3")
    assert varying({"a.html": False}, ours, site(), None) == {"sg_execution_times.html", "searchindex.js"}
