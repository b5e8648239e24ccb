import subprocess
import sys

START = """
import sys, sonocue.cli.main, sonocue.service.serving
sonocue.Guide.open()
print(*sys.modules)
"""
LATE_KERNEL = """
import sys, numpy, sonocue, sonocue.arrays
sonocue.Guide.open()
print("scipy.linalg" in sys.modules)  # which Numba's array functions bring with them
print(sonocue.arrays.kernel(lambda n: numpy.ones(n).sum())(3))
"""


def test_the_box_starts_without_what_only_practice_and_the_tools_need():
    loaded = subprocess.check_output([sys.executable, "-c", START], text=True).split()
    heavy = {f"scipy.{part}" for part in ("stats", "optimize", "signal", "spatial", "interpolate")}
    heavy |= {"sonocue.phantom.subject", "av", "pydicom", "onnx", "ai_edge_litert", "httpx"}
    assert not heavy & set(loaded)


def test_cached_kernels_run_without_the_compiler_which_still_works_after_them(tmp_path):
    (tmp_path / "late.py").write_text(LATE_KERNEL)
    subprocess.run([sys.executable, "-c", START], check=True, capture_output=True)
    printed = subprocess.check_output([sys.executable, tmp_path / "late.py"], text=True)
    assert printed.split() == ["False", "3.0"]
