"""Video frames on their way in."""
