"""Packs a release's docs as files to read offline. The same build gives the same bytes."""
