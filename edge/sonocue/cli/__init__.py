"""The `sonocue` command."""
