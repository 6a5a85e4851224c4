"""A file gives the same text however it was saved."""

import codecs

import pytest

from docbuild.text import decode

TEXT = "café = “5 €”\n\nend\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
@pytest.mark.parametrize("text", [TEXT, "é", ""])
def test_encodings_and_line_endings(text, mark, encoding, ending, caplog):
    assert decode(mark + text.replace("\n", ending).encode(encoding)) == text
    assert caplog.messages == []


def test_what_a_file_says_of_its_encoding_is_only_text():
    text = '<?xml version="1.0" encoding="koi8-r"?> café'
    assert decode(text.encode()) == text


def test_bytes_that_are_no_text_still_open():
    assert decode(b"name = 1 # \x81\xff").startswith("name = 1 # ")
