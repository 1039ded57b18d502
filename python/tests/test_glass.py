"""Annealing, the catalogues of events and of soft spots, and the structure of a glass."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import contents, run

import nital

CUZR = "CuZr-Borovikov2016"
QUICK = {"atoms": 300, "rate": 1e13, "melt_time": 1, "quiet": True}


@pytest.fixture(scope="module")
def glass():
    """From `glass quench --atoms 1000 --rate 3e13`. It is stored, since each processor would make another."""
    return nital.read(Path(__file__).parent / "glass.data.gz")


def test_swaps_anneal_at_the_asked_composition():
    plain, swapped = (nital.glass.quench("Cu64Zr36", samples=4, swaps=swaps, **QUICK) for swaps in (False, True))
    energies = [np.mean([one["inherent_energy"] for one in made.summary["quenches"]]) for made in (plain, swapped)]
    assert energies[1] < energies[0] - 0.002
    assert energies[1] == pytest.approx(np.mean([nital.energy(frame, CUZR).energy for frame in swapped.frames]) / 300)
    assert all(frame.to_ase().get_chemical_formula() == "Cu192Zr108" for frame in swapped.frames)
    curve = swapped.cooling
    assert np.corrcoef(curve["temperature"], curve["energy"])[0, 1] > 0.98
    assert np.corrcoef(curve["temperature"], curve["volume"])[0, 1] > 0.9
    with pytest.raises(nital.NitalError, match="two elements or more"):
        nital.glass.quench("Cu", swaps=True)


def test_a_quench_goes_on_from_its_checkpoint(tmp_path):
    options = {**QUICK, "swaps": True, "rate": 1e14, "output": tmp_path, "no_report": True}
    nital.glass.quench("Cu46Zr46Al8", **options)
    whole = contents(tmp_path)
    (tmp_path / "state" / "sample_0.json").unlink()
    checkpoint = json.loads((tmp_path / "state" / "cooling_0.json").read_text())
    checkpoint["content"]["swaps"] = 123456
    (tmp_path / "state" / "cooling_0.json").write_text(json.dumps(checkpoint))
    assert nital.glass.quench("Cu46Zr46Al8", **options).summary["quenches"][0]["swaps"] == 123456
    assert [value for name, value in contents(tmp_path).items() if "samples" in str(name)] == [
        value for name, value in whole.items() if "samples" in str(name)
    ]


def test_the_catalogue_accounts_for_every_fall_and_for_the_energy(small_glass):
    found = nital.glass.shear(small_glass, CUZR, until=0.08, each_d2min=True)
    events, dips, curve = found.events, found.summary["smooth_dips"], found.stress_strain
    falls = np.diff(curve["stress"]).clip(max=0)
    assert len(events["strain"]) + len(dips) == np.sum(np.diff(falls < 0, prepend=False) & (falls < 0)) > 1
    assert events["stress_drop"].sum() + sum(dip["stress_drop"] for dip in dips) == pytest.approx(-falls.sum())
    assert min(events["energy_drop"]) > -1e-4 and max(events["energy_drop"]) > 1e-3
    for number, atom, peak in zip(events["event"], events["id"], events["d2min"], strict=True):
        values = found.frame[f"d2min_{number}"]
        assert small_glass.ids[values.argmax()] == atom and values.max() == pytest.approx(peak, rel=1e-5)
    assert nital.glass.shear(small_glass, CUZR, events=2).events["strain"].tolist() == events["strain"][:2].tolist()


def test_a_prediction_names_sites_and_strains(glass):
    directions = ["+xy", "-xy", "+yz", "-yz", "+xz", "-xz", [1, -1, 0, 0, 0, 0], "+z"]
    found = nital.glass.predict(glass, CUZR, direction=directions, verify=True)
    forecasts = [found.summary, *found.summary["further_directions"]]
    assert [forecast["direction"] for forecast in forecasts[:6]] == directions[:6]
    # By chance a spot would be within two shells of the event once in fifteen times.
    assert sum(forecast["verification"]["is_hit"] for forecast in forecasts) >= 4
    assert np.median([abs(np.log(one["predicted_strain"] / one["event"]["strain"])) for one in forecasts]) < np.log(1.5)
    assert np.median([forecast["verification"]["auc"] for forecast in forecasts]) > 0.9
    assert found.strain == min(found.spots["strain"])
    np.testing.assert_array_equal(nital.glass.predict(glass, CUZR, direction="-xy").softness, found.frame["softness_2"])

    weakest = found.summary["weakest"]
    real = nital.glass.shear(glass, CUZR, direction=weakest["direction"]).strain
    assert real < np.median([forecast["event"]["strain"] for forecast in forecasts[:7]])


def test_a_prediction_does_not_depend_on_the_order_of_the_atoms(glass, tmp_path):
    atoms, order = glass.to_ase(), np.random.default_rng(0).permutation(len(glass))
    one, other = (nital.glass.predict(copy, CUZR, direction="+xy") for copy in (atoms, atoms[order]))
    assert one.softness.argmax() == order[other.softness.argmax()]
    assert one.strain == pytest.approx(other.strain, rel=0.1)
    glass.save(tmp_path / "glass.data")
    words = ["--potential", CUZR, "--direction", "+xy,-zx", "--direction", "-1,1,0,0,0,0", "--json"]
    summary = json.loads(run("glass", "predict", tmp_path / "glass.data", *words, "-o", tmp_path / "out").stdout)
    assert [one["direction"][:4] for one in summary["further_directions"]] == ["-zx", "-0.5"]


def test_the_structure_factor_of_a_large_sample_is_that_of_its_cell(glass):
    small = nital.glass.structure(glass, bins=10)
    large = nital.glass.structure(glass.to_ase().repeat(3), bins=10)
    np.testing.assert_allclose(large.rdf["Cu-Zr"], small.rdf["Cu-Zr"], atol=1e-9)
    # Only one in 27 of its wave vectors scatters, and only some columns of them are taken.
    np.testing.assert_allclose(large.structure_factor["total"][2:], small.structure_factor["total"][2:], rtol=0.15)
    np.testing.assert_allclose(large.short_range_order["warren_cowley"], small.short_range_order["warren_cowley"])
