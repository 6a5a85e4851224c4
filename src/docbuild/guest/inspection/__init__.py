"""Answers questions about the library, for `check` and the default docs."""
