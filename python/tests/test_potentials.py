"""Zhou2004, ADP and NEP against finite differences and the conservation of energy, and in each study."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from conftest import run
from scipy.optimize import brentq

import nital


def nep_text(version="nep4_zbl", l_max="4 2 1", seed=0):
    """A model of Cu and Ag with random weights."""
    degree, four, five = map(int, l_max.split())
    inputs, neurons = 4 + 3 * (degree + (four > 0) + five), 11
    networks = 1 if version.startswith("nep3") else 2
    count = networks * neurons * (inputs + 2) + 1 + 4 * (4 * 7 + 3 * 6) + inputs
    zbl = ["zbl 1.4 2.6"] if version.endswith("zbl") else []
    header = [f"{version} 2 Cu Ag", *zbl, "cutoff 5.5 4.2 90 50", "n_max 3 2", "basis_size 6 5", f"l_max {l_max}"]
    values = np.random.default_rng(seed).normal(scale=0.25, size=count)
    return "\n".join([*header, f"ANN {neurons} 0", *(f"{value:.7e}" for value in values), ""])


def adp_text():
    """Copper and silver with smooth functions, all different."""
    r, density = np.arange(2000) * 0.0025, np.arange(2000) * 0.005
    taper = np.clip(1 - (r / 4.9) ** 2, 0, None) ** 4
    lines = ["", "", "", "2 Cu Ag", "2000 0.005 2000 0.0025 4.9"]
    for header, size in [("29 63.546", 1.0), ("47 107.87", 1.2)]:
        lines += [header, *(0.1 * size * density**2 - 1.3 * density), *(size * taper)]
    for size in (1.0, 1.1, 1.3):
        lines += list(size * r * 9000 * np.exp(-4 * r) * taper)
    for size in (0.1, -0.07, 0.05, 0.03, 0.02, -0.04):
        lines += list(size * taper)
    return "\n".join(map(str, lines)) + "\n"


@pytest.fixture(params=["Zhou2004", "model.adp", "nep.txt"])
def potential(request, tmp_path):
    if request.param == "Zhou2004":
        return nital.Potential(request.param)
    (tmp_path / request.param).write_text(adp_text() if "adp" in request.param else nep_text())
    return nital.Potential(tmp_path / request.param)


def alloy(repeats):
    atoms = bulk("Cu", a=3.8, cubic=True).repeat(repeats)
    atoms.symbols[::3] = "Ag"
    atoms.set_cell(atoms.cell @ np.array([[1, 0.1, 0], [0, 1, -0.05], [0.02, 0, 1]]), scale_atoms=True)
    atoms.rattle(0.1, rng=np.random.default_rng(1))
    return atoms


@pytest.mark.parametrize("repeats", [(1, 1, 2), (3, 3, 2)])
def test_forces_and_stress_are_the_slopes_of_the_energy(potential, repeats):
    atoms, rng = alloy(repeats), np.random.default_rng(2)
    found, move, strain = potential.evaluate(atoms), rng.normal(size=(len(atoms), 3)), rng.normal(size=(3, 3))

    def slope(move, strain, step=1e-5):
        maps = [(np.eye(3) + side * strain, side * move) for side in (-step, step)]
        copies = [Atoms(atoms.symbols, atoms.positions @ a + b, cell=atoms.cell @ a, pbc=True) for a, b in maps]
        return np.diff([potential.evaluate(copy).energy for copy in copies])[0] / (2 * step)

    assert slope(move, 0 * strain) == pytest.approx(-(found.forces * move).sum(), rel=1e-5)
    voigt = (strain + strain.T - np.diag(strain.diagonal()))[[0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]]
    assert slope(0 * move, strain) == pytest.approx(found.stress @ voigt * atoms.get_volume() / 160.21766, rel=1e-5)
    turned = atoms[::-1]
    turned.rotate(50, [1, 2, 3], rotate_cell=True)
    assert potential.evaluate(turned).energy == pytest.approx(found.energy, abs=1e-9)


def test_dynamics_conserves_the_energy_on_any_threads(potential):
    options = {"steps": 300, "every": 30, "timestep": 0.001, "ensemble": "nve", "temperature": 300, "quiet": True}
    one, two = (nital.md(alloy((3, 3, 3)), potential, threads=threads, **options).thermo for threads in (1, 2))
    assert np.ptp(one["potential_energy"] + one["kinetic_energy"]) < 0.002 * np.ptp(one["kinetic_energy"])
    assert list(one["potential_energy"]) == list(two["potential_energy"])


def test_a_bad_model_is_refused_by_name(tmp_path):
    text = nep_text()
    for changed, message in [
        (text[: len(text) // 2].rsplit("\n", 1)[0], "cut short"),
        (text + "1.0\n", "goes on after"),
        (text.replace("nep4_zbl", "nep4_dipole"), "`nep4_dipole`"),
        (text.replace("zbl 1.4 2.6", "zbl 0 0"), "flexible ZBL"),
        (text.replace("90 50", "90 50 2.5 2 0.65"), "cutoffs for each element"),
    ]:
        (tmp_path / "nep.txt").write_text(changed)
        with pytest.raises(nital.NitalError, match=message):
            nital.Potential(tmp_path / "nep.txt")
    (tmp_path / "nep.txt").write_text(text)
    with pytest.raises(nital.NitalError, match="has no Au; it covers Cu, Ag"):
        nital.energy(bulk("Au"), tmp_path / "nep.txt")


def test_the_mixing_rule_is_the_default_only_where_nothing_else_is():
    for formula, name in [("Pt7Ni6", "Zhou2004"), ("Ag7Cu6", "AgCu-Baletto2003")]:
        assert nital.nano.search(formula, rounds=1, quiet=True).summary["settings"]["potential"] == name
    # The published cohesive energies, at the published lattice constants.
    for symbol, lattice, constant, energy in [("Cu", "fcc", 3.615, 3.54), ("W", "bcc", 3.165, 8.76)]:
        assert nital.energy(bulk(symbol, lattice, a=constant), "Zhou2004").energy == pytest.approx(-energy, abs=2e-3)


@pytest.mark.parametrize(("axis", "ensemble"), [(5, "nvt"), (2, "nvt"), (0, "npt")])
def test_a_cell_that_is_deformed_gives_the_static_elastic_constants(axis, ensemble):
    def stress(gradient):
        strained = bulk("Ni", a=3.52, cubic=True)
        strained.set_cell(strained.cell @ (np.eye(3) + gradient), scale_atoms=True)
        return nital.energy(strained, "Ni-Adams1989").stress

    # In a tensile test the sides give way until they carry nothing.
    side = brentq(lambda side: stress(np.diag([0.004, side, side]))[1], -0.004, 0)
    gradient = {5: np.diag([0.004, 0], -1), 2: np.diag([0, 0, 0.004]), 0: np.diag([0.004, side, side])}[axis]
    modulus = stress(gradient)[axis] / 0.004
    options = {"ensemble": ensemble, "temperature": 2, "final_temperature": 1, "cell": "axes", "barostat_time": 0.2}
    nickel = bulk("Ni", a=3.52, cubic=True).repeat(3)
    found = nital.md(
        nickel, "Ni-Adams1989", steps=2000, every=5, strain_rates=list(1e9 * np.eye(6)[axis]), quiet=True, **options
    )
    thermo, cell = found.thermo, found.to_ase()[-1].cell / nickel.cell[0, 0]
    assert thermo["strain"][-1] == pytest.approx(0.004)
    assert (cell[1, 0] if axis == 5 else cell[axis, axis] - 1) == pytest.approx(0.004)
    assert np.polyfit(thermo["strain"], thermo["stress"], 1)[0] == pytest.approx(modulus, rel=0.01)
    np.testing.assert_allclose(thermo["target_temperature"], 2 - thermo["step"] / 2000)


def test_a_frame_too_large_for_lists_has_the_values_of_its_cell():
    cell, potential = alloy((2, 2, 2)), nital.Potential("Zhou2004")
    small, large = potential.evaluate(cell), potential.evaluate(cell.repeat(19))
    np.testing.assert_allclose(large.energies, np.tile(small.energies, 19**3), atol=1e-10, rtol=0)
    np.testing.assert_allclose(large.forces, np.tile(small.forces, (19**3, 1)), atol=1e-10, rtol=0)
    np.testing.assert_allclose(large.stress, small.stress, atol=1e-8)
    # The totals and the forces of dynamics come from other kernels than the values of single atoms.
    thermo = nital.md(cell.repeat(19), potential, steps=1, ensemble="nve", temperature=1, quiet=True).thermo
    assert thermo["potential_energy"][0] == pytest.approx(19**3 * small.energy, rel=1e-11)
    assert max(thermo["force_error"]) < 1e-4


@pytest.mark.parametrize("repeats", [(1, 1, 2), (8, 8, 7)])
def test_the_kernels_agree_with_the_values_of_single_atoms(potential, repeats, tmp_path):
    atoms = alloy(repeats)
    atoms.write(tmp_path / "alloy.xyz")
    plain = potential.evaluate(tmp_path / "alloy.xyz")
    totals = json.loads(run("energy", tmp_path / "alloy.xyz", "--potential", os.fspath(potential), "--json").stdout)
    assert totals["energy"] == pytest.approx(plain.energies.sum(), rel=1e-12)
    assert totals["max_force"] == pytest.approx(np.linalg.norm(plain.forces, axis=1).max(), rel=1e-11)
    np.testing.assert_allclose(totals["stress"], plain.stress, atol=1e-9)
    thermo = nital.md(atoms, potential, steps=100, every=20, ensemble="nve", temperature=900, quiet=True).thermo
    assert max(thermo["force_error"]) < 1e-4


def test_only_funcfl_tables_of_different_elements_are_joined(tmp_path):
    nickel = Path(__file__).parents[2] / "crates" / "nital-sim" / "potentials" / "Ni_u6.eam.gz"
    (tmp_path / "model.adp").write_text(adp_text())
    for other, message in [(nickel, "two of the tables are for Ni"), (tmp_path / "model.adp", "model.adp is none")]:
        with pytest.raises(nital.NitalError, match=message):
            nital.Potential(f"{nickel},{other}")


def test_a_barostat_holds_a_crystal_near_zero_kelvin():
    nickel = bulk("Ni", a=3.53, cubic=True).repeat(3)
    thermo = nital.md(nickel, "Ni-Adams1989", steps=2000, ensemble="npt", temperature=0.1, quiet=True).thermo
    np.testing.assert_allclose(np.cbrt(thermo["volume"]) / 3, 3.52, atol=0.015)
