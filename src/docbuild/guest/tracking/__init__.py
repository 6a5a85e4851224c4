"""Watches what a piece of work asks for and what it changes. It decides nothing."""
