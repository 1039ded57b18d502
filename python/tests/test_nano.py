"""Large particles, chemical ordering and melting, against built particles, enumeration and published values."""

from itertools import combinations

import numpy as np
import pytest
from ase import Atoms
from ase.calculators.emt import EMT
from ase.cluster import Decahedron, Icosahedron, Octahedron
from ase.units import kB
from conftest import contents, run

import nital

AGCU, PDPT = "AgCu-Baletto2003", "PdPt-Genoa"
QUIET = {"quiet": True, "no_report": True}


def relaxed(atoms, potential):
    return nital.relax(atoms, potential, tolerance=1e-5, quiet=True).energy


def all_orderings(shape, host, guest, count, potential):
    """The sites of the guests in each ordering, and its relaxed energy."""
    choices = list(combinations(range(len(shape)), count))
    symbols = [[guest if site in chosen else host for site in range(len(shape))] for chosen in choices]
    return choices, np.array([relaxed(Atoms(own, shape.positions), potential) for own in symbols])


@pytest.mark.parametrize(
    ("formula", "particle"),
    [("Cu561", Icosahedron("Cu", 6)), ("Ag520", Decahedron("Ag", 3, 4, 2)), ("Pt1289", Octahedron("Pt", 13, 4))],
)
def test_a_search_matches_a_textbook_particle(formula, particle):
    potential = PDPT if "Pt" in formula else AGCU
    assert particle.get_chemical_formula() == formula
    found = nital.nano.search(formula, potential=potential, rounds=3, keep=1, **QUIET)
    assert found.energy < relaxed(particle, potential) + 1e-4
    assert found.energy == pytest.approx(relaxed(found.best, potential), abs=1e-4)


def test_a_large_search_resumes_to_the_same_result_on_any_number_of_threads(tmp_path):
    nital.nano.search("Ag200Cu280", rounds=3, keep=2, threads=1, output=tmp_path / "whole", **QUIET)
    for rounds in (1, 3):
        found = nital.nano.search("Ag200Cu280", rounds=rounds, keep=2, threads=3, output=tmp_path / "parts", **QUIET)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    assert (found.summary["core"], found.summary["shell"]) == ("Cu", "Ag")


@pytest.mark.parametrize(
    ("shape", "host", "guest", "count", "potential"),
    [(Icosahedron("Pd", 2), "Pd", "Pt", 5, PDPT), (Octahedron("Cu", 4, 1), "Cu", "Au", 2, "AuCu-Genoa")],
)
def test_the_ordering_is_the_best_of_all(shape, host, guest, count, potential):
    _, energies = all_orderings(shape, host, guest, count, potential)
    found = nital.nano.order(shape, composition=f"{host}{len(shape) - count}{guest}{count}", **QUIET)
    assert found.energy == pytest.approx(energies.min(), abs=1e-5)
    assert np.abs(found.best.positions - shape.positions).max() < 0.7


def test_the_equilibrium_has_the_boltzmann_weights():
    shape, temperature = Icosahedron("Pd", 2), 1500
    choices, energies = all_orderings(shape, "Pd", "Pt", 3, PDPT)
    weights = np.exp((energies.min() - energies) / (kB * temperature))
    found = nital.nano.order(shape, composition="Pd10Pt3", temperature=temperature, rounds=6, **QUIET)
    assert found.summary["equilibrium"]["mean_energy"] == pytest.approx(
        np.average(energies, weights=weights), abs=0.004
    )
    in_center = np.average([0 in chosen for chosen in choices], weights=weights)
    assert found.depths["Pt"][1] == pytest.approx(in_center, abs=0.015)


def test_sites_are_counted_by_kind_and_depth():
    octahedron = nital.nano.order(Octahedron("Pt", 10, 3), composition="Pd272Pt314", rounds=2, **QUIET)
    counts = dict(zip(octahedron.sites["site"], octahedron.sites["sites"], strict=True))
    assert [counts[kind] for kind in ("vertex", "edge", "(100) facet", "(111) facet")] == [24, 72, 24, 152]
    assert octahedron.depths["Pd"][0] == 272
    icosahedron = nital.nano.order(Icosahedron("Pt", 4), composition="Pd12Pt135", rounds=1, **QUIET)
    assert list(icosahedron.sites["sites"][:3]) == [12, 60, 20] and list(icosahedron.depths["sites"]) == [92, 42, 12, 1]


