"""The demo bundle with a larger atlas, which still passes its self-test."""

import tempfile
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature
from sonocue.bundle.archive import DEMO_BUNDLE, bundle_id, open_bundle
from sonocue.planner.atlas import NOWHERE, Atlas, Graph
from sonocue.planner.mapped import Index

from ...plugins.bundles import demo_member, write_members
from .cache import cached

KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
_NOISE = 0.5  # of each coordinate's spread
_HASTY = 16  # the index's breadth of search while it grows


def signed(times):
    return bundle(bundle_id(DEMO_BUNDLE), times) / "signed.sonocue"


@cached
def bundle(folder, _demo_id, times):
    demo = open_bundle()
    members = {name: demo_member(name) for name in demo.manifest.members}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for side, atlas in enumerate(demo.atlases):
            index = Index.restore(members[f"atlas-{side}/index.usearch"])
            repeated(atlas, index, times).save(Path(scratch, f"atlas-{side}"))
        for file in Path(scratch).glob("*/*"):
            members[file.relative_to(scratch).as_posix()] = file.read_bytes()
    signature.sign(write_members(folder / "signed.sonocue", members), KEY)


def repeated(atlas, index, times):
    """Its own states stay as they are, since the clips are tied to them."""
    size, rng = len(index), np.random.default_rng(0)
    states, starts = atlas.states(np.arange(size)), range(0, times * size, size)
    index.expansion_add = _HASTY
    for start in starts[1:]:
        moved = states + _NOISE * states.std(axis=0) * rng.standard_normal(states.shape, np.float32)
        index.add(start + np.arange(size), moved, threads=1)
    views, neighbours, successors, motions = atlas.graph
    copies = [
        (views, neighbours + start, np.where(successors == NOWHERE, NOWHERE, successors + start))
        for start in starts
    ]
    graph = Graph(*map(np.concatenate, zip(*copies, strict=True)), np.tile(motions, (times, 1, 1)))
    return Atlas(index, graph, np.tile(atlas.poses, (times, 1)))
