"""Sets the classes of `bond-angle` against the dislocation lines, frame by frame.

Give it the directory of a `crystal compress --method bond-angle`. It prints the tables of docs/crystal.md.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import nital

#: An atom is at a line within this many Å, and two things meet within this many.
CORE, MEETING = 5.0, 10.0
STACKING_FAULT = 7


def elements(found: nital.crystal.Detection) -> tuple[np.ndarray, ...]:
    """For each step of each line: its middle, b × t as a unit vector, its line, and the normal of its plane."""
    table, rows = found.dislocations.to_pandas().set_index("id"), []
    for (_, number), points in found.lines.items():
        if number in table.index:
            normals = np.cross(table.loc[number, ["bx", "by", "bz"]].to_numpy(float), np.diff(points, axis=0))
            plane = np.linalg.svd(normals)[2][0]
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            steps = zip((points[1:] + points[:-1]) / 2, normals, strict=True)
            rows += [(middle, normal, number, plane) for middle, normal in steps]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def survey(path: Path, model: Path) -> tuple[pd.DataFrame, Counter[str]]:
    """A row for each inner atom that is not plain fcc, and the length of each Burgers vector."""
    frame = nital.read(path)
    found = nital.crystal.detect(frame, quiet=True)
    names = nital.crystal.detect(frame, model=model, quiet=True).names
    lengths: Counter[str] = Counter()
    for burgers, length in zip(found.dislocations["burgers"], found.dislocations["length"], strict=True):
        lengths[str(burgers)] += length
    if not lengths:
        return pd.DataFrame(), lengths
    chosen = ~np.isin(names, ["surface", "fcc"])
    positions = frame.positions[chosen]
    middles, normals, numbers, planes = elements(found)
    lines = KDTree(middles)
    distances, nearest = lines.query(positions)
    faults = frame.positions[found.labels == STACKING_FAULT]
    others = lines.query_ball_point(positions, MEETING)
    in_faults = KDTree(faults).query_ball_point(positions, MEETING) if len(faults) else [[]] * len(positions)
    rows = {
        "class": names[chosen],
        "at a line": distances < CORE,
        "on the side of b × t": ((positions - middles[nearest]) * normals[nearest]).sum(axis=1) > 0,
        "near a second line": [
            (numbers[near] != numbers[own]).any() for near, own in zip(others, nearest, strict=True)
        ],
        # A line's own fault is within a layer or two of its plane.
        "near another fault": [
            (np.abs((faults[near] - middles[own]) @ planes[own]) > CORE).any()
            for near, own in zip(in_faults, nearest, strict=True)
        ],
    }
    return pd.DataFrame(rows), lengths


def main(directory: Path) -> None:
    summary = json.loads((directory / "summary.json").read_text())
    for name in ("atoms", "yield_strain", "yield_stress", "bottleneck", "selected", "importance", "clusters", "blocks"):
        print(name, summary[name])
    print({entry["name"]: entry["count"] for entry in summary["classes"]})
    frames = pd.read_csv(directory / "frames.csv")
    surveys = []
    for strain, file in frames[frames.strain >= summary["yield_strain"]][["strain", "file"]].to_numpy():
        atoms, lengths = survey(directory / file, directory / "model.json")
        print(f"+{strain - summary['yield_strain']:.4f}", {name: round(size) for name, size in lengths.most_common(8)})
        surveys.append(atoms)
    atoms = pd.concat(surveys)
    in_cores = atoms[atoms["at a line"]].drop(columns="at a line").groupby("class").mean()
    print(atoms.groupby("class")["at a line"].agg(["size", "mean"]).join(in_cores).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
