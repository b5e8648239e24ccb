"""The scanner's screen as 1080p MJPEG, rendered beforehand so that a frame costs only the box."""

import numpy as np

from sonocue.phantom.acts import Act
from sonocue.phantom.expert import on_view
from sonocue.phantom.operator import Hand
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.subject import Subject
from sonocue.phantom.teach import teach
from sonocue.phantom.video import FRAME_S, ScreenVideo

from .panel import Scene

SIDE = "right"


def shoot(folder):
    """Film a trembling hand on the home view, into a folder. Gives the scanner's profile."""
    subject = Subject(0, SIDE)
    video = ScreenVideo(subject, (1920, 1080), wire="mjpeg")
    profile, home = teach(video), on_view(subject, PROTOCOL.home, np.array([[0.0, 0.0, 0.5]]))[0]
    hand = Hand(subject, home, np.random.default_rng(0))

    def take(scene, frames, act=Act.LIVE, lifted=False, finger=0):
        video.act, video.lifted, video.finger = act, lifted, finger
        for n in range(frames):
            frame = video.screen(hand.move(np.zeros(6), FRAME_S), n * FRAME_S)
            (folder / f"{scene.name}-{n:03}.jpg").write_bytes(frame.data)

    take(Scene.LIVE, 60)
    take(Scene.FROZEN, 10, Act.FROZEN)
    take(Scene.STUCK, 10, Act.STUCK)
    take(Scene.CARD, 1, Act.CARD)
    take(Scene.AIR, 1, lifted=True)
    take(Scene.FINGER, 1, lifted=True, finger=1)
    return profile
