"""Finds a Python, resolves packages with uv, and keeps the environments in the cache."""
