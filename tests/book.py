"""Docs with all that a conversion could lose."""

import struct
import zlib

from support import LIBRARY


def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = zlib.compress(b"".join(b"\0" + bytes(range(0, 256, 8)) for _ in range(32)))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 32, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


THEORY = r"""
Theory
======

Version |release| knows a trapezoid, snake_case, \*stars\*, <tags> and ⚠. See :func:`shapes.area`,
`Formulas`_, :ref:`search` and `elsewhere <https://example.org/a_(b)>`_. [#note]_

.. [#note] A footnote.

Formulas
--------

Inline :math:`a_1 * b_2 < \R`, and:

.. math:: \begin{bmatrix} x & y \end{bmatrix}^T = \frac{1}{2}
   :label: half

.. math::

   \begin{align}
   a &= b \\
   c &= d
   \end{align}

.. warning::

   Mind this:

   - An item with code:

     .. code-block:: python

        if "\n" in text:
            print("```")

.. code-block:: c
   :linenos:

   int main() {
       return 0;
   }

========  ============
Name      Size
========  ============
``a|b``   :math:`|x|`
========  ============

term : kind
   Its meaning.

.. figure:: ../picture.png
   :alt: Greys

   A caption.

.. image:: ../drawing.svg
   :alt: A drawing

.. image:: https://example.invalid/badge.svg
   :alt: A badge
"""
SVG = """<?xml version="1.0"?>
<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd">
<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><path d="M0 0L9 9"/></svg>
"""
FILES = LIBRARY | {
    "docs/conf.py": r"""
        project = "Shapes"
        extensions = ["sphinx.ext.autodoc", "sphinx.ext.viewcode"]
        mathjax3_config = mathjax4_config = {"tex": {"macros": {"R": r"\mathbb{R}"}}}
        latex_elements = {"preamble": r"\newcommand{\R}{\mathbb{R}}", "releasename": "Edition"}
        """,
    "docs/index.rst": "Shapes\n======\n\n.. toctree::\n\n   guide/theory\n   api\n",
    "docs/guide/theory.rst": THEORY.encode(),
    "docs/picture.png": png(),
    "docs/drawing.svg": SVG,
    "src/shapes/__init__.py": '''
        """Areas of shapes."""


        def area(width, height=1, *, unit="m"):
            """Return the area of a rectangle.

            :param width: How wide it is.

            >>> area(2)
            2
            """
        ''',
}
