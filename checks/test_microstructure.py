"""`crystal detect`, with no flags, on reference crystals whose microstructure is known."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, expectations, needs_data, nital

pytestmark = needs_data

NAMED_LATTICES = ["fcc", "hcp", "bcc", "diamond", "simple cubic"]


class Run:
    def __init__(self, path, folder):
        self.summary = nital("crystal", "detect", path, "-o", folder, "--format", "csv", "--no-report")
        self.atoms = pd.read_csv(folder / "atoms.csv")
        self.atoms["name"] = self.atoms["class"].map({entry["id"]: entry["name"] for entry in self.summary["classes"]})
        self.counts = self.atoms["name"].value_counts()
        self.lines = pd.read_csv(folder / "dislocations.csv")
        self.grains = pd.read_csv(folder / "grains.csv")
        self.boundaries = pd.read_csv(folder / "boundaries.csv")

    def host_atoms(self, lattice):
        name = "lattice site" if lattice in ("C15", "B19'") else lattice
        return self.counts[self.counts.index.str.contains(name)].sum()


def check_grains(run, lattices, disorientations):
    assert sorted(run.grains[run.grains.atoms >= 500].lattice) == sorted(lattices)
    inner = run.atoms[run.atoms.truth > 0]
    ours = inner.groupby("truth").grain.agg(lambda grains: grains.mode()[0])
    assert ours.is_unique and (inner.grain == inner.truth.map(ours)).mean() >= 0.98
    angles = {}
    for row in run.boundaries.itertuples():
        angles |= dict.fromkeys(permutations([row.grain_a, row.grain_b]), row.angle)
    for pair, angle in disorientations.items():
        assert angles[tuple(ours[int(grain)] for grain in pair.split("-"))] == pytest.approx(angle, abs=2), pair


@pytest.mark.parametrize(("name", "expected"), expectations("microstructure"), ids=lambda value: str(value)[:32])
def test_a_known_microstructure(name, expected, tmp_path):
    run = Run(DATA / "microstructure" / name, tmp_path)
    summary, host = run.summary, run.host_atoms(expected["lattice"])
    assert host > 0.4 * len(run.atoms)
    if expected["lattice"] in ("C15", "B19'"):
        assert not any(run.host_atoms(other) for other in NAMED_LATTICES)
    if "net_burgers_along_z" in expected:
        net = run.lines.dz @ run.lines[["bx", "by", "bz"]] / expected["height"]
        wanted = np.array(expected["net_burgers_along_z"])
        assert min(np.linalg.norm(net - sign * wanted) for sign in (1, -1)) < 0.06 * np.linalg.norm(wanted)
    for family, length in expected.get("lines", {}).items():
        assert summary["line_length_by_family"][family] == pytest.approx(length, rel=0.15)
        assert summary["line_length"] <= 1.3 * length
    if "line_length" in expected:
        assert summary["line_length"] == pytest.approx(expected["line_length"], abs=expected["line_length"] / 4 or 25)
    for key, tolerance in {"vacancies": 0.05, "interstitials": 0.05, "antisites": 0.05, "twin_area": 0.15}.items():
        if key in expected:
            assert summary[key] == pytest.approx(expected[key], rel=tolerance), key
    if "grain_lattices" in expected:
        check_grains(run, expected["grain_lattices"], expected["disorientations"])
    assert all(run.host_atoms(phase) >= 500 for phase in expected.get("phases", []))
    if "has_class" in expected:
        assert expected["has_class"] in run.counts
    assert host >= expected.get("least_share", 0.995 * expected.get("is_perfect", 0)) * len(run.atoms)
    if "excess_atoms" in expected:
        assert pd.read_csv(tmp_path / "defects.csv").excess_atoms.sum() == expected["excess_atoms"]


@pytest.mark.parametrize("path", sorted((DATA / "planted").glob("*.gz")), ids=lambda path: path.name)
def test_every_planted_atom_gets_the_right_name(path, tmp_path):
    atoms = Run(path, tmp_path).atoms
    host = {"cu": "fcc", "fe": "bcc", "mg": "hcp"}[path.name[:2]]
    truth = {host: 0, "stacking fault": 1, "twin boundary": 1, "vacancy shell": 2}
    assert (atoms["name"].map(truth) == atoms.truth).all()


@pytest.mark.parametrize("lattice", ["fcc", "bcc", "hcp"])
def test_superheated_copper_keeps_its_lattice(lattice, tmp_path):
    run = Run(DATA / "public" / f"graphite_Cu_3400K_{lattice}.dump", tmp_path)
    assert run.counts.to_dict() == {lattice: len(run.atoms)}


@pytest.mark.parametrize("path", ["faults/gas.dump.gz", "glass/cu50zr50.data"])
def test_a_gas_and_a_glass_have_no_crystal_and_no_defect(path, tmp_path):
    run = Run(DATA / path, tmp_path)
    assert set(run.counts.index) <= {"disordered", "surface"}
    assert [run.summary[key] for key in ("grains", "line_length", "vacancies", "interstitials", "voids")] == [0] * 5
