"""The userspace link engine beside bare veth and its peers, at 10 ms each way."""

import json
import shutil
import statistics
import sys
from pathlib import Path

from common import FAIRLAG, HERE, first_release, output, seconds, show

ROUNDS = 5
FIRST = "first release"
PROBE = HERE / "probe.py"
USERSPACE = ("--links", "userspace")

Figures = dict[str, float]


def mesh(scratch: Path, hosts: int, more: str = "") -> Path:
    path = scratch / f"mesh-{hosts}.toml"
    names = json.dumps([f"h{number}" for number in range(hosts)])
    path.write_text(f'hosts = {names}\ndefault_path.delay = "10ms"\n{more}')
    return path


def figures(text: str) -> Figures:
    (line,) = (line for line in text.splitlines() if line.startswith("{"))
    return {name: float(value) for name, value in json.loads(line).items()}


def in_lab(scratch: Path, topology: Path, *probe: str | Path, program: Path = FAIRLAG) -> Figures:
    lab = (program, "exec", topology, "h0", *USERSPACE, "--out", scratch / "exec")
    return figures(output(*lab, "--", sys.executable, PROBE, *probe))


def measure(scratch: Path, link: str) -> Figures:
    done = scratch / "done"
    done.unlink(missing_ok=True)
    if link in ("fairlag", FIRST):
        server = json.dumps([sys.executable, str(PROBE), "serve", str(done)])
        topology = mesh(scratch, 2, f'commands = [{{ host = "h1", run = {server} }}]')
        program = first_release() if link == FIRST else FAIRLAG
        return in_lab(scratch, topology, "measure", "h1", done, program=program)
    shutil.rmtree(scratch / "hub", ignore_errors=True)
    private = ("unshare", "--net", "--pid", "--kill-child", "--mount-proc")
    return figures(output(*private, HERE / "peer.sh", link, sys.executable, PROBE, scratch))


def summary(values: list[float], unit: float = 1) -> str:
    low, middle, high = (f(values) / unit for f in (min, statistics.median, max))
    return f"{middle:.0f} ({low:.0f} to {high:.0f})"


def speed(scratch: Path) -> None:
    links = ["veth", "fairlag", FIRST, "wirefilter"]
    links += ["rattan"] if shutil.which("rattan") else []
    if "rattan" not in links:
        print("Rattan is not on PATH, so it is left out; `cargo install rattan` adds it.")
    # Taking turns spreads the machine's moods evenly over the links.
    rounds = [{link: measure(scratch, link) for link in links} for _ in range(ROUNDS)]

    def excess(link: str, figure: str) -> list[str]:
        delay = 0 if link == "veth" else 20_000
        values = [each[link][figure] - delay for each in rounds]
        bare = statistics.median(each["veth"][figure] for each in rounds)
        return [summary(values), f"{statistics.median(values) - bare:.0f}"]

    def row(link: str) -> list[str]:
        return [
            link,
            *excess(link, "round_trip_us"),
            *excess(link, "awake_round_trip_us"),
            summary([each[link]["packets"] for each in rounds], 1e3),
            summary([each[link]["arrivals"] for each in rounds], 1e3),
            summary([each[link]["tcp_mbit"] for each in rounds]),
            summary([each[link]["wide_tcp_mbit"] for each in rounds]),
        ]

    header = [
        "Link",
        "Round trip above the configured (µs)",
        "Beyond bare veth's (µs)",
        "With every CPU kept awake (µs)",
        "Beyond bare veth's then (µs)",
        "64-byte packets read (1,000/s)",
        "Reaching the host (1,000/s)",
        "One TCP stream (Mbit/s)",
        "With buffers of 64 MiB",
    ]
    show(f"Links: median and range of {ROUNDS} rounds", header, map(row, links))

    def median(link: str, figure: str) -> float:
        return statistics.median(each[link][figure] for each in rounds)

    def error(link: str) -> float:
        return median(link, "awake_round_trip_us") - 20_000 - median("veth", "awake_round_trip_us")

    peers = links[links.index("wirefilter") :]
    best_flood = max(median(it, "packets") for it in peers)
    ratios = [
        ("Delay error, to the best peer's", error("fairlag") / min(map(error, peers))),
        ("Packets read, to the best peer's", median("fairlag", "packets") / best_flood),
        *(
            (f"{name}, to {link}", median("fairlag", figure) / median(link, figure))
            for name, figure in (("TCP", "tcp_mbit"), ("TCP with wide buffers", "wide_tcp_mbit"))
            for link in (FIRST, "veth")
        ),
    ]
    show("Ratios of the medians", ["fairlag's", "Ratio"], ([it, f"{r:.2f}"] for it, r in ratios))


def size(scratch: Path) -> None:
    def up_and_down(topology: str | Path, host: str, times: int) -> str:
        command = (FAIRLAG, "exec", topology, host, *USERSPACE, "--", "true")
        return f"{statistics.median(seconds(*command) for _ in range(times)):.2f} s"

    body = [["The paper's nine namespaces, up and down", up_and_down("paper", "s0", 9)]]
    for hosts in (100, 250):
        what = f"{hosts} hosts, all pairs, up and down"
        body.append([what, up_and_down(mesh(scratch, hosts), "h0", 3)])
    for hosts in (2, 100):
        others = (f"h{number}" for number in range(1, hosts))
        cost = in_lab(scratch, mesh(scratch, hosts), "engine", *others)
        body.append([f"Engine's CPU for a packet, {hosts} hosts", f"{cost['packet_us']:.1f} µs"])
        body.append([f"Idle engine, {hosts} hosts", f"{cost['idle_share']:.2%} of a core"])
    show("The lab's size", ["What", "Measured"], body)
