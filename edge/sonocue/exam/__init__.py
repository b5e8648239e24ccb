"""The order of views in an exam."""
