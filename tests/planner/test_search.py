"""The kernel against the paper's equations, written out slowly and literally."""

from itertools import pairwise

import numpy as np
import pytest

from sonocue.errors import InputError
from sonocue.geometry import COMMON_SCALE, to_matrix, to_motion
from sonocue.planner.atlas import (
    CERTAIN,
    MOTION_UNIT,
    NOWHERE,
    STRIDES,
    VIEW_SLOT,
    Atlas,
    Graph,
    new_index,
)
from sonocue.planner.planner import named_planner
from sonocue.planner.search import Search, best_in_lanes

SCANS, FRAMES, TARGET = 3, 20, 0


class Database:
    """Equations 5 to 8: a state is named by its scan and frame."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.indices = [(m, s) for m in range(SCANS) for s in range(FRAMES)]
        self.z = {i: rng.standard_normal(8) for i in self.indices}
        self.pose = {i: to_matrix(rng.normal(0, 12, 6)) for i in self.indices}
        self.p = {i: rng.integers(CERTAIN + 1) / CERTAIN for i in self.indices}
        self._actions, self._nearest = {}, {}

    def nearest(self, z, k):  # (9)
        if (key := (z.tobytes(), k)) not in self._nearest:
            cosine = {i: z @ self.z[i] / np.linalg.norm(self.z[i]) for i in self.indices}
            self._nearest[key] = sorted(self.indices, key=lambda i: -cosine[i])[:k]
        return self._nearest[key]

    def action(self, i, j):  # (12)
        if (i, j) not in self._actions:
            exact = to_motion(np.linalg.inv(self.pose[i]) @ self.pose[j])
            self._actions[i, j] = np.round(exact / MOTION_UNIT) * MOTION_UNIT
        return self._actions[i, j]

    def transitions(self, anchor, p):  # (10), (11) and (14), for one anchor
        m, s = anchor
        strides = (1, 2, 4) if p > 2 / 3 else (2, 4, 8) if p > 1 / 3 else (4, 8, 16)
        for stride in strides:
            ends = [j for j in ((m, s + stride), (m, s - stride)) if j in self.z]
            if ends:
                j = max(ends, key=self.p.get)
                yield self.action(anchor, j), j

    def lane(self, anchor, p, horizon, k):  # (17) to (20)
        trajectories = [[step] for step in self.transitions(anchor, p)]
        for h in range(2, horizon + 1):
            trajectories = [
                [*tau, step]
                for tau in trajectories
                for i in self.nearest(self.z[tau[-1][1]], k)
                for step in self.transitions(i, self.p[tau[-1][1]])
            ]
            if h % 2 == 0:
                trajectories = sorted(trajectories, key=lambda tau: 1 - self.p[tau[-1][1]])[:5]
        return trajectories

    def cost(self, tau, previous):  # (23)
        actions = [a for a, _ in tau]
        traj = np.mean([1 - self.p[j] for _, j in tau])
        mom = np.mean([turning(a, b) for a, b in pairwise(actions)] or [0])
        return traj + 0.3 * mom + 0.2 * turning(previous, actions[0])

    def graph(self):
        row = {i: n for n, i in enumerate(self.indices)}
        successors = np.full((len(row), VIEW_SLOT + 1), NOWHERE, np.int32)
        motions = np.zeros((*successors.shape, 6), np.int16)
        for (m, s), n in row.items():
            for slot, step in enumerate(np.outer(STRIDES, [1, -1]).ravel()):
                if (j := (m, s + step)) in row:
                    successors[n, slot] = row[j]
                    motions[n, slot] = np.round(self.action((m, s), j) / MOTION_UNIT)
        views = np.round([[self.p[i] * CERTAIN, 0] for i in row]).astype(np.uint8)
        neighbours = [[row[j] for j in self.nearest(self.z[i], 10)] for i in row]
        return Graph(views, np.array(neighbours, np.int32), successors, motions)

    def atlas(self, folder, graph=None):
        states = np.array(list(self.z.values()), np.float32)
        Atlas(new_index(states), graph or self.graph(), np.zeros((len(states), 6))).save(folder)
        return Atlas.open(folder)


def dominant(action):
    scaled, kept = action * COMMON_SCALE, np.zeros(6)
    for axis in (np.abs(scaled[:3]).argmax(), 3 + np.abs(scaled[3:]).argmax()):
        kept[axis] = scaled[axis]
    return kept


def turning(a, b):
    a, b = dominant(a), dominant(b)
    return 1 - a @ b / np.sqrt((a @ a) * (b @ b)) if a.any() and b.any() else 0


@pytest.mark.parametrize(
    ("horizon", "k"), [(1, 10), (2, 10), (3, 10), *((h, 3) for h in range(4, 9))]
)
@pytest.mark.parametrize(("seed", "p"), [(0, 0.1), (1, 0.5), (2, 0.9)])
def test_the_kernel_finds_what_the_equations_do(horizon, k, seed, p):
    data, rng = Database(seed), np.random.default_rng(100 + seed)
    anchors, previous = data.nearest(rng.standard_normal(8), 10), rng.normal(0, 5 * seed, 6)
    rows = np.array([data.indices.index(i) for i in anchors])

    search = Search(horizon, k, straight_to_view=False)
    costs, firsts = best_in_lanes(data.graph(), rows, TARGET, p, previous, search)

    for anchor, cost, first in zip(anchors, costs, firsts, strict=True):
        best = min(data.lane(anchor, p, horizon, k), key=lambda tau: data.cost(tau, previous))
        assert cost == pytest.approx(data.cost(best, previous))
        np.testing.assert_allclose(first, best[0][0], atol=1e-9)


def test_the_paper_planner_issues_the_first_action_of_the_cheapest_trajectory(tmp_path):
    data = Database(3)
    atlas, z = data.atlas(tmp_path / "atlas"), data.z[1, 7].astype(np.float32)
    plan = named_planner("paper").plan(atlas, z, TARGET, 0.2, np.zeros(6))

    trajectories = [tau for i in data.nearest(z, 10) for tau in data.lane(i, 0.2, 3, 10)]
    best = min(trajectories, key=lambda tau: data.cost(tau, np.zeros(6)))  # (21)
    np.testing.assert_allclose(plan.motion, best[0][0], atol=1e-9)  # (22)
    assert plan.similarity == pytest.approx(1, abs=0.01)


def test_the_default_planner_takes_transitions_straight_to_the_view(tmp_path):
    data = Database(4)
    graph, way = data.graph(), np.array([4, -2, 0, 0, 0, 30])
    graph.successors[:, VIEW_SLOT + TARGET], graph.views[0, TARGET] = 0, CERTAIN
    graph.motions[:, VIEW_SLOT + TARGET] = way / MOTION_UNIT
    atlas, z = data.atlas(tmp_path / "atlas", graph), data.z[2, 3].astype(np.float32)
    np.testing.assert_allclose(named_planner().plan(atlas, z, TARGET, 0.0, np.zeros(6)).motion, way)


def test_an_atlas_with_no_way_on_gives_no_plan(tmp_path):
    data = Database(5)
    graph = data.graph()
    graph.successors[:] = NOWHERE
    atlas, z = data.atlas(tmp_path / "atlas", graph), np.ones(8, np.float32)
    assert named_planner().plan(atlas, z, TARGET, 0.0, np.zeros(6)) is None


def test_tables_that_point_outside_the_atlas_are_refused(tmp_path):
    data = Database(6)
    graph = data.graph()
    graph.successors[5, 0] = SCANS * FRAMES
    with pytest.raises(ValueError, match="do not match"):
        data.atlas(tmp_path / "atlas", graph)


@pytest.mark.parametrize("horizon", [0, 9])
def test_a_horizon_out_of_range_is_refused(horizon):
    with pytest.raises(InputError, match="1 to 8"):
        named_planner("default", horizon)
