"""Crystals whose defects are known by construction."""

import numpy as np
from ase import Atoms
from ase.build import bulk
from ase.spacegroup import crystal
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

POISSON = 0.3


def cubic(symbols, basis, group, edge):
    return crystal(symbols, basis, spacegroup=group, cellpar=[edge] * 3 + [90] * 3)


CELLS = {
    "fcc": bulk("Cu", cubic=True),
    "bcc": bulk("Fe", cubic=True),
    "hcp": bulk("Mg"),
    "zinc": bulk("Zn"),
    "diamond": bulk("Si", cubic=True),
    "simple cubic": bulk("Po", "sc", a=3.3),
    "C15": cubic(["Mg", "Cu"], [(0, 0, 0), (0.625,) * 3], 227, 7.03),
    "C14": crystal(
        ["Mg", "Zn", "Zn"],
        [(1 / 3, 2 / 3, 0.063), (0, 0, 0), (0.83, 0.66, 0.25)],
        spacegroup=194,
        cellpar=[5.22, 5.22, 8.57, 90, 90, 120],
    ),
    "A15": cubic(["Si", "Cr"], [(0, 0, 0), (0.25, 0, 0.5)], 223, 4.56),
    "B2": bulk("NiAl", "cesiumchloride", a=2.88),
    "L12": cubic(["Al", "Ni"], [(0, 0, 0), (0, 0.5, 0.5)], 221, 3.57),
    "L10": Atoms(
        "Ti2Al2",
        scaled_positions=bulk("Cu", cubic=True).get_scaled_positions()[[0, 3, 1, 2]],
        cell=[4, 4, 4.07],
        pbc=True,
    ),
    "D03": cubic(["Al", "Fe", "Fe"], [(0, 0, 0), (0.5,) * 3, (0.25,) * 3], 225, 5.79),
    "L21": cubic(["Al", "Mn", "Cu"], [(0, 0, 0), (0.5,) * 3, (0.25,) * 3], 225, 5.95),
    "D022": crystal(
        ["Ti", "Al", "Al"],
        [(0, 0, 0), (0, 0, 0.5), (0, 0.5, 0.25)],
        spacegroup=139,
        cellpar=[3.85, 3.85, 8.2, 90, 90, 90],
    ),
}


def block(name, width=24):
    """A periodic crystal at least so many Å wide."""
    return CELLS[name].repeat(np.ceil(width / CELLS[name].cell.lengths()).astype(int))


def shaken(atoms, noise, seed=0):
    atoms = atoms.copy()
    atoms.rattle(noise, rng=np.random.default_rng(seed))
    return atoms


def ball(name, radius, turn=None):
    """A free ball of a crystal, about one of its atoms."""
    atoms = CELLS[name].repeat(np.ceil(2.4 * radius / CELLS[name].cell.lengths() + 1).astype(int))
    middle = np.linalg.norm(atoms.positions - atoms.positions.mean(axis=0), axis=1).argmin()
    positions = (turn or Rotation.identity()).apply(atoms.positions - atoms.positions[middle])
    inside = np.linalg.norm(positions, axis=1) < radius
    return Atoms(atoms.symbols[inside], positions[inside])


def with_dislocation(name, burgers, line, normal, radius=27):
    """A ball with a straight dislocation along z, whose glide plane is normal to y.

    The vectors are in the Cartesian axes of the cell. Returns the atoms and the Burgers vector in theirs.
    """
    turn = Rotation.align_vectors(
        [[0, 0, 1], [0, 1, 0]], [line / np.linalg.norm(line), normal / np.linalg.norm(normal)]
    )[0]
    atoms, vector = ball(name, radius, turn), turn.apply(burgers)
    heights = np.unique(atoms.positions[np.abs(atoms.positions[:, 1]) < 5, 1].round(3))
    widest = np.diff(heights).argmax()
    atoms.positions -= [0.41, heights[widest : widest + 2].mean(), 0]
    x, y, _ = atoms.positions.T
    angle, square = np.arctan2(y, x), x**2 + y**2
    along = angle + x * y / (2 * (1 - POISSON) * square)
    across = -((1 - 2 * POISSON) * np.log(square) + (x**2 - y**2) / square) / (4 * (1 - POISSON))
    atoms.positions += np.column_stack([vector[0] * along, vector[0] * across, vector[2] * angle]) / (2 * np.pi)
    return atoms, vector


def joined(lower, upper, closest=1.7):
    """The atoms of one crystal up to z = 0, and those of another above."""
    lower, upper = lower[lower.positions[:, 2] < 0.01], upper[upper.positions[:, 2] > 0.01]
    return lower + upper[KDTree(lower.positions).query(upper.positions)[0] > closest]


def twinned(name, plane, radius=26):
    """A ball that is its own mirror image in the plane with this Cartesian normal."""
    lower = ball(name, radius, Rotation.align_vectors([[0, 0, 1]], [plane])[0])
    return joined(lower, Atoms(lower.symbols, lower.positions * [1, 1, -1]))


def counts(found):
    return {entry.name: entry.count for entry in found.classes}
