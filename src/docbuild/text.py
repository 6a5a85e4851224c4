"""Turns the bytes of a user's file into text."""

import codecs

_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode(data: bytes) -> str:
    """Text as editors and shells save it: by its byte-order mark, else UTF-8, else Windows' encoding."""
    from bs4.dammit import UnicodeDammit

    if data in _EMPTY:  # The library takes empty text for a failure.
        return ""
    # Latin-1 accepts any bytes, so the library never gets as far as guessing.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
