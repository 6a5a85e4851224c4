"""The only code that patches Sphinx, docutils, Jinja or Python, or uses the private names of the first two.

`internals.py` lists each such name with its reason, and `versions.py` says where they are tested.
"""
