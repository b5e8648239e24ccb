"""A phantom scanner's profile, and some of its frames."""

import numpy as np

from sonocue.phantom.acts import Act
from sonocue.phantom.subject import Subject
from sonocue.phantom.teach import teach
from sonocue.phantom.video import ScreenVideo

_VIDEO = ScreenVideo(Subject(0, "right"), wire="mjpeg")
PROFILE = teach(_VIDEO)


def screen(act, size):
    _VIDEO.act, _VIDEO.size = act, size
    return _VIDEO.screen(_VIDEO.subject.skin.pose(np.array([4.0, -35, 0, 0, 0])), 0.0).data


JPEGS = [
    screen(act, size)
    for size in ((1280, 720), (1920, 1080), (640, 480))
    for act in (Act.LIVE, Act.FROZEN, Act.MENU)
]
