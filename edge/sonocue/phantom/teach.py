"""A technician teaching the box the phantom's scanner."""

from collections.abc import Sequence

import numpy as np

from sonocue.arrays import Image
from sonocue.phantom.acts import Act
from sonocue.phantom.expert import anywhere
from sonocue.phantom.video import ScreenVideo
from sonocue.screen.learn import Live, NotLive, learn
from sonocue.screen.profile import Mode, Profile
from sonocue.screen.sample import thinned

_MODES: dict[Act, Mode] = {
    Act.FROZEN: "frozen",
    Act.CINE: "cine",
    Act.ZOOM: "zoom",
    Act.EMPTY_COLOUR_BOX: "doppler",
}
_TIMES_S = (0.0, 0.7, 1.4, 2.1, 2.8)


def teach(video: ScreenVideo, acts: Sequence[Act] = (Act.LIVE, Act.FROZEN, Act.CINE)) -> Profile:
    """Accept all that is proposed. Only the marker's side and the millimetres are given."""
    video, rng = video.rewound(), np.random.default_rng(0)
    subject = video.subject

    def record(act: Act) -> list[Image]:
        video.act = act
        poses = (subject.skin.pose(anywhere(subject, rng)) for _ in _TIMES_S)
        return list(thinned(map(video.screen, poses, _TIMES_S, strict=True)))

    lives = [Live(video.region_in(act).size_mm, record(act)) for act in acts if act not in _MODES]
    others = [NotLive(_MODES[act], record(act)) for act in acts if act in _MODES]
    return learn(video.region.marker, lives, others)
