"""Gives freed memory back to the system, which glibc would otherwise keep."""

import ctypes

_LIBC = ctypes.CDLL(None)


def release_freed() -> None:
    """It takes a millisecond or so. Model loads, uploads and set-up each leave tens of MB."""
    _LIBC.malloc_trim(0)
