"""Inputs are made once, and kept."""

import tempfile
from functools import wraps
from pathlib import Path

BUILT = Path("build/scale")


def cached(make):
    """Turns `make(folder, *sizes)` into a function of the sizes that gives the filled folder."""

    @wraps(make)
    def folder_for(*sizes):
        folder = BUILT / "-".join(map(str, [make.__name__, *sizes]))
        if not folder.exists():
            BUILT.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=BUILT) as scratch:
                (draft := Path(scratch, "draft")).mkdir()
                make(draft, *sizes)
                draft.rename(folder)
        return folder

    return folder_for
