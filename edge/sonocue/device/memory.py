"""Gives freed memory back to the system, which glibc would otherwise keep."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call this before any thread starts. A thread's own heap is never wholly given back."""
    _LIBC.mallopt(_M_ARENA_MAX, 1)


def release_freed() -> None:
    """It takes a few milliseconds. Model loads, uploads and set-up each leave tens of MB."""
    _LIBC.malloc_trim(0)
