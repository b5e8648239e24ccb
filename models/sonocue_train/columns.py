"""A table on disk, as one array for each column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Columns = Mapping[str, NDArray[Any]]


def save_columns(folder: Path, parts: Iterable[Columns]) -> None:
    """Each part's rows follow those of the one before."""
    columns = defaultdict[str, list[NDArray[Any]]](list)
    for part in parts:
        for name, column in part.items():
            columns[name].append(column)
    while columns:  # so that only one is ever held twice
        name, pieces = columns.popitem()
        np.save(folder / name, np.concatenate(pieces))


def map_column(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
