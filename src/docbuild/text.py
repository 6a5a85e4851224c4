"""Turns the bytes of a user's file into text."""

import codecs


def decode(data: bytes) -> str:
    """Text as editors and shells save it: by its byte-order mark, else UTF-8, else Windows' encoding."""
    from bs4.dammit import UnicodeDammit

    if data in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # An empty file, as PowerShell makes it.
        return ""
    # Latin-1 accepts any bytes, so the library never gets as far as guessing.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
