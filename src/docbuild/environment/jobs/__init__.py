"""Runs a project's own build commands, with stand-ins for the tools whose work docbuild does."""
