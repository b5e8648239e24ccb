import json
import subprocess
import sys

import pytest


def result_of(sonocue, *arguments):
    result = sonocue(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_demo_reaches_six_views_with_the_collar_acknowledging(sonocue):
    demo = result_of(sonocue, "demo", "--headless", "--seed", 1)
    assert (demo["views_reached"], demo["views_total"], demo["false_arrivals"]) == (6, 6, 0)
    assert demo["collar_acks"] > 0.9 * 30 * demo["time_s"]


def test_the_collar_protocol_mostly_arrives(sonocue):
    figures = result_of(sonocue, "eval", "--episodes", 36, "--seed", 7)
    assert figures["episodes"] == 36
    assert figures["success"] >= 0.75
    assert figures["false_arrival"] <= 0.12
    assert figures["wrong_direction"] < 0.25
    assert len(figures["per_view"]) == 6


def test_figures_do_not_depend_on_how_many_processes_ran(sonocue):
    arguments = ("eval", "--protocol", "replay", "--planner", "paper", "--episodes", 6)
    assert result_of(sonocue, *arguments, "--jobs", 1) == result_of(
        sonocue, *arguments, "--jobs", 2
    )


def test_the_benchmark_times_every_stage(sonocue):
    figures = result_of(sonocue, "bench", "--clips", 1, "--provider", "litert")
    assert figures["provider"] == "litert"
    names = ("frame_ms", "baseline_frame_ms", "floor_frame_ms", "plan_ms", "query_ms")
    names += ("yuyv_1080p_frame_ms", "mjpeg_720p_frame_ms", "litert_frame_ms", "plan_h6_ms")
    assert all(figures[name] > 0 for name in names)
    assert figures["recall_at_10"] >= 0.95


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval --planner best", "default, paper"),
        ("eval --protocol live", "collar, replay"),
        ("eval --horizon 9", "1 to 8"),
        ("eval --episodes none", "--episodes"),
        ("eval --scans .", "--protocol replay"),
        ("eval --episodes 2 --bundle absent", "absent"),
        ("demo --bundle absent", "absent"),
        ("train absent --out bundle", "protocol.json"),
        ("guide", "No such command"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(sonocue, arguments, cause):
    result = sonocue(*arguments.split())
    assert result.returncode != 0
    assert result.stdout == ""
    assert len(result.stderr.strip().splitlines()) == 1
    assert cause in result.stderr


def test_the_commands_load_without_the_heavy_libraries():
    code = "import sys, sonocue.cli.main, sonocue_train.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cv2", "onnxruntime", "torch"} & set(loaded)
