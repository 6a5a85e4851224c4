"""Sets Sphinx up as every build needs it, with or without the page cache."""
