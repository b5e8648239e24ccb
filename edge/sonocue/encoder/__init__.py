"""From a B-mode image to a state vector."""