def test_a_core_and_its_shell_are_named():
    for formula, ordering, words in [
        ("Pd42Pt13", "core-shell", "Pt core, Pd shell"),
        ("PdPt54", "core-shell", "Pd core, Pt shell"),
        ("Ag6Cu49", "decorated", "Cu with Ag at the surface"),
    ]:
        found = nital.nano.order(Icosahedron("Pt", 3), composition=formula, rounds=2, **QUIET).summary
        assert (found["ordering"], found["ordering_in_words"], found["core"]) == (ordering, words, words[:2])


def test_thirteen_lennard_jones_atoms_melt_as_published():
    found = nital.nano.melt("Ar13", potential="lj", rounds=8, **QUIET)
    assert found.converged and found.melting_point * kB == pytest.approx(0.29, rel=0.03)
    cold = {name: found.caloric[name][0] for name in ("temperature", "potential_energy")}
    assert (cold["potential_energy"] + 44.326801) / (kB * cold["temperature"]) == pytest.approx(33 / 2, rel=0.08)
    slopes = np.gradient(found.caloric["energy"], found.caloric["temperature"])
    np.testing.assert_allclose(slopes[1:-1], found.caloric["heat_capacity"][1:-1], rtol=0.01)


def test_melting_says_when_it_has_not_converged(tmp_path):
    Icosahedron("Cu", 3).write(tmp_path / "particle.xyz")
    done = run(
        "nano", "melt", tmp_path / "particle.xyz", "--max-temperature", 300, "--rounds", 1, "-o", tmp_path / "out"
    )
    assert done.returncode == 0 and "has not converged" in done.stderr and "has not converged" in done.stdout


def test_elements_that_trade_places_freely_are_not_taken_for_a_melt():
    particle = Icosahedron("Ag", 3)
    particle.symbols[::2] = "Au"
    caloric = nital.nano.melt(particle, potential="Zhou2004", rounds=1, **QUIET).caloric
    # A liquid lies well above the 3k per atom of a harmonic solid.
    assert caloric["heat_capacity_per_atom"].max() > 4.5 and caloric["temperature"][-1] > 500


def test_a_second_potential_relaxes_the_best_isomers(tmp_path):
    found = nital.nano.sweep("Ag,Cu", 13, stride=4, rounds=1, refine_with=EMT(), output=tmp_path, quiet=True)
    table, mixing = found.table("refined.csv"), found.table("refined_mixing.csv")
    for frame, energy in zip(nital.read_frames(tmp_path / "refined.xyz"), table["refined_energy"], strict=True):
        atoms = frame.to_ase()
        atoms.calc = EMT()
        assert atoms.get_potential_energy() == pytest.approx(energy, abs=1e-5) and abs(atoms.get_forces()).max() < 2e-3
    np.testing.assert_allclose(mixing["mixing_energy"], found.mixing_energies, atol=1e-4)
    line = np.interp(mixing["m"], [0, 13], mixing["refined_energy"][[0, -1]])
    np.testing.assert_allclose(mixing["refined_mixing_energy"], mixing["refined_energy"] - line, atol=1e-9)


def test_a_map_has_the_known_motifs():
    found = nital.nano.map("Ar", potential="lj", sizes=[75, 38, 55], rounds=6, quiet=True).table("map.csv")
    assert list(found["motif"]) == ["fcc", "icosahedral", "decahedral"] and found["gap"].min() > 0.5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("order PARTICLE", "nothing to order"),
        ("order PARTICLE --composition Ag20Cu40", "60 atoms and the shape has 55 sites"),
        ("melt nowhere.xyz", "neither a file nor a formula"),
        ("melt Cu4", "at least 6 atoms"),
        ("search Cu10001", "2 to 10000 atoms"),
        ("search Rh6000", "with a cutoff"),
        ("search Ag9Cu4 --refine-with Ni-Adams1989", "has no Ag"),
        ("study Ag,Cu --atoms 2000", "at most 1500 atoms"),
    ],
)
def test_what_cannot_be_done_is_refused(words, message, tmp_path):
    Icosahedron("Cu", 3).write(tmp_path / "particle.xyz")
    words = [tmp_path / "particle.xyz" if word == "PARTICLE" else word for word in words.split()]
    done = run("nano", *words, "-o", tmp_path / "out")
    assert done.returncode == 1 and message in done.stderr
