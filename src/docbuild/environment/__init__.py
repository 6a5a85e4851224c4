"""Provides the Python environment in which a revision's docs are built."""

from docbuild.environment.preparation import prepare
from docbuild.environment.programs import mathjax
from docbuild.environment.provider import provide
from docbuild.environment.workspaces import workspace

__all__ = ["mathjax", "prepare", "provide", "workspace"]
