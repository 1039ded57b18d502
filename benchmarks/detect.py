"""Detection against OVITO, from a file to a labelled file."""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from common import NITAL, ROOT, Row, nital, timed

NICKEL = ROOT / "examples" / "nickel.dump.gz"
OVITO = """
import sys, time
from ovito.io import export_file, import_file
from ovito.modifiers import CommonNeighborAnalysisModifier
start = time.perf_counter()
pipeline = import_file(sys.argv[1])
pipeline.modifiers.append(CommonNeighborAnalysisModifier())
columns = ["Particle Identifier", "Particle Type", "Position.X", "Position.Y", "Position.Z", "Structure Type"]
export_file(pipeline, sys.argv[2], "lammps/dump", columns=columns)
print(time.perf_counter() - start)
"""


def tile(path: Path, repeats: tuple[int, int, int]) -> int:
    """Writes copies of the nickel cube side by side, with 10 Å between them."""
    cube = np.loadtxt(NICKEL, skiprows=9)[:, 2:]
    step = np.ptp(cube, axis=0) + 10
    positions = np.concatenate([cube + step * shift for shift in product(*map(range, repeats))])
    count = len(positions)
    bounds = "\n".join(f"{low} {high}" for low, high in zip(positions.min(0), positions.max(0), strict=True))
    header = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS ss ss ss\n{bounds}\n"
    rows = np.column_stack([np.arange(1, count + 1), positions])
    np.savetxt(path, rows, "%d 1 %g %g %g", header=header + "ITEM: ATOMS id type x y z", comments="")
    return count


def run(folder: Path) -> Iterator[Row]:
    large = folder / "large.dump"
    atoms = tile(large, (3, 2, 2))
    ovito = timed(sys.executable, "-c", OVITO, large, folder / "ovito.dump", output=folder / "ovito.dump")
    # OVITO's time leaves out starting Python and importing it; nital's is the whole process.
    peer = (f"OVITO adaptive CNA, {ovito.megabytes:.0f} MB", float(ovito.output))
    for method in ["auto", "bond-angle"]:
        nital("crystal", "detect", NICKEL, "-o", folder / method, "--method", method)
        cases: list[tuple[str, list[object]]] = [
            (f"`{method}`, fit included", ["--method", method]),
            (f"`{method}`, saved model", ["--model", folder / method / "model.json"]),
        ]
        for task, options in cases:
            ours = timed(NITAL, "crystal", "detect", large, "-o", folder / "out", *options, output=folder / "out")
            note = f"{ours.megabytes * 1e6 / atoms:.0f} bytes per atom"
            yield Row(f"Detect, {atoms:,} atoms, {task}", *peer, ours.seconds, note)
