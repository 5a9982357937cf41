"""Runs the benchmarks named as arguments, or all of them. Run nothing else meanwhile."""

import os
import platform
import sys
import tempfile
from pathlib import Path

import connections
import events
import flows
import game
import lab
import library
import links
import live
import own_game
import peers
import routes
import scale
import shooter
import shots
import traces

REAL = {
    "links": links.speed,
    "tcp": links.tcp,
    "game": game.exactness,
    "crowds": game.crowds,
    "size": links.size,
    "flows": flows.engine,
    "connections": connections.real,
    "set": live.changes,
    "routes": routes.cost,
    "plain": routes.plain,
    "paper": lab.paper,
    "error": lab.error,
    "policies": lab.policies,
    "chances": lab.chances,
    "sma": peers.real,
    "durable": peers.durable,
    "shooter": shooter.engines,
    "events": events.logged,
    "test": own_game.overhead,
    "jobs": own_game.jobs,
}
BENCHMARKS = REAL | {
    "sweeps": scale.sweeps,
    "peers": peers.simulated,
    "balance": peers.balance,
    "simulator": scale.simulator,
    "world": scale.world,
    "score": scale.score,
    "shots": shots.score,
    "library": library.calls,
    "traffic": flows.captures,
    "traces": traces.loading,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(BENCHMARKS)
    if not set(chosen) <= set(BENCHMARKS):
        sys.exit(f"error: choose among {', '.join(BENCHMARKS)}")
    if os.geteuid() != 0 and set(chosen) & set(REAL):
        sys.exit("error: the timing of real packets is measured as root; use sudo")
    # All links are then measured as the same user.
    os.environ.pop("SUDO_UID", None)
    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs")
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen:
            BENCHMARKS[name](Path(scratch))
