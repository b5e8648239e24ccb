"""What runs on the collar, in Python that both MicroPython and the emulator can run."""
