"""How exact the lab is with real processes: against the simulator, and without any jitter."""

import re
from pathlib import Path
from statistics import median

from common import FAIRLAG, cost, first_release, output, rows, show

ERROR_ROUNDS = 3


def paper_with(scratch: Path, pattern: str, replacement: str) -> Path:
    path = scratch / "altered.toml"
    path.write_text(re.sub(pattern, replacement, output(FAIRLAG, "init", "paper")))
    return path


def summary(out: Path, *arguments: str | Path) -> list[dict[str, str]]:
    output(FAIRLAG, "run", *arguments, "--out", out)
    return rows(out / "summary.csv")


def fixed(row: dict[str, str], column: str, decimals: int) -> str:
    return f"{float(row[column]):.{decimals}f}"


def disturbed(row: dict[str, str]) -> str:
    return f"{row['disturbed']} of {row['contests']}, {row['trust']}"


def paper(scratch: Path) -> None:
    spent = cost("run", "paper", "--out", scratch / "paper", every=1)
    simulated = summary(scratch / "paper-sim", "paper", "--engine", "sim")
    body = (
        [
            lab["cell"],
            *(fixed(row, "response_mean_ms", 1) for row in (lab, sim)),
            *(fixed(row, "spread_p50_ms", 1) for row in (lab, sim)),
            disturbed(lab),
        ]
        for lab, sim in zip(rows(scratch / "paper/summary.csv"), simulated, strict=True)
    )
    header = ["Cell", "Response (ms)", "simulated", "Median spread (ms)", "simulated", "Disturbed"]
    show(f"The paper's cells: {spent.seconds:.0f} s, {spent.megabytes:.0f} MB", header, body)


def error(scratch: Path) -> None:
    steady = paper_with(scratch, r', jitter = "\w+"', "")
    builds = {"first release": first_release(), "this build": FAIRLAG}
    flags = ("--policies", "cslag", "--budgets", "150ms", "--contests", "100")
    body = []
    for level in ("5ms", "10ms", "18ms", "25ms"):
        cells: dict[str, list[dict[str, str]]] = {name: [] for name in builds}
        for _ in range(ERROR_ROUNDS):
            for name, program in builds.items():
                out = scratch / f"error, {name}"
                output(program, "run", steady, *flags, "--max-delays", level, "--out", out)
                cells[name] += rows(out / "summary.csv")
        line = [level]
        for column in ("spread_p50_ms", "spread_p95_ms"):
            old, new = (median(float(it[column]) for it in own) for own in cells.values())
            line += [f"{old:.2f}", f"{new:.2f} ({new / old:.2f}×)"]
        body.append([*line, str(sum(it["trust"] != "ok" for it in cells["this build"]))])
    header = ["Level", "Median spread (ms): first release", "this build"]
    header += ["95th percentile: first release", "this build", "Its noisy cells"]
    show(f"The lab's own error, with no jitter and no cap: {ERROR_ROUNDS} rounds", header, body)


def policies(scratch: Path) -> None:
    level = ("--max-delays", "25ms", "--budgets", "150ms", "--policies")
    everything = "fifo,pad,cslag,bucket,reaction,bounded,observed"
    cells = summary(scratch / "policies", "paper", *level, everything)
    # Half of the clocks are 50 ms ahead, and half as far behind.
    skewed = paper_with(scratch, r'(name = "s\d-(5|18)ms",)', r'\1 clock_offset = "50ms",')
    behind = re.sub(r'(name = "s\d-(10|25)ms",)', r'\1 clock_offset = "-50ms",', skewed.read_text())
    skewed.write_text(behind)
    for row in summary(scratch / "skewed", skewed, *level, "bucket,bounded"):
        cells.append(row | {"policy": row["policy"] + ", clocks ±50 ms"})
    body = (
        [
            row["policy"],
            fixed(row, "pair_accuracy", 3),
            fixed(row, "claim_response_mean_ms", 1),
            fixed(row, "resolution_mean_ms", 1),
            disturbed(row),
        ]
        for row in cells
    )
    header = ["Policy", "Pair accuracy", "Claims (ms)", "Resolution (ms)", "Disturbed"]
    show("The policies in the lab, on the paper's network", header, body)


def chances(scratch: Path) -> None:
    flags = ("--max-delays", "25ms", "--budgets", "150ms", "--contests", "1000")
    body = []
    for engine in ("lab", "sim"):
        out = scratch / f"chances-{engine}"
        policies = ("--policies", "cslag,observed", "--engine", engine)
        for row in summary(out, "paper", *flags, *policies):
            own = (group for group in rows(out / "wins.csv") if group["policy"] == row["policy"])
            groups = [group for group in own if not group["server"]]
            body.append(
                [
                    f"{row['policy']}, {engine}",
                    *(
                        f"{fixed(group, 'win_share', 3)} ({fixed(group, 'quickest_share', 3)})"
                        for group in groups
                    ),
                    fixed(row, "pair_accuracy", 3),
                    fixed(row, "resolution_mean_ms", 1),
                    disturbed(row),
                ]
            )
    delays = ["5 ms", "10 ms", "18 ms", "25 ms"]
    header = ["Policy", *delays, "Pair accuracy", "Resolution (ms)", "Disturbed"]
    show("Each group's share of the wins, and in brackets its due share", header, body)
