"""The pretrained teacher, on tiny random models of the real classes."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from rich.progress import Progress
from safetensors.torch import load_file, save_file

from sonocue.errors import InputError
from sonocue.scans.format import UNLABELLED
from sonocue_train import cluster, fit
from sonocue_train.frames import Frames
from sonocue_train.network import DECOY_COORDINATE, STATE_SIZE
from sonocue_train.pretrained.adapt import adapt
from sonocue_train.pretrained.backbone import Backbone
from sonocue_train.pretrained.stage import check, teach
from sonocue_train.pretrained.tokens import choose_rows, store
from sonocue_train.work import Work

QUIET = Progress(disable=True)
TINY = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 32}
PREDICTOR = {"pred_hidden_size": 12, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
CELLS = 16
SCANS, LENGTH = 5, 60


class CutShort(Progress):
    """Ctrl-C, a number of steps into a task."""

    def __init__(self, title, steps):
        super().__init__(disable=True)
        self._title, self._steps = title, steps

    def update(self, task, description="", **_):
        self._steps -= description.startswith(self._title)
        if self._steps < 0:
            raise KeyboardInterrupt

    def track(self, items, description):
        for item in items:
            self.update(None, description)
            yield item


@pytest.fixture(autouse=True)
def narrow_layers(monkeypatch):
    for size in ("poolers.HIDDEN", "poolers._WIDTH", "adapt._WIDTH"):
        monkeypatch.setattr(f"sonocue_train.pretrained.{size}", 32)
    monkeypatch.setattr("sonocue_train.pretrained.adapt._CLIPS", 2)
    monkeypatch.setattr(fit, "_WARM_UP_STEPS", 2)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    for name, model in {
        "video": transformers.VJEPA2Model(
            transformers.VJEPA2Config(**TINY, **PREDICTOR, initializer_range=0.2)
        ),
        "image": transformers.Dinov2Model(transformers.Dinov2Config(**TINY)),
        "classifier": transformers.ViTForImageClassification(
            transformers.ViTConfig(**TINY, intermediate_size=24)
        ),
    }.items():
        model.save_pretrained(folder / name)
    return folder


@pytest.fixture(scope="module")
def frames():
    """A bright band that follows the probe. The last scan is resliced, the one before held out."""
    rng = np.random.default_rng(0)
    scan, place_mm = np.divmod(np.arange(SCANS * LENGTH), LENGTH)
    band = np.abs(np.arange(80) - 10 - place_mm[:, None, None]) < 8
    poses = np.tile(np.eye(4, dtype=np.float32), (len(scan), 1, 1))
    poses[:, 0, 3] = place_mm
    goals = np.zeros((len(scan), 2, 6), np.float32)
    goals[..., 0] = [10, 30] - place_mm[:, None]
    return Frames(
        canvases=(rng.integers(0, 50, (len(scan), 80, 80)) + 200 * band).astype(np.uint8),
        poses=poses,
        labels=np.where(place_mm % 5 == 2, place_mm // 20, UNLABELLED),
        goals=goals,
        scan=scan,
        side=scan % 2,
        held_out=scan == SCANS - 2,
        recorded=scan != SCANS - 1,
        marked=place_mm % 5 == 2,
        source=scan,
    )


def briefly(frames, source, folder, progress=QUIET):
    return teach(frames, str(source), 4, 3, 70, True, Work(folder), progress)


def weights(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach()


def test_a_video_model_gives_its_last_tubelet_at_the_right_places(models, frames):
    backbone = Backbone(str(models / "video"))
    seen = []
    backbone.model.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    tokens = backbone(backbone.clips(frames, np.array([9])))
    assert seen[0].shape == (1, 4, 3, 128, 128)
    whole = transformers.VJEPA2Model.from_pretrained(models / "video", crop_size=128)
    with cluster.half_precision(torch.device("cpu")):
        _, last = whole.get_vision_features(seen[0]).split(CELLS, 1)
    torch.testing.assert_close(tokens, last.float())


@pytest.mark.parametrize("kind", ["video", "image", "classifier"])
def test_only_a_video_model_looks_back_and_only_within_the_scan(models, frames, kind):
    backbone = Backbone(str(models / kind))

    def matters(other, row):
        canvases = frames.canvases.copy()
        canvases[other] = 255
        clips = (
            backbone.clips(f, np.array([row])) for f in (frames, replace(frames, canvases=canvases))
        )
        return not torch.equal(*map(backbone, clips))

    assert [matters(other, 9) for other in (5, 6, 9, 10)] == [False, kind == "video", True, False]
    assert not matters(LENGTH - 1, LENGTH)


def test_pixels_are_normalised_as_the_model_asks_and_hidden_cells_do_not_leak(models, tmp_path):
    folder = shutil.copytree(models / "image", tmp_path / "model")
    colours = {"image_mean": [0.5, 0.0, 0.5], "image_std": [0.5, 0.5, 0.1]}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    backbone, seen = Backbone(str(folder)), []
    backbone.model.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    hidden = torch.arange(CELLS).view(1, 4, 4) == 1
    backbone(torch.full((1, 1, 80, 80), 255, dtype=torch.uint8), hidden)
    wanted = torch.tensor([1.0, 2.0, 5.0]).view(1, 3, 1, 1).repeat(1, 1, 128, 128)
    wanted[..., :32, 32:64] = 0
    torch.testing.assert_close(seen[0], wanted)


@pytest.mark.parametrize("kind", ["video", "image"])
def test_the_average_follows_the_adapted_weights_and_lags(models, frames, tmp_path, kind):
    online = Backbone(str(models / kind))
    start = weights(online)
    average = weights(adapt(online, frames, 6, Work(tmp_path), QUIET))
    assert 0 < (average - start).norm() < 0.9 * (weights(online) - start).norm()
    assert torch.cosine_similarity(average - start, weights(online) - start, 0) > 0.8
    # Distributed training stalls on a weight that is meant to learn and gets no gradient.
    assert all(w.grad is not None for w in online.parameters() if w.requires_grad)


def test_the_chosen_frames_cover_every_recorded_scan_and_favour_labels(frames):
    rows = choose_rows(frames, 40)
    assert len(rows) == 40
    assert (np.diff(rows) > 0).all()
    assert set(frames.scan[rows]) == set(range(SCANS - 1))
    assert (frames.labels[rows] != UNLABELLED).mean() >= 0.5
    assert np.array_equal(choose_rows(frames, 10**6), np.flatnonzero(frames.recorded))
    with pytest.raises(InputError, match="no labels"):
        choose_rows(frames, 1)


def test_stored_tokens_carry_on_after_a_torn_write(models, frames, tmp_path):
    backbone, rows, path = Backbone(str(models / "video")), np.arange(0, 140, 2), tmp_path / "t"
    with pytest.raises(KeyboardInterrupt):
        store(backbone, frames, rows, path, CutShort("Running", 1))
    with path.with_suffix(".part").open("ab") as file:
        file.write(b"torn")
    tokens = store(backbone, frames, rows, path, CutShort("Running", 2))  # of three chunks
    entries = np.array([69, 0, 32, 31])
    wanted = backbone(backbone.clips(frames, rows[entries]))
    torch.testing.assert_close(tokens[entries].float(), wanted, atol=0.05, rtol=0)


def test_the_poolers_learn_views_and_places_that_hold_for_a_new_subject(models, frames, tmp_path):
    lessons, phrase = teach(frames, str(models / "image"), 0, 40, 999, True, Work(tmp_path), QUIET)
    assert lessons.states.shape == (len(lessons.rows), STATE_SIZE)
    assert lessons.states.norm(dim=1).numpy() == pytest.approx(1, abs=1e-5)
    assert not lessons.states[:, DECOY_COORDINATE].any()
    assert lessons.views.sum(1).numpy() == pytest.approx(1, abs=1e-5)

    new, place_mm = torch.from_numpy(frames.held_out[lessons.rows]), lessons.rows % LENGTH
    assert (lessons.views.argmax(1) == place_mm // 20)[new].float().mean() > 0.8
    nearest = (lessons.states[new] @ lessons.states[~new].T).argmax(1)
    assert (place_mm[~new][nearest] - place_mm[new]).abs().median() <= 2
    alike = lessons.states[new] @ lessons.states[~new].T
    apart_mm = (place_mm[new, None] - place_mm[~new]).abs()
    assert alike[apart_mm < 3].mean() > alike[apart_mm > 20].mean() + 0.5
    assert phrase.startswith("image (")
    assert "adapted" not in phrase


def test_held_out_and_resliced_frames_teach_nothing(models, frames, tmp_path):
    apart = frames.held_out | ~frames.recorded
    altered = replace(
        frames,
        canvases=np.where(apart[:, None, None], 255 - frames.canvases, frames.canvases),
        labels=np.where(apart, 0, frames.labels),
        goals=np.where(apart[:, None, None], 0, frames.goals),
    )
    usual, phrase = briefly(frames, models / "video", tmp_path / "usual")
    other, _ = briefly(altered, models / "video", tmp_path / "other")
    new = torch.from_numpy(frames.held_out[usual.rows])
    assert torch.equal(usual.states[~new], other.states[~new])
    assert torch.equal(usual.views[~new], other.views[~new])
    assert not torch.equal(usual.states[new], other.states[new])
    assert "masked latent prediction for 4 steps" in phrase
    assert "/" not in phrase


def test_a_run_that_is_cut_short_ends_the_same(models, frames, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "_CHECKPOINT_STEPS", 2)
    briefly(frames, models / "image", tmp_path / "whole")
    for title in ("Adapting", "Training the state"):
        with pytest.raises(KeyboardInterrupt):
            briefly(frames, models / "image", tmp_path / "cut", CutShort(title, 2))
    briefly(frames, models / "image", tmp_path / "cut", CutShort("Adapting", 0))
    for stage in ("adapted", "state-pooler"):
        whole, cut = (torch.load(path)["model"] for path in tmp_path.glob(f"*/{stage}-*"))
        torch.testing.assert_close(cut, whole, atol=0, rtol=0)


def test_new_weights_in_the_same_folder_are_noticed(models, frames, tmp_path):
    folder = shutil.copytree(models / "image", tmp_path / "model")
    before, _ = teach(frames, str(folder), 0, 1, 8, False, Work(tmp_path), QUIET)
    transformers.Dinov2Model(transformers.Dinov2Config(**TINY)).save_pretrained(folder)
    after, _ = teach(frames, str(folder), 0, 1, 8, False, Work(tmp_path), QUIET)
    assert not torch.equal(before.states, after.states)


def pickled(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def incomplete(folder):
    kept = load_file(folder / "model.safetensors")
    del kept["layernorm.bias"]
    save_file(kept, folder / "model.safetensors")


def with_its_own_code(folder):
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}}
    (folder / "config.json").write_text(json.dumps(config))


def masking(folder):
    config = transformers.ViTMAEConfig(**TINY, intermediate_size=24)
    transformers.ViTMAEModel(config).save_pretrained(folder)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda folder: (folder / "config.json").unlink(), "Unrecognized model"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "header"),
        (pickled, "no file named model.safetensors"),
        (incomplete, "lack layernorm.bias"),
        (with_its_own_code, "custom code"),
        (lambda folder: transformers.BertConfig().save_pretrained(folder), "is a bert model"),
        (masking, "a token for each patch"),
    ],
)
def test_a_bad_source_is_refused_in_one_line(models, tmp_path, spoil, cause):
    folder = shutil.copytree(models / "image", tmp_path / "model")
    spoil(folder)
    with pytest.raises(InputError, match=cause) as refusal:
        check(str(folder))
    assert str(folder) in str(refusal.value)
    assert "\n" not in str(refusal.value)
