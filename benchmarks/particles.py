"""Large particles: the search beside textbook particles, and the ordering beside LAMMPS.

python benchmarks/particles.py search [SECONDS] | order [SECONDS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.cluster import Decahedron, Icosahedron, Octahedron
from ase.formula import Formula
from ase.io import read, write
from ase.neighborlist import neighbor_list
from common import nital

import nital as package

#: Each size is that of a perfect icosahedron, Marks decahedron or truncated octahedron.
CASES = {
    "Cu561": "AgCu-Baletto2003",
    "Ag272Cu314": "AgCu-Baletto2003",
    "Ag686": "AgCu-Baletto2003",
    "Ag362Ni561": "AgNi-Genoa",
    "Au551Cu552": "AuCu-Genoa",
    "Pd482Pt807": "PdPt-Genoa",
    "Cu1415": "AgCu-Baletto2003",
    "Pt1203Co1203": "PtCo-Genoa",
    "Au2951": "AuCu-Genoa",
    "Ag1002Cu2869": "AgCu-Baletto2003",
    "Pt4033": "PdPt-Genoa",
}
LATTICE_CONSTANT = 3.85
LAMMPS = """
units metal
boundary f f f
read_data {data}
pair_style eam/alloy/opt
pair_coeff * * {table} Cu Ni
label again
fix 1 all atom/swap 1 1000 $(step+1) 300 types 1 2 ke no
run 1 post no
unfix 1
minimize 0 1e-2 100 200
print "$(pe)" append {energies} screen no
jump {script} again
"""


def shapes(count: int) -> list[tuple[str, Atoms]]:
    """All that ASE builds with so many atoms."""
    size, found = {"latticeconstant": LATTICE_CONSTANT}, []
    for shells in range(2, 14):
        if (10 * shells**3 - 15 * shells**2 + 11 * shells - 3) // 3 == count:
            found.append(("icosahedron", Icosahedron("Cu", shells, **size)))
    for length in range(3, 30):
        for cut in range((length + 1) // 2):
            if (2 * length**3 + length) // 3 - cut * (cut + 1) * (2 * cut + 1) == count:
                found.append(("octahedron", Octahedron("Cu", length, cut, **size)))
    for p, q, r in np.ndindex(13, 13, 5):
        height, rings = p + q + 2 * r - 1, p + 2 * r
        columns = height + sum((5 * ring) * (height - ring) for ring in range(1, rings - r))
        if p and q and 0 <= count - columns <= 5 * rings * r * (q + r):
            atoms = Decahedron("Cu", p, q, r, **size)
            found += [("decahedron", atoms)] * (len(atoms) == count)
    return found


def orderings(atoms: Atoms) -> list[np.ndarray]:
    """Orders in which the first element takes the sites: by coordination, by depth, by halves and in layers."""
    bonds = np.bincount(neighbor_list("i", atoms, 0.85 * LATTICE_CONSTANT))
    points = atoms.positions - atoms.positions.mean(axis=0)
    radii = np.linalg.norm(points, axis=1)
    layers = np.round(2 * (points[:, 2] - points[:, 2].min()) / LATTICE_CONSTANT) % 2
    keys = [bonds - radii / 100, -radii, points[:, 2], layers + bonds / 100, np.minimum(bonds, 10) + layers / 2]
    return [np.argsort(sign * key, kind="stable") for key in keys for sign in (1, -1)]


def textbook(formula: str, potential: str) -> tuple[float, str]:
    symbols = np.array(list(Formula(formula)))
    found = []
    for name, atoms in shapes(len(symbols)):
        for order in orderings(atoms)[: 1 if len(set(symbols)) == 1 else None]:
            particle = Atoms(symbols, atoms.positions[order])
            found.append((package.relax(particle, potential, tolerance=1e-4, quiet=True).energy, name))
    return min(found)


def search(folder: Path, seconds: float = 25) -> None:
    for formula, potential in CASES.items():
        energy, name = textbook(formula, potential)
        options = ["--potential", potential, "--time", seconds, "--threads", 1, "-o", folder / formula]
        found = nital("nano", "search", formula, *options)
        print(f"| {formula} | {name} | {energy:.3f} | {found['motif']} | {found['energy'] - energy:.3f} |", flush=True)


def order(folder: Path, seconds: float = 600) -> None:
    """LAMMPS gets one core for `seconds`, and nital one for a hundredth of that."""
    atoms = Octahedron("Cu", 16, 5, latticeconstant=3.56)
    atoms.symbols[np.random.default_rng(0).permutation(len(atoms))[752:]] = "Ni"
    atoms.center(vacuum=10)
    table, data, script = "/usr/share/lammps/potentials/CuNi.eam.alloy", folder / "start.data", folder / "in"
    write(data, atoms, format="lammps-data", specorder=["Cu", "Ni"])
    write(folder / "start.xyz", atoms)
    script.write_text(LAMMPS.format(data=data, table=table, energies=folder / "energies", script=script))
    subprocess.run(
        ["prlimit", f"--cpu={seconds:.0f}", "lmp", "-log", "none", "-screen", "none", "-in", script], check=False
    )
    theirs = np.loadtxt(folder / "energies").min()
    print(f"LAMMPS: {theirs:.3f} eV in {seconds} CPU-seconds", flush=True)
    start = time.perf_counter()
    options = ["--potential", table, "--time", seconds / 100, "--threads", 1, "-o", folder / "order"]
    ours = nital("nano", "order", folder / "start.xyz", *options)["energy"]
    assert len(read(folder / "order" / "best.xyz")) == len(atoms)
    print(f"nital: {ours:.3f} eV in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"search": search, "order": order}[sys.argv[1]](Path(scratch), *map(float, sys.argv[2:]))
