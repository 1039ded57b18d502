"""Zhou2004, ADP and joined funcfl tables against LAMMPS, and NEP against mdapy."""

import gzip
import subprocess
import sys

import ase.io
import mdapy
import numpy as np
import pytest
from ase.build import bulk
from conftest import DATA, ROOT, needs_data
from conftest import nital as command

import nital

sys.path.append(str(ROOT / "python" / "tests"))
from test_potentials import nep_text  # noqa: E402

TABLES = "/usr/share/lammps/potentials"


def alloy(elements, repeats, constant=3.9, noise=0.12):
    atoms = bulk("Cu", a=constant, cubic=True).repeat(repeats)
    rng = np.random.default_rng(len(atoms))
    atoms.symbols = rng.permutation(np.resize(elements, len(atoms)))
    atoms.set_cell(atoms.cell @ np.array([[1, 0, 0], [0.1, 1, 0], [-0.04, 0.07, 1]]), scale_atoms=True)
    atoms.rattle(noise, rng=rng)
    return atoms


@pytest.mark.parametrize("repeats", [(3, 3, 3), (2, 1, 1)])
@pytest.mark.parametrize(
    ("ours", "style", "table", "elements", "tolerance"),
    [
        ("Zhou2004", "eam/alloy", "CuTa.eam.alloy", ["Cu", "Ta"], 1e-4),
        (f"{TABLES}/AlCu.adp", "adp", "AlCu.adp", ["Cu", "Al"], 1e-9),
        (f"{TABLES}/Ni.adp", "adp", "Ni.adp", ["Ni"], 1e-9),
        (f"{TABLES}/Cu_u3.eam,{TABLES}/Pt_u3.eam,{TABLES}/Ni_smf7.eam", "eam", "", ["Cu", "Pt", "Ni"], 1e-9),
    ],
)
def test_each_atom_has_lammpss_energy_and_force(ours, style, table, elements, tolerance, repeats, tmp_path):
    atoms = alloy(elements, repeats)
    atoms.write(tmp_path / "a.data", format="lammps-data", specorder=elements)
    tables = [f"{kind} {kind} {path}" for kind, path in enumerate(ours.split(","), 1)]
    coefficients = "\npair_coeff ".join([f"* * {TABLES}/{table} {' '.join(elements)}"] if table else tables)
    script = f"""units metal\nread_data a.data\npair_style {style}\npair_coeff {coefficients}
        compute e all pe/atom\ndump 1 all custom 1 out c_e fx fy fz\ndump_modify 1 sort id format float %.17g\nrun 0\n"""
    subprocess.run(["lmp", "-screen", "none", "-log", "none"], input=script, text=True, cwd=tmp_path, check=True)
    theirs, found = np.loadtxt(tmp_path / "out", skiprows=9), nital.Potential(ours).evaluate(atoms)
    np.testing.assert_allclose(found.energies, theirs[:, 0], atol=tolerance, rtol=0)
    np.testing.assert_allclose(found.forces, theirs[:, 1:], atol=10 * tolerance, rtol=0)


def assert_agrees_with_mdapy(path, atoms):
    system, model = mdapy.System(ase_atom=atoms), mdapy.NEP(str(path))
    found = nital.Potential(path).evaluate(atoms)
    np.testing.assert_allclose(found.energies, model.get_energies(system.data, system.box), atol=1e-6, rtol=0)
    np.testing.assert_allclose(found.forces, model.get_forces(system.data, system.box), atol=2e-5, rtol=1e-6)


@pytest.mark.parametrize(
    ("version", "l_max"), [("nep4_zbl", "4 2 1"), ("nep4", "4 2 0"), ("nep3", "4 0 0"), ("nep4", "6 2 1")]
)
def test_models_of_each_shape_equal_mdapys(version, l_max, tmp_path):
    (tmp_path / "nep.txt").write_text(nep_text(version, l_max))
    assert_agrees_with_mdapy(tmp_path / "nep.txt", alloy(["Ag", "Cu"], (3, 3, 3)))


@pytest.fixture
def unep(tmp_path):
    (tmp_path / "nep.txt").write_bytes(gzip.decompress((DATA / "public" / "gpumd_UNEP-v1.txt.gz").read_bytes()))
    return tmp_path / "nep.txt"


@needs_data
def test_a_published_model_equals_mdapys(unep):
    cluster = alloy(["Pt", "Ni"], (2, 2, 2))
    cluster.center(vacuum=10)
    cluster.pbc = False
    squeezed = alloy(["W", "Mo", "Ta", "V", "Cr"], (3, 3, 3), 3.3, 0.2)
    for atoms in (alloy(nital.Potential(unep).elements, (3, 3, 3)), alloy(["Al", "Cu"], (1, 1, 3)), cluster, squeezed):
        assert_agrees_with_mdapy(unep, atoms)


@needs_data
def test_a_published_model_serves_the_studies(unep, tmp_path):
    found = command("nano", "search", "Pt7Ni6", "--potential", unep, "--steps", 150, "-o", tmp_path / "nano")
    best = ase.io.read(tmp_path / "nano" / "best.xyz")
    again = nital.energy(best, unep)
    assert again.energy == pytest.approx(found["energy"]) and np.abs(again.forces).max() < 1e-3
    cube = ["--element", "Cu", "--edge", 15, "--rate", 2e10, "--strain", 0.02, "--equilibration", 0.2]
    assert command("crystal", "compress", *cube, "--potential", unep, "-o", tmp_path / "cube")["atoms"] == 365
    quench = ["--composition", "Cu50Zr50", "--atoms", 108, "--rate", 4e14, "--melt-time", 0.5]
    command("glass", "quench", *quench, "--potential", unep, "-o", tmp_path / "glass")
    sample = tmp_path / "glass" / "samples" / "sample_000.data"
    assert command("glass", "predict", sample, "--potential", unep, "--direction", "+xy", "-o", tmp_path / "map")[
        "soft_spots"
    ]
