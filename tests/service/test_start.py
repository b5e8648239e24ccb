import subprocess
import sys

START = """
import sys, sonocue.cli.main, sonocue.service.serving
sonocue.Guide.open()
print(*sys.modules)
"""


def test_the_box_starts_without_what_only_practice_and_the_tools_need():
    loaded = subprocess.check_output([sys.executable, "-c", START], text=True).split()
    heavy = {f"scipy.{part}" for part in ("stats", "optimize", "signal", "spatial", "interpolate")}
    heavy |= {"sonocue.phantom.subject", "av", "pydicom", "onnx", "ai_edge_litert", "httpx"}
    assert not heavy & set(loaded)
