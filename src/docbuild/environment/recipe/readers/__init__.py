"""One module for each kind of file that can list the docs' packages.

To support another kind, add a module with `read(context, wanted)` and list it in `discovery._READERS`.
"""
