"""Start-up, and campaigns on one worker and on two."""

import tempfile
from collections.abc import Iterator

from benchmarks.harness import Measure, Row, time_command


def rows() -> Iterator[Row]:
    yield Row("Help", "command", "", time_command("--help", repeats=5), goal="under 0.3 s")
    validate = time_command("validate", "scara_sensor_faults", repeats=3)
    yield Row("Validate", "command", "SCARA scenario", validate, goal="under 1 s")
    with tempfile.TemporaryDirectory() as out:

        def campaign(episodes: int, jobs: int) -> Measure:
            settings = ("--set", f"episodes={episodes}", "--jobs", jobs)
            return time_command("run", "scara_sensor_faults", "--out", out, *settings, repeats=1)

        few, many, shared = campaign(50, 1), campaign(500, 1), campaign(500, 2)
    yield Row("Campaign, one worker", "command", "50 SCARA episodes of 10 s", few)
    tenfold = Measure(10 * few.seconds)
    yield Row("Campaign, one worker", "command", "500 episodes", many, "ten times 50", tenfold, "0.83×")
    yield Row("Campaign, two workers", "command", "500 episodes", shared, "one worker", many, "1.7×")
