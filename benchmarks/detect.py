"""Detection against OVITO, mdapy and pyscal, and at scale."""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.build import bulk
from ase.io import write
from common import DATA, NITAL, ROOT, Row, Timing, nital, python, timed

from nital import Frame, read

NICKEL = ROOT / "examples" / "nickel.dump.gz"
POLYCRYSTAL = DATA / "microstructure" / "cu_polycrystal_500K.dump.gz"
OVITO = """
import sys, time
from ovito.io import export_file, import_file
from ovito.modifiers import *
start = time.perf_counter()
pipeline = import_file(sys.argv[1])
pipeline.modifiers.extend([{}])
columns = ["Particle Identifier", "Particle Type", "Position.X", "Position.Y", "Position.Z", "Structure Type"]
export_file(pipeline, sys.argv[2], "lammps/dump", columns=columns)
print(time.perf_counter() - start)
"""
CNA = OVITO.format("CommonNeighborAnalysisModifier()")
DXA = OVITO.format("DislocationAnalysisModifier()")
DXA_AND_GRAINS = OVITO.format(
    "DislocationAnalysisModifier(), PolyhedralTemplateMatchingModifier(output_orientation=True), "
    "GrainSegmentationModifier()"
)
MDAPY = """
import sys, time, mdapy
start = time.perf_counter()
system = mdapy.System(sys.argv[1])
system.cal_common_neighbor_analysis()
system.write_dump(sys.argv[2])
print(time.perf_counter() - start)
"""
ON_ATOMS = """
import sys, time, ase.io, nital, pyscal3
atoms = ase.io.read(sys.argv[1], format="lammps-dump-text")
atoms.pbc = False
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
PYSCAL, DESCRIBE = ON_ATOMS.format("pyscal3.common_neighbor_analysis(atoms)"), ON_ATOMS.format("nital.describe(atoms)")
DENOISE = """
import sys, time
from ovito.io import import_file
from ovito.modifiers import DenoiseParticlePositionsModifier
pipeline = import_file(sys.argv[1])
pipeline.compute()
pipeline.modifiers.append(DenoiseParticlePositionsModifier())
start = time.perf_counter()
pipeline.compute()
print(time.perf_counter() - start)
"""
IN_MEMORY = """
import sys, timeit, nital
from nital import _call, _native
positions = nital.read(sys.argv[1]).positions
call = _call.Call("crystal.detect", {})
copied = call.structures(positions)
calls = [lambda: _native.crystal_detect(copied, None, None, call), lambda: nital.crystal.detect(positions).labels]
print(*map(min, zip(*([timeit.timeit(call, number=1) for call in calls] for _ in range(7)))))
"""
TRACKING = """
import sys, timeit, nital
frames = nital.read_frames(sys.argv[1])
detect = lambda structures: nital.crystal.detect(structures, quiet=True, no_report=True)
calls = [lambda: [detect(frame) and None for frame in frames], lambda: detect(frames)]
print(*map(min, zip(*([timeit.timeit(call, number=1) for call in calls] for _ in range(5)))))
"""


def detect(path: Path, folder: Path, *options: object, repeats: int = 7) -> Timing:
    return timed(
        NITAL, "crystal", "detect", path, "-o", folder / "out", *options, output=folder / "out", repeats=repeats
    )


def in_turn(folder: Path, repeats: int, *cases: list) -> list[Timing]:
    """The fastest run of each case. They take turns, so that a slow spell of the machine hits all."""
    rounds = [[detect(path, folder, *options, repeats=1) for path, *options in cases] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def tile(path: Path, repeats: tuple[int, int, int]) -> int:
    """Writes copies of the nickel cube side by side, with 10 Å between them."""
    cube = np.loadtxt(NICKEL, skiprows=9)[:, 2:]
    step = np.ptp(cube, axis=0) + 10
    positions = np.concatenate([cube + step * shift for shift in product(*map(range, repeats))])
    cell = np.diag(np.ptp(positions, axis=0))
    Frame(positions.round(3), cell, pbc=False, origin=positions.min(axis=0)).save(path)
    return len(positions)


def beside(task: str, peer: str, script: str, path: Path, atoms: int, *options: object) -> Row:
    """nital runs before and after each run of the peer, so that a slow spell of the machine hits both."""
    ours, theirs = [detect(path, path.parent, *options, repeats=3)], []
    for _ in range(2):
        theirs.append(python(script, path, path.parent / "ovito.dump", repeats=1))
        os.sync()
        ours.append(detect(path, path.parent, *options, repeats=3))
    our, their = (min(runs, key=lambda run: run.seconds) for runs in (ours, theirs))
    note = f"{our.megabytes * 1e6 / atoms:.0f} bytes per atom; OVITO {their.megabytes * 1e6 / atoms:,.0f}"
    return Row(task, peer, their.seconds, our.seconds, note)


def polycrystal(folder: Path) -> Iterator[Row]:
    if not POLYCRYSTAL.exists():
        return
    frame = read(POLYCRYSTAL)
    atoms = Atoms(positions=frame.positions, cell=frame.cell, pbc=True).repeat((3, 3, 2))
    path = folder / "polycrystal.dump"
    Frame(atoms.positions.round(3), atoms.cell.array).save(path)
    task = "Detect, a copper polycrystal of 840,000 atoms at 500 K"
    yield beside(task, "OVITO DXA, PTM and grains", DXA_AND_GRAINS, path, len(atoms))


def against_peers(folder: Path, large: Path, atoms: int) -> Iterator[Row]:
    yield beside("Detect", "OVITO DXA", DXA, large, atoms)
    yield from polycrystal(folder)
    yield beside("Detect, `bond-angle`", "OVITO adaptive CNA", CNA, large, atoms, "--method", "bond-angle")
    nital("crystal", "detect", NICKEL, "-o", folder / "fit", "--method", "bond-angle")
    saved = ["--model", folder / "fit" / "model.json"]
    yield beside("Detect, `bond-angle`, saved model", "OVITO adaptive CNA", CNA, large, atoms, *saved)
    ours = timed(NITAL, "describe", large, "-o", folder / "cna.dump", output=folder / "cna.dump")
    yield Row("Adaptive CNA", "mdapy", python(MDAPY, large, folder / "mdapy.dump").seconds, ours.seconds)
    peer, ours = python(PYSCAL, NICKEL), python(DESCRIBE, NICKEL)
    yield Row("Adaptive CNA, 92,597 atoms in memory", "pyscal3", peer.seconds, ours.seconds)


def overheads(folder: Path, large: Path) -> Iterator[Row]:
    one, two = in_turn(folder, 9, [large, "--threads", 1], [large, "--threads", 2])
    yield Row("Detect, two threads", "nital on one thread", one.seconds, two.seconds)
    bare, whole = in_turn(folder, 9, [large, "--no-report"], [large])
    size = f"the page is {(folder / 'out' / 'report.html').stat().st_size / 1e6:.1f} MB"
    yield Row("Detect, with the report", "nital `--no-report`", bare.seconds, whole.seconds, size)
    rust, wrapped = map(float, python(IN_MEMORY, large, repeats=1).output.split())
    yield Row("Detect, from NumPy arrays", "nital's Rust call", rust, wrapped)


def tracking(folder: Path) -> Iterator[Row]:
    """The nickel cube goes on to slip, in frames 0.4 ps apart."""
    dynamics = ["--potential", "Ni-Adams1989", "--elements", "Ni", "--temperature", 300, "--timestep", 0.004]
    nital("md", NICKEL, *dynamics, "--steps", 900, "--every", 100, "--no-report", "-o", folder / "moving.dump")
    apart, together = map(float, python(TRACKING, folder / "moving.dump", repeats=1).output.split())
    yield Row("Detect and track, 10 frames of 92,597 atoms", "nital on each frame alone", apart, together)


def hot(folder: Path) -> Iterator[Row]:
    """OVITO's denoiser would take ten minutes on the large crystal, so it gets a small one."""
    for name, cells in [("small", 12), ("large", 63)]:
        atoms = bulk("Cu", cubic=True).repeat(cells)
        atoms.rattle(0.17)
        write(folder / f"{name}.xyz", atoms)
    peer = python(DENOISE, folder / "small.xyz", repeats=1).seconds / (4 * 12**3)
    ours, atoms = detect(folder / "large.xyz", folder, repeats=2), 4 * 63**3
    task, note = "Detect, a million hot atoms, per atom", f"{ours.megabytes * 1e6 / atoms:.0f} bytes per atom"
    yield Row(task, "OVITO's neural denoiser, on 6,912", peer, ours.seconds / atoms, note)


