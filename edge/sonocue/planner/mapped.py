"""A usearch index, read where it lies."""

from functools import cached_property
from pathlib import Path
from typing import Any

# usearch has its own copy of the C++ library. Unless OpenCV binds the system's first, the two get
# mixed, and ONNX Runtime crashes as it loads. So only this file imports usearch.
import cv2  # noqa: F401
import numpy as np
from usearch.index import Index as Index

_SEARCH_BREADTH = 48
_LARGE = 250_000  # states, past which the search must widen to keep its recall


class MappedIndex(Index):
    """It makes the table from keys to states only when asked for a state, which guidance never is.

    That table takes twice as much private memory as all the rest of a mapped index.
    """

    def __init__(self, path: Path) -> None:
        self._file = np.memmap(path, np.uint8, "r").data  # usearch keeps no hold on it
        stated: Any = Index.metadata(self._file)
        super().__init__(
            ndim=stated["dimensions"],
            dtype=stated["kind_scalar"],
            metric=stated["kind_metric"],
            enable_key_lookups=False,
        )
        self.view(self._file)
        breadth = round(_SEARCH_BREADTH * max(len(self) / _LARGE, 1) ** 0.3)
        self.expansion_search = breadth  # type: ignore[misc]  # mypy overlooks its setter

    def search(self, *query: Any, **options: Any) -> Any:
        try:
            return super().search(*query, **options)
        except RuntimeError as error:
            if "terminated" in str(error):  # which is how usearch passes on Ctrl-C and SIGTERM
                raise KeyboardInterrupt from error
            raise

    def get(self, *keys_and_type: Any) -> Any:
        return self._keyed.get(*keys_and_type)

    @cached_property
    def _keyed(self) -> Any:
        return Index.restore(self._file, view=True)
