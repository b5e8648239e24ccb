import numpy as np
import pytest

from sonocue.errors import InputError
from sonocue.scans.format import (
    Scan,
    ScanInfo,
    drafting,
    read_protocol,
    read_scan,
    scan_folders,
    write_images,
    write_scan,
)

INFO = ScanInfo(subject="a", side="left", size_mm=(38, 40), simulated=False)
IMAGES = np.random.default_rng(0).integers(0, 256, (3, 20, 19), np.uint8)


@pytest.fixture
def folder(tmp_path):
    scan = Scan(INFO, IMAGES, np.tile(np.eye(4), (3, 1, 1)), np.arange(3.0), np.array([0, -1, 2]))
    write_scan(tmp_path / "one", scan)
    return tmp_path / "one"


def test_a_scan_reads_back_as_it_was_written(folder):
    scan = read_scan(folder)
    assert (scan.info, scan.labels.tolist()) == (INFO, [0, -1, 2])
    assert (scan.images == IMAGES).all()


@pytest.mark.parametrize(
    ("name", "array", "cause"),
    [
        ("poses", np.zeros((2, 4, 4)), "each frame needs"),
        ("poses", np.full((3, 4, 4), np.nan), "rigid"),
        ("poses", np.tile(np.diag([-1.0, 1, 1, 1]), (3, 1, 1)), "rigid"),
        ("images", IMAGES.astype(float), "8-bit"),
        ("labels", np.array([{}, {}, {}]), "pickle"),
    ],
)
def test_a_bad_array_is_refused_with_its_cause(folder, name, array, cause):
    np.save(folder / name, array)
    with pytest.raises(InputError, match=cause):
        read_scan(folder)


def test_a_scan_cut_short_while_being_written_is_not_listed(folder):
    (folder.parent / ".two").mkdir()
    assert scan_folders(folder.parent) == [folder]


def test_a_folder_with_no_protocol_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"protocol\.json"):
        read_protocol(tmp_path)


def test_a_scan_written_frame_by_frame_is_the_same_and_appears_only_when_whole(folder):
    with drafting(folder.with_name("two"), INFO) as draft:
        write_images(draft, IMAGES.shape, iter(IMAGES))
        assert scan_folders(folder.parent) == [folder]
    for name in ("images.npy", "scan.json"):
        assert (folder.with_name("two") / name).read_bytes() == (folder / name).read_bytes()


def test_a_draft_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match="full"), drafting(tmp_path / "one", INFO):
        raise OSError("full")
    assert not any(tmp_path.iterdir())
