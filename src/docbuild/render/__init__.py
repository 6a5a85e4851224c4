"""Runs Sphinx."""

from docbuild.guest.protocol import Mode
from docbuild.render.renderer import Renderer, ask

__all__ = ["Mode", "Renderer", "ask"]
