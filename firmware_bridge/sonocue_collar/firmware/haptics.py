"""How each state feels. A pattern plays once, when the state or the cue changes."""

# (beats, length of a beat and of the gap after it in ms). A coin motor can take 100 ms to start.
_TICK = (1, 100)
_DOUBLE = (2, 150)
_TRIPLE = (3, 200)
_LONG = (1, 600)
_STILL = (0, 1)

PATTERNS = {
    "guiding": _TICK,
    "arrived": _DOUBLE,
    "lost": _TRIPLE,
    "no_signal": _TRIPLE,
    "fault": _TRIPLE,
    "selftest": _LONG,
}


def vibrating(state: str, since_change_ms: int) -> bool:
    beats, beat_ms = PATTERNS.get(state, _STILL)
    slot = since_change_ms // beat_ms
    return slot < 2 * beats and slot % 2 == 0
