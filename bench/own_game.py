"""What `fairlag test` adds to the time that a game takes, and what `--jobs` saves."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from common import FAIRLAG, rows, seconds, show

TARGET = 0.3
FEW, MANY = 1, 41
# The main command ends at once, and the others must be stopped.
GAME = """
hosts = ["server", "near", "far"]
paths = [
  { between = ["server", "near"], rtt = "20ms" },
  { between = ["server", "far"], rtt = "80ms" },
]
commands = [
  { host = "near", run = ["sleep", "600"] },
  { host = "far", run = ["sleep", "600"] },
  { host = "server", run = ["true"], main = true },
]
"""


def overhead(scratch: Path) -> None:
    topology = scratch / "overhead.toml"
    topology.write_text(GAME)

    def took(cells: int) -> float:
        command = (FAIRLAG, "test", topology, "--repeats", cells, "--out", scratch / "overhead")
        return statistics.median(seconds(*command) for _ in range(3))

    few, many = took(FEW), took(MANY)
    each = (many - few) / (MANY - FEW)
    body = [[f"{each:.3f} s", f"under {TARGET} s", f"{few - FEW * each:.2f} s"]]
    show("Overhead of fairlag test", ["Each cell", "Target", "Once a run"], body)


def jobs(scratch: Path) -> None:
    """Sweeps the game of `fairlag init game` over its four pings, twice each."""
    directory = scratch / "jobs"
    directory.mkdir()
    subprocess.run([FAIRLAG, "init", "game"], cwd=directory, capture_output=True, check=True)
    body = []
    for count in ("1", "2"):
        command = (FAIRLAG, "test", "game.toml", "--repeats", "2", "--jobs", count, "--out", count)
        start = time.perf_counter()
        done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
        took = time.perf_counter() - start
        # Status 3 says that the lab was noisy, which is a result here.
        if done.returncode not in (0, 3):
            raise RuntimeError(f"the sweep with {count} jobs failed:\n{done.stdout}{done.stderr}")
        cells = rows(directory / count / "repeats.csv")
        marks = (directory / count).glob("cells/*/done.json")
        again = sum("discarded" in json.loads(mark.read_text()) for mark in marks)
        noisy = sum(cell["trust"] == "noisy" for cell in cells)
        body.append([count, str(len(cells)), f"{took:.1f} s", str(again), str(noisy)])
    header = ["Jobs", "Cells", "Time", "Noisy, and played again", "Noisy in the end"]
    show("A sweep of fairlag test with --jobs", header, body)
