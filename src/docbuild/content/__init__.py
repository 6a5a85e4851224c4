"""Reads what a built site says, in any theme: its text, its API objects and their signatures."""
