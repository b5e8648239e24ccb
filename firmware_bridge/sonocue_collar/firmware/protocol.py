"""What the two ends say: the host sends `show`, and the collar answers with `reply`."""

from .framing import frame

STATES = (
    "idle",
    "guiding",
    "hold",
    "arrived",
    "no_contact",
    "paused",
    "lost",
    "no_signal",
    "fault",
)
AXES = ("slide", "sweep", "fan", "rock", "rotate")
CUES = [(axis, sign, size) for axis in AXES for sign in (1, -1) for size in (1, 2, 3)]

OK = b"ok"
WRONG_VERSION = b"wrong_version"
NOT_UNDERSTOOD = b"not_understood"

_REPLY = b"reply "


def _spell(state: str, cue: tuple[str, int, int] | None) -> bytes:
    if cue is None:
        return f"show {state}".encode()
    axis, sign, size = cue
    return f"show {state} {axis} {'+' if sign > 0 else '-'} {size}".encode()


# There are few enough things to show that a table each way is both the codec and the validation.
_SHOWS: list[tuple[str, tuple[str, int, int] | None]] = [("guiding", cue) for cue in CUES]
_SHOWS += [(state, None) for state in STATES if state != "guiding"]
_TEXTS = {show: _spell(*show) for show in _SHOWS}
_MEANINGS = {text: show for show, text in _TEXTS.items()}


def encode_show(seq: int, state: str, cue: tuple[str, int, int] | None) -> bytes:
    """`guiding` takes a cue, which is (axis, sign, size), and no other state does."""
    text = _TEXTS.get((state, cue))
    if text is None:
        raise ValueError(f"the collar cannot show {state} with cue {cue}")
    return frame(seq, text)


def decode_show(text: bytes) -> tuple[str, tuple[str, int, int] | None] | None:
    """The (state, cue) that a message's text asks for, or None if it is no valid `show`."""
    return _MEANINGS.get(text)


def encode_reply(seq: int, status: bytes) -> bytes:
    return frame(seq, _REPLY + status)


def decode_reply(text: bytes) -> bytes | None:
    """A reply's status, or None for anything else, such as the host's own message echoed."""
    return text.split(b" ")[1] if text.startswith(_REPLY) else None
