"""What the benchmarks share: running fairlag, timing it, and printing results."""

import csv
import functools
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FAIRLAG = Path(os.environ.get("FAIRLAG", HERE.parent / "target/release/fairlag")).resolve()

FIRST_RELEASE = "5e215da"

Word = str | Path | int


@dataclass
class Cost:
    seconds: float
    # The most that the process and all below it held at once, counting shared pages in each.
    megabytes: float

    def described(self) -> list[str]:
        return [f"{self.seconds:.1f} s", f"{self.megabytes:.0f} MB"]


def output(*command: Word, timeout: float = 600) -> str:
    """Runs a command, and gives its stdout. Its stderr is shown only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=timeout, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def first_release() -> Path:
    """The program that FAIRLAG_FIRST names, or else the first release as built from git."""
    if "FAIRLAG_FIRST" in os.environ:
        return Path(os.environ["FAIRLAG_FIRST"]).resolve()
    return Path(output(HERE / "build-release.sh", FIRST_RELEASE, timeout=3600).strip())


def seconds(*command: Word) -> float:
    start = time.perf_counter()
    output(*command)
    return time.perf_counter() - start


def keep_awake(cpu: int) -> None:
    os.sched_setaffinity(0, [cpu])
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    while True:
        pass


@contextmanager
def awake_cpus() -> Iterator[None]:
    """Meanwhile no CPU has to wake, whether or not the link under test sees to that itself."""
    cpus = os.sched_getaffinity(0)
    with multiprocessing.Pool(len(cpus)) as keepers:
        keepers.map_async(keep_awake, cpus, chunksize=1)
        yield


def resident_megabytes(root: int) -> float:
    """The memory of a process and of all its descendants."""
    children: dict[int, list[int]] = {}
    pages: dict[int, int] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = Path(f"/proc/{entry}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        children.setdefault(int(fields[1]), []).append(int(entry))
        pages[int(entry)] = int(fields[21])
    family = [root]
    for member in family:
        family += children.get(member, [])
    return sum(pages.get(member, 0) for member in family) * os.sysconf("SC_PAGESIZE") / 1e6


def cost(*arguments: Word, every: float = 0.02, program: Path = FAIRLAG) -> Cost:
    """Runs fairlag, and looks at its memory every so many seconds."""
    start = time.perf_counter()
    words = [str(word) for word in (program, *arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    most = 0.0
    while process.poll() is None:
        most = max(most, resident_megabytes(process.pid))
        time.sleep(every)
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed")
    return Cost(time.perf_counter() - start, most)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def show(title: str, header: Sequence[str], body: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    lines = [header, ["---"] * len(header), *body]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
