"""One module for each extension whose work the general tracking cannot follow."""
