"""What a soak has seen, and whether that is good enough."""

from collections import defaultdict

from sonocue.pipeline import MAX_AGE_S

from .usage import FEWEST_ROUNDS, floors, grown

RECOVERY_S = 2.0


class Verdict:
    def __init__(self):
        self.rounds, self.failures = [], []
        self._struck = defaultdict(list)

    def note(self, fault, recovery_s, oldest_s):
        self._struck[fault].append((recovery_s, oldest_s))
        when = f"Round {len(self.rounds) + 1}, {fault}"
        if recovery_s > RECOVERY_S:
            self.failures.append(f"{when}: recovery took {recovery_s:.2f} s.")
        if oldest_s > MAX_AGE_S:
            self.failures.append(f"{when}: a cue was lit {oldest_s:.2f} s after the last frame.")

    def summary(self):
        yield f"{'Fault':18} {'Times':>6} {'Slowest recovery':>17} {'Oldest cue':>11}"
        for fault, seen in sorted(self._struck.items()):
            recovery_s, oldest_s = map(max, zip(*seen, strict=True))
            yield f"{fault:18} {len(seen):6} {recovery_s:15.2f} s {oldest_s:9.2f} s"
        if len(self.rounds) >= FEWEST_ROUNDS:
            for name, (early, late) in floors(self.rounds).items():
                yield f"Least {name}: {early:.4g} early, {late:.4g} late"
        yield from self.failures or ["Passed."]

    def conclude(self, log):
        if "Traceback" in log.read_text():
            self.failures.append(f"The service logged a traceback: see {log}.")
        if len(self.rounds) >= FEWEST_ROUNDS:
            self.failures += [f"The service's {name} grew." for name in grown(self.rounds)]
