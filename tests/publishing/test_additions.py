"""Files that someone adds to a version's folder by hand."""

import pytest

from docbuild import api
from sites import PUSH, page


@pytest.mark.parametrize("recorded", [True, False])
def test_they_outlast_publications_and_rollbacks_as_old_pages_do_not(work, remote, ci, recorded):
    work.publish("main", files={"gone.html": page("Gone")}, aliases=("dev",))
    added = {"main/slides/talk.pdf": "Talk", "dev/note.txt": "Note"}
    remote.by_hand(added | ({} if recorded else {"_docbuild/files/main.json": None}))
    work.commit()
    work.git("push", "-q")
    ci().publish("main")
    for has_page in (False, True):
        assert {path: remote.show(path) for path in added} == added
        assert all(("gone.html" in remote.names(name)) == has_page for name in ("main", "dev"))
        if not has_page:
            api.rollback(work.project(), "main", how=PUSH)


def test_one_that_the_docs_replace_is_named_with_its_commit(work, remote, caplog):
    work.publish("main")
    remote.by_hand({"main/faq.html": "Mine"})
    tip = remote.tip()
    work.commit()
    work.publish("main", files={"faq.html": page("Theirs")})
    assert "Theirs" in remote.show("main/faq.html") and "faq.html" in caplog.text and tip[:7] in caplog.text
    work.commit()
    work.publish("main")
    assert "faq.html" not in remote.names("main")


def test_an_adopted_versions_pages_are_its_own(work, remote):
    remote.by_hand({"main/index.html": page("Old"), "main/gone.html": page("Gone"), "main/objects.inv": ""})
    remote.by_hand({"main/manual.pdf": "Manual", "main/_static/old.css": ""})
    api.adopt(work.project(), how=PUSH)
    remote.by_hand({"main/talk.html": "Talk"})
    work.publish("main")
    assert remote.names("main") == {"index.html", "api.html", "objects.inv", "manual.pdf", "talk.html"}
