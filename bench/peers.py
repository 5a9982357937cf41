"""The peer-to-peer world: its built-in experiment in the lab, and a large one in the simulator."""

import re
from pathlib import Path

from common import FAIRLAG, cost, output, rows, show


def real(scratch: Path) -> None:
    spent = cost("run", "sma", "--out", scratch / "sma", every=1)
    columns = ["design", "fault", "plays_again_s", "longest_wait_s", "areas_stalled", "lost"]
    body = ([row[name] for name in columns] for row in rows(scratch / "sma/faults.csv"))
    show(f"fairlag run sma: {spent.seconds:.0f} s, {spent.megabytes:.0f} MB", columns, body)
    columns = ["live_nodes", "lookups", "correct", "mean_hops", "bound"]
    body = ([row[name] for name in columns] for row in rows(scratch / "sma/hops.csv"))
    show("Pastry, simulated", columns, body)


def simulated(scratch: Path) -> None:
    """Two players to each of 23 by 23 areas, beside the file's own small world."""
    steady = re.sub(r"(?ms)^changes = .*?^\]$|^\[sweep\].*", "", output(FAIRLAG, "init", "sma"))
    topology, out = scratch / "peers.toml", scratch / "peers"
    topology.write_text(steady + '[sweep]\ndesigns = ["sma"]\nworlds = [23]\n')
    spent = cost("run", topology, "--engine", "sim", "--out", out)
    cell = rows(out / "summary.csv")[-1]
    body = [[cell["players"], cell["violations"], *spent.described()]]
    show("SMA for 30 simulated seconds", ["Peers", "Violations", "Time", "Memory"], body)
