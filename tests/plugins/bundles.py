"""Signed bundles, made quickly from the demo bundle."""
