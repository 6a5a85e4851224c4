"""Reads what a revision declares about its library and its docs, running none of its code."""
