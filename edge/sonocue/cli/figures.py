"""An evaluation's figures, for the terminal."""

from typing import Any

from rich import box
from rich.table import Table

from sonocue.cli.console import results

_CONDUCT = {
    "reversals": "Reversals",
    "wrong_direction": "Wrong directions",
    "translation_backtracking": "Backtracking in translation",
    "rotation_backtracking": "Backtracking in rotation",
    "chosen_closer": "Chosen frames closer to the ideal plane than the arrival",
}
_SHARES = {
    "success": "Success",
    "stopped_by_itself": "Of those, stopped there",
    "succeeded_and_stopped": "Both",
    "false_arrival": "False stops",
}
_RUN = {
    "median_time_to_target_s": "To target, s",
    "median_peak_force_n": "Peak, N",
    "median_jerk_m_s3": "Jerk, m/s³",
    "most_force_n": "Most of any run, N",
}


def print_figures(figures: dict[str, Any]) -> None:
    if conditions := figures.get("conditions"):
        results.print(_runs(f"Task, {next(iter(conditions))}", figures["per_view"]))
        results.print(_runs("Condition", conditions))
        results.print(_medians(conditions))
    else:
        results.print(_views(figures))
    for key, title in _CONDUCT.items():
        if figures[key] is not None:
            results.print(f"{title}: {_share(figures, key)}")
    if figures["median_error_mm"] is not None:
        error = f"{figures['median_error_mm']:.1f} mm and {figures['median_error_deg']:.1f}°"
        results.print(f"Median error on arriving: {error}")
    if figures["abstaining"] is not None:
        results.print(f"Time abstaining: {figures['abstaining']:.1%}")
    results.print(f"Passed over for lacking the view: {figures['subjects_lacking_view']}")
    if figures["first_visits_unreached"] is not None:
        results.print(f"Passed over for never reaching it: {figures['first_visits_unreached']}")
    results.print("Brackets hold 95% intervals.")


def _views(figures: dict[str, Any]) -> Table:
    table = Table("View", "Success", "False arrivals", "Median", box=box.SIMPLE_HEAD)
    for name, row in {**figures["per_view"], "all": figures}.items():
        time_s = "" if row["median_time_s"] is None else f"{row['median_time_s']:.1f} s"
        table.add_row(name, _share(row, "success"), _share(row, "false_arrival"), time_s)
    return table


def _runs(heading: str, rows: dict[str, Any]) -> Table:
    table = Table(heading, *_SHARES.values(), box=box.SIMPLE_HEAD)
    for name, row in rows.items():
        shares = (_share(row, key) for key in _SHARES)
        table.add_row(name, *shares)
    return table


def _medians(rows: dict[str, Any]) -> Table:
    table = Table("Median of successes", *_RUN.values(), box=box.SIMPLE_HEAD)
    for name, row in rows.items():
        table.add_row(name, *("" if row[key] is None else f"{row[key]:.2f}" for key in _RUN))
    return table


def _share(row: dict[str, Any], key: str) -> str:
    if (counts := row["counts"].get(key)) is None:
        return ""
    low, high = counts["ci95"]
    return f"{counts['count']}/{counts['of']} {row[key]:.1%} ({100 * low:.0f}-{100 * high:.0f})"
