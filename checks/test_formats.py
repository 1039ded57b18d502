import ase.io
import numpy as np
import pandas as pd
import pytest
from conftest import DATA, expectations, needs_data, nital, run
from ovito.io import import_file

pytestmark = needs_data
CLASSIFIERS = ["cna", "interval_cna", "ackland_jones"]


def counts(path, name):
    found = nital("describe", path, "--with", name, "--frames", 0)["counts"][name]
    return {label: count for label, count in found.items() if count}


@pytest.mark.parametrize(("name", "expected"), expectations("dialects"))
def test_dialects(name, expected, tmp_path):
    path = DATA / "dialects" / name
    if "error" in expected:
        done = run("crystal", "detect", path, "-o", tmp_path / "out")
        assert done.returncode == 1
        assert f"{name}, line {expected['error']}:" in done.stderr
        assert not list(tmp_path.iterdir())
        return
    info = nital("info", path)
    assert info["atoms"] == expected["atoms"]
    assert info["volume"] == pytest.approx(expected["volume"], abs=0.01)
    assert counts(path, "cna") == expected["cna"]
    warnings = run("info", path).stderr
    assert expected["warning"] in warnings if "warning" in expected else not warnings


@pytest.mark.parametrize(("name", "expected"), expectations("public"))
def test_public_files(name, expected):
    path = DATA / "public" / name
    if "error" in expected:
        done = run("info", path)
        assert done.returncode == 1
        assert all(word in done.stderr for word in expected["error"].split() if word.isdigit())
        return
    info = nital("info", path)
    found = {"atoms_in_first_frame": info["atoms"][0], "frames": len(info["atoms"]), **info}
    for key, value in expected.items():
        assert (counts(path, key) if key in CLASSIFIERS else found[key]) == pytest.approx(value), key


@pytest.mark.parametrize("source", ["rotated_outside_cell.xyz", "type_labels.data", "POSCAR_volume"])
@pytest.mark.parametrize("target", ["out.dump", "out.data", "out.xyz", "out.poscar", "out.dump.gz"])
def test_ovito_reads_what_nital_writes(source, target, tmp_path):
    from ovito.modifiers import CommonNeighborAnalysisModifier

    nital("convert", DATA / "dialects" / source, tmp_path / target)
    pipeline = import_file(tmp_path / target)
    pipeline.modifiers.append(CommonNeighborAnalysisModifier())
    data = pipeline.compute()
    assert abs(data.cell.volume) == pytest.approx(2267.09, abs=0.01)
    assert np.bincount(data.particles["Structure Type"]).tolist() == [0, 144, 48]


def test_extra_columns_reach_ase_pandas_and_ovito(tmp_path):
    source = DATA / "public" / "chemfiles_properties.lammpstrj"
    expected = np.loadtxt(source, skiprows=9, max_rows=4000)
    for name in ["out.xyz", "out.parquet", "out.csv", "out.dump"]:
        nital("convert", source, tmp_path / name, "--frames", 0, "--elements", "Cu")
    assert np.array_equal(ase.io.read(tmp_path / "out.xyz").arrays["c_stress"], expected[:, 5:11])
    for table in [pd.read_parquet(tmp_path / "out.parquet"), pd.read_csv(tmp_path / "out.csv")]:
        assert np.allclose(table.drop(columns="element"), expected, rtol=1e-14, atol=0)
    assert np.allclose(import_file(tmp_path / "out.dump").compute().particles["v_sq_pos"], expected[:, 11])
