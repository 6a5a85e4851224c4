"""Puts the stages in order, with one module for each command."""
