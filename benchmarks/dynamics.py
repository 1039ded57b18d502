"""Molecular dynamics against LAMMPS and mdapy, one energy against LAMMPS, and a Gupta force call against a plain loop."""

import gzip
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase.build import bulk
from ase.io import write
from common import DATA, NITAL, ROOT, Row, nital, python, table, timed

LAMMPS = """
units metal
read_data {data}
pair_style {style}
pair_coeff * * table {elements}
neighbor 1.0 bin
neigh_modify every 1 delay 0 check yes
timestep 0.002
fix 1 all nvt temp {temperature} {temperature} 0.1
run {steps}
"""
MDAPY = """
import sys, time, mdapy
system, model = mdapy.System(sys.argv[1]), mdapy.NEP(sys.argv[2])
start = time.perf_counter()
model.calculate(system.data, system.box)
print(time.perf_counter() - start)
"""
ADP = Path("/usr/share/lammps/potentials/Ni.adp")
UNEP = DATA / "public" / "gpumd_UNEP-v1.txt.gz"


def levels() -> list[str]:
    """The wide instruction sets that nital accepts on this machine."""
    tries = {level: ["env", f"NITAL_SIMD={level}", str(NITAL), "potentials"] for level in ("avx512", "avx2")}
    found = [
        level
        for level, words in tries.items()
        if not subprocess.run(words, capture_output=True, check=False).returncode
    ]
    return found or ["baseline"]


def md(data: Path, potential: str, temperature: int, steps: int, threads: int, output: Path) -> list[object]:
    options = ["--temperature", temperature, "--steps", steps, "--threads", threads, "--every", steps]
    return [NITAL, "md", data, "--potential", potential, *options, "--no-report", "--force", "-o", output]


def liquid(folder: Path) -> Path:
    """4,000 atoms of Cu50Zr50 at 1200 K."""
    atoms = bulk("Cu", a=4.2, cubic=True).repeat(10)
    atoms.symbols[np.random.default_rng(0).permutation(4000)[:2000]] = "Zr"
    write(folder / "start.xyz", atoms)
    melt = ["--ensemble", "npt", "--temperature", 2500, "--final-temperature", 1200, "--steps", 3000]
    nital("md", folder / "start.xyz", "--potential", "CuZr-Borovikov2016", *melt, "-o", folder / "liquid.data")
    return folder / "liquid.data"


def nickel(folder: Path, cells: int) -> Path:
    """A crystal near 300 K."""
    write(folder / "start.xyz", bulk("Ni", a=3.53, cubic=True).repeat(cells))
    warm = ["--ensemble", "nve", "--temperature", 600, "--steps", 200]
    nital("md", folder / "start.xyz", "--potential", "Ni-Adams1989", *warm, "-o", folder / f"ni{cells}.data")
    return folder / f"ni{cells}.data"


def against_lammps(folder: Path) -> Iterator[Row]:
    melt, crystal = liquid(folder), nickel(folder, 14)
    for task, data, text, style, elements, temperature in [
        ("4,000 atoms of Cu50Zr50", melt, table("CuZr_Borovikov2016.eam.fs"), "eam/fs/opt", "Cu Zr", 1200),
        ("10,976 atoms of Ni", crystal, table("Ni_u6.eam"), "eam/opt", "", 300),
        ("2,048 atoms of Ni with ADP", nickel(folder, 8), ADP.read_bytes(), "adp", "Ni", 300),
    ]:
        (folder / "table").write_bytes(text)
        script = LAMMPS.format(data=data, style=style, elements=elements, temperature=temperature, steps=1000)
        (folder / "in").write_text(script)
        # LAMMPS's time is that of its loop; nital's is the whole process.
        log = timed("lmp", "-in", "in", repeats=1, folder=folder).output
        loop = float(re.findall(r"Loop time of (\S+)", log)[-1])
        command = md(data, str(folder / "table"), temperature, 1000, 1, folder / "out.dump")
        for level in levels():
            ours = timed("env", f"NITAL_SIMD={level}", *command, repeats=2, output=folder / "out.dump.run")
            yield Row(
                f"MD, {task} at {temperature} K, 1,000 steps, one thread",
                f"LAMMPS `{style}`",
                loop,
                ours.seconds,
                level,
            )


def against_mdapy(folder: Path) -> Iterator[Row]:
    atoms = bulk("Cu", a=3.75, cubic=True).repeat(8)
    atoms.symbols = np.random.default_rng(0).choice(["Cu", "Ni", "Pd"], len(atoms))
    atoms.rattle(0.05)
    data, model = folder / "alloy.xyz", folder / "nep.txt"
    write(data, atoms)
    model.write_bytes(gzip.decompress(UNEP.read_bytes()))
    theirs = python(
        f"import os; os.environ['OMP_NUM_THREADS'] = os.environ['MDAPY_NUM_THREADS'] = '1'{MDAPY}", data, model
    )
    command = md(data, str(model), 300, 200, 1, folder / "out.dump")
    for level in levels():
        ours = timed("env", f"NITAL_SIMD={level}", *command, repeats=2, output=folder / "out.dump.run")
        task = "A step with UNEP-v1, 2,048 atoms of CuNiPd, one thread"
        yield Row(task, "a force call of `mdapy.NEP`", theirs.seconds, ours.seconds / 200, level)


def one_energy(folder: Path) -> Row:
    """Both times are of the whole process."""
    atoms, data = bulk("Ni", a=3.52, cubic=True).repeat(63), folder / "million.data"
    atoms.rattle(0.02)
    write(folder / "million.xyz", atoms)
    nital("convert", folder / "million.xyz", data)
    (folder / "table").write_bytes(table("Ni_u6.eam"))
    (folder / "in").write_text(LAMMPS.format(data=data, style="eam/opt", elements="", temperature=300, steps=0))
    theirs = timed("lmp", "-in", "in", repeats=1, folder=folder)
    ours = timed(NITAL, "energy", data, "--potential", "Ni-Adams1989", "--threads", 1, repeats=2)
    note = f"{ours.megabytes:.0f} bytes per atom; LAMMPS {theirs.megabytes:.0f}"
    return Row("`energy`, a million atoms of Ni, one thread", "LAMMPS `run 0`", theirs.seconds, ours.seconds, note)


def run(folder: Path) -> Iterator[Row]:
    yield from against_lammps(folder)
    if UNEP.exists():
        yield from against_mdapy(folder)
    yield one_energy(folder)

    large = nickel(folder, 30)
    commands = [
        md(large, "Ni-Adams1989", 300, 500, threads, folder / f"{name}.dump")
        for name, threads in [("a", 1), ("b", 2), ("c", 1), ("d", 1)]
    ]
    one, two = (timed(*command, repeats=1).seconds for command in commands[:2])
    start = time.perf_counter()
    for process in [subprocess.Popen([*map(str, command), "--quiet"]) for command in commands[2:]]:
        process.wait()
    note = f"two independent runs: {2 * one / (time.perf_counter() - start):.2f}"
    yield Row("MD, 108,000 atoms of Ni, 500 steps, two threads", "nital on one thread", one, two, note)

    calls = timed(ROOT / "target" / "release" / "examples" / "force_call", repeats=1, folder=ROOT).output
    peers = ["a plain f64 loop with libm", "the same, keeping its terms between the passes"]
    for peer, line in zip(peers, calls.splitlines(), strict=True):
        plain, tuned = map(float, line.split())
        yield Row("Gupta forces, 100 atoms", peer, plain, tuned)
