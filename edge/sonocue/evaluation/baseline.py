"""The paper's design built plainly, to time ours against. Its weights are random."""

from collections import deque

import cv2
import numpy as np

from sonocue.arrays import Floats, Ints
from sonocue.encoder.onnx import open_session
from sonocue.evaluation.baseline_network import CLIP_FRAMES, SIDE_PIXELS, baseline_network
from sonocue.planner.atlas import NOWHERE, Atlas
from sonocue.planner.planner import PLANNERS
from sonocue.planner.search import COLLAPSE_EVERY, LANE_WIDTH, STRIDES_TRIED
from sonocue.screen.crop import Region

_PAPER = PLANNERS["paper"]


class Baseline:
    def __init__(self, region: Region, atlas: Atlas, target: int) -> None:
        self._region, self._atlas, self._target = region, atlas, target
        self._session = open_session(baseline_network())
        blank = np.zeros((3, SIDE_PIXELS, SIDE_PIXELS), np.float32)
        self._clip: deque[Floats] = deque([blank] * CLIP_FRAMES, maxlen=CLIP_FRAMES)

    def decode(self, jpeg: bytes) -> None:
        screen, r = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), self._region
        assert screen is not None
        image = screen[r.top : r.top + r.height, r.left : r.left + r.width]
        image = cv2.resize(image, (SIDE_PIXELS, SIDE_PIXELS))
        self._clip.append(image.transpose(2, 0, 1).astype(np.float32) / 255)

    def encode(self) -> Floats:
        state: Floats = self._session.run(None, {"clip": np.stack(self._clip)})[0]
        return state

    def plan(self, state: Floats) -> int:
        """The best lane, with a query at every node. It is spared the two smoothness costs."""
        chances = self._atlas.graph.views[:, self._target]
        best = []
        for anchor in self._atlas.nearest(state, _PAPER.anchors)[0]:
            frontier = self._successors(np.array([anchor]))
            totals = chances[frontier].astype(int)
            for depth in range(2, _PAPER.search.horizon + 1):
                branches = [self._successors(self._query(int(node))) for node in frontier]
                totals = np.repeat(totals, [len(branch) for branch in branches])
                frontier = np.concatenate(branches)
                totals += chances[frontier]
                if depth % COLLAPSE_EVERY == 0:
                    kept = np.argsort(chances[frontier])[-LANE_WIDTH:]
                    frontier, totals = frontier[kept], totals[kept]
            best.append(totals.max())
        return int(np.argmax(best))

    def _query(self, node: int) -> Ints:
        state = np.asarray(self._atlas.index[node])
        return self._atlas.nearest(state, _PAPER.search.neighbours)[0]

    def _successors(self, anchors: Ints) -> Ints:
        graph = self._atlas.graph
        pairs = graph.successors[anchors, : 2 * STRIDES_TRIED].reshape(-1, 2)
        ahead, behind = np.where(pairs == NOWHERE, pairs[:, ::-1], pairs).T
        chances = graph.views[:, self._target]
        return np.asarray(np.where(chances[behind] > chances[ahead], behind, ahead))
