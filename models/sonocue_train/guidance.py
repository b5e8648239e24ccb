"""From frames to what guides from video: the encoder, its atlases and its thresholds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from rich.progress import Progress

from sonocue.bundle.archive import Bundle
from sonocue.bundle.manifest import Manifest
from sonocue.encoder.litert import LiteRtEncoder
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue_train import school
from sonocue_train.atlas import build_atlas, encode_rows
from sonocue_train.calibrate import temper, thresholds, unseen_rows
from sonocue_train.card import model_card
from sonocue_train.export import export_encoder
from sonocue_train.fidelity import Fidelity
from sonocue_train.frames import Frames
from sonocue_train.learner import outputs
from sonocue_train.prepare import Split
from sonocue_train.recipe import Recipe
from sonocue_train.work import Work, once


def train_guidance(
    start: Bundle | None,
    protocol: Protocol,
    split: Split,
    frames: Frames,
    recipe: Recipe,
    work: Work,
    progress: Progress,
) -> Bundle:
    graduate = school.educate(start, frames, recipe, work, progress)
    temper(graduate.encoder, frames, split.training_subjects)
    path = work.next("int8")
    once(path, lambda to: to.write_bytes(export_encoder(graduate.encoder, frames)))
    encoder, most = OnnxEncoder(path.read_bytes()), recipe.atlas_states // len(protocol.sides)
    with ThreadPoolExecutor() as pool:
        build = partial(build_atlas, encoder, frames, most_states=most, progress=progress)
        atlases = list(pool.map(build, range(len(protocol.sides))))

    rows = unseen_rows(frames)
    exact, logits = (part.numpy() for part in outputs(graduate.encoder, frames, rows))
    answers = {"ONNX Runtime": encode_rows(encoder, frames, rows, progress, "Checking int8")}
    with suppress(InputError):  # a box asked for LiteRT then runs ONNX Runtime, as the card shows
        lite = LiteRtEncoder(encoder.model)
        answers["LiteRT"] = encode_rows(lite, frames, rows, progress, "Checking LiteRT")
    fidelity = {
        runtime: Fidelity.of(given, exact, frames.labels[rows], frames.side[rows], atlases)
        for runtime, given in {"torch": (exact, logits), **answers}.items()
    }
    for runtime in answers:
        fidelity[runtime].require_near(fidelity["torch"], runtime)

    states = answers["ONNX Runtime"][0]
    manifest = Manifest(
        serial=recipe.serial,
        simulated=split.simulated and (not start or start.manifest.simulated),
        protocol=protocol,
        canvas=Canvas(),
        thresholds=thresholds(states, frames.side[rows], atlases, split.survey, protocol),
    )
    taught = graduate.cosine_to_teacher(encoder, frames, progress)
    card = model_card(manifest, split.infos, frames, graduate, atlases, fidelity, taught)
    return Bundle(manifest, encoder, tuple(atlases), card)
