"""From the scanner's screen to a B-mode image."""
