"""Probe guidance from an ultrasound scanner's video."""
