"""Probe guidance from an ultrasound scanner's video."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sonocue.guide import Guide

__all__ = ["Guide"]


def __getattr__(name: str) -> Any:
    # On first use, so that `sonocue --help` does not wait for Numba and OpenCV.
    if name == "Guide":
        from sonocue.guide import Guide

        return Guide
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
