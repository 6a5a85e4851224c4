"""The page cache: decides what to reuse, stores what was done, and replays it."""
