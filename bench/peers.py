"""The peer-to-peer world: its built-in experiment in the lab, and a large one in the simulator."""

import re
import shutil
from pathlib import Path
from statistics import median

from common import FAIRLAG, cost, first_release, output, rows, show


def real(scratch: Path) -> None:
    spent = cost("run", "sma", "--out", scratch / "sma", every=1)
    columns = ["design", "fault", "plays_again_s", "longest_wait_s", "areas_stalled", "lost"]
    in_lab = (row for row in rows(scratch / "sma/faults.csv") if row["engine"] == "lab")
    body = ([row[name] for name in columns] for row in in_lab)
    written = sum(file.stat().st_size for file in (scratch / "sma").rglob("*")) / 1e6
    costs = f"{spent.seconds:.0f} s, {spent.megabytes:.0f} MB of memory, {written:.0f} MB written"
    show(f"fairlag run sma: {costs}", columns, body)
    columns = ["live_nodes", "lookups", "correct", "mean_hops", "bound"]
    body = ([row[name] for name in columns] for row in rows(scratch / "sma/hops.csv"))
    show("Pastry, simulated", columns, body)


DURABLE = """
hosts = ["data", "east", "west"]
default_path = { delay = "25ms" }
servers = [{ host = "data" }]
players = [{ name = "e", host = "east", count = 16 }, { name = "w", host = "west", count = 16 }]
changes = [
  { at = "1s", crash = "owner" },
  { at = "4s", crash = "manager" },
  { at = "8s", crash = "data-server" },
  { at = "9s", restart = "data-server" },
  { at = "12s", crash = "40%" },
  { at = "12s", crash = "data-server" },
  { at = "13s", restart = "data-server" },
]
workload = { kind = "sma", duration = "10s" }
sweep.designs = ["sma-durable"]
"""


def durable(scratch: Path) -> None:
    """Kills each role, and at last the data server together with the only other copies."""
    topology, out = scratch / "durable.toml", scratch / "durable"
    topology.write_text(DURABLE)
    output(FAIRLAG, "run", topology, "--out", out)
    for title, table, columns in [
        ("sma-durable in the lab", "summary", ["study", "actions", "violations", "lost", "trust"]),
        ("Its faults", "faults", ["fault", "plays_again_s", "longest_wait_s", "lost"]),
        ("Its responses", "response", ["study", "target", "reaches", "p50_ms", "p99_ms"]),
    ]:
        body = ([row[name] for name in columns] for row in rows(out / f"{table}.csv"))
        show(title, columns, body)


BALANCE = {"sma": 1.7, "sma-durable": 1.4}


def steady_world(duration: str) -> str:
    """The built-in file without its faults and its sweep."""
    steady = re.sub(r"(?ms)^changes = .*?^\]$|^\[sweep\].*", "", output(FAIRLAG, "init", "sma"))
    return re.sub(r"(?m)^duration = .*", f'duration = "{duration}"', steady)


def balance(scratch: Path) -> None:
    """The busiest peer's upload over the mean, in crowded areas, against each design's bound."""
    topology, out = scratch / "balance.toml", scratch / "balance"
    sweep = f"[sweep]\ndesigns = {list(BALANCE)}\ncrowds = [16, 32, 48]\nrepeats = 3\n"
    topology.write_text(steady_world("10s") + sweep)
    output(FAIRLAG, "run", topology, "--engine", "sim", "--out", out, timeout=3600)
    ratios: dict[tuple[str, int], list[float]] = {}
    for cell in rows(out / "summary.csv"):
        if cell["study"] == "crowd":
            crowd = cell["design"], int(cell["players"]) // int(cell["side"]) ** 2
            ratios.setdefault(crowd, []).append(float(cell["upload_max_over_mean"]))
    body = (
        [design, str(each), ", ".join(f"{it:.2f}" for it in seeds), str(BALANCE[design])]
        + ["met" if max(seeds) <= BALANCE[design] else "missed"]
        for (design, each), seeds in sorted(ratios.items())
    )
    header = ["Design", "Players to an area", "Each seed", "Bound", "Verdict"]
    show("The busiest peer's upload over the mean, simulated", header, body)


TURNS = 3


def work_of(out: Path) -> list[int]:
    """The cells of a run, their violations, the messages sent during play, and the rows logged."""
    cells = rows(out / "summary.csv")
    traffic = (row for file in out.glob("cells/*/traffic.csv") for row in rows(file))
    return [
        len(cells),
        sum(int(cell["violations"]) for cell in cells),
        sum(int(row["messages_out"]) for row in traffic),
        sum(log.read_bytes().count(b"\n") - 1 for log in out.glob("cells/*/events.csv")),
    ]


def simulated(scratch: Path) -> None:
    """Two players to each of 23 by 23 areas, beside the file's own small world.

    This build and the first release take turns. The protocol has changed between the two, so the
    table also shows how much work each did.
    """
    topology, out = scratch / "peers.toml", scratch / "peers"
    topology.write_text(steady_world("30s") + '[sweep]\ndesigns = ["sma"]\nworlds = [23]\n')
    programs = {"First release": first_release(), "This build": FAIRLAG}
    turns: dict[str, list[list[float]]] = {name: [] for name in programs}
    for name, program in list(programs.items()) * TURNS:
        spent = cost("run", topology, "--engine", "sim", "--out", out, program=program)
        turns[name].append([*work_of(out), spent.seconds, spent.megabytes])
        peers = int(rows(out / "summary.csv")[-1]["players"])
        shutil.rmtree(out)
    first, ours = ([median(column) for column in zip(*it, strict=True)] for it in turns.values())
    body = [
        [name, *(f"{count:,}" for count in work), f"{seconds:.1f} s", f"{megabytes:.0f} MB"]
        for name, (*work, seconds, megabytes) in zip(programs, (first, ours), strict=True)
    ]
    ratios = [f"{one / other:.2f}" for one, other in zip(first[2:], ours[2:], strict=True)]
    show(
        f"SMA with {peers:,} peers for 30 simulated seconds, the median of {TURNS} runs",
        ["Program", "Cells", "Violations", "Messages in play", "Rows logged", "Time", "Memory"],
        [*body, ["First release over this build", "", "", *ratios]],
    )
