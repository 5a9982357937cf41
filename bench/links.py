"""The userspace link engine beside bare veth and its peers, at 10 ms each way."""

import json
import shutil
import statistics
import sys
from pathlib import Path

from common import FAIRLAG, HERE, first_release, output, seconds, show

ROUNDS = 5
TCP_ROUNDS = 3
FIRST = "first release"
SINGLY = "fairlag, packet by packet"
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


def measure(scratch: Path, link: str, traffic: str) -> Figures:
    done = scratch / "done"
    done.unlink(missing_ok=True)
    if link in ("fairlag", SINGLY, FIRST):
        server = json.dumps([sys.executable, str(PROBE), "serve", str(done)])
        # Any key but the delay keeps TCP's packets apart. This one does nothing else.
        keys = "default_path.mtu = 1500\n" if link == SINGLY else ""
        topology = mesh(scratch, 2, f'{keys}commands = [{{ host = "h1", run = {server} }}]')
        program = first_release() if link == FIRST else FAIRLAG
        return in_lab(scratch, topology, "measure", traffic, "h1", done, program=program)
    shutil.rmtree(scratch / "hub", ignore_errors=True)
    private = ("unshare", "--net", "--pid", "--kill-child", "--mount-proc")
    peer = (HERE / "peer.sh", link, sys.executable, PROBE, scratch, traffic)
    return figures(output(*private, *peer))


def peers() -> list[str]:
    if shutil.which("rattan"):
        return ["wirefilter", "rattan"]
    print("Rattan is not on PATH, so it is left out; `cargo install rattan` adds it.")
    return ["wirefilter"]


def summary(values: list[float], unit: float = 1) -> str:
    low, middle, high = (f(values) / unit for f in (min, statistics.median, max))
    return f"{middle:.0f} ({low:.0f} to {high:.0f})"


def speed(scratch: Path) -> None:
    others = peers()
    links = ["veth", "fairlag", FIRST, *others]
    # Taking turns spreads the machine's moods evenly over the links.
    rounds = [{it: measure(scratch, it, "datagrams") for it in links} for _ in range(ROUNDS)]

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
        ]

    header = [
        "Link",
        "Round trip above the configured (µs)",
        "Beyond bare veth's (µs)",
        "With every CPU kept awake (µs)",
        "Beyond bare veth's then (µs)",
        "64-byte packets read (1,000/s)",
        "Reaching the host (1,000/s)",
    ]
    show(f"Links: median and range of {ROUNDS} rounds", header, map(row, links))

    def median(link: str, figure: str) -> float:
        return statistics.median(each[link][figure] for each in rounds)

    def error(link: str) -> float:
        return median(link, "awake_round_trip_us") - 20_000 - median("veth", "awake_round_trip_us")

    ratios = {
        "Delay error, with CPUs awake": error("fairlag") / min(map(error, others)),
        "Packets read": median("fairlag", "packets") / max(median(it, "packets") for it in others),
    }
    body = ([name, f"{ratio:.2f}"] for name, ratio in ratios.items())
    show("fairlag's medians, over the best peer's", ["Figure", "Ratio"], body)


def tcp(scratch: Path) -> None:
    links = ["veth", "veth-offloads", "fairlag", SINGLY, FIRST, *peers()]
    rounds = [{it: measure(scratch, it, "tcp") for it in links} for _ in range(TCP_ROUNDS)]

    def columns(link: str, buffers: str) -> list[str]:
        theirs, ours = ([each[it][buffers] for each in rounds] for it in (link, "fairlag"))
        return [summary(theirs), f"{statistics.median(ours) / statistics.median(theirs):.2f}"]

    body = ([link, *columns(link, "usual"), *columns(link, "wide")] for link in links)
    header = ["Link", "Linux's buffers", "fairlag's over it", "64 MiB", "fairlag's over it"]
    show(f"One TCP stream in Mbit/s: median and range of {TCP_ROUNDS} rounds", header, body)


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
