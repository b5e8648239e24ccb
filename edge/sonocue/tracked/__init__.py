"""Guidance for sites that also measure the probe's pose, and perhaps force and a camera."""
