"""nital's potentials in ASE, and ASE's calculators in nital."""

import ase.io
import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.calculators.fd import calculate_numerical_forces, calculate_numerical_stress
from ase.calculators.lj import LennardJones
from ase.calculators.mixing import SumCalculator
from ase.cluster import Icosahedron
from ase.constraints import FixAtoms, FixBondLength, FixCartesian
from ase.filters import FrechetCellFilter
from ase.geometry import find_mic
from ase.optimize import BFGS
from ase.vibrations import Vibrations
from conftest import CUZR, run, with_vacancy

import nital
from nital.ase import Calculator

COPPER = "Cu-Zhou2004"


def test_ases_optimiser_reaches_the_minimum_of_relax():
    atoms = with_vacancy(3, noise=0.05)
    ours = nital.relax(atoms, COPPER)
    atoms.calc = Calculator(COPPER)
    BFGS(atoms, logfile=None).run(fmax=1e-5)
    assert atoms.get_potential_energy() == pytest.approx(ours.energy, abs=1e-8)
    np.testing.assert_allclose(atoms.positions, ours.frame.positions, atol=1e-4)


def test_forces_stress_and_hessian_are_ases_finite_differences(tmp_path):
    atoms = bulk("Cu", a=4.0).repeat(2)
    atoms.symbols[::2] = "Zr"
    atoms.rattle(0.1)
    atoms.calc = Calculator(CUZR)
    np.testing.assert_allclose(atoms.get_forces(), calculate_numerical_forces(atoms, 1e-5), atol=1e-4)
    np.testing.assert_allclose(atoms.get_stress(), calculate_numerical_stress(atoms, 1e-6), atol=1e-5)
    modes = Vibrations(atoms, name=tmp_path / "modes", delta=1e-4)
    modes.run()
    np.testing.assert_allclose(nital.Potential(CUZR).hessian(atoms), modes.get_vibrations().get_hessian_2d(), atol=0.05)


def test_an_optimisers_trial_may_overlap_atoms():
    atoms = Icosahedron("Cu", 2)
    atoms.positions[1] = atoms.positions[0] + 0.2
    assert Calculator("AgCu-Baletto2003").get_potential_energy(atoms) > 100
    with pytest.raises(nital.NitalError, match="overlap"):
        nital.energy(atoms, "AgCu-Baletto2003")


def test_a_calculator_relaxes_atoms_and_cell():
    atoms = with_vacancy(2, noise=0.05)
    ours = nital.relax(atoms, EMT(), cell=True, tolerance=1e-4)
    atoms.calc = EMT()
    BFGS(FrechetCellFilter(atoms), logfile=None).run(fmax=1e-4)
    assert ours.energy == pytest.approx(atoms.get_potential_energy(), abs=1e-6)
    assert ours.to_ase().get_volume() == pytest.approx(atoms.get_volume(), rel=1e-4)


def test_a_calculator_drives_the_search():
    found = nital.nano.search("Ar13", potential=LennardJones(rc=50), steps=8, keep=2, interval=1)
    # Wales and Doye (1997).
    assert found.energy == pytest.approx(-44.326801, abs=1e-5)
    assert (found.summary["motif"], found.summary["symmetry_order"]) == ("icosahedral", 120)


def test_indicators_by_differences_are_the_analytic_ones(small_glass):
    analytic, differenced = (nital.glass.indicators(small_glass, potential) for potential in (CUZR, Calculator(CUZR)))
    for name in ["energy", "bulk_modulus", "shear_modulus", "participation", "vmsd"]:
        assert np.linalg.norm(differenced[name] - analytic[name]) < 0.03 * np.linalg.norm(analytic[name]), name
    # The two share a pair's stress out differently, and agree on the sum.
    assert (differenced["pressure"] - analytic["pressure"]) @ analytic["volume"] == pytest.approx(0, abs=1)


def test_a_calculators_exception_reaches_the_caller():
    with pytest.raises(NotImplementedError, match="Zr"):
        nital.relax(Icosahedron("Zr", 2, latticeconstant=4.5), EMT())


