"""Atoms in and out, from files, ASE and NumPy."""

import subprocess
import sys

import numpy as np
import pytest
from ase.build import bulk
from conftest import NICKEL, run, with_vacancy

import nital


def test_atoms_survive_a_trip_through_a_file(tmp_path):
    atoms = bulk("NaCl", "rocksalt", a=5.6).repeat(2)
    atoms.pbc = [True, False, True]
    atoms.set_velocities(np.random.default_rng(0).normal(size=(16, 3)))
    nital.Frame.from_ase(atoms).save(tmp_path / "a.dump.gz")
    back = nital.read(tmp_path / "a.dump.gz").to_ase()
    assert back == atoms
    np.testing.assert_allclose(back.get_velocities(), atoms.get_velocities())


def test_files_are_read_with_the_commands_options(tmp_path):
    (tmp_path / "t.xyz").write_text("".join(f"1\n\n2 {x} 0 0\n" for x in range(4)))
    assert [frame.positions[0, 0] for frame in nital.read_frames(tmp_path / "t.xyz", frames=slice(1, None, 2))] == [
        1,
        3,
    ]
    assert nital.read(tmp_path / "t.xyz", frames=-1, elements=["Cu", "Zr"]).symbols.tolist() == ["Zr"]
    nital.convert(tmp_path / "t.xyz", tmp_path / "t.dump", frames=0)
    assert nital.info(tmp_path / "t.dump")["atoms"] == [1]
    with pytest.raises(nital.NitalError, match="takes one frame"):
        nital.read(tmp_path / "t.xyz")


def test_descriptors_of_a_perfect_lattice():
    table = nital.describe(bulk("Cu", a=3.6), ["cna", "steinhardt", "voronoi"], degrees=[6]).to_pandas()
    assert table.loc[0, ["cna", "coordination"]].tolist() == ["fcc", 12]
    assert table.loc[0, ["q6", "volume"]].tolist() == pytest.approx([0.574524, 3.6**3 / 4])


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        lambda positions: np.repeat(positions, 2, axis=1)[:, ::2],
        lambda positions: positions[::-1].copy()[::-1],
        lambda positions: positions.astype(np.float32),
        lambda positions: positions.astype(">f8"),
        lambda positions: np.frombuffer(b"-" + positions.tobytes(), offset=1).reshape(-1, 3),
        lambda positions: positions.tolist(),
    ],
)
def test_any_layout_of_an_array_gives_the_same(view):
    atoms = with_vacancy()
    found = nital.crystal.detect(nital.Frame(view(atoms.positions), atoms.cell))
    np.testing.assert_array_equal(found.labels, nital.crystal.detect(atoms).labels)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positions": np.zeros((3, 5))}, r"shape \(atoms, 3\), not \(3, 5\)"),
        ({"positions": np.zeros(3)}, "shape"),
        ({"positions": np.eye(3) * 1j}, "real numbers"),
        ({"positions": np.eye(3) * np.nan}, "row 1 has a coordinate that is not finite"),
        ({"positions": np.zeros((3, 3))}, "at the same place"),
        ({"cell": np.eye(2)}, "`cell` must have the shape"),
        ({"cell": np.ones((3, 3))}, "no volume"),
        ({"cell": np.eye(3) * np.nan}, "not finite"),
        ({"pbc": True}, "need a cell"),
        ({"symbols": ["Cu"]}, "`symbols` must have the shape"),
        ({"types": [1, -1, 1]}, "whole numbers"),
        ({"ids": [1, 1.5, 2]}, "whole numbers"),
        ({"ids": [4, 5, 4]}, "duplicate"),
        ({"columns": {"charge": [1.0]}}, "`charge` must have the shape"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(nital.NitalError, match=message):
        nital.crystal.detect(nital.Frame(**({"positions": 2 * np.eye(3)} | arguments)))


def test_errors_and_warnings_are_pythons_own(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.xyz"):
        nital.crystal.detect(tmp_path / "missing.xyz")
    with pytest.raises(TypeError, match="colour"):
        nital.crystal.detect(NICKEL, colour="red")
    with pytest.raises(ValueError, match="magic"):
        nital.crystal.detect(np.eye(3), method="magic")
    (tmp_path / "cut.xyz").write_text("1\n\nCu 0 0 0\n2\n\nCu 0 0 0\n")
    with pytest.warns(nital.NitalWarning, match="frame 1"):
        assert len(nital.read_frames(tmp_path / "cut.xyz")) == 1


def test_the_command_has_its_exit_statuses():
    assert [run(*words).returncode for words in (["potentials"], ["info", "missing"], ["nonsense"])] == [0, 1, 2]


def test_numpy_is_all_that_it_needs():
    script = "import sys; sys.modules.update(dict.fromkeys(['ase', 'pandas', 'distributed', 'ovito']))\n"
    script += f"import nital; print(nital.crystal.detect(nital.read({str(NICKEL)!r}).positions).labels.shape)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(92597,)\n"
