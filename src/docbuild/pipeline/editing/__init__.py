"""Reads the published site, and changes it inside one commit."""
