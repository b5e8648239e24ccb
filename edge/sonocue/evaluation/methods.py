"""The ways of guiding that can be measured: ours, ours with a part removed, and the baselines.

A method is a function from a bundle to a guide. Its keywords are its settings.
`sonocue_train` adds more, as entry points.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import entry_points

from sonocue.arrays import Floats
from sonocue.bundle.archive import Bundle
from sonocue.errors import InputError, require_one_of
from sonocue.guide import Guide
from sonocue.planner.atlas import MOTION_UNIT, NOWHERE, VIEW_SLOT, Atlas
from sonocue.planner.planner import Plan, named_planner, similarity_weights
from sonocue.tracked.guide import TrackedGuide

TRACKED = "tracked"
_PAPER = named_planner("paper")


def default(bundle: Bundle, horizon: int = 3) -> Guide:
    return Guide(bundle, named_planner("default", horizon))


def paper(
    bundle: Bundle,
    horizon: int = 3,
    gain: float = 1.0,
    coarsest: int = _PAPER.search.coarsest,
    view_weight: float = _PAPER.search.view_weight,
    momentum_weight: float = _PAPER.search.momentum_weight,
    reversal_weight: float = _PAPER.search.reversal_weight,
) -> Guide:
    search = named_planner("paper", horizon).search._replace(
        coarsest=coarsest,
        view_weight=view_weight,
        momentum_weight=momentum_weight,
        reversal_weight=reversal_weight,
    )
    return Guide(bundle, replace(_PAPER, search=search, gain=gain))


def no_search(bundle: Bundle) -> Guide:
    return Guide(bundle, _Neighbours())


def tracked(bundle: Bundle) -> Guide:
    return TrackedGuide(bundle)


class _Neighbours:
    """The anchors of `default` each vote for their own way to the target, and nothing is costed."""

    def plan(
        self, atlas: Atlas, state: Floats, target: int, on_target: float, previous: Floats
    ) -> Plan | None:
        anchors, cosines = atlas.nearest(state, named_planner().anchors)
        leads = atlas.graph.successors[anchors, VIEW_SLOT + target] != NOWHERE
        if not leads.any():
            return None
        votes = MOTION_UNIT * atlas.graph.motions[anchors[leads], VIEW_SLOT + target]
        return Plan(votes, similarity_weights(cosines[leads]), float(cosines[0]))


_OURS: dict[str, Callable[..., Guide]] = {
    "default": default,
    "paper": paper,
    "no-search": no_search,
    TRACKED: tracked,
}


def method_names() -> list[str]:
    """Those that need only video."""
    ours = [name for name in _OURS if name != TRACKED]
    return [*ours, *sorted(entry_points(group="sonocue.planners").names)]


@dataclass(frozen=True)
class Method:
    name: str = "default"
    settings: tuple[tuple[str, float], ...] = ()

    @classmethod
    def of(cls, name: str, **settings: float) -> Method:
        require_one_of("planner", name, [*method_names(), TRACKED])
        defaults = cls(name).values
        for key, value in settings.items():
            if key not in defaults:
                known = ", ".join(defaults) or "none"
                raise InputError(f"The planner {name} has no setting {key!r}: it has {known}.")
            if not (0 <= value < math.inf and type(defaults[key])(value) == value):
                kind = "whole number" if isinstance(defaults[key], int) else "number"
                raise InputError(f"{key} is {value:g}: give a {kind} that is not negative.")
        changed = [(k, type(defaults[k])(v)) for k, v in settings.items() if v != defaults[k]]
        return cls(name, tuple(sorted(changed)))

    @property
    def values(self) -> dict[str, float]:
        """Every setting, changed or not."""
        _, *keywords = inspect.signature(self._function).parameters.values()
        return {keyword.name: keyword.default for keyword in keywords} | dict(self.settings)

    def guide(self, bundle: Bundle) -> Guide:
        return self._function(bundle, **dict(self.settings))

    def __str__(self) -> str:
        horizon = [f"H={self.values['horizon']}"] if "horizon" in self.values else []
        others = [f"{key}={value:g}" for key, value in self.settings if key != "horizon"]
        return ", ".join([self.name, *horizon, *others])

    @property
    def _function(self) -> Callable[..., Guide]:
        return _OURS.get(self.name) or entry_points(group="sonocue.planners")[self.name].load()
