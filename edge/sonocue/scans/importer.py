"""From other systems' files to a folder of scans."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocue.device.files import file_hash
from sonocue.errors import InputError, require_one_of
from sonocue.exam.protocol import NO_VIEW, Protocol
from sonocue.scans.collection import Collection, Origin
from sonocue.scans.format import UNLABELLED, Scan, ScanInfo
from sonocue.scans.labels import Labels, read_labels
from sonocue.scans.pieces import Piece, cut
from sonocue.scans.plus import open_plus
from sonocue.scans.recording.setup import read_model
from sonocue.scans.source import Options, Source, Tracked, scan_name
from sonocue.scans.tusrec import open_tusrec
from sonocue.scans.video import open_video
from sonocue.scans.writing import without_writing
from sonocue.table import folded

type Track = Callable[[Iterable[Tracked | str], int], Iterable[Tracked | str]]

_OPENERS = dict.fromkeys((".mha", ".nrrd", ".mhd", ".nhdr"), open_plus)
_OPENERS |= dict.fromkeys((".h5", ".hdf5"), open_tusrec)
_VIDEOS = (".mp4", ".mov", ".avi", ".dcm")
_SIZE_WITHIN = 0.05  # people round it


@dataclass(frozen=True)
class Imported:
    file: str
    subject: str
    side: str
    simulated: bool
    origin_stated: bool
    frames: int
    labelled: int
    dropped: dict[str, int]  # by reason
    scans: dict[str, str]  # each folder's name, and what happened to it


def listed(paths: list[Path]) -> list[Path]:
    """A folder stands for the recordings in it. One with none stays, to be refused."""

    def within(folder: Path) -> list[Path]:
        files = sorted(folder.glob("[!.]*"))
        return [file for file in files if file.suffix.lower() in (*_OPENERS, *_VIDEOS)]

    return [file for path in paths for file in within(path) or [path]]


class Importer:
    def __init__(
        self, collection: Collection, options: Options, labels: Path | None, protocol: Path | None
    ) -> None:
        self._collection, self._options = collection, options
        self._given = _given_protocol(protocol, collection) if protocol else None
        known = self._given or collection.protocol
        views = tuple(known.views) if known else ()
        self.labels = read_labels(labels, views) if labels else Labels()
        for view in self.labels.views if self._given else ():
            require_one_of("view", view, views)
        self._views = collection.views_with(tuple(dict.fromkeys(views + self.labels.views)))
        if labels and not self._views:
            raise InputError(f"{labels} names only {NO_VIEW}: label a view, or give --protocol.")

    def add(self, path: Path, track: Track = lambda frames, _: frames) -> Imported:
        """Nothing is written unless the whole file can be read."""
        collection, options, stem = self._collection, self._options, scan_name(path.name)
        _require_recording(path)
        sha256 = file_hash(path)
        source = _OPENERS.get(path.suffix.lower(), open_video)(path, options)
        side, simulated = self._side(source), _simulated(source, options)
        subject = options.subject or source.subject
        choices = [stem, f"{subject}-{stem}"] if options.subject else [stem]
        name = collection.name_for(sha256, *(re.sub(r"^\.|^$|[/\\]", "_", c) for c in choices))
        subject = subject or name
        labels = self.labels.of(stem, source.count, (*self._views, NO_VIEW))

        frames = track(source.frames(), source.count)
        if not (options.region or source.gated or source.simulated):
            frames = without_writing(frames)
        pieces, dropped = cut(frames, collection.scratch / "images", options.longest_gap_s)
        if not pieces:
            causes = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
            raise InputError(f"No frame of it can be used ({causes}): check it and the options.")
        if options.size_mm and not source.gated:
            _require_size(pieces[0].size_mm, options.size_mm)

        def scans() -> Iterable[tuple[str, Scan, Piece, Origin]]:
            for index, piece in enumerate(pieces):
                info = ScanInfo(
                    subject=subject, side=side, size_mm=piece.size_mm, simulated=simulated
                )
                scan = Scan(info, piece.images(), piece.poses, piece.times_s, labels[piece.numbers])
                origin = Origin(sha256=sha256, name=name, frames=piece.numbers.tolist())
                yield f"{name}.from{piece.numbers[0]}" if index else name, scan, piece, origin

        for folder, scan, *_ in scans():
            collection.require_fit(folder, scan)
        collection.widen(self._views, side, self._given)
        return Imported(
            str(path),
            subject,
            side,
            simulated,
            origin_stated=(source.simulated, options.simulated) != (None, None),
            frames=sum(len(piece.numbers) for piece in pieces),
            labelled=sum(int((labels[piece.numbers] != UNLABELLED).sum()) for piece in pieces),
            dropped=dict(dropped),
            scans={named[0]: collection.add(*named) for named in scans()},
        )

    def unmatched(self, files: list[Path]) -> list[str]:
        """The scans that the labels name and that are none of these files."""
        names = Counter(folded(scan_name(file.name)) for file in files)
        if twice := [name for name in self.labels.spans if names[name] > 1]:
            raise InputError(f"The labels for {twice[0]} fit two files: import them separately.")
        others = sorted(self.labels.spans.keys() - names.keys())
        unlabelled = names.keys() - self.labels.spans.keys()
        for name in sorted(filter(str.isdecimal, unlabelled)):
            if (short := name.lstrip("0") or "0") in others:
                raise InputError(
                    f"The labels name the scan {short}, but the file is {name}: a spreadsheet "
                    "drops leading zeros, so format that column as text and put them back."
                )
        if others and len(others) == len(self.labels.spans):
            raise InputError(
                f"The labels name none of these files: their first scan is {others[0]!r}, "
                f"where a file's name without extensions is wanted, as {next(iter(names))!r}."
            )
        return others

    def _side(self, source: Source) -> str:
        known = self._given or self._collection.protocol
        spellings = {side.casefold(): side for side in known.sides} if known else {}
        sides = {side.strip().casefold() for side in (source.side, self._options.side) if side}
        if len(sides) > 1:
            raise InputError(f"It says that its side is {source.side}: leave out --side.")
        if not any(sides):
            raise InputError(
                "The side is never guessed: give --side left or right, "
                "or one word for all, such as front, if the anatomy has no sides."
            )
        side = sides.pop()
        side = spellings.get(side, side)
        if self._given:
            require_one_of("side", side, self._given.sides)
        return side


def _require_recording(path: Path) -> None:
    if path.is_dir():
        raise InputError(
            "It is a folder with no PLUS, TUS-REC or video file directly in it: name the files."
        )
    if path.suffix.lower() in (".csv", ".json", ".xml"):
        raise InputError(
            "It is not a recording: leave it out, or give it with "
            "--labels, --poses, --calibration or --protocol."
        )


def _require_size(size_mm: tuple[float, float], given_mm: tuple[float, float]) -> None:
    """A calibration that places pixels fixes their size too, so a given size can only check it."""
    if not np.allclose(given_mm, size_mm, rtol=_SIZE_WITHIN):
        raise InputError(
            f"The calibration makes the image {size_mm[0]:.1f}x{size_mm[1]:.1f} mm, unlike "
            "--size-mm: leave that out, or check --calibration and --region."
        )


def _simulated(source: Source, options: Options) -> bool:
    """Only someone's word makes a scan real, so that no simulated model can pass for real."""
    if source.simulated and options.simulated is False:
        raise InputError("It says that it is simulated: leave out --real.")
    return source.simulated is not False if options.simulated is None else options.simulated


def _given_protocol(path: Path, collection: Collection) -> Protocol:
    protocol = read_model(Protocol, path)
    if collection.protocol not in (None, protocol):
        raise InputError(f"{collection.root} has another protocol: leave out --protocol.")
    return protocol
