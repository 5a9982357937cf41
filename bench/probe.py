"""The programs that run inside a network under test. Each prints one line of JSON."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import awake_cpus, output

SECONDS = 3
LONGEST_SERVICE = 120
WIDE_BUFFER = 64 << 20
ENGINE, VIGIL = "fairlag-links", "fairlag-awake"


def udp_arrivals(process: str) -> int:
    """The datagrams that reached a process's host, read or dropped at a full socket."""
    lines = Path(f"/proc/{process}/net/snmp").read_text().splitlines()
    names, counts = (line.split() for line in lines if line.startswith("Udp:"))
    return sum(int(counts[names.index(name)]) for name in ("InDatagrams", "RcvbufErrors"))


def serve(done: Path) -> None:
    """Answers irtt and iperf3 until the file `done` appears."""
    done.with_suffix(".pid").write_text(str(os.getpid()))
    commands = [["irtt", "server", "-i", "0"], ["iperf3", "-s"], ["iperf3", "-s", "-p", "5202"]]
    servers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    limit = time.monotonic() + LONGEST_SERVICE
    while not done.exists() and time.monotonic() < limit:
        time.sleep(0.25)
    for server in servers:
        server.kill()


def round_trip_us(address: str) -> float:
    irtt = ["irtt", "client", "-Q", "-i", "10ms", "-d", f"{SECONDS}s", "-o", "-", address]
    trips = [trip["delay"].get("rtt") for trip in json.loads(output(*irtt))["round_trips"]]
    return float(statistics.median(filter(None, trips))) / 1e3


def received(address: str, *flags: str) -> dict[str, float]:
    printed = output("iperf3", "-J", "-c", address, "-t", SECONDS, *flags, timeout=40)
    return dict(json.loads(printed)["end"]["sum_received"])


def widen_tcp_buffers(process: str) -> None:
    """Linux's own limit of 4 MiB allows a stream under 1.7 Gbit/s over 20 ms, on any link."""
    for name in ("tcp_wmem", "tcp_rmem"):
        write = f"echo 4096 131072 {WIDE_BUFFER} >/proc/sys/net/ipv4/{name}"
        output("nsenter", f"--net=/proc/{process}/ns/net", "sh", "-c", write)


def datagrams(address: str, server: str) -> dict[str, float]:
    as_it_is = round_trip_us(address)
    with awake_cpus():
        awake = round_trip_us(address)
    before = udp_arrivals(server)
    udp = received(address, "-u", "-b", "0", "-l", "64")
    return {
        "round_trip_us": as_it_is,
        "awake_round_trip_us": awake,
        "packets": udp["bytes"] / 64 / udp["seconds"],
        "arrivals": (udp_arrivals(server) - before) / udp["seconds"],
    }


def tcp(address: str, server: str) -> dict[str, float]:
    # The lab's hosts do not take the machine's congestion control, as those of the other links do.
    flags = ("--omit", "1", "--congestion", "cubic")
    usual = received(address, *flags)
    for process in (server, str(os.getpid())):
        widen_tcp_buffers(process)
    wide = received(address, *flags, "-p", "5202")
    return {"usual": usual["bits_per_second"] / 1e6, "wide": wide["bits_per_second"] / 1e6}


def measure(traffic: str, address: str, done: Path) -> dict[str, float]:
    try:
        time.sleep(1)
        server = done.with_suffix(".pid").read_text()
        return {"datagrams": datagrams, "tcp": tcp}[traffic](address, server)
    finally:
        done.touch()


def cpu_seconds(*names: str) -> float:
    """The CPU time of the threads with these names in the lab's first process."""
    tasks = Path("/proc/1/task").iterdir()
    named = [task for task in tasks if (task / "comm").read_text().strip() in names]
    if not named:
        raise RuntimeError(f"no thread is called {names[0]}")
    return sum(int((task / "schedstat").read_text().split()[0]) for task in named) / 1e9


def engine_cost(hosts: list[str]) -> dict[str, float]:
    """The engine's CPU time while idle, and for each packet sent to the hosts in turn."""
    addresses = [(socket.gethostbyname(host), 9) for host in hosts]
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    start = cpu_seconds(ENGINE, VIGIL)
    time.sleep(SECONDS)
    idle = cpu_seconds(ENGINE, VIGIL) - start
    start = cpu_seconds(ENGINE)
    bursts, burst = 2000, 30
    for first in range(0, bursts * burst, burst):
        for number in range(first, first + burst):
            sender.sendto(bytes(64), addresses[number % len(addresses)])
        time.sleep(0.001)
    time.sleep(0.1)
    return {
        "idle_share": idle / SECONDS,
        "packet_us": (cpu_seconds(ENGINE) - start) / (bursts * burst) * 1e6,
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", done]:
            serve(Path(done))
        case ["measure", traffic, address, done]:
            print(json.dumps(measure(traffic, address, Path(done))))
        case ["engine", *hosts]:
            print(json.dumps(engine_cost(hosts)))
