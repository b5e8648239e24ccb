"""Tracked scans in, bundle out. Needs torch."""
