"""The streaming flow policy for tracked mode: its examples, its network and its training."""
