"""Runs the named benchmarks, or all, and prints the table for docs/benchmarks.md."""

import importlib
import sys
import tempfile
from pathlib import Path

BENCHMARKS = ["detect", "dynamics"]

if __name__ == "__main__":
    print("| task | peer | peer's time | nital's time | times faster | note |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            for row in importlib.import_module(name).run(Path(folder)):
                print(row, flush=True)
