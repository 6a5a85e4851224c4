"""Makes the libraries of a checkout importable, building their wheels where that is needed."""
