import subprocess
import sys

import numpy as np

from sonocue.planner.atlas import new_index
from sonocue.planner.mapped import MappedIndex


def test_it_finds_and_gives_back_what_was_saved_after_the_file_has_gone(tmp_path):
    states = np.random.default_rng(0).standard_normal((200, 16), np.float32)
    built, rows = new_index(states), np.arange(200, dtype=np.uint64)
    built.save(tmp_path / "index")
    mapped = MappedIndex(tmp_path / "index")
    (tmp_path / "index").unlink()
    np.testing.assert_array_equal(mapped.search(states, 1).keys.ravel(), rows)
    np.testing.assert_array_equal(mapped.get(rows, "f32"), built.get(rows, "f32"))
    np.testing.assert_array_equal(mapped[7], built[7])


def test_onnx_runtime_can_load_after_the_atlas():
    code = "import sonocue.planner.atlas, sonocue.encoder.onnx as onnx; onnx.load_runtime()"
    subprocess.run([sys.executable, "-c", code], check=True)