def scaling(folder: Path, large: Path) -> Iterator[Row]:
    atoms = tile(folder / "huge.dump", (6, 5, 4))
    one, ten = in_turn(folder, 4, [large], [folder / "huge.dump"])
    note = f"{ten.megabytes * 1e6 / atoms:.0f} bytes per atom"
    yield Row("Detect, 11 million atoms", "ten times nital on 1.1 million", 10 * one.seconds, ten.seconds, note)
    write(folder / "frame.xyz", bulk("Cu", cubic=True).repeat(10)[1:])
    runs = []
    for frames in (100, 1000):
        (folder / "run.xyz").write_text((folder / "frame.xyz").read_text() * frames)
        runs.append(detect(folder / "run.xyz", folder, repeats=1))
    note = f"{runs[1].megabytes:.0f} MB, and {runs[0].megabytes:.0f} MB for 100"
    yield Row(
        "Detect, 1,000 frames of 4,000 atoms", "ten times nital on 100", 10 * runs[0].seconds, runs[1].seconds, note
    )


def run(folder: Path) -> Iterator[Row]:
    large = folder / "large.dump"
    yield from against_peers(folder, large, tile(large, (3, 2, 2)))
    yield from overheads(folder, large)
    yield from tracking(folder)
    yield from hot(folder)
    yield from scaling(folder, large)
