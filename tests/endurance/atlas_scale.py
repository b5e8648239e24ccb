"""Plan time, recall and private memory as one side's atlas grows tenfold."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import typer

from sonocue.bundle.archive import DEMO_BUNDLE, bundle_id, open_bundle
from sonocue.evaluation.bench import recall, timed_ms
from sonocue.phantom.subject import Subject
from sonocue.phantom.tours import record
from sonocue.planner.atlas import NOWHERE, Atlas, Graph, new_index
from sonocue.planner.planner import named_planner

from .scale.cache import cached
from .soak.usage import usage

_PLANNER = named_planner()
_SUBJECTS = 4  # the first only warms up
_RECALL_EVERY = 10  # an exact search reads the whole index


def atlas_scale(states: int = 250_000) -> None:
    """Compare an atlas of that many states with one of ten times as many."""
    bundle, demo_id = open_bundle(), bundle_id(DEMO_BUNDLE)
    folders = {count: large_atlas(demo_id, count) / "atlas" for count in (states, 10 * states)}
    tours = [tour(bundle, seed) for seed in range(_SUBJECTS)]
    atlases = {count: Atlas.open(folder) for count, folder in folders.items()}
    times_ms = {count: [] for count in folders}
    for seen in tours:
        for count, atlas in atlases.items():  # in turn, so that the machine's moods hit both
            times_ms[count].append(timed_ms(partial(plan, atlas), seen))
    figures, asked = {}, [one for seen in tours for one in seen]
    for count, atlas in atlases.items():
        with ProcessPoolExecutor(1) as fresh:
            private = fresh.submit(private_mb, folders[count], asked).result()
        figures[count] = {
            "plan_ms": np.median(np.concatenate(times_ms[count][1:])),
            "recall_at_10": np.mean([recall(atlas, one.state) for one in asked[::_RECALL_EVERY]]),
            "private_mb": private,
            "mapped_mb": sum(file.stat().st_size for file in folders[count].iterdir()) / 1e6,
        }
    ratio = figures[10 * states]["plan_ms"] / figures[states]["plan_ms"]
    print(json.dumps(figures | {"plan_ratio": ratio}, indent=2))


@cached
def large_atlas(folder, _demo_id, count):
    grown(open_bundle().atlases[0], count).save(folder / "atlas")


def grown(demo, count):
    """The demo's scans again and again, each state moved as far as its nearest neighbour lies."""
    size, rng = len(demo.index), np.random.default_rng(0)
    rows, source = np.arange(count) % size, demo.states(np.arange(size))
    apart = np.linalg.norm(source - source[demo.graph.neighbours[:, 1]], axis=1, keepdims=True)
    states = rng.standard_normal((count, source.shape[1]), np.float32) * source.std(axis=0)
    states *= apart[rows] / np.linalg.norm(states, axis=1, keepdims=True)
    states += source[rows]
    index, (views, neighbours, successors, motions) = new_index(states), demo.graph
    ends = successors[rows] + (np.arange(count) - rows).astype(np.int32)[:, None]
    ends[(successors[rows] == NOWHERE) | (ends >= count)] = NOWHERE
    nearest = index.search(states, neighbours.shape[1]).keys.astype(np.int32)
    return Atlas(index, Graph(views[rows], nearest, ends, motions[rows]), demo.poses[rows])


def tour(bundle, seed):
    """What the encoder makes of a new subject's scan."""
    subject = Subject(seed, bundle.manifest.protocol.sides[0])
    images = record(subject, "", "tour", np.random.default_rng(seed)).images
    canvases = (bundle.manifest.canvas.fit(image, subject.size_mm) for image in images)
    return [bundle.encoder.encode(canvas, 0) for canvas in canvases]


def plan(atlas, seen):
    _PLANNER.plan(atlas, seen.state, 0, float(seen.views[0]), np.zeros(6))


def private_mb(folder, asked):
    """What opening the atlas and planning on it add to a process that has loaded the demo."""
    demo = open_bundle()
    plan(demo.atlases[0], asked[0])
    before, atlas = usage(os.getpid()), Atlas.open(folder)
    timed_ms(partial(plan, atlas), asked)
    return usage(os.getpid())["private MB"] - before["private MB"]


if __name__ == "__main__":
    typer.run(atlas_scale)
