"""The phantom's scans, out through other formats and in again."""

import json

import av
import cv2
import numpy as np
import pytest
import SimpleITK
from scipy.spatial.transform import Rotation

from sonocue.capture.frame import Frame
from sonocue.geometry import to_matrix
from sonocue.phantom import tours
from sonocue.phantom.acts import Act
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import ScreenVideo
from sonocue.scans.format import read_protocol, read_scan, scan_folders
from sonocue.scans.video import live_pictures


def test_plus_files_give_back_the_scans_that_they_were_made_from(command, tmp_path, monkeypatch):
    whole = tours.tour
    monkeypatch.setattr(tours, "tour", lambda *arguments: whole(*arguments)[::6])
    direct, plus, back = (tmp_path / name for name in ("direct", "plus", "back"))
    command("phantom-scans", direct, "--subjects", 1, "--jobs", 1)
    command("phantom-scans", plus, "--subjects", 1, "--jobs", 1, "--plus")
    files = sorted(plus.glob("*.mha"))
    options = "--labels", plus / "labels.csv", "--protocol", plus / "protocol.json"
    assert command("scans", "import", *files, "--out", back, *options)[::2] == (0, "")

    assert read_protocol(back) == read_protocol(direct)
    for file, folder in zip(files, scan_folders(direct), strict=True):
        one, other = read_scan(folder), read_scan(back / folder.name)
        assert np.allclose(one.info.size_mm, other.info.size_mm)
        assert other.info == one.info.model_copy(update={"size_mm": other.info.size_mm})
        assert np.array_equal(one.images, other.images)
        assert np.array_equal(one.labels, other.labels)
        assert np.allclose(one.poses, other.poses, atol=1e-4)
        assert np.allclose(one.times_s, other.times_s)
        stored = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(file))
        assert np.array_equal(stored[:, :, ::-1], one.images)


@pytest.mark.parametrize("act", [Act.FROZEN, Act.COLOUR, Act.STUCK])
def test_a_video_loses_every_frame_that_is_not_live_and_none_is_renumbered(taught, screens, act):
    live = list(screens(Act.LIVE))
    other = live[-1:] * 20 if act is Act.STUCK else screens(act)
    frames = [Frame(data, n / 30) for n, data in enumerate([*live, *other])]
    times_s, pictures = zip(*live_pictures(frames, taught()[1]), strict=True)
    assert list(times_s) == [frame.t for frame in frames]
    assert all(pictures[:4])
    assert not any(pictures[len(live) :])


def test_a_video_keeps_the_repeats_of_a_slow_scanner(taught, screens):
    frames = [Frame(screens(Act.LIVE)[n // 3], n / 30) for n in range(36)]
    assert sum(bool(picture) for _, picture in live_pictures(frames, taught()[1])) == 36


def test_a_video_is_cropped_to_its_image_and_gets_its_poses(command, refused, tmp_path):
    video, times_s = ScreenVideo(Subject(0, "right")), np.arange(24) / 10
    to_sensor = to_matrix(np.array([10.0, 20, -60, 40, -10, 70]))

    def pose(t):
        return video.subject.skin.pose(np.array([4 * t - 4, -35 + 3 * t, 5 * t, 0, 0]))

    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 10, width=1280, height=720, bit_rate=20_000_000)
        for t in times_s:
            frame = av.VideoFrame.from_ndarray(video.screen(pose(t), t).data, "bgr24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    rows = ["time_s,x_m,y_m,z_m,qx,qy,qz,qw,status"]
    for t in np.arange(-0.5, 3, 0.03):
        sensor = pose(t) @ np.linalg.inv(to_sensor)
        numbers = [70 + t, *sensor[:3, 3] / 1000, *Rotation.from_matrix(sensor[:3, :3]).as_quat()]
        rows.append(",".join([*map(str, numbers), "INVALID" if 0.95 < t < 1.65 else "OK"]))
    (tmp_path / "a.csv").write_text("\n".join(rows))
    (tmp_path / "probe.json").write_text(json.dumps({"probe_to_marker": to_sensor.tolist()}))

    out = tmp_path / "out"
    arguments = ["scans", "import", tmp_path / "a.mp4", "--out", out, "--side", "right"]
    assert "--calibration" in refused(*arguments)
    arguments += ["--calibration", tmp_path / "probe.json"]
    assert "--start-s" in refused(*arguments)
    arguments += ["--start-s", 70]
    assert "--marker" in refused(*arguments)
    result = json.loads(command(*arguments, "--marker", "left", "--size-mm", "38x40", "--json")[1])
    assert (result["frames"], result["dropped_by_reason"]) == (17, {"invalid pose": 7})

    scans = [read_scan(folder) for folder in scan_folders(out)]
    assert [len(scan.poses) for scan in scans] == [10, 7]
    for scan in scans:
        assert np.allclose(scan.poses, [pose(t - 70) for t in scan.times_s], atol=0.02)
        # The patient's name is on the screen, outside this.
        assert np.allclose(scan.images.shape[1:], [video.region.height, video.region.width], atol=4)
    shown = video.screen(pose(0), 0).data[video.region.pixels][:, :, 0]
    small = [
        cv2.resize(i, (32, 32), interpolation=cv2.INTER_AREA) for i in (shown, scans[0].images[0])
    ]
    assert np.corrcoef(*np.reshape(small, (2, -1)))[0, 1] > 0.97
