"""Which frames show which view."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sonocue.arrays import Ints
from sonocue.errors import InputError
from sonocue.exam.protocol import NO_VIEW
from sonocue.scans.format import UNLABELLED
from sonocue.table import folded, open_table

COLUMNS = ("scan", "first_frame", "last_frame", "view")
_EXTENSIONS = re.compile(r"(\.igs|\.seq)?\.(mha|nrrd|h5|hdf5|mp4|mov|avi|dcm)$")
_FRAME = re.compile(r"\d{1,9}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+?0?\d", re.ASCII)  # but not 1.000
_SPACED = re.compile(r"\d{1,3}([ ']\d{3})+", re.ASCII)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


@dataclass(frozen=True)
class Span:
    first: int
    last: int
    view: str
    line: int


@dataclass(frozen=True)
class Labels:
    views: tuple[str, ...] = ()  # as they first appear
    spans: dict[str, list[Span]] = field(default_factory=dict)  # by the scan's folded name

    def of(self, name: str, count: int, labels: tuple[str, ...]) -> Ints:
        """For each frame of a file, an index into `labels`, or UNLABELLED."""
        found = np.full(count, UNLABELLED, np.int16)
        for span in self.spans.get(folded(name), []):
            if span.last >= count:
                raise InputError(
                    f"Line {span.line} of the labels runs to frame {span.last}, "
                    f"but its last is {count - 1}: count frames from 0."
                )
            index, frames = labels.index(span.view), found[span.first : span.last + 1]
            if len(others := frames[(frames != UNLABELLED) & (frames != index)]):
                raise InputError(
                    f"Line {span.line} of the labels gives {span.view} to a frame that is "
                    f"{labels[others[0]]} already: give a frame one view."
                )
            frames[:] = index
        return found


def read_labels(path: Path, known: tuple[str, ...] = ()) -> Labels:
    """A view that differs from an earlier or `known` one only in case is that view."""
    spellings = {folded(view): view for view in (*known, NO_VIEW)}
    spans, views = defaultdict[str, list[Span]](list), dict[str, None]()
    with open_table(path, "labels", COLUMNS, most_mib=32) as table:
        for row in table:
            if empty := [column for column in COLUMNS if not row[column]]:
                raise ValueError(f"there is no {' or '.join(empty)}: fill the row, or remove it")
            scan, view = folded(row["scan"]), " ".join(row["view"].split())
            if not view.isprintable():
                raise ValueError(f"the view {view!r} has a hidden character: type it again")
            first, last = _frame(row["first_frame"]), _frame(row["last_frame"])
            if last < first:
                raise ValueError(f"last_frame {last} is before first_frame {first}: swap them")
            view = view if view in known else spellings.setdefault(folded(view), view)
            views[view] = None
            spans[_EXTENSIONS.sub("", scan)].append(Span(first, last, view, table.line))
    if not spans:
        raise InputError(f"{path} labels nothing: add rows, or leave out --labels.")
    return Labels(tuple(view for view in views if view != NO_VIEW), dict(spans))


def lookalikes(views: Iterable[str]) -> list[str]:
    """A note for each view that may be a slip for an earlier one, or for `no_view`."""
    firsts: dict[str, str] = {}
    return [
        f"{view!r} and {first!r} count as different labels: if they are one, "
        "spell them alike and import into a new folder."
        for view in (NO_VIEW, *views)
        if (first := firsts.setdefault(re.sub(r"[\W_]", "", folded(view)), view)) != view
    ]


def _frame(cell: str) -> int:
    text = folded(cell)
    if _SPACED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"{cell!r} may have thousands or decimals: give frames with no separator")
    if not _FRAME.fullmatch(text) or not (frame := float(text.replace(",", "."))).is_integer():
        raise ValueError(f"{cell!r} is not a frame: give a whole number from 0, in digits alone")
    return int(frame)
