"""What the benchmarks share. Each one times nital beside a peer in the same run."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
NITAL = ROOT / "target" / "release" / "nital"


@dataclass
class Timing:
    seconds: float
    megabytes: float
    output: str


@dataclass
class Row:
    """One line of the table in docs/benchmarks.md."""

    task: str
    peer: str
    peer_seconds: float
    seconds: float
    note: str = ""

    def __str__(self) -> str:
        ratio = self.peer_seconds / self.seconds
        times = f"{self.peer_seconds:.3g} s | {self.seconds:.3g} s"
        return f"| {self.task} | {self.peer} | {times} | {ratio:.1f} | {self.note} |"


def timed(*command: object, repeats: int = 3, folder: Path | None = None, output: Path | None = None) -> Timing:
    """The fastest of several runs of a whole command, with its peak memory. Each starts without `output`."""
    runs = []
    for _ in range(repeats):
        if output:
            subprocess.run(["rm", "-rf", output], check=True)
        start = time.perf_counter()
        # GNU time forks from a small process; a child of Python would report Python's memory.
        words = ["time", "-f", "%M", *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, cwd=folder, check=False)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        runs.append(Timing(time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout))
    return min(runs, key=lambda run: run.seconds)


def nital(*arguments: object) -> dict:
    return json.loads(timed(NITAL, *arguments, "--json", repeats=1).output)
