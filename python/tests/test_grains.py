"""Grains, boundaries, phases and strain against the crystals that were put together."""

import numpy as np
import pytest
from crystals import CELLS, ball, block, counts, joined, shaken, twinned
from scipy.spatial.transform import Rotation

import nital

CUBIC = Rotation.create_group("O")
RADIUS = 26
DISC = np.pi * RADIUS**2


def orientations(table):
    return Rotation.from_quat(np.column_stack([table[part] for part in ("qx", "qy", "qz", "qw")]))


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", ["fcc", "bcc", "diamond"])
def test_a_general_boundary(name, noise):
    turns = Rotation.random(2, random_state=3)
    found = nital.crystal.detect(shaken(joined(*(ball(name, RADIUS, turn) for turn in turns)), noise))
    assert list(found.grains["lattice"]) == [name, name] and found.summary["line_length"] == 0
    frame = found.frames[0]
    for turn, side in zip(turns, (-1, 1), strict=True):
        (grain,) = set(frame["grain"][side * frame.positions[:, 2] > 6])
        assert np.degrees((turn.inv() * orientations(found.grains)[grain - 1] * CUBIC).magnitude().min()) < 0.2
    angle = np.degrees((turns[0].inv() * turns[1] * CUBIC).magnitude().min())
    assert found.boundaries["angle"] == pytest.approx([angle], abs=0.3)
    assert found.boundaries["area"] == pytest.approx([DISC], rel=0.2)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(
    ("name", "plane", "kind"),
    [
        ("fcc", [1, 1, 1], "twin"),
        ("bcc", [1, 1, 2], "twin"),
        ("hcp", [1, 0, 1, 2], "twin"),
        ("hcp", [1, 0, 1, 1], "twin"),
        ("zinc", [1, 0, 1, 2], "twin"),
        ("fcc", [2, 1, 0], "sigma 5"),
        ("bcc", [1, 1, 4], "sigma 9"),
    ],
)
def test_special_boundaries_are_named(name, plane, kind, noise):
    normal = [plane[0], plane[1], plane[-1]] @ CELLS[name].cell.reciprocal()
    found = nital.crystal.detect(shaken(twinned(name, normal), noise))
    assert list(found.boundaries["kind"]) == [kind] and found.summary["grains"] == 2
    key, other = ("twin_area", "grain_boundary_area")[:: 1 if kind == "twin" else -1]
    assert found.summary[key] == pytest.approx(DISC, rel=0.25)
    assert found.summary[other] == found.summary["line_length"] == 0


def test_a_low_angle_boundary_is_a_wall_of_dislocations():
    halves = [ball("bcc", 34, Rotation.from_euler("x", angle, degrees=True)) for angle in (-4, 4)]
    found = nital.crystal.detect(nital.relax(joined(*halves), "Fe-Mendelev2003", tolerance=0.01).frame)
    assert list(found.boundaries["kind"]) == ["low-angle"]
    # Frank's formula gives the sum of Burgers vector times length in an area.
    angle = np.radians(found.boundaries["angle"][0])
    lines = found.dislocations
    assert abs(lines["bz"] @ lines["dx"]) == pytest.approx(np.pi * 32**2 * angle, rel=0.2)


def test_each_of_two_phases_is_analysed():
    atoms = joined(ball("fcc", RADIUS), ball("bcc", RADIUS, Rotation.random(random_state=2)))
    for height in (-13, 13):
        del atoms[int(np.linalg.norm(atoms.positions - [0, 0, height], axis=1).argmin())]
    found = nital.crystal.detect(shaken(atoms, 0.06))
    assert sorted(found.grains["lattice"]) == ["bcc", "fcc"] and found.summary["vacancies"] == 2
    assert list(found.boundaries["kind"]) == ["phase"] and np.isnan(found.boundaries["angle"][0])
    assert counts(found).keys() == {"surface", "fcc", "bcc", "phase boundary", "vacancy shell"}


def test_each_atom_has_the_strain_and_the_orientation_of_its_crystal():
    strain = np.array([[0.03, 0.01, 0], [0.01, -0.01, -0.02], [0, -0.02, -0.02]])
    turn = Rotation.from_rotvec([0.1, -0.2, 0.3])
    stretch = np.eye(3) + strain
    stretch /= np.linalg.det(stretch) ** (1 / 3)
    atoms = block("fcc")
    atoms.set_cell(turn.apply(np.array(atoms.cell)) @ stretch, scale_atoms=True)
    frame = nital.crystal.detect(atoms, properties=["site", "orientation", "strain"]).frames[0]
    green = (stretch @ stretch - np.eye(3)) / 2
    for name, index in {"xx": 0, "yy": 4, "zz": 8, "yz": 5, "xz": 2, "xy": 1}.items():
        np.testing.assert_allclose(frame[f"strain_{name}"], green.flat[index], atol=2e-4)
    assert np.degrees((turn.inv() * orientations(frame)).magnitude()).max() < 0.02
    assert set(frame["phase"]) == set(frame["site"]) == {1}
