import os
import subprocess
import sys

SPY = """
import os, sys
class Spy:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.meta_path.insert(0, Spy())
from sonocue import Guide
Guide.open()
print("torch" in sys.modules)
"""


def test_telemetry_is_off_before_the_runtime_loads_and_torch_never_does():
    env = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", SPY], env=env).split() == [b"1", b"False"]
