"""The userspace links under the load of a shooter, beside those of the first release."""

import json
import statistics
from pathlib import Path

from common import FAIRLAG, HERE, awake_cpus, first_release, output, show
from links import USERSPACE, Figures, figures

ROUNDS = 5
PLAYERS = 100
DELAY_MS = 10
CROWDS = range(50, 451, 50)
ROUNDS_FOR_CROWDS = 3
COLUMNS = {
    "p50_us": "Median error (µs)",
    "p99_us": "99th percentile",
    "input_p50_us": "Median of inputs",
    "snapshot_p50_us": "of snapshots",
    "read_p50_us": "Until read: median",
    "read_p99_us": "99th percentile",
    "engine_share": "The engine's share of a core",
    "lost": "Lost",
    "sent_share": "Share of ticks played",
}


def build_load() -> str:
    """The program of lab/benches/game.rs."""
    cargo, manifest = HERE.parent / "scripts/cargo", HERE.parent / "Cargo.toml"
    chosen = ("--manifest-path", manifest, "--workspace", "--bench", "game")
    printed = output(cargo, "bench", "--locked", *chosen, "--no-run", "--message-format=json")
    built = [json.loads(line) for line in printed.splitlines()]
    return next(str(it["executable"]) for it in built if it.get("target", {}).get("name") == "game")


def play(scratch: Path, fairlag: Path, load: str, players: int) -> Figures:
    """Every path has the same delay, so a burst of snapshots is due at once."""
    names = [f"p{number}" for number in range(players)]
    lines = [f"hosts = {json.dumps(['server', *names])}"]
    for number, name in enumerate(names):
        lines += [
            f'[[paths]]\nbetween = ["server", "{name}"]\ndelay = "{DELAY_MS}ms"',
            f'[[commands]]\nhost = "{name}"',
            f"run = {json.dumps([load, 'play', 'server', str(number)])}",
        ]
    topology = scratch / "game.toml"
    topology.write_text("\n".join(lines))
    lab = (fairlag, "exec", topology, "server", *USERSPACE, "--out", scratch / "exec")
    with awake_cpus():
        return figures(output(*lab, "--", load, "serve", players, DELAY_MS))


def play_in_turn(
    scratch: Path, builds: dict[str, Path], load: str, players: int, rounds: int
) -> dict[str, list[Figures]]:
    played: dict[str, list[Figures]] = {name: [] for name in builds}
    for name, fairlag in list(builds.items()) * rounds:
        played[name].append(play(scratch, fairlag, load, players))
    return played


def spread(values: list[float]) -> str:
    low, middle, high = (f(values) for f in (min, statistics.median, max))
    decimals = 2 if 0 < high < 2 else 0
    return f"{middle:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def exactness(scratch: Path) -> None:
    load, builds = build_load(), {"First release": first_release(), "This build": FAIRLAG}
    played = play_in_turn(scratch, builds, load, PLAYERS, ROUNDS)
    taken = {name: [[each[it] for each in played[name]] for it in COLUMNS] for name in builds}
    body = [[name, *map(spread, columns)] for name, columns in taken.items()]
    medians = zip(*(map(statistics.median, columns) for columns in taken.values()), strict=True)
    body.append(["Ratio", *(f"{new / old:.2f}" if old else "" for old, new in medians)])
    title = f"{PLAYERS} players at 128 Hz: median and range of {ROUNDS} rounds"
    show(title, ["Build", *COLUMNS.values()], body)


def crowds(scratch: Path) -> None:
    load, builds = build_load(), {"First release": first_release(), "This build": FAIRLAG}
    most, body = dict.fromkeys(builds, 0), []
    for players in CROWDS:
        holding = [name for name in builds if most[name] == players - CROWDS.step]
        if not holding:
            break
        for name, rounds in play_in_turn(scratch, builds, load, players, ROUNDS_FOR_CROWDS).items():
            median = {it: statistics.median(each[it] for each in rounds) for it in COLUMNS}
            # A game that skips ticks is a lighter load than it claims to be.
            if name in holding and median["p99_us"] < 1000 and median["sent_share"] > 0.98:
                most[name] = players
            columns = (spread([each[it] for each in rounds]) for it in COLUMNS)
            body.append([str(players), name, *columns])
    found = ", ".join(f"{name.lower()} {count}" for name, count in most.items())
    title = f"The most players with a 99th percentile under 1 ms: {found}"
    show(title, ["Players", "Build", *COLUMNS.values()], body)
