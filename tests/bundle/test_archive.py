import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from bundles import demo_member, write_members

from sonocue.bundle.archive import DEMO_BUNDLE, open_bundle
from sonocue.bundle.members import parse_manifest
from sonocue.device.allowed import is_allowed
from sonocue.errors import InputError


def altered(path, member, change):
    with ZipFile(DEMO_BUNDLE) as source, ZipFile(path, "w") as copy:
        for name in source.namelist():
            data = change(source.read(name)) if name == member else source.read(name)
            if data is not None:
                copy.writestr(name, data)
    return path


def test_the_demo_bundle_is_small_and_says_that_it_is_simulated(guide):
    assert DEMO_BUNDLE.stat().st_size <= 25_000_000
    assert guide.bundle.manifest.simulated
    assert guide.bundle.card == DEMO_BUNDLE.with_name("carotid.card.md").read_text()
    assert "simulation alone" in guide.bundle.card


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("atlas-1/index.usearch", lambda data: data[:-999] + bytes(999), "does not match its hash"),
        ("encoder.onnx", lambda data: data[:-1], "does not match its hash"),
        ("atlas-0/motions.npy", lambda data: None, "motions.npy"),
        ("manifest.json", lambda data: json.dumps({"format": 2}), "format is 2"),
        ("manifest.json", lambda data: "[]", "not a bundle"),
    ],
)
def test_a_damaged_bundle_is_refused_with_its_cause(tmp_path, member, change, cause):
    with pytest.raises(InputError, match=cause):
        open_bundle(altered(tmp_path / "bundle", member, change))


def test_a_missing_or_cut_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        open_bundle(tmp_path / "bundle")
    (tmp_path / "bundle").write_bytes(DEMO_BUNDLE.read_bytes()[:100_000])
    with pytest.raises(InputError, match="not a bundle"):
        open_bundle(tmp_path / "bundle")


def test_a_permission_from_before_clips_holds_for_its_model_and_no_later_one(bundle, tmp_path):
    released = "2259155b92f3d83902e3dcad1e15f5307d240721d05375a6f72cd6e3a450b9eb"
    (tmp_path / "allowed.json").write_text(json.dumps({"format": 1, "bundles": [released]}))
    earlier = parse_manifest(Path(__file__).with_name("serial-4.json").read_bytes())
    assert "clips.npz" in earlier.members
    assert is_allowed(tmp_path, earlier)
    assert not is_allowed(tmp_path, bundle.manifest)


def test_a_bundle_from_before_there_were_clips_still_opens(bundle, tmp_path):
    members = {name: demo_member(name) for name in bundle.manifest.members if name != "clips.npz"}
    assert open_bundle(write_members(tmp_path / "bundle", members)).clips is None
