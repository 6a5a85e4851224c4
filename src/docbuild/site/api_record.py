"""A version's API as it is stored, on the branch and in a bundle."""

from typing import Any

from docbuild.records import Api, Definitions, Documented
from docbuild.site import documents
from docbuild.site.documents import field, texts

_MAX_BYTES = 100 << 20


def dump(api: Api) -> bytes:
    return documents.dump(table(api), indent=None)


def table(api: Api) -> dict[str, Any]:
    names, links = api.definitions
    return {"objects": dict(sorted(api.objects.items())), "defined": sorted(names), "links": links}


def load(data: bytes | None) -> Api | None:
    """None when it cannot be read; the version's inventory then tells."""
    try:
        return from_table(documents.load(data or b"", _MAX_BYTES))
    except ValueError:
        return None


def from_table(document: object) -> Api:
    """Raises ValueError."""
    links = field(document, "links", dict)
    definitions = Definitions(
        frozenset(texts(document, "defined")), {key: texts(links, key) for key in links}
    )
    return Api({name: _object(row) for name, row in field(document, "objects", dict).items()}, definitions)


def _object(row: object) -> Documented:
    match row:
        case [str(kind), str(address), None | list() as names, str(summary)] if all(
            isinstance(name, str) for name in names or ()
        ):
            return Documented(kind, address, None if names is None else tuple(names), summary)
    raise ValueError(f"{row!r:.60} is not an API object")
