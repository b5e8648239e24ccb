"""A simulated neck, scanner and operator."""
