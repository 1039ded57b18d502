"""Trains the built-in glass model, and tests the prediction on glasses that other programs made.

python benchmarks/prediction.py train | outside FOLDER

What FOLDER holds already is not made again. `train` leaves the model in FOLDER/model.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from ase.io import read, write
from common import CUZR, DATA, nital, table

#: The composition, potential, atoms and rate of each glass, whether it has swaps, and its residual strain.
TRAINING = [
    ("Cu50Zr50", CUZR, 3000, 1e13, False, 0.0),
    ("Cu50Zr50", CUZR, 2000, 1e12, True, 0.0),
    ("Cu64Zr36", CUZR, 3000, 5e12, False, 0.005),
    ("Cu50Zr50", CUZR, 2000, 5e12, False, -0.005),
    ("Cu64Zr36", CUZR, 2000, 2e12, True, 0.0),
    ("Ni62Al38", "Zhou2004", 2000, 1e13, False, 0.0),
    ("Cu50Zr50", CUZR, 2000, 5e12, True, 0.007),
    ("Cu46Zr46Al8", "Zhou2004", 2000, 1e13, False, 0.003),
    ("Cu36Zr64", CUZR, 2000, 2e13, False, 0.0),
    ("Cu64Zr36", CUZR, 2000, 2e13, False, -0.003),
]
TRAINING_SHEARS = 8
#: Of each outside glass: all shears, and those that go on to the fifth event.
SHEARS = 20
LONG_SHEARS = 8
LAMMPS = """
units metal
lattice fcc {constant}
region box block 0 8 0 8 0 8
create_box 2 box
create_atoms 1 box
set group all type/ratio 2 {zirconium} 8
pair_style eam/fs/opt
pair_coeff * * {table} Cu Zr
timestep 0.005
velocity all create 4000 8
fix 1 all npt temp 2200 2200 0.2 iso 0 0 2
run 1500
fix 1 all npt temp 1100 500 0.2 iso 0 0 2
run 10000
unfix 1
minimize 0 1e-7 20000 100000
write_data {output} nocoeff
"""


def directions(count: int, seed: int) -> list[str]:
    """Uniform over the traceless strains."""
    written = []
    for parts in np.random.default_rng(seed).normal(size=(count, 6)):
        xx, yy, _ = (parts[:3] - parts[:3].mean()).round(3)
        written.append(",".join(f"{part:.3f}" for part in [xx, yy, -xx - yy, *(parts[3:] * 2**0.5)]))
    return written


def shear(sample: list[object], direction: str, events: int, output: Path) -> list[dict]:
    if not (output / "summary.json").exists():
        options = ["--events", events, "--threads", 1, "--no-report", "-o", output]
        nital("glass", "shear", *sample, f"--direction={direction}", *options)
    return json.loads((output / "summary.json").read_text())["events"]


def train(folder: Path) -> None:
    runs = []
    for seed, (composition, potential, count, rate, swaps, strain) in enumerate(TRAINING, 11):
        glass, strained = folder / f"glass_{seed}.data", folder / f"strained_{seed}.xyz"
        if not glass.exists():
            options = ["--composition", composition, "--atoms", count, "--rate", rate, *["--swaps"] * swaps]
            made = nital(
                "glass", "quench", *options, "--potential", potential, "--seed", seed, "-o", folder / f"{seed}"
            )
            nital("convert", folder / f"{seed}" / made["samples"][0], glass)
        nital("convert", glass, strained, "--force")
        atoms = read(strained)
        assert not isinstance(atoms, list)
        atoms.set_cell(atoms.cell @ (np.eye(3) * (1 + strain) + np.diag([strain, 0], -1)), scale_atoms=True)
        write(strained, atoms)
        for index, direction in enumerate(directions(TRAINING_SHEARS, seed)):
            runs.append(folder / f"shear_{seed}_{index}")
            shear([strained, "--potential", potential], direction, 5 if index < 2 else 1, runs[-1])
    print(nital("glass", "learn", *runs, "-o", folder / "model")["best_model"])


def lammps_glass(folder: Path, name: str, potential: Path, constant: float, zirconium: float) -> list[object]:
    """2,048 atoms, cooled at 1.2e13 K/s."""
    output = folder / f"{name}.data"
    if not output.exists():
        script = LAMMPS.format(constant=constant, zirconium=zirconium, table=potential, output=output)
        subprocess.run(["lmp", "-log", "none", "-screen", "none"], input=script, text=True, check=True)
    return [output, "--potential", potential]


def outside_glasses(folder: Path) -> dict[str, list[object]]:
    (folder / "borovikov.eam.fs").write_bytes(table("CuZr_Borovikov2016.eam.fs"))
    mendelev = Path("/usr/share/lammps/potentials/CuZr_mm.eam.fs")
    public = DATA / "public"
    (folder / "elastlim.eam.fs").write_bytes(gzip.decompress((public / "elastlim_CuZr.eam.fs.gz").read_bytes()))
    return {
        "Cu60Zr40": lammps_glass(folder, "Cu60Zr40", folder / "borovikov.eam.fs", 4.11, 0.40),
        "Cu52Zr48": lammps_glass(folder, "Cu52Zr48", mendelev, 4.19, 0.48),
        "reference": [DATA / "glass" / "cu50zr50.data", "--potential", CUZR],
        "annealed": [DATA / "glass" / "annealed.data.gz", "--potential", CUZR],
        "elastlim": [public / "elastlim_Cu64.5Zr35.5_2.8e7.data.gz", "--potential", folder / "elastlim.eam.fs"],
    }


def auc(is_plastic: np.ndarray, softness: np.ndarray) -> float:
    """The chance that a plastic atom is softer than another, with half of the ties."""
    return float(np.sign(softness[is_plastic, None] - softness[~is_plastic]).mean() + 1) / 2


def judge(sample: list[object], loads: list[str], shears: list[list[dict]], output: Path) -> list[list[float]]:
    """For each shear: whether the site and the strain were hit, and the AUC of the first and of later events."""
    options = [f"--direction={load}" for load in loads] + ["--format", "xyz", "--force", "--no-report"]
    summary = nital("glass", "predict", *sample, *options, "-o", output)
    atoms = read(output / "atoms.xyz")
    assert not isinstance(atoms, list)
    ids, rows = list(atoms.arrays["id"]), []
    for index, (forecast, events) in enumerate(zip([summary, *summary["further_directions"]], shears, strict=True)):
        softness = atoms.arrays[f"softness_{index + 1}" if index else "softness"]
        aucs = [auc(np.isin(ids, event["top_ids"][:5]), softness) for event in events]
        pair = ids.index(forecast["soft_spots"][0]["id"]), ids.index(events[0]["top_ids"][0])
        ratio = forecast["predicted_strain"] / events[0]["strain"]
        later = float(np.mean(aucs[1:])) if len(aucs) > 1 else np.nan
        rows.append([atoms.get_distance(*pair, mic=True) < 6, 1 / 1.5 < ratio < 1.5, aucs[0], later])
    return rows


def outside(folder: Path) -> None:
    scores = {}
    for seed, (name, glass) in enumerate(outside_glasses(folder).items(), 100):
        sample, loads = [*glass, "--elements", "Cu,Zr"], directions(SHEARS, seed)
        shears = [
            shear(sample, load, 5 if index < LONG_SHEARS else 1, folder / f"{name}_{index}")
            for index, load in enumerate(loads)
        ]
        scores[name] = judge(sample, loads, shears, folder / name)
    scores["all"] = [row for rows in scores.values() for row in rows]
    for name, rows in scores.items():
        site, strain, first, later = np.nanmean(rows, axis=0)
        print(f"| {name} | {len(rows)} | {site:.0%} | {strain:.0%} | {first:.3f} | {later:.3f} |")


if __name__ == "__main__":
    {"train": train, "outside": outside}[sys.argv[1]](Path(sys.argv[2]).absolute())
