"""Tracks and events of real dynamics, beside OVITO's DXA and the stress."""

import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.lattice.cubic import BodyCenteredCubic, FaceCenteredCubic
from conftest import DATA, needs_data
from conftest import nital as command
from ovito.io import import_file
from ovito.modifiers import DislocationAnalysisModifier

import nital

TABLES = "/usr/share/lammps/potentials"
#: The potential, the lattice with its constant, the Burgers vector's direction and the glide plane's normal.
METALS = {
    "Cu": (f"{TABLES}/Cu_mishin1.eam.alloy", FaceCenteredCubic, 3.615, [1, -1, 0], [1, 1, 1]),
    "Fe": (f"{TABLES}/Fe_mm.eam.fs", BodyCenteredCubic, 2.855, [1, 1, 1], [1, -1, 0]),
}
#: The ps between frames, and the shear in each.
INTERVAL, SHEAR = 1.0, 0.003


def crystal(metal, character, size):
    """A periodic crystal for lines along z that glide along x, and their Burgers vector."""
    _, lattice, constant, slip, normal = METALS[metal]
    across = np.cross(slip, normal)
    across //= np.gcd.reduce(across)
    axes = [slip, normal, across] if character == "edge" else [-across, normal, slip]
    unit = lattice(metal, latticeconstant=constant, directions=[list(axis) for axis in axes])
    atoms = unit.repeat(np.ceil(np.array(size) / unit.cell.lengths()).astype(int))
    atoms.positions += 0.1
    atoms.wrap()
    return atoms, constant * np.linalg.norm(slip) / 2 * np.eye(3)[0 if character == "edge" else 2]


