"""The phantom's scans as the PLUS toolkit would have recorded them, to exercise `scans import`."""

import csv
import io
import tempfile
import zlib
from itertools import groupby
from pathlib import Path

import numpy as np

from sonocue.arrays import Floats
from sonocue.device.files import replacing
from sonocue.geometry import to_matrix
from sonocue.phantom.protocol import PROTOCOL, SIDES
from sonocue.phantom.scans import Kind, write_subject
from sonocue.scans.format import UNLABELLED, Scan, read_scan, scan_folders
from sonocue.scans.labels import COLUMNS

# A sensor clipped askew on the probe's handle, and a reference that drifts with the patient.
_PROBE_TO_SENSOR = to_matrix(np.array([14.0, -32.0, 71.0, 25.0, -70.0, 40.0]))
_REFERENCE = np.array([210.0, -90.0, -1400.0, -50.0, 15.0, 100.0])
_DRIFT = np.array([6.0, -4.0, 3.0, 2.0, 3.0, -1.5])
_ROWS = ".labels"  # each scan's own, from which labels.csv is gathered


def export_subject(root: Path, first: int, kind: Kind, number: int) -> None:
    """Scan both sides of one training subject, unless that is done already."""
    if len(list(root.glob(f"phantom-{first + number:05d}-*.igs.mha"))) < len(SIDES):
        with tempfile.TemporaryDirectory(dir=root, prefix=".") as scratch:
            write_subject(Path(scratch), first, kind, number)
            for folder in scan_folders(Path(scratch)):
                export_scan(root, folder.name, read_scan(folder))


def export_scan(root: Path, name: str, scan: Scan) -> None:
    """The sequence comes last, so that its presence shows that all is there."""
    (root / _ROWS).mkdir(exist_ok=True)
    (root / _ROWS / name).write_text(_label_rows(name, scan), "utf-8")
    (root / f"{name}.xml").write_text(_calibration(scan), "utf-8")
    pixels = zlib.compress(scan.images[:, :, ::-1].tobytes(), 1)  # MF has the marker on the right
    with replacing(root / f"{name}.igs.mha") as draft:
        draft.write_bytes(_header(scan, len(pixels)).encode() + pixels)


def gather_labels(root: Path) -> None:
    rows = "".join(path.read_text("utf-8") for path in sorted((root / _ROWS).iterdir()))
    (root / "labels.csv").write_text(f"{','.join(COLUMNS)}\n{rows}", "utf-8")


def _label_rows(name: str, scan: Scan) -> str:
    text, labels = io.StringIO(), scan.labels.tolist()
    runs = [list(run) for _, run in groupby(range(len(labels)), labels.__getitem__)]
    csv.writer(text, lineterminator="\n").writerows(
        (name, run[0], run[-1], PROTOCOL.labels[labels[run[0]]])
        for run in sorted(runs, key=lambda run: labels[run[0]])
        if labels[run[0]] != UNLABELLED
    )
    return text.getvalue()


def _calibration(scan: Scan) -> str:
    """Each scan has its own, because the size of a pixel depends on the depth setting."""
    width_mm, depth_mm = scan.info.size_mm
    across_mm, down_mm = width_mm / scan.images.shape[2], depth_mm / scan.images.shape[1]
    image_to_probe = [
        [across_mm, 0, 0, (across_mm - width_mm) / 2],
        [0, 0, -across_mm, 0],
        [0, down_mm, 0, down_mm / 2],
        [0, 0, 0, 1],
    ]
    return f"""<PlusConfiguration version="2.1">
  <CoordinateDefinitions>
    <Transform From="Image" To="Probe" Matrix="{_text(_PROBE_TO_SENSOR @ image_to_probe)}" />
  </CoordinateDefinitions>
</PlusConfiguration>
"""


def _header(scan: Scan, packed_bytes: int) -> str:
    count, height, width = scan.images.shape
    fields: dict[str, object] = {
        "ObjectType": "Image",
        "NDims": 3,
        "BinaryData": True,
        "BinaryDataByteOrderMSB": False,
        "CompressedData": True,
        "CompressedDataSize": packed_bytes,
        "DimSize": f"{width} {height} {count}",
        "Kinds": "domain domain list",
        "ElementSpacing": "1 1 1",
        "ElementType": "MET_UCHAR",
        "UltrasoundImageOrientation": "MFA",
        "UltrasoundImageType": "BRIGHTNESS",
        "SonocueSimulated": scan.info.simulated,
        "SonocueSubject": scan.info.subject,
        "SonocueSide": scan.info.side,
    }
    references = to_matrix(_REFERENCE + np.sin(scan.times_s[:, None] / 3) * _DRIFT)
    sensors = references @ scan.poses @ np.linalg.inv(_PROBE_TO_SENSOR)
    for number, t in enumerate(scan.times_s):
        frame = f"Seq_Frame{number:04d}_"
        for tool, matrix in (("Probe", sensors[number]), ("Reference", references[number])):
            fields[f"{frame}{tool}ToTrackerTransform"] = _text(matrix)
            fields[f"{frame}{tool}ToTrackerTransformStatus"] = "OK"
        fields |= {f"{frame}Timestamp": f"{t:.6f}", f"{frame}ImageStatus": "OK"}
    fields["ElementDataFile"] = "LOCAL"
    return "".join(f"{name} = {value}\n" for name, value in fields.items())


def _text(matrix: Floats) -> str:
    return " ".join(f"{value:.9g}" for value in matrix.flat)
