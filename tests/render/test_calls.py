"""A worker that is being ended reports from a signal's handler and from a thread."""

from docbuild.guest.tracking import calls


def test_a_report_that_interrupts_another_is_complete(monkeypatch):
    watched, scope, inner = calls.Calls(), {}, []
    code = compile("def used(): pass\ndef unused(): pass", "lib.py", "exec")
    exec(code, scope)
    scope["used"]()
    watched.add("lib.py", code)
    usual = calls._outermost

    def interrupted(each):
        monkeypatch.setattr(calls, "_outermost", usual)
        inner.append(watched.report())
        return usual(each)

    monkeypatch.setattr(calls, "_outermost", interrupted)
    assert watched.report()["lib.py"].lines == inner[0]["lib.py"].lines == {1}
