"""nital's readers against what LAMMPS and ASE really write and accept."""

import subprocess
from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase.build import bulk
from ase.geometry import find_mic
from conftest import DATA, needs_data, run
from conftest import nital as command

import nital

POTENTIALS = Path("/usr/share/lammps/potentials")
EAM_STYLES = {".eam": "eam", ".alloy": "eam/alloy", ".fs": "eam/fs", ".adp": "adp"}
FAULTS = DATA / "faults"


def lammps(script, folder):
    subprocess.run(["lmp", "-screen", "none", "-log", "none"], input=script, text=True, cwd=folder, check=True)


def test_no_file_of_another_pair_style_passes_as_eam():
    others = [path for path in POTENTIALS.iterdir() if path.suffix not in EAM_STYLES and path.is_file()]
    assert {".cdeam", ".he"} <= {path.suffix for path in others}
    for path in others:
        with pytest.raises(nital.NitalError):
            nital.Potential(path)


@pytest.mark.parametrize("path", [path for ending in EAM_STYLES for path in sorted(POTENTIALS.glob(f"*{ending}"))])
def test_every_eam_table_gives_lammpss_energy(path, tmp_path):
    potential = nital.Potential(path)
    elements = potential.elements
    atoms = bulk("Cu", a=3.9, cubic=True).repeat(3)
    atoms.symbols = [elements[index % len(elements)] for index in range(len(atoms))]
    atoms.rattle(0.05)
    atoms.write(tmp_path / "a.data", format="lammps-data", specorder=elements)
    style = EAM_STYLES[path.suffix]
    names = "" if style == "eam" else " ".join(elements)
    script = f"units metal\nread_data a.data\npair_style {style}\npair_coeff * * {path} {names}\n"
    lammps(script + 'run 0\nprint "$(pe:%.12f)" file energy\n', tmp_path)
    assert potential.evaluate(atoms).energy == pytest.approx(float((tmp_path / "energy").read_text()), abs=1e-6)


@pytest.mark.parametrize("region", ["block 0 3 0 3 0 3", "prism 0 3 0 3 0 3 1 -1 1"])
def test_lammpss_binary_dumps_and_cfg_files_equal_its_text_dumps(region, tmp_path):
    columns = "id type mass x y z vx vy vz"
    script = f"""units real\nlattice fcc 3.6\nregion box {region}\ncreate_box 2 box\ncreate_atoms 1 box
        set atom 1*9 type 2\nmass 1 63.546\nmass 2 91.224\nvelocity all create 300 1\nfix 1 all nve
        dump 1 all custom 1 text.dump {columns}\ndump_modify 1 format float %.17g units yes
        dump 2 all custom 1 custom.bin {columns}\ndump_modify 2 units yes time yes
        dump 3 all atom 1 atom.bin\ndump 4 all cfg 1 frame*.cfg mass type xs ys zs id\nrun 2\n"""
    lammps(script, tmp_path)
    text = nital.read_frames(tmp_path / "text.dump")
    for name in ["custom.bin", "atom.bin", "frame*.cfg"]:
        for expected, frame in zip(text, nital.read_frames(tmp_path / name), strict=True):
            np.testing.assert_array_equal(frame.ids, expected.ids)
            np.testing.assert_allclose(frame.cell, expected.cell, atol=1e-4)
            np.testing.assert_allclose(frame.positions, expected.positions, atol=1e-4)
            assert name == "atom.bin" or list(frame.symbols) == list(expected.symbols)
            assert name != "custom.bin" or np.array_equal(frame.velocities, expected.velocities)


@pytest.mark.parametrize("name", ["a.cfg", "XDATCAR", "a.extxyz", "POSCAR"])
def test_what_ase_writes_comes_back(name, tmp_path):
    atoms = bulk("NiAl", "rocksalt", a=5.0).repeat(2)
    atoms = atoms[np.argsort(atoms.numbers, kind="stable")]
    atoms.set_velocities(np.random.default_rng(0).normal(size=(16, 3)))
    ase.io.write(tmp_path / name, [atoms, atoms] if name == "XDATCAR" else atoms)
    back = nital.read(tmp_path / name, frames=-1).to_ase()
    assert list(back.symbols) == list(atoms.symbols)
    # ASE wraps the atoms that it writes to a CFG file.
    assert find_mic(back.positions - atoms.positions, atoms.cell)[1].max() < 1e-5
    if name != "XDATCAR":
        np.testing.assert_allclose(back.get_velocities(), atoms.get_velocities(), atol=1e-4)


@pytest.mark.parametrize("name", ["a.cif", "a.traj", "a.pdb", "a.xsf", "a.db"])
def test_ases_other_formats_are_named(name, tmp_path):
    bulk("Cu").write(tmp_path / name)
    assert "which nital does not read; convert it with `ase convert" in run("info", tmp_path / name).stderr


@needs_data
def test_the_reference_faults_have_their_right_values(tmp_path):
    copper = ["--elements", "Cu", "--potential", "Cu-Zhou2004"]
    tables = {"units_real.eam.alloy": -0.0478903, "numeric_lattice.eam.alloy": -1.1043776}
    for name, energy in (tables | {"atomic_number_zero.eam": -1.1751688}).items():
        found = command("energy", FAULTS / "dimer.xyz", "--potential", FAULTS / name)
        assert found["energy"] == pytest.approx(energy, abs=1e-6)
    for name, energy in {"ase_momenta.xyz": 0.026344, "gpumd_vel.xyz": 0.026344, "ase_masses.xyz": 0.082914}.items():
        found = command("md", FAULTS / name, *copper, "--ensemble", "nve", "--steps", 0, "-o", tmp_path / name)
        assert found["kinetic_energy"] == pytest.approx(energy, abs=1e-6)
    assert command("energy", FAULTS / "slab.data", *copper, "--pbc", "TTF")["energy"] == pytest.approx(-1703.9, abs=0.1)
    assert "--pbc FFF" in run("crystal", "detect", FAULTS / "shrinkwrapped.data", "-o", tmp_path / "out").stderr
    assert command("relax", FAULTS / "cu256.dump", *copper, "-o", tmp_path / "relaxed.dump")["max_force"] <= 1e-6
