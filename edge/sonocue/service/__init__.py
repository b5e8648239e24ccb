"""The running box: what it has loaded, whether it may guide, and how it is."""