def dipole(metal, character, size=(100, 90, 12)):
    """Two opposite lines on planes half the cell apart. In a lower cell, screws cross-slip and annihilate at once."""
    atoms, burgers = crystal(metal, character, size)
    width, height, _ = atoms.cell.lengths()
    layers = np.unique(atoms.positions[:, 1].round(3))
    planes = [layers[index : index + 2].mean() for index in (len(layers) // 4, 3 * len(layers) // 4)]
    x, y, _ = atoms.positions.T
    if character == "screw":
        lower, upper = (np.sin(np.pi * (x - width / 2 - 0.3 + 1j * (y - plane)) / width) for plane in planes)
        atoms.positions += np.outer(np.angle(lower / upper) / (2 * np.pi), burgers)
        return atoms
    between = (planes[0] < y) & (y < planes[1])
    x *= np.where(between, width / (width - burgers[0]), 1)
    atoms = atoms[x < width]
    atoms.set_cell(atoms.cell * [1 - burgers[0] / width / 2, 1, 1], scale_atoms=True)
    return atoms


def sheared(atoms, axis, amount):
    atoms = atoms.copy()
    strain = np.eye(3)
    strain[1, axis] = amount
    atoms.set_cell(atoms.cell @ strain, scale_atoms=True)
    return atoms


def run(atoms, potential, frames, temperature, axis=0, shear=0.0):
    """Dynamics in which the cell is sheared a little before each frame."""
    trajectory = [atoms]
    options = {"steps": round(INTERVAL / 0.005), "timestep": 0.005, "temperature": temperature, "threads": 1}
    for _ in range(frames):
        found = nital.md(sheared(trajectory[-1], axis, shear), potential, every=options["steps"], quiet=True, **options)
        trajectory.append(found.to_ase()[-1])
    return trajectory[1:]


def detect(trajectory, folder):
    """The atoms are shuffled in each frame, so nothing can come from their rows."""
    rng = np.random.default_rng(0)
    bare = [ase.Atoms(atoms.symbols, atoms.positions, cell=atoms.cell, pbc=atoms.pbc) for atoms in trajectory]
    ase.io.write(folder / "run.xyz", [atoms[rng.permutation(len(atoms))] for atoms in bare])
    options = ["--timestep", INTERVAL, "--format", "parquet", "--no-report"]
    summary = command("crystal", "detect", folder / "run.xyz", *options, "-o", folder / "out")
    return summary, *(pd.read_csv(folder / "out" / f"{name}.csv") for name in ("dislocations", "tracks", "events"))


def dxa_speeds(path, metal):
    """Those of the lower and the upper dislocation, from the mean place of their lines in the cell."""
    pipeline = import_file(path)
    lattice = DislocationAnalysisModifier.Lattice.BCC if metal == "Fe" else DislocationAnalysisModifier.Lattice.FCC
    pipeline.modifiers.append(DislocationAnalysisModifier(input_crystal_structure=lattice))
    phases = []
    for data in pipeline.frames:
        lines = [np.array(line.points) for line in data.dislocations.lines]
        middles = np.concatenate([(points[1:] + points[:-1]) / 2 for points in lines])
        weights = np.concatenate([np.abs(np.diff(points[:, 2])) for points in lines])
        x, y, _ = np.linalg.solve(data.cell[:, :3], middles.T) % 1
        phases.append([np.angle((weights * np.exp(2j * np.pi * x))[half].sum()) for half in (y < 0.5, y > 0.5)])
    places = np.unwrap(phases, axis=0) * data.cell[0, 0] / (2 * np.pi)
    return (places[-1] - places[0]) / (INTERVAL * (len(places) - 1))


@pytest.mark.parametrize(("metal", "character"), [("Cu", "edge"), ("Cu", "screw"), ("Fe", "edge")])
def test_gliding_lines_keep_their_tracks_and_sweep_the_plastic_strain(metal, character, tmp_path):
    potential, axis = METALS[metal][0], 0 if character == "edge" else 2
    start = nital.relax(dipole(metal, character), potential, tolerance=0.01, quiet=True).to_ase()
    trajectory = run(start, potential, 22, 100, axis, SHEAR)[4:]
    summary, lines, tracks, events = detect(trajectory, tmp_path)

    own = tracks[tracks.kind == "dislocation"].set_index("track")
    assert len(own) == (2 if metal == "Fe" else 4) and len(events) == 0
    assert (own.frames == len(trajectory)).all() and (lines.groupby("track").burgers.nunique() == 1).all()
    is_upper = lines.groupby("track").y.mean() > start.cell[1, 1] / 2
    ours = own.vx.groupby(is_upper).mean()
    theirs = dxa_speeds(tmp_path / "run.xyz", metal)
    assert np.abs(theirs).min() * (len(trajectory) - 1) > start.cell[0, 0] / 2
    np.testing.assert_allclose(ours, theirs, rtol=0.05)
    np.testing.assert_allclose(own.velocity.groupby(is_upper).mean(), np.abs(theirs), rtol=0.05)

    component = 5 if character == "edge" else 3
    perfect = crystal(metal, character, (20, 20, 20))[0]
    stresses = [
        nital.energy(atoms, potential).stress[component]
        for atoms in (trajectory[0], trajectory[-1], sheared(perfect, axis, 0.005))
    ]
    plastic = SHEAR * (len(trajectory) - 1) - 0.005 * (stresses[1] - stresses[0]) / stresses[2]
    assert 2 * summary["plastic_strain"][component] == pytest.approx(plastic, rel=0.1)


@pytest.mark.parametrize("metal", ["Fe", "Cu"])
def test_opposite_lines_annihilate_in_one_event(metal, tmp_path):
    atoms, burgers = crystal(metal, "edge", (200, 60, 12))
    width = atoms.cell[0, 0]
    layers = np.unique(atoms.positions[:, 1].round(3))
    place = atoms.positions[:, 0] + 1j * (atoms.positions[:, 1] - layers[len(layers) // 2 :][:2].mean())
    height = atoms.cell[1, 1]
    # The strip between the two has slipped. This field is periodic across their plane.
    left, right = (np.sinh(np.pi * (place - share * width) / height) for share in (0.3, 0.7))
    slip = np.angle(left / right) / (2 * np.pi)
    atoms.positions += np.outer(slip, burgers)
    potential = METALS[metal][0]
    start = nital.md(atoms, potential, steps=200, ensemble="langevin", temperature=10, quiet=True).to_ase()[-1]
    summary, lines, tracks, events = detect([start, *run(start, potential, 12, 50)], tmp_path)

    assert lines.frame.min() == 0 and summary["line_length"] == 0
    annihilations = events[events.kind == "annihilation"]
    assert len(annihilations) == 1 and not events.kind.isin(["exit", "nucleation"]).any()
    assert set(lines[lines.frame == 0].track) <= set(map(int, annihilations.tracks_before.iloc[0].split()))
    assert annihilations.x.iloc[0] == pytest.approx(width / 2, abs=15)


@needs_data
def test_an_indenter_nucleates_lines_under_itself(tmp_path):
    paths = sorted((DATA / "microstructure" / "indent").glob("*.dump.gz"))
    summary = command("crystal", "detect", *paths, "-o", tmp_path, "--no-report")
    first = pd.read_csv(tmp_path / "events.csv").iloc[0]
    assert first.kind == "nucleation" and summary["time_unit"] == "step"
    assert np.hypot(first.x - 38.1, first.y - 38.1) < 12 and first.z > 35
    lengths = pd.read_csv(tmp_path / "measures.csv").line_length
    assert lengths[0] < 25 < lengths[1] < lengths[2]
    np.testing.assert_allclose(lengths[2:], [177, 185, 194], rtol=0.2)
