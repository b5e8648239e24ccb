"""What a process holds, and whether that grows."""

import psutil

SLACK = {"private MB": 5.0, "threads": 0, "descriptors": 0}  # an allocator keeps some in hand
FEWEST_ROUNDS = 3


def memory_mb(process):
    """Resident, and private, which leaves out the mapped files that the kernel pages in and out."""
    memory = process.memory_info()
    return memory.rss / 1e6, (memory.rss - memory.shared) / 1e6


def usage(pid):
    process = psutil.Process(pid)
    return {
        "private MB": memory_mb(process)[1],
        "threads": process.num_threads(),
        "descriptors": process.num_fds(),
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
