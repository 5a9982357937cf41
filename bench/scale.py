"""How the simulator, a world of regions and the scorer grow."""

import random
import re
import shutil
import statistics
from pathlib import Path

from common import FAIRLAG, Cost, Word, cost, first_release, output, rows, show

SIMULATED = ("--engine", "sim")
ROUNDS = 3


def costs_in_turn(runs: list[tuple[Path, list[Word]]], out: Path) -> list[Cost]:
    """Each program with its arguments, in turn and into a fresh `out`. Gives each one's medians."""
    spent: list[list[Cost]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for own, (program, arguments) in zip(spent, runs, strict=True):
            shutil.rmtree(out, ignore_errors=True)
            own.append(cost(*arguments, "--out", out, program=program))
    return [
        Cost(
            statistics.median(it.seconds for it in own),
            statistics.median(it.megabytes for it in own),
        )
        for own in spent
    ]


def simulator(scratch: Path) -> None:
    out, body = scratch / "simulated", []

    def compare(name: str, *arguments: Word) -> None:
        programs = (first_release(), FAIRLAG)
        first, ours = costs_in_turn([(it, ["run", *arguments, *SIMULATED]) for it in programs], out)
        ratio = f"{first.seconds / ours.seconds:.2f}"
        body.append([name, *first.described(), *ours.described(), ratio, ""])

    compare("The paper's 16 cells, with their report", "paper")
    # The paper's network, with each player multiplied. All runs have about as many claims.
    paper = output(first_release(), "init", "paper")
    one_cell = ("--policies", "cslag", "--budgets", "150ms", "--max-delays", "25ms")
    for players, contests in ((100, 1000), (300, 333), (1000, 100)):
        topology = scratch / "crowd.toml"
        topology.write_text(re.sub(r'(name = "[^"]+",)', rf"\1 count = {players // 20},", paper))
        name = f"cslag, {players} players, {contests} contests"
        compare(name, topology, *one_cell, "--contests", contests)
        (traffic,) = out.glob("cells/*/traffic.csv")
        body[-1][-1] = f"{sum(int(row['messages_in']) for row in rows(traffic)):,}"
    header = ["Run", "First release", "Memory", "This build", "Memory", "Times as fast", "Messages"]
    show(f"The simulator: medians of {ROUNDS} runs", header, body)


def sweeps(scratch: Path) -> None:
    output(FAIRLAG, "run", "paper", *SIMULATED, "--out", scratch / "paper-sim")
    report = cost("report", scratch / "paper-sim")
    show("A report", ["Run", "Time", "Memory"], [["the paper's 16 cells", *report.described()]])

    def sweep(program: Path, cells: int) -> Cost:
        budgets = ",".join(f"{100 + step / 10}ms" for step in range(cells))
        flags = ("--policies", "cslag", "--max-delays", "25ms", "--budgets", budgets)
        out = scratch / "sweep"
        shutil.rmtree(out, ignore_errors=True)
        return cost("run", "paper", *SIMULATED, *flags, "--out", out, every=0.005, program=program)

    body = []
    for name, program in (("First release", first_release()), ("This build", FAIRLAG)):
        few, many = sweep(program, 100), sweep(program, 1000)
        ratio = f"{many.megabytes / few.megabytes:.2f}"
        body.append([name, *few.described(), *many.described(), ratio])
    header = ["Program", "100 cells", "Memory", "1,000 cells", "Memory", "Ratio of memory"]
    show("Simulated sweeps, with 200 contests a cell", header, body)


def tiled_world(columns: int, rows_: int, seed: int) -> str:
    """Regions of side 500, each with a server and 25 players, who each place a target in 3 s."""
    squares = [(x, y) for x in range(columns) for y in range(rows_)]
    hosts = "".join(f'"s{x}-{y}", "t{x}-{y}", ' for x, y in squares)
    servers = "".join(
        f'{{ host = "s{x}-{y}", region = {[500 * n for n in (x, y, x + 1, y + 1)]} }}, '
        for x, y in squares
    )
    players = "".join(
        f'{{ name = "p{x}-{y}", host = "t{x}-{y}", server = "s{x}-{y}", count = 25 }}, '
        for x, y in squares
    )
    return f"""
        hosts = [{hosts}]
        default_path = {{ delay = "15ms", jitter = "2ms" }}
        servers = [{servers}]
        players = [{players}]
        sweep = {{ policies = ["cslag"], budgets = ["150ms"] }}
        run.seed = {seed}
        [workload]
        kind = "world"
        view = 150
        period = "120ms"
        overlap = {len(squares)}
        contests = {60 * len(squares)}
    """


def world(scratch: Path) -> None:
    body = []
    for columns, rows_ in ((2, 2), (8, 5)):
        cells = []
        for seed in (1, 2, 3):
            topology, out = scratch / "world.toml", scratch / "world"
            topology.write_text(tiled_world(columns, rows_, seed))
            output(FAIRLAG, "run", topology, *SIMULATED, "--out", out)
            cells += rows(out / "summary.csv")
        measures = (
            "bytes_to_player_per_s",
            "bytes_from_player_per_s",
            "busiest_dgs_messages_per_s",
        )
        means = (statistics.mean(float(cell[name]) for cell in cells) for name in measures)
        body.append([cells[0]["players"], str(columns * rows_), *(f"{it:.0f}" for it in means)])
    header = ["Players", "Regions", "To a player (B/s)", "From one", "Busiest DGS (messages/s)"]
    show("A world of constant density, simulated: means over three seeds", header, body)


def write_log(path: Path, count: int) -> None:
    """A first-come game of 50 players, with about `count` rows."""
    draw, players = random.Random(1), range(50)
    with path.open("w") as log:
        log.write("time_ns,event,player,action,update,stamp_ns\n")
        for contest in range(count // (3 * len(players))):
            start = 10**15 + contest * 10**9
            for player in players:
                seen = start + draw.randrange(10**8)
                sent = seen + 2 * 10**8 + draw.randrange(10**8)
                ran = sent + draw.randrange(10**8)
                log.write(
                    f"{seen},receive,player-{player},,pick-up-{contest},\n"
                    f"{sent},send,player-{player},{contest},pick-up-{contest},\n"
                    f"{ran},execute,player-{player},{contest},,\n"
                )


def score(scratch: Path) -> None:
    body = []
    for count in (1_000_000, 10_000_000):
        write_log(scratch / "events.csv", count)
        body.append([f"{count:,}", *cost("score", scratch / "events.csv").described()])
    (scratch / "events.csv").unlink()
    show("fairlag score", ["Rows", "Time", "Memory"], body)
