"""Exams of the phantom that a person can watch or steer: the demo, and practice on a box."""
