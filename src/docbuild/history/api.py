"""Makes the record of one version's API from its inventory and its pages."""

from collections.abc import Callable, Iterable, Mapping
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from docbuild.content import inventory, pages, signatures
from docbuild.content.inventory import Listed
from docbuild.records import Api, Documented

#: What a page says of each Python object that the inventory does not: its parameters and its summary.
Details = Mapping[str, tuple[Iterable[str] | None, str]]
_LONGEST_SUMMARY = 120


def details(main: LexborNode) -> Details:
    return {
        item.name: (signatures.parameters(item.signature), item.summary[:_LONGEST_SUMMARY])
        for item in pages.api_objects(main, "")
        if item.anchored
    }


def page_of(address: str) -> str:
    """The file at an object's address."""
    page = unquote(address.partition("#")[0])
    return f"{page}index.html" if page.endswith("/") or not page else page


def documented(listed: Mapping[str, Listed], by_page: Mapping[str, Details]) -> dict[str, Documented]:
    found = {}
    for name, (kind, address) in sorted(listed.items()):
        parameters, summary = by_page.get(page_of(address), {}).get(name, (None, ""))
        found[name] = Documented(kind, address, None if parameters is None else tuple(parameters), summary)
    return found


def from_pages(read: Callable[[str], bytes | None]) -> Api:
    """For a version that came without a record. `read` gives one of its files."""
    listed = inventory.objects(read(inventory.FILE))
    by_page = {
        page: details(pages.main_content(pages.parse(read(page) or b"")))
        for page in {page_of(item.address) for item in listed.values()}
    }
    return Api(documented(listed, by_page))
