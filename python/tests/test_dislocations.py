"""Lines and Burgers vectors against the dislocations that were put in."""

import numpy as np
import pytest
from conftest import NICKEL
from crystals import CELLS, block, shaken, with_dislocation

import nital

A = {name: atoms.cell.lengths()[0] for name, atoms in CELLS.items()}
C = CELLS["hcp"].cell[2, 2] / A["hcp"]
#: The Burgers vector over a, the line, and the glide plane's normal; then the family and the character.
STRAIGHT = [
    ("fcc", [0.5, -0.5, 0], [1, -1, 0], [1, 1, 1], "1/2<110>", "screw"),
    ("fcc", [0.5, -0.5, 0], [1, 1, -2], [1, 1, 1], "1/2<110>", "edge"),
    ("fcc", [0.5, -0.5, 0], [1, 0, -1], [1, 1, 1], "1/2<110>", "mixed"),
    ("fcc", [1 / 6, 1 / 6, -1 / 3], [1, -1, 0], [1, 1, 1], "1/6<112>", "edge"),
    ("bcc", [0.5, 0.5, 0.5], [1, 1, 1], [1, -1, 0], "1/2<111>", "screw"),
    ("bcc", [0.5, 0.5, 0.5], [1, 1, -2], [1, -1, 0], "1/2<111>", "edge"),
    ("bcc", [1, 0, 0], [0, 0, 1], [0, 1, 0], "<100>", "edge"),
    ("hcp", [1, 0, 0], [0, 0, 1], [0, 1, 0], "1/3<1-210>", "edge"),
    ("hcp", [0, 0, C], [0, 0, 1], [0, 1, 0], "<0001>", "screw"),
    ("zinc", [1, 0, 0], [1, 0, 0], [0, 0, 1], "1/3<1-210>", "screw"),
    ("diamond", [0.5, -0.5, 0], [1, -1, 0], [1, 1, 1], "1/2<110>", "screw"),
    ("simple cubic", [1, 0, 0], [0, 0, 1], [0, 1, 0], "<100>", "edge"),
    ("B2", [1, 0, 0], [1, 0, 0], [0, 1, 1], "<100>", "screw"),
    ("A15", [1, 0, 0], [1, 0, 0], [0, 1, 0], "<100>", "screw"),
]


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("name", "burgers", "line", "normal", "family", "character"), STRAIGHT)
def test_a_straight_dislocation(name, burgers, line, normal, family, character, noise):
    atoms, vector = with_dislocation(name, A[name] * np.array(burgers), line, normal)
    found = nital.crystal.detect(shaken(atoms, noise))
    lines = found.dislocations
    vectors = np.column_stack([lines[part] for part in ("bx", "by", "bz")])
    # Each plane across the ball of 54 Å cuts the whole Burgers vector. In OVITO's sense, which is
    # nital's, that is against the jump of the displacement.
    for height in (-17, 0, 17):
        ends = np.array([[line[0, 2], line[-1, 2]] for line in found.lines.values()])
        np.testing.assert_allclose(
            np.diff(ends > height + 0.5, axis=1).T * np.sign(lines["dz"]) @ vectors, [-vector], atol=0.06
        )
    assert max(np.hypot(*line[:, :2].T).max() for line in found.lines.values()) < 5
    # Noise can open the core of a perfect fcc dislocation into its partials.
    if not (noise and name == "fcc"):
        assert (list(lines["family"]), list(lines["character"])) == ([family], [character])
        assert lines["length"][0] == pytest.approx(abs(lines["dz"][0]), rel=0.03)
    assert found.summary["grains"] == 1 and found.summary["vacancies"] == found.summary["interstitials"] == 0


