"""Numba's cache, made light to load, and able to outlast a pulled plug and a full disk.

Numba never syncs its files, and one that a power cut leaves empty would fail every later start.
"""

from contextlib import suppress
from typing import Any

from llvmlite.binding import add_symbol
from numba.core.caching import FunctionCache
from numba.core.runtime._nrt_python import c_helpers

# These are all that cached code needs. Left to itself, Numba would first load and run its whole
# compiler, which takes 50 MB. It still does so when there is something to compile.
for name, address in c_helpers.items():
    add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class ForgivingCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
