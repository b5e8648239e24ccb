"""Ten seconds of a hand on the phantom's neck, repeated to any length in each kind of file."""

from dataclasses import replace
from functools import cache

import av
import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.phantom.plus import export_scan
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.subject import Subject
from sonocue.phantom.teach import teach
from sonocue.phantom.video import ScreenVideo
from sonocue.scans.format import UNLABELLED, Scan, ScanInfo
from sonocue.scans.recording.journal import PICTURE, POSE, Journal, Kind, Record
from sonocue.scans.recording.setup import Calibration, Setup

from .cache import cached

SIDE, FPS = "right", 30
_SUBJECT, _LOOP_S = Subject(0, SIDE), 10
_LOOP = FPS * _LOOP_S
_CALIBRATION = Calibration(probe_to_marker=np.eye(4).tolist())


@cache
def poses():
    turn = 2 * np.pi * np.arange(_LOOP) / _LOOP
    across, along = 3 * np.sin(6 * turn) + 1.5 * np.sin(13 * turn + 1), 12 * np.sin(turn) - 25
    return _SUBJECT.skin.pose(np.column_stack([across, along, np.zeros((_LOOP, 3))]))


@cache
def images():
    return np.stack([_SUBJECT.render(pose, n / FPS) for n, pose in enumerate(poses())])


@cached
def screen(folder):
    """The loop as 1080p H.264, and the scanner's profile."""
    video = ScreenVideo(_SUBJECT, (1920, 1080))
    (folder / "profile.json").write_text(teach(video).model_dump_json())
    with av.open(folder / "loop.mp4", "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = video.size
        for n, pose in enumerate(poses()):
            frame = av.VideoFrame.from_ndarray(video.screen(pose, n / FPS).data, "bgr24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


@cached
def movie(folder, seconds):
    """With its poses and its calibration beside it."""
    with av.open(screen() / "loop.mp4") as loop, av.open(folder / "scan.mp4", "w") as container:
        source = loop.streams.video[0]
        stream = container.add_stream_from_template(source)
        for start_s in range(0, seconds, _LOOP_S):
            loop.seek(0)
            for packet in loop.demux(source):
                if packet.size:
                    packet.pts += int(start_s / source.time_base)
                    packet.dts += int(start_s / source.time_base)
                    packet.stream = stream
                    container.mux(packet)
    moved = poses()[np.arange(seconds * FPS) % _LOOP]
    turns = Rotation.from_matrix(moved[:, :3, :3]).as_quat()
    rows = np.column_stack([np.arange(len(moved)) / FPS, moved[:, :3, 3], turns])
    header = "time_s,x_mm,y_mm,z_mm,qx,qy,qz,qw"
    np.savetxt(folder / "scan.csv", rows, "%.6f", ",", header=header, comments="")
    (folder / "probe.json").write_text(_CALIBRATION.model_dump_json())


@cached
def sequences(folder, files, seconds):
    """PLUS files. They pass for real, since only those are searched for writing."""
    frames = np.arange(seconds * FPS)
    info = ScanInfo(subject="", side=SIDE, size_mm=_SUBJECT.size_mm, simulated=False)
    looped, labels = frames % _LOOP, np.full(len(frames), UNLABELLED)
    scan = Scan(info, images()[looped], poses()[looped], frames / FPS, labels)
    for name in map("s{:04}".format, range(files)):
        export_scan(folder, name, replace(scan, info=info.model_copy(update={"subject": name})))


@cached
def journal(folder, seconds):
    setup = Setup(
        subject="s", side=SIDE, simulated=True, protocol=PROTOCOL, calibration=_CALIBRATION
    )
    with Journal(folder / "s.journal", setup.model_dump_json().encode()) as file:
        for n in range(seconds * FPS):
            t, pose, image = n / FPS, poses()[n % _LOOP], images()[n % _LOOP]
            file.append(Record(Kind.POSE, t, POSE.pack(t, *pose[:3].flat)))
            body = PICTURE.pack(*image.shape, *_SUBJECT.size_mm) + image.tobytes()
            file.append(Record(Kind.PICTURE, t + 0.13, body))
