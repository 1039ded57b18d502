"""How often the searches and the quick shear give the right answer, for the tables of the manual.

python benchmarks/reliability.py minima | sweep | preset | shears STUDY
"""

import csv
import random
import re
import sys
import tempfile
from pathlib import Path

from common import CUZR, DATA, nital


def energies(path: Path) -> dict[int, float]:
    return {int(row["m"]): float(row["energy"]) for row in csv.DictReader(path.read_text().splitlines())}


def minima(folder: Path) -> None:
    """A published energy only stops a search, and never guides it."""
    lj = dict(re.findall(r"name=LJ(\d+) energy=(\S+)", (DATA / "nano" / "lj_minima_3-150.xyz").read_text()))
    text = (DATA / "nano" / "sc_Ag_12-6_minima_2-90.xyz").read_text()
    silver = {int(size): energy for size, energy in re.findall(r"label=SC(\d+)\S* energy_eV=(\S+)", text)}
    cases = [(f"Ar{size}", "lj", lj[str(size)]) for size in (38, 55, 75, 98)]
    cases += [(f"Ag{size}", "Ag-SuttonChen1990", silver[size]) for size in (38, 55, 75)]
    for formula, potential, energy in [*cases, ("Ag27Cu7", "AgCu-Baletto2003", "-90.165962")]:
        search = ["nano", "search", formula, "--potential", potential, "--stop-at", energy, "--time", 60]
        for starts in ([], ["--no-motif-seeds"]):
            options = [*starts, "--keep", 1, "--interval", 1, "--threads", 1, "--no-report", "--force", "-o", folder]
            runs = [nital(*search, *options, "--seed", seed) for seed in range(1, 11)]
            found = [run["force_calls_to_best"] for run in runs if run["energy"] < float(energy) + 1e-4]
            print(
                formula, *starts, f"{len(found)} of 10, after a mean of {sum(found) // max(len(found), 1)} force calls"
            )


def swept(folder: Path, *options: object) -> dict[int, float]:
    nital("nano", "sweep", "Ag,Cu", "--atoms", 100, "--time", 15, "--force", "-o", folder, *options)
    return energies(folder / "mixing.csv")


def sweep(folder: Path) -> None:
    for seed in range(1, 7):
        ours = swept(folder, "--seed", seed)
        gaps = {m: ours[m] - energy for m, energy in energies(DATA / "nano" / "agcu100.csv").items()}
        lower = {m: round(gap, 3) for m, gap in gaps.items() if gap < -0.01}
        print(f"seed {seed}: {sum(gap < 0.01 for gap in gaps.values())} of {len(gaps)} within 0.01 eV; lower: {lower}")


def preset(folder: Path) -> None:
    default, paper = swept(folder), swept(folder, "--preset", "paper")
    gaps = [paper[m] - energy for m, energy in default.items() if abs(paper[m] - energy) > 1e-4]
    print(f"the default is lower on {sum(gap > 0 for gap in gaps)} of the {len(gaps)} compositions that differ")


def shears(folder: Path) -> None:
    """Four random directions on the reference glass, and one on each sample of a default study."""
    draws = random.Random(5)
    for glass in [DATA / "glass" / "cu50zr50.data"] * 4 + sorted(Path(sys.argv[2]).glob("samples/*")):
        parts = [draws.gauss(0, 1) for _ in range(6)]
        xx, yy = (round(part - sum(parts[:3]) / 3, 3) for part in parts[:2])
        direction = ",".join(str(round(part, 3)) for part in [xx, yy, -xx - yy, *parts[3:]])
        shear = ["glass", "shear", glass, "--potential", CUZR, f"--direction={direction}", "--force", "-o", folder]
        quick, literal = nital(*shear), nital(*shear, "--step", 1e-5)
        shared = len(set(quick["top"]["5"]) & set(literal["top"]["5"]))
        print(f"{glass.name}: {quick['strain']} and {literal['strain']}, with {shared} of the top five atoms in common")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"minima": minima, "sweep": sweep, "preset": preset, "shears": shears}[sys.argv[1]](Path(scratch))
