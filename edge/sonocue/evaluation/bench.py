"""Time a 1080p MJPEG frame to cue bytes, gate included, beside the baseline and the floor."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.bundle.archive import Bundle
from sonocue.capture.frame import Frame
from sonocue.encoder.onnx import Encoding
from sonocue.encoder.runtimes import open_encoder
from sonocue.evaluation.baseline import Baseline
from sonocue.guide import Guide
from sonocue.phantom.expert import anywhere
from sonocue.phantom.grabber import Wire, send
from sonocue.phantom.operator import Hand, Operator
from sonocue.phantom.protocol import require_carotid
from sonocue.phantom.subject import Subject
from sonocue.phantom.teach import teach
from sonocue.phantom.video import FRAME_S, ScreenVideo
from sonocue.pipeline import Pipeline
from sonocue.planner.atlas import Atlas
from sonocue.planner.planner import Planner, named_planner
from sonocue.screen.box import Size
from sonocue.screen.decode import Screen
from sonocue.screen.layout import fit
from sonocue.screen.profile import Profile
from sonocue.tracked.policy import HISTORY, Glimpse, Policy, look_of, thumbnail_of
from sonocue.tracked.sensed import Sensed
from sonocue_collar.firmware.protocol import encode_order, spell_show

CLIP_FRAMES = 60
OTHER_FORMATS: dict[str, tuple[Size, Wire]] = {
    "yuyv_1080p": ((1920, 1080), "yuyv"),
    "mjpeg_720p": ((1280, 720), "mjpeg"),
    "yuyv_720p": ((1280, 720), "yuyv"),
}
_RECALLED = 10


class _Collar:
    """Makes the bytes that a collar would be sent."""

    def show(self, state: str, cue: tuple[str, int, int] | None = None) -> None:
        self.line = encode_order(0, spell_show(state, cue), 0, 0, 0)


def benchmark(bundle: Bundle, seeds: Iterable[int]) -> dict[str, float]:
    """Medians over one clip for each seed, each on its own subject, side and target.

    LiteRT's figures are left out if it cannot run the model, and the policy's if there is none.
    """
    require_carotid(bundle.manifest.protocol)
    cv2.setNumThreads(1)
    guide, encoder = Guide(bundle), open_encoder(bundle.encoder.model, "litert")
    litert = Guide(replace(bundle, encoder=encoder)) if encoder.provider == "litert" else None
    samples = defaultdict[str, list[float]](list)
    for seed in seeds:
        # The stages take turns clip by clip, so that a change in the machine's speed hits them all.
        for name, values in _measure(guide, litert, seed):
            samples[name] += values
    medians = {name: float(np.median(values)) for name, values in samples.items()}
    return {
        **medians,
        "recall_at_10": float(np.mean(samples["recall_at_10"])),
        # The gate inspects only some frames in full, which a median would hide.
        "frame_mean_ms": float(np.mean(samples["frame_ms"])),
        "frame_p99_ms": float(np.percentile(samples["frame_ms"], 99)),
        "speedup": medians["baseline_frame_ms"] / medians["frame_ms"],
        "frames": len(samples["frame_ms"]),
    }


def timed_ms[Input](stage: Callable[[Input], object], inputs: Iterable[Input]) -> list[float]:
    times_ms = []
    for one in inputs:
        start = time.perf_counter()
        stage(one)
        times_ms.append(1000 * (time.perf_counter() - start))
    return times_ms


def recall(atlas: Atlas, state: Floats) -> float:
    """The share of the ten nearest stored states that the index finds. A tie is as good."""
    exact = atlas.index.search(state, _RECALLED, exact=True, threads=1)
    return float(np.mean(atlas.nearest(state, _RECALLED)[1] >= 1 - exact.distances[-1]))


def regrabbed(frames: list[Frame], size: Size, wire: Wire) -> Iterable[Frame]:
    """The same screens from another grabber. Raw ones are too large to hold all at once."""

    def again(frame: Frame) -> Frame:
        screen = Screen(frame)
        picture = cv2.resize(screen.colour(screen.whole), size, interpolation=cv2.INTER_AREA)
        return Frame(send(np.asarray(picture, np.uint8), wire), frame.t)

    return list(map(again, frames)) if wire == "mjpeg" else map(again, frames)


def _measure(guide: Guide, litert: Guide | None, seed: int) -> Iterator[tuple[str, list[float]]]:
    bundle, protocol, planner = guide.bundle, guide.protocol, named_planner()
    side, target = seed % len(protocol.sides), seed % len(protocol.views)
    aim = protocol.sides[side], [list(protocol.views)[target]]
    profile, frames = film(guide, seed, *aim)
    layout, atlas = fit(profile, profile.screen), bundle.atlases[side]
    region = layout.settings[0].region
    baseline, encode = Baseline(region, atlas, target), partial(bundle.encoder.encode, side=side)

    def whole(guide: Guide, frames: Iterable[Frame]) -> list[float]:
        pipeline = Pipeline(guide, profile, _Collar(), lambda: 0.0)
        pipeline.start(*aim)
        return timed_ms(pipeline.step, frames)

    def decode(frame: Frame) -> Image:
        screen = Screen(frame, layout.reduction, colour=False, down_to=region.bottom)
        return bundle.manifest.canvas.fit(region.crop(screen), region.size_mm)

    def query(seen: Encoding) -> None:
        atlas.nearest(seen.state, planner.anchors)

    def plan(planner: Planner, seen: Encoding) -> None:
        planner.plan(atlas, seen.state, target, float(seen.views[target]), np.zeros(6))

    def baseline_frame(n: int) -> None:
        baseline.decode(jpegs[n])
        baseline.encode()
        baseline.plan(seen[n].state)  # untrained weights give no state that the atlas would know

    jpegs, canvases = [bytes(frame.data) for frame in frames], list(map(decode, frames))
    seen = list(map(encode, canvases))
    yield "frame_ms", whole(guide, frames)
    yield "floor_frame_ms", timed_ms(lambda frame: query(encode(decode(frame))), frames)
    yield "decode_ms", timed_ms(decode, frames)
    yield "encode_ms", timed_ms(encode, canvases)
    yield "plan_ms", timed_ms(partial(plan, planner), seen)
    yield "query_ms", timed_ms(query, seen)
    yield "baseline_frame_ms", timed_ms(baseline_frame, range(len(frames)))
    yield "baseline_decode_ms", timed_ms(baseline.decode, jpegs)
    yield "baseline_encode_ms", timed_ms(lambda _: baseline.encode(), frames)
    yield "baseline_plan_ms", timed_ms(baseline.plan, [one.state for one in seen])
    yield "plan_h6_ms", timed_ms(partial(plan, named_planner(horizon=6)), seen)
    yield "recall_at_10", [recall(atlas, one.state) for one in seen]
    for name, (size, wire) in OTHER_FORMATS.items():
        yield f"{name}_frame_ms", whole(guide, regrabbed(frames, size, wire))
    if litert:
        yield "litert_frame_ms", whole(litert, frames)
        yield (
            "litert_encode_ms",
            timed_ms(partial(litert.bundle.encoder.encode, side=side), canvases),
        )
    if bundle.policy:
        yield "policy_ms", _updates_ms(bundle.policy, seen, side)


def _updates_ms(policy: Policy, seen: list[Encoding], side: int) -> list[float]:
    """Each has a full history. What the sensors say makes no difference to the time."""
    pose = np.eye(4)
    glimpses = [Glimpse(look_of(one), thumbnail_of(None), pose) for one in seen]
    histories = [glimpses[end - HISTORY : end] for end in range(HISTORY, len(glimpses) + 1)]
    rest = pose, Sensed(pose, pose, 0.0, np.zeros(3)), side, policy.tasks[0]
    return timed_ms(lambda history: policy.update(history, *rest), histories)


def film(guide: Guide, seed: int, side: str, views: list[str]) -> tuple[Profile, list[Frame]]:
    """An operator following the cues, as a grabber would deliver it."""
    subject, rng = Subject(seed, side), np.random.default_rng(seed)
    operator = Operator(subject, Hand(subject, anywhere(subject, rng), rng), rng)
    video = ScreenVideo(subject, (1920, 1080), pixel_mm=0.1, wire="mjpeg")
    profile = teach(video)
    pipeline = Pipeline(guide, profile, None, lambda: 0.0)
    pipeline.start(side, views)
    frames = []
    for t in np.arange(CLIP_FRAMES) * FRAME_S:
        frames.append(video.frame(operator.move(t, FRAME_S), float(t)))
        operator.see(pipeline.step(frames[-1]), t)
    return profile, frames
