"""The `external` check: links to other sites that are surely dead."""

import json
import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress

from docbuild import cache, process, render
from docbuild.content import pages
from docbuild.guest.protocol import CheckLinks
from docbuild.progress import log
from docbuild.review.addresses import place_of
from docbuild.review.checked_docs import CheckedDocs
from docbuild.review.findings import Finding

_GOOD_FOR = 7 * 24 * 3600
_NAVIGATION = "[class*=toctree-l] > a.external, a.nav-external"


def external(checked: CheckedDocs) -> Iterator[Finding]:
    users: dict[str, list[str]] = {}
    tokens = [each.token for each in checked.rendered.placeholders]
    for page in filter(checked.rendered.sources.get, checked.pages):
        tree, text = pages.parse(checked.read(page)), "".join(map(checked.text, checked.sources_of(page)))
        # The entries of a hidden toctree show only in the navigation.
        listed = (each for each in tree.css(_NAVIGATION) if pages.attribute(each, "href") in text)
        for node in [*listed, *pages.main_content(tree).css("a[href], img[src]")]:
            link = (pages.attribute(node, "href") or pages.attribute(node, "src")).strip()
            # A link to this commit is dead until it is pushed.
            if link.lower().startswith(("http://", "https://")) and not any(each in link for each in tokens):
                users.setdefault(link, []).append(page)

    def document(page: str) -> str:
        return posixpath.splitext(posixpath.relpath(checked.rendered.sources[page], checked.docs))[0]

    with cache.entry("links", "all") as entry:
        now, file = time.time(), entry / "links.json"
        good: dict[str, float] = {}
        pauses: dict[str, float] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            good, pauses = (
                {key: until for key, until in table.items() if now < until <= now + _GOOD_FOR}
                for table in json.loads(file.read_bytes())
            )
        links = {link: sorted(set(map(document, found))) for link, found in users.items()}
        answers = render.ask(checked.workspace, CheckLinks(links, good, pauses))
        file.write_text(json.dumps([dict.fromkeys(answers.good, now + _GOOD_FOR) | good, answers.pauses]))
    if answers.unsure:
        examples = "; ".join(f"{link} ({why})" for link, why in sorted(answers.unsure.items())[:5])
        log.warning(f"No sure answer for {len(answers.unsure)} of the links, which pass: {examples}.")
        log.debug("%s", answers.unsure)
    for link, why in answers.dead.items():
        for page in dict.fromkeys(users[link]):
            message = f"{process.without_credentials(link)} is dead: {why}"
            yield Finding(*place_of(checked, link, page), "external", message)