def test_fixed_atoms_are_held_and_other_constraints_refused():
    atoms = with_vacancy(2, noise=0.05)
    atoms.set_constraint([FixAtoms([0]), FixCartesian([1], [False, False, True])])
    for found in [nital.relax(atoms, COPPER).to_ase(), nital.md(atoms, COPPER, steps=20, temperature=300).to_ase()[-1]]:
        moves = find_mic(found.positions - atoms.positions, atoms.cell)[0]
        assert (np.abs(moves[:2]) < 1e-12).tolist() == [[True] * 3, [False, False, True]]
        assert len(found.constraints) == 2
    atoms.set_constraint(FixBondLength(0, 1))
    with pytest.raises(nital.NitalError, match="FixBondLength"):
        nital.relax(atoms, COPPER)


def test_ase_reads_back_velocities_masses_energies_and_forces(tmp_path):
    atoms = with_vacancy(2, noise=0.05)
    atoms.set_masses(np.linspace(60, 70, len(atoms)))
    moving = nital.md(atoms, COPPER, steps=10, temperature=300, output=tmp_path / "t.xyz")
    back = ase.io.read(tmp_path / "t.xyz")
    assert back.get_kinetic_energy() == pytest.approx(moving.summary["kinetic_energy"], rel=1e-7)
    assert run("energy", tmp_path / "t.xyz", "--frames=-1", "--potential", COPPER, "-o", tmp_path / "e.xyz").stdout
    back, ours = ase.io.read(tmp_path / "e.xyz"), nital.energy(moving.frames[-1], COPPER)
    np.testing.assert_allclose(back.get_forces(), ours.forces, atol=1e-12)
    np.testing.assert_allclose(back.get_potential_energies(), ours.energies)
    assert back.get_potential_energy() == pytest.approx(ours.energy)


def test_a_run_resumes_only_on_a_calculator_that_computes_the_same(tmp_path):
    options = {"temperature": 300, "checkpoint_every": 2, "output": tmp_path / "t.xyz", "no_report": True}
    atoms = with_vacancy(2)
    nital.md(atoms, SumCalculator([EMT()]), steps=2, **options)
    with pytest.raises(nital.NitalError, match="calculator is not known to give the same"):
        nital.md(atoms, SumCalculator([LennardJones()]), steps=2, **options)
    assert nital.md(atoms, SumCalculator([EMT()]), steps=4, **options).summary["steps"] == 4


def test_the_calculator_follows_its_potential_and_its_atoms():
    calculator = Calculator(COPPER)
    crystal = with_vacancy(2, noise=0.05)
    calculator.get_potential_energy(crystal)
    calculator.set(potential=CUZR)
    strained, alloy, slab = (crystal.copy() for _ in range(3))
    strained.set_cell(0.9 * crystal.cell, scale_atoms=True)
    alloy.symbols[0] = "Zr"
    slab.pbc = [True, True, False]
    for atoms in [crystal, strained, alloy, slab, crystal[1:], crystal]:
        assert calculator.get_potential_energy(atoms) == pytest.approx(nital.energy(atoms, CUZR).energy, rel=1e-12)


class WithoutStress(Calculator):
    implemented_properties = ["energy", "forces"]


def test_a_calculator_without_stress_works_in_a_fixed_cell():
    atoms = with_vacancy(2, noise=0.05)
    relaxed = nital.relax(atoms, WithoutStress(COPPER))
    assert relaxed.stress is None and relaxed.energy == pytest.approx(nital.relax(atoms, COPPER).energy)
    assert nital.md(atoms, WithoutStress(COPPER), steps=5, temperature=300).summary["pressure"] is None
    with pytest.raises(nital.NitalError, match="needs the stress"):
        nital.relax(atoms, WithoutStress(COPPER), cell=True)


def test_a_calculator_predicts_with_a_direction(small_glass):
    analytic, differenced = (
        nital.glass.predict(small_glass, potential, direction="+xy") for potential in (CUZR, Calculator(CUZR))
    )
    assert np.corrcoef(analytic.softness, differenced.softness)[0, 1] > 0.99


class WithoutAtomEnergies(Calculator):
    implemented_properties = ["energy", "forces", "stress"]


def test_a_calculator_drives_a_whole_glass_study():
    quick = {"atoms": 100, "rate": 1e15, "melt_time": 0, "timestep": 0.008, "samples": 2, "directions": 1}
    with pytest.warns(nital.NitalWarning, match="no energies of single atoms"):
        scores = nital.glass.study(potential=WithoutAtomEnergies(CUZR), quiet=True, **quick)
    assert scores.summary["events"] == 2 and len(scores.auc) == 8
