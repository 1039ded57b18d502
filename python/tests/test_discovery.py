"""`auto` on crystals whose defects are known by construction."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk, fcc111, graphene
from ase.cluster import Decahedron, Icosahedron
from ase.lattice.cubic import BodyCenteredCubic
from conftest import NICKEL
from crystals import CELLS, block, counts, shaken
from scipy.spatial.transform import Rotation

import nital

IRON = "Fe-Mendelev2003"


def at_temperature(atoms, potential, temperature):
    relaxed = nital.relax(atoms, potential, tolerance=1e-3).frame
    return (
        nital.md(relaxed, potential, steps=300, temperature=temperature, no_report=True).frames[-1]
        if temperature
        else relaxed
    )


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", ["fcc", "bcc", "hcp", "zinc", "diamond", "simple cubic", "C14", "C15", "A15"])
def test_a_vacancy_in_any_lattice(name, noise):
    atoms = block(name, 27)
    del atoms[0]
    found = nital.crystal.detect(shaken(atoms, noise))
    sites = {"C14": (12, 16), "C15": (12, 16), "A15": (12, 14)}.get(name, ())
    hosts = {f"lattice site with {count} neighbours" for count in sites} or {name.replace("zinc", "hcp")}
    assert counts(found).keys() == hosts | {"vacancy shell"}
    assert found.summary["vacancies"] == 1 and counts(found)["vacancy shell"] <= 18


@pytest.mark.parametrize("name", ["fcc", "bcc", "hcp", "diamond"])
def test_clusters_and_voids_are_counted_by_their_sites(name):
    atoms = block(name, 40)
    removed = []
    for place, size in [(0.0, 2), (0.25, 5), (0.6, 60)]:
        offsets = (atoms.get_scaled_positions() - place + 0.503) % 1 - 0.5
        removed += list(np.linalg.norm(offsets @ atoms.cell, axis=1).argsort()[:size])
    del atoms[removed]
    found = nital.crystal.detect(shaken(atoms, 0.08))
    assert sorted(found.defects["excess_atoms"]) == [-60, -5, -2]
    assert (found.summary["vacancies"], found.summary["voids"], found.summary["line_length"]) == (67, 1, 0)


def test_a_reference_gives_a_wigner_seitz_count_whatever_the_expansion():
    reference = block("bcc")
    atoms = reference.copy()
    atoms.positions[0] = atoms.positions[700] + [1.0, 0.3, 0]
    atoms.set_cell(1.03 * atoms.cell, scale_atoms=True)
    found = nital.crystal.detect(shaken(atoms, 0.05), reference=reference)
    assert found.summary["vacancies"] == found.summary["interstitials"] == 1
    assert list(np.flatnonzero(found.frames[0]["occupancy"] == 2)) == [0, 700]


@pytest.mark.parametrize("repeats", [1, (1, 1, 30), (9, 9, 1)])
@pytest.mark.parametrize("name", ["fcc", "bcc", "hcp", "C15"])
def test_a_thin_cell_is_as_perfect_as_a_thick_one(name, repeats):
    found = nital.crystal.detect(CELLS[name].repeat(repeats))
    assert counts(found).keys() == counts(nital.crystal.detect(block(name))).keys()
    assert found.summary["grains"] == 1 and len(found.defects["id"]) == 0


def test_a_vacancy_in_a_small_cell_counts_once():
    atoms = CELLS["fcc"].repeat(3)
    del atoms[5]
    found = nital.crystal.detect(atoms)
    assert counts(found) == {"fcc": 95, "vacancy shell": 12} and found.summary["vacancies"] == 1


def gas():
    return Atoms("Ar400", np.random.default_rng(0).uniform(0, 60, (400, 3)), cell=[60] * 3, pbc=True)


@pytest.mark.parametrize(
    "atoms",
    [
        Atoms("Cu"),
        Atoms("Cu2", [(0, 0, 0), (2.5, 0, 0)]),
        gas(),
        graphene(size=(12, 12, 1), vacuum=8),
        fcc111("Cu", (12, 12, 1), vacuum=8),
    ],
    ids=["atom", "dimer", "gas", "graphene", "monolayer"],
)
def test_what_is_no_crystal_has_no_defect(atoms):
    found = nital.crystal.detect(atoms)
    assert counts(found).keys() <= {"surface", "disordered"}
    assert not any(found.summary[key] for key in ("grains", "line_length", "vacancies", "interstitials", "voids"))


def test_a_frame_gives_the_same_alone_and_in_a_trajectory():
    frames = [shaken(block("bcc"), 0.12), nital.read(NICKEL), block("C15")]
    together = nital.crystal.detect(frames)
    for frame, labelled in zip(frames, together.frames, strict=True):
        alone = nital.crystal.detect(frame).frames[0]
        assert all(np.array_equal(alone[name], labelled[name]) for name in ("class", "grain", "defect"))


def test_noise_is_removed_unless_that_is_turned_off():
    atoms = shaken(block("fcc"), 0.15)
    assert nital.crystal.detect(atoms).summary["denoised"]
    assert not nital.crystal.detect(atoms, no_denoise=True).summary["denoised"]


@pytest.mark.parametrize("temperature", [0, 700])
@pytest.mark.parametrize(
    ("element", "potential", "axis"), [("Cu", "Cu-Zhou2004", (1, 0, 0)), ("Fe", IRON, (0.75, 0.75, 0))]
)
def test_a_relaxed_vacancy_and_dumbbell(element, potential, axis, temperature):
    atoms = bulk(element, cubic=True).repeat(8)
    middle = np.linalg.norm(atoms.positions - atoms.cell.diagonal() / 2, axis=1).argmin()
    atoms.positions[0] = atoms.positions[middle] + axis
    atoms.positions[middle] -= axis
    summary = nital.crystal.detect(at_temperature(atoms, potential, temperature)).summary
    assert (summary["vacancies"], summary["interstitials"], summary["line_length"]) == (1, 1, 0)


@pytest.mark.parametrize("temperature", [0, 400])
def test_a_screw_dislocation_in_iron(temperature):
    axes = [[1, 1, -2], [-1, 1, 0], [1, 1, 1]]
    atoms = BodyCenteredCubic("Fe", directions=axes, size=(8, 14, 12), latticeconstant=2.855, pbc=(False, False, True))
    center = atoms.cell.diagonal() / 2 + [0.4, 0.67, 0]
    x, y, _ = (atoms.positions - center).T
    atoms.positions[:, 2] += 2.855 * np.sqrt(0.75) * np.arctan2(y, x) / (2 * np.pi)
    found = nital.crystal.detect(at_temperature(atoms[np.hypot(x, y) < 26], IRON, temperature))
    assert counts(found).keys() == {"surface", "bcc", "dislocation core"}
    assert found.summary["line_length"] == pytest.approx(atoms.cell[2, 2], rel=0.2)
    assert np.hypot(found.defects["x"] - center[0], found.defects["y"] - center[1]).max() < 5


def test_particles_are_twinned_fcc():
    icosahedron, decahedron = (Atoms(shape) for shape in (Icosahedron("Cu", 7), Decahedron("Cu", 6, 2, 1)))
    # Within its surface the icosahedron has five shells, of 12 corners, 30 edges and 20 faces each.
    expected = {"surface": 362, "fivefold axis": 1 + 12 * 5, "twin boundary": 30 * 10, "fcc": 20 * 10}
    assert counts(nital.crystal.detect(at_temperature(icosahedron, "Cu-Zhou2004", 500))) == expected
    assert counts(nital.crystal.detect(decahedron)).keys() == expected.keys()


@pytest.mark.parametrize("noise", [0, 0.1])
def test_rotation_scale_order_and_seed_change_nothing(noise):
    random = np.random.default_rng(0)
    positions = nital.read(NICKEL).positions
    positions += random.normal(0, noise, positions.shape)
    order = random.permutation(len(positions))
    before = nital.crystal.detect(positions)
    after = nital.crystal.detect(1.7 * Rotation.random(random_state=1).apply(positions)[order] + 40, seed=5)
    assert (before.names[order] == after.names).mean() > 0.999
    assert after.summary["line_length"] == pytest.approx(1.7 * before.summary["line_length"], rel=0.03)


def test_the_number_of_threads_changes_nothing():
    positions = nital.read(NICKEL).positions
    positions += np.random.default_rng(0).normal(0, 0.12, positions.shape)
    one, three = (nital.crystal.detect(positions, threads=threads) for threads in (1, 3))
    assert one.summary == three.summary and np.array_equal(one.labels, three.labels)
    np.testing.assert_equal(one.lines, three.lines)
