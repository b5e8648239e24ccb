"""The pretrained model, h in equation 2: from a clip of canvases to its last frame's tokens."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue.arrays import Ints
from sonocue.errors import InputError
from sonocue_train import cluster
from sonocue_train.frames import Frames
from sonocue_train.pretrained.hub import loading

_MOST_PIXELS = 128  # a canvas has no detail to fill more
_VIDEO_FRAMES = 4
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_SUITABLE = "use V-JEPA 2 or a plain vision transformer, such as facebook/dinov2-small"
_REACHABLE = "give a hub model that you can reach, or a folder with its config.json and safetensors"


class Backbone(nn.Module):
    """A hub model or a local folder. It gives a token for each cell of a `grid` by `grid` image."""

    def __init__(self, source: str) -> None:
        super().__init__()
        with loading(f"the teacher {source}", _REACHABLE):
            config = _config(source)
            self.video: bool = config.model_type == "vjepa2"
            self.width: int = config.hidden_size
            self.patch: int = config.patch_size
            self.grid = _MOST_PIXELS // self.patch
            if self.video:  # it works out each token's row and column from this, not the input
                config.crop_size = self.grid * self.patch
            model = _model(source, config)
            self.model: nn.Module = model.encoder if self.video else model
            colours = _IMAGENET | _preprocessing(source)
            self.mean = nn.Buffer(torch.tensor(colours["image_mean"]).view(-1, 1, 1))
            self.deviation = nn.Buffer(torch.tensor(colours["image_std"]).view(-1, 1, 1))
        self.clip_frames = _VIDEO_FRAMES if self.video else 1
        self.eval()
        with loading(f"the teacher {source}", _SUITABLE), torch.no_grad():
            if self(self.blank()).shape != (1, self.grid**2, self.width):
                raise ValueError("it does not give a token for each patch")

    def forward(self, clips: Tensor, hidden: Tensor | None = None) -> Tensor:
        """`clips` are uint8 (clip, frame, row, column). `hidden` cells are blank in every frame."""
        size = self.grid * self.patch
        grey = functional.interpolate(clips / 255, (size, size), mode="bilinear")
        pixels = (grey[:, :, None] - self.mean) / self.deviation
        if hidden is not None:
            covered = hidden.repeat_interleave(self.patch, 1).repeat_interleave(self.patch, 2)
            pixels = pixels.masked_fill(covered[:, None, None], 0)
        with cluster.half_precision(pixels.device):
            if self.video:
                output = self.model(pixels)
            else:
                output = self.model(pixels[:, -1], interpolate_pos_encoding=True)
        # Before these come a video's earlier tubelet, or an image's class and register tokens.
        tokens: Tensor = output.last_hidden_state[:, -(self.grid**2) :]
        return tokens.float()

    def clips(self, frames: Frames, rows: Ints) -> Tensor:
        """The observations that end at those rows."""
        members = frames.later(rows[:, None], np.arange(1 - self.clip_frames, 1))
        return torch.from_numpy(frames.canvases[members])

    def blank(self) -> Tensor:
        return self.mean.new_zeros((1, self.clip_frames, 1, 1), dtype=torch.uint8)

    def fingerprint(self) -> str:
        """A name or a folder may hold other weights tomorrow."""
        digest = hashlib.sha256()
        for weight in self.state_dict().values():
            digest.update(weight.cpu().contiguous().numpy())
        return digest.hexdigest()


def _config(source: str) -> Any:
    if source.startswith(("/", ".", "~")) and not Path(source).is_dir():
        raise FileNotFoundError("there is no such folder")
    import transformers

    transformers.logging.set_verbosity(logging.ERROR)  # it lists the heads that go unused
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    if not all(
        isinstance(getattr(config, key, None), int) for key in ("patch_size", "hidden_size")
    ):
        raise InputError(
            f"{source} is a {config.model_type} model, which cannot teach: {_SUITABLE}."
        )
    return config


def _model(source: str, config: Any) -> Any:
    import transformers

    # Its progress bar would write over ours.
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    model, report = transformers.AutoModel.from_pretrained(
        source,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        attn_implementation="sdpa",  # or the config could name a kernel to download
        output_loading_info=True,
    )
    model.pooler = None  # a classifier's weights come without one
    # transformers fills in missing weights at random.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"its weights lack {missing[0]}")
    return model


def _preprocessing(source: str) -> dict[str, Any]:
    from transformers.utils.hub import cached_file

    for name in ("video_preprocessor_config.json", "preprocessor_config.json"):
        if path := cached_file(source, name, _raise_exceptions_for_missing_entries=False):
            return {
                key: value for key, value in json.loads(Path(path).read_text()).items() if value
            }
    return {}
