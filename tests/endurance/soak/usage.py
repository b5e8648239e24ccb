"""What a process holds, and whether that grows."""

from pathlib import Path

SLACK = {"private MB": 5.0, "threads": 0, "descriptors": 0}  # an allocator keeps some in hand
FEWEST_ROUNDS = 3


def usage(pid):
    """Mapped files are left out of memory: the kernel pages them in and out as it likes."""
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "private MB": int(status["RssAnon"].split()[0]) * 1024 / 1e6,
        "threads": int(status["Threads"]),
        "descriptors": len(list((process / "fd").iterdir())),
    }


def floors(rounds):
    """The least of each measure, early and late. Work comes and goes, but a leak lifts the floor.

    `rounds` holds a list of samples for each round of faults. The first third only warms up.
    """
    count = len(rounds) // FEWEST_ROUNDS
    spans = rounds[-2 * count : -count], rounds[-count:]
    return {
        name: [min(sample[name] for samples in span for sample in samples) for span in spans]
        for name in SLACK
    }


def grown(rounds):
    return [name for name, (early, late) in floors(rounds).items() if late > early + SLACK[name]]
