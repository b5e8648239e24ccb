import av
import cv2
import numpy as np
import pydicom
import pytest
from pydicom.uid import UltrasoundMultiFrameImageStorage, generate_uid

from sonocue.capture.recording import open_recording
from sonocue.errors import InputError

COLOUR = (40, 90, 200)  # BGR
KINDS = ["clip.mp4", "streaming.mp4", "clip.mov", "clip.avi", "loop.dcm", "IM000001"]


def pictures(count=10):
    frames = np.random.default_rng(0).integers(0, 255, (count, 96, 128, 3), np.uint8)
    frames[:, :32, :32] = COLOUR
    return frames


def write(path):
    """Ten frames, at 20 a second."""
    if path.suffix in (".dcm", ""):
        loop = pydicom.Dataset()
        loop.SOPClassUID, loop.SOPInstanceUID = UltrasoundMultiFrameImageStorage, generate_uid()
        loop.set_pixel_data(pictures()[..., ::-1].copy(), "RGB", 8)
        loop.FrameTime, loop.PatientName = 50, "PRIVATE^NAME"
        if not path.suffix:
            loop.compress(pydicom.uid.RLELossless)
        loop.save_as(path, enforce_file_format=True)
    elif path.suffix in (".png", ".jpg"):
        cv2.imwrite(str(path), pictures()[0])
    else:
        options = {"movflags": "faststart"} if path.stem == "streaming" else {}
        with av.open(path, "w", options=options) as container:
            stream = container.add_stream("mpeg4" if path.suffix == ".avi" else "libx264", 20)
            stream.cctx.width, stream.cctx.height = 128, 96
            for picture in pictures():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_gives_its_frames_with_their_own_times(tmp_path, name):
    recording = open_recording(write(tmp_path / name))
    frames = list(recording)
    assert recording.count == 10
    assert [frame.t for frame in frames] == pytest.approx(np.arange(10) / 20)
    np.testing.assert_allclose(frames[-1].data[8, 8], COLOUR, atol=12)


def test_a_folder_plays_in_natural_order_whatever_the_depth_of_its_greys(tmp_path):
    for number in (10, 9, 100):
        cv2.imwrite(str(tmp_path / f"im{number}.PNG"), np.full((64, 64), number << 8, np.uint16))
    (tmp_path / "._im9.PNG").write_text("a Mac's note")
    (tmp_path / "notes.txt").touch()
    frames = open_recording(tmp_path, fps=10)
    assert [(frame.t, frame.data.max()) for frame in frames] == [(0, 9), (0.1, 10), (0.2, 100)]


@pytest.mark.parametrize("name", [*KINDS, "still.png", "still.jpg"])
@pytest.mark.parametrize("share", [0, 0.02, 0.3, 0.55, 0.9])
def test_a_truncated_file_is_refused_before_its_first_frame(tmp_path, capfd, name, share):
    whole = write(tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: round(share * len(whole))])
    with pytest.raises(InputError, match=name):
        next(iter(open_recording(tmp_path / name)))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["streaming.mp4", "clip.avi"])
def test_a_cut_that_falls_between_frames_is_noticed(tmp_path, name):
    path = write(tmp_path / name)
    with av.open(path) as container:
        sixth = list(container.demux())[5]
    path.write_bytes(path.read_bytes()[: sixth.pos + sixth.size])
    with pytest.raises(InputError, match="cut short after 6 frames"):
        open_recording(path)


@pytest.mark.parametrize("name", [*KINDS, "still.png", "still.jpg"])
def test_a_file_with_a_mangled_header_is_read_or_refused(tmp_path, name):
    path, rng = write(tmp_path / name), np.random.default_rng(0)
    whole, messages = np.frombuffer(path.read_bytes(), np.uint8), []
    for _ in range(25):
        mangled = whole.copy()
        mangled[rng.integers(-700, 700, 4)] = rng.integers(0, 256, 4)
        path.write_bytes(mangled.tobytes())
        try:
            assert all(frame.data.dtype == np.uint8 for frame in open_recording(path))
        except InputError as error:
            messages.append(str(error))
    assert not any("\n" in message or "PRIVATE" in message for message in messages)


def test_a_playlist_is_not_followed(tmp_path):
    write(tmp_path / "clip.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    with pytest.raises(InputError, match="not MP4"):
        open_recording(tmp_path / "list.mp4")
