"""Tracked scans: images with probe poses and view labels."""