def test_a_slip_plane_holds_the_line_and_its_burgers_vector():
    found = nital.crystal.detect(NICKEL)
    lines = found.dislocations
    for index, (burgers, plane) in enumerate(zip(lines["burgers"], lines["slip_plane"], strict=True)):
        normal = np.array(plane.strip("()").split(), dtype=int)
        assert set(np.abs(normal)) == {1} and normal @ np.array(burgers[4:-1].split(), dtype=int) == 0
        # The cube's axes are the sample's.
        edges = np.array([found.grains[edge][0] for edge in "abc"])
        assert np.std(found.lines[0, index + 1] @ (normal / edges) / np.linalg.norm(normal / edges)) < 1
    np.testing.assert_allclose(lines["edge_length"] + lines["screw_length"], lines["length"], atol=0.002)


@pytest.mark.parametrize("temperature", [0, 600])
def test_an_interstitial_loop_in_iron_has_its_atoms_counted(temperature):
    atoms = block("bcc", 42)
    axis, step = np.ones(3) / np.sqrt(3), 2.87 * np.sqrt(0.75)
    offsets = atoms.positions - atoms.cell.diagonal() / 2 - 0.1
    height = offsets @ axis
    inside = np.linalg.norm(offsets - np.outer(height, axis), axis=1) < 9.5
    disc = atoms[inside & (np.abs(height) < step / 2)]
    push = np.where(height > -step / 2, 0.5, -0.5) * step * np.clip(1 - np.abs(height) / 18, 0, 1)
    atoms.positions += np.outer(inside * push, axis)
    disc.positions -= axis * step / 2
    frame = nital.relax(atoms + disc, "Fe-Mendelev2003", tolerance=0.01).frame
    if temperature:
        frame = nital.md(frame, "Fe-Mendelev2003", steps=200, temperature=temperature, no_report=True).frames[-1]
    found = nital.crystal.detect(frame)
    assert (list(found.dislocations["family"]), list(found.dislocations["closed"])) == (["1/2<111>"], ["true"])
    assert found.summary["line_length"] == pytest.approx(2 * np.pi * 9.5, rel=0.15)
    assert (list(found.defects["excess_atoms"]), found.summary["loops"]) == ([len(disc)], 1)


def test_burgers_vectors_add_to_zero_at_each_junction_of_a_tangle():
    atoms = block("fcc", 44)
    # Vacancies on this scale collapse into loops and tetrahedra that meet.
    offsets = atoms.positions - atoms.cell.diagonal() / 2
    for normal, center in [([1, 1, 1], [0, 0, 0]), ([1, -1, 1], [6, 5, -7])]:
        height = (offsets - center) @ normal / np.sqrt(3)
        is_kept = (np.abs(height - 0.3) > 1.04) | (np.linalg.norm(offsets - center, axis=1) > 11)
        squeeze = np.sign(height - 0.3) * np.exp(-((np.linalg.norm(offsets - center, axis=1) / 14) ** 4))
        atoms.positions -= np.outer(squeeze, normal) / np.sqrt(3)
        atoms, offsets = atoms[is_kept], offsets[is_kept]
    hot = nital.md(
        nital.relax(atoms, "Cu-Zhou2004", tolerance=0.05).frame,
        "Cu-Zhou2004",
        steps=600,
        temperature=700,
        no_report=True,
    )
    found = nital.crystal.detect(hot.frames[-1])
    lines = found.dislocations
    vectors = np.column_stack([lines[part] for part in ("bx", "by", "bz")])
    assert found.summary["junctions"] >= 4
    for junction in range(1, found.summary["junctions"] + 1):
        signs = (lines["start_junction"] == junction).astype(int) - (lines["end_junction"] == junction)
        assert np.linalg.norm(signs @ vectors) < 0.01


def test_the_vtk_file_holds_the_lines(tmp_path):
    found = nital.crystal.detect(NICKEL, output=tmp_path, no_report=True)
    blocks = (tmp_path / "dislocations.vtk").read_text().split("\n\n")
    points = np.loadtxt(blocks[0].splitlines()[5:])
    cells = [[int(word) for word in row.split()] for row in blocks[1].splitlines()[1:]]
    assert blocks[1].startswith(f"CELLS {len(cells)} {sum(map(len, cells))}\n")
    for (count, *indices), line in zip(cells, found.lines.values(), strict=True):
        assert count == len(indices) and np.array_equal(points[indices], line)
