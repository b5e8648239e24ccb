"""The atlas and the search over it."""
