"""Names for the arrays that pass between stages, and the one way that we compile kernels."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Image = NDArray[np.uint8]

# Everything but "no NaNs" and "no infinities": both carry meaning in our arrays.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba, cached on disk and free of the GIL.

    The cache misses changes to callees in other files, so a kernel calls only its own file's.
    """
    import numba  # here, so that modules which need only the names above load quickly

    from sonocue.kernel_cache import ForgivingCache

    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "forceinline": True}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    compiled._cache = ForgivingCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)
