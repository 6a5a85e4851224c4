"""From a revision to its rendered pages, in a folder or a bundle."""
