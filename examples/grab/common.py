"""What the server and the bots share: the port, the clock and the event log."""

import csv
import os
import time
from pathlib import Path

PORT = 7777
MILLISECOND = 1_000_000


def now() -> int:
    """Nanoseconds on a clock that all processes of one machine share."""
    return time.perf_counter_ns()


class EventLog:
    """One process's rows for `fairlag score`."""

    def __init__(self, name: str) -> None:
        path = Path(os.environ.get("FAIRLAG_OUT", ".")) / f"{name}.csv"
        self._rows = csv.writer(path.open("w", buffering=1, newline=""))
        self._rows.writerow(["time_ns", "event", "player", "action", "update"])

    def write(self, event: str, player: str = "", action: str = "", update: str = "") -> None:
        self._rows.writerow([now(), event, player, action, update])
