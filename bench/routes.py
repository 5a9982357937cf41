"""What access links cost, and that a topology without them pays nothing for them."""

import json
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import FAIRLAG, first_release, seconds, show
from links import in_lab

ROUNDS = 5
HOSTS = [f"h{number}" for number in range(11)]
# Every route takes 10 ms, whether over one link or three.
ROUTES = {
    "One link": ("10ms", None),
    "Three links": ("6ms", 'delay = "2ms"'),
    "Three links, two with a rate": ("6ms", 'delay = "2ms", rate = "1Gbit"'),
    "Three links, two with fq_codel": ("6ms", 'delay = "2ms", rate = "1Gbit", aqm = "fq_codel"'),
}


def write(path: Path, delay: str, access: str | None) -> Path:
    """A server on the first host, and ten players on each of the others."""
    players = (f'{{ name = "{host}", host = "{host}", count = 10 }}' for host in HOSTS[1:])
    lines = [
        f"hosts = {json.dumps(HOSTS)}",
        f'default_path = {{ delay = "{delay}", jitter = "1ms" }}',
        'servers = [{ host = "h0" }]',
        f"players = [{', '.join(players)}]",
    ]
    if access:
        entries = (f'{{ hosts = ["{host}"], {access} }}' for host in HOSTS)
        lines.append(f"access = [{', '.join(entries)}]")
    path.write_text("\n".join(lines))
    return path


def simulated(fairlag: Path, topology: Path) -> float:
    cell = ("--engine", "sim", "--policies", "fifo", "--contests", "2000")
    return seconds(fairlag, "run", topology, *cell, "--out", topology.with_suffix(""))


def engine(topology: Path, fairlag: Path = FAIRLAG) -> float:
    return in_lab(topology.parent, topology, "engine", *HOSTS[1:], program=fairlag)["packet_us"]


def medians(measures: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Taking turns spreads the machine's noise evenly over the measures."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in taken) for name in measures}


def beside_first(figures: dict[str, float], name: str, unit: str) -> str:
    first = next(iter(figures.values()))
    return f"{figures[name]:.2f} {unit} ({figures[name] / first:.2f}×)"


def cost(scratch: Path) -> None:
    files = {
        name: write(scratch / f"routes-{number}.toml", *links)
        for number, (name, links) in enumerate(ROUTES.items())
    }
    cells = medians({name: partial(simulated, FAIRLAG, it) for name, it in files.items()}, ROUNDS)
    packets = medians({name: partial(engine, it) for name, it in files.items()}, 3)
    body = [[it, beside_first(cells, it, "s"), beside_first(packets, it, "µs")] for it in files]
    header = ["Route", "A simulated cell of 100 players", "The engine's CPU for a packet"]
    show("Routes: three links are to cost under 1.5 times one", header, body)


def plain(scratch: Path) -> None:
    """Compares this build with the first release, which had no access links."""
    builds = {"First release": first_release(), "This build": FAIRLAG}
    files = {name: write(scratch / f"{name}.toml", *ROUTES["One link"]) for name in builds}
    cells = medians({it: partial(simulated, builds[it], files[it]) for it in builds}, ROUNDS)
    packets = medians({it: partial(engine, files[it], builds[it]) for it in builds}, ROUNDS)
    body = [[it, beside_first(cells, it, "s"), beside_first(packets, it, "µs")] for it in builds]
    header = ["Build", "A simulated cell of 100 players", "The engine's CPU for a packet"]
    show("A route of one link", header, body)
