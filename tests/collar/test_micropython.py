import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sonocue_collar import firmware
from sonocue_collar.firmware.framing import frame
from sonocue_collar.firmware.protocol import CUES, STATES, encode_show

MICROPYTHON = shutil.which("micropython")

SCRIPT = """
import sys
from binascii import unhexlify
from firmware.device import Device
from firmware.protocol import encode_show

print(encode_show(65535, "guiding", ("rock", -1, 3)))
device = Device()
for line in sys.stdin:
    now_ms, data = line.split(",")
    now_ms = int(now_ms)
    replies = device.receive(unhexlify(data.strip()), now_ms)
    print(replies, device.pixels(now_ms), device.vibrating(now_ms))
"""


def traffic(shows):
    """Every show, with junk, refusals and silences between, as lines of `now_ms,hex`."""
    rng, now_ms = random.Random(0), 0
    for seq, show in enumerate(shows):
        line = encode_show(seq, *show)
        for data in (rng.randbytes(150), line[:9], line[9:], b"", frame(seq, b"show \xff"), b""):
            now_ms += rng.choice([7, 60, 130, 600])
            yield f"{now_ms},{data.hex()}\n"


@pytest.mark.skipif(MICROPYTHON is None, reason="micropython is not on PATH (conda-forge has it)")
def test_the_firmware_behaves_the_same_under_micropython(tmp_path):
    # Alone in its folder, as on the board, so that it can import nothing of the host's.
    shutil.copytree(Path(firmware.__file__).parent, tmp_path / "firmware")
    (tmp_path / "main.py").write_text(SCRIPT)
    shows = [(state, None) for state in STATES if state != "guiding"]
    shows += [("guiding", cue) for cue in CUES]
    recording = "".join(traffic(shows))

    def run(python):
        return subprocess.check_output(
            [python, "main.py"], input=recording, cwd=tmp_path, text=True
        )

    output = run(MICROPYTHON)
    assert output.count("reply ok") == len(shows)
    assert output.splitlines() == run(sys.executable).splitlines()
