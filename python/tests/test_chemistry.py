"""Chemical order, solutes and the choice of types."""

import numpy as np
import pytest
from ase import Atoms
from crystals import CELLS, block, counts, shaken

import nital

ORDERS = {"B2": "B2 bcc", "L12": "L12 fcc", "L10": "L10 fcc", "D03": "D03 bcc", "L21": "L21 bcc", "D022": "ordered fcc"}


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("order", ORDERS)
def test_an_order_is_named_and_its_antisites_are_counted(order, noise):
    atoms = block(order)
    swapped = np.random.default_rng(1).choice(len(atoms), 9, replace=False)
    for row in swapped:
        atoms.symbols[row] = min(set(atoms.symbols) - {atoms.symbols[row]})
    found = nital.crystal.detect(shaken(atoms, noise))
    assert counts(found) == {ORDERS[order]: len(atoms) - 9, "antisite": 9} and found.summary["antisites"] == 9
    assert set(np.flatnonzero(found.names == "antisite")) == set(swapped)
    assert list(found.grains["lattice"]) == [ORDERS[order]]


@pytest.mark.parametrize(("order", "shift"), [("B2", [0.5, 0.5, 0.5]), ("L12", [0.5, 0.5, 0]), ("L12", [0.5, 0, 0.5])])
def test_antiphase_boundaries(order, shift):
    atoms = CELLS[order].repeat((7, 7, 14))
    # Half of the crystal has the types of a copy that is shifted by a vector of its lattice.
    sites = atoms.get_scaled_positions() * [7, 7, 14]
    for row in np.flatnonzero(sites[:, 2] > 6.9):
        apart = (CELLS[order].get_scaled_positions() - sites[row] - shift + 0.5) % 1 - 0.5
        atoms.symbols[row] = CELLS[order].symbols[np.linalg.norm(apart, axis=1).argmin()]
    found = nital.crystal.detect(shaken(atoms, 0.08))
    assert counts(found).keys() == {ORDERS[order], "antiphase boundary"}
    assert found.summary["antiphase_boundary_area"] == pytest.approx(2 * atoms.cell[0, 0] ** 2, rel=0.15)


def test_warren_cowley_parameters_are_those_of_a_plain_count():
    from ase.neighborlist import neighbor_list

    atoms = block("fcc", 28)
    atoms.symbols = np.random.default_rng(0).choice(["Ni", "Co", "Cr"], len(atoms), p=[0.5, 0.3, 0.2])
    found = nital.crystal.detect(shaken(atoms, 0.08))
    assert counts(found) == {"fcc": len(atoms)}
    first, second, distances = neighbor_list("ijd", atoms, 3.9)
    table, symbols = found.short_range_order, np.array(atoms.symbols)
    assert len(table["alpha"]) == 2 * 3 * 3
    for shell, center, neighbor, alpha in zip(
        *(table[name] for name in ("shell", "center", "neighbor", "alpha")), strict=True
    ):
        pairs = (symbols[first] == center) & ((distances > 3) == (shell == 2))
        assert alpha == pytest.approx(
            1 - np.mean(symbols[second[pairs]] == neighbor) / np.mean(symbols == neighbor), abs=1e-4
        )


@pytest.mark.parametrize(
    ("host", "site", "count"),
    [("fcc", [0.5, 0, 0], 1), ("fcc", [0.25] * 3, 60), ("bcc", [0.5, 0.25, 0], 25), ("hcp", [2 / 3, 1 / 3, 0.25], 30)],
)
def test_solutes_are_recognised_unasked(host, site, count):
    atoms = block(host)
    corners = atoms.positions[:: len(CELLS[host])]
    chosen = corners[np.random.default_rng(2).choice(len(corners), count, replace=False)]
    found = nital.crystal.detect(shaken(atoms + Atoms(f"H{count}", chosen + site @ CELLS[host].cell), 0.07))
    assert counts(found) == {host: len(atoms), "interstitial": count}
    assert found.summary["interstitials"] == count and set(found.names[-count:]) == {"interstitial"}


def test_types_leaves_the_other_atoms_out():
    atoms = block("B2")
    del atoms[[0, 301]]
    for types in (["Al"], [1]):
        found = nital.crystal.detect(atoms, types=types)
        half = len(atoms) // 2
        assert counts(found) == {"simple cubic": half - 6, "vacancy shell": 6, "ignored": half}
        assert set(atoms.symbols[found.names == "ignored"]) == {"Ni"}
    with pytest.raises(nital.NitalError, match="leaves no atom"):
        nital.crystal.detect(atoms, types=["Zr"])
