"""The defects, grains and phases of crystals."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._command import AnyPotential, Client, File, Scratch, Structure, Structures, flags, is_file, listed, snapshot
from ._frame import Frame, Table
from ._native import Snapshot
from ._result import Result, file_of

__all__ = ["Class", "Compression", "Detection", "compress", "detect"]

#: A dump does not say which of its columns are whole numbers.
_WHOLE_COLUMNS = {"grain", "defect", "occupancy", "phase", "site"}
#: Options that are about files, and so need the command itself.
_OF_FILES = {"output", "client", "frames", "elements", "pbc", "format", "force", "no_report", "scheduler"}


@dataclass(frozen=True)
class Class:
    id: int
    name: str
    #: Its atoms in all frames together.
    count: int
    shape: Literal["point", "line", "sheet", "volume"]
    #: The share of each element.
    composition: dict[str, float]


class Detection(Result):
    """The classes that were found, and each atom's."""

    _structures = "atoms."

    @property
    def classes(self) -> list[Class]:
        return [Class(**entry) for entry in self.summary["classes"]]

    @property
    def labels(self) -> NDArray[np.uint16]:
        """Each atom's class id in input order, for one frame after another."""
        return np.concatenate([frame["class"] for frame in self.frames]).astype(np.uint16)

    @property
    def names(self) -> NDArray[np.str_]:
        """The name of each atom's class."""
        names = {entry.id: entry.name for entry in self.classes}
        return np.array([names.get(index, "") for index in range(max(names, default=0) + 1)])[self.labels]

    @cached_property
    def frames(self) -> list[Frame]:
        """The atoms with their `class`, and from `auto` their `grain` and `defect`."""
        frames = self._labelled_frames()
        for frame in frames:
            for name in _WHOLE_COLUMNS & frame.columns.keys():
                if frame[name].dtype.kind == "f" and np.array_equal(frame[name], frame[name].round()):
                    frame.columns[name] = frame[name].astype(np.int64)
        return frames

    def _labelled_frames(self) -> list[Frame]:
        return self._read_structures()

    @property
    def defects(self) -> Table:
        """From `auto`: each single defect with its frame, its length (Å) or area (Å²), and its centre."""
        return self.table("defects.csv")

    @property
    def dislocations(self) -> Table:
        """From `auto`: each segment with its Burgers vector, length, character and junctions."""
        return self.table("dislocations.csv")

    @property
    def boundary_dislocations(self) -> Table:
        """The same for the segments within general grain and phase boundaries."""
        return self.table("boundary_dislocations.csv")

    @property
    def lines(self) -> dict[tuple[int, int], NDArray[np.float64]]:
        """The points of each segment, shape (points, 3), by its frame and id. They are not wrapped."""
        table = self.table("dislocation_points.csv")
        keys = np.column_stack([table["frame"], table["id"]])
        _, starts = np.unique(keys, axis=0, return_index=True)
        starts.sort()
        pieces = np.split(np.column_stack([table["x"], table["y"], table["z"]]).astype(float), starts)[1:]
        return {(int(frame), int(number)): piece for (frame, number), piece in zip(keys[starts], pieces, strict=True)}

    @property
    def grains(self) -> Table:
        """From `auto`: each grain with its lattice, size and orientation."""
        return self.table("grains.csv")

    @property
    def boundaries(self) -> Table:
        """From `auto`: each pair of touching grains, with the kind, angle and area of their boundary."""
        return self.table("boundaries.csv")

    @property
    def short_range_order(self) -> Table:
        """From `auto`: the Warren-Cowley parameters of an alloy's first two shells."""
        return self.table("short_range_order.csv")


class _InMemory(Detection):
    """Files are only written once they are asked for, by the same steps on the same atoms."""

    def __init__(self, atoms: Snapshot, options: dict[str, Any], write: Callable[[], Detection]) -> None:
        seed, threads = options.pop("seed", 1), options.pop("threads", None) or 0
        options.pop("quiet", None)
        summary, self._labelled = atoms.detect(flags(options), seed, threads)
        self.summary, self._atoms, self._write = json.loads(summary), atoms, write

    @cached_property
    def _written(self) -> Detection:
        return self._write()

    @property
    def directory(self) -> Path:
        return self._written.directory

    @property
    def labels(self) -> NDArray[np.uint16]:
        return np.concatenate([columns["class"] for columns, _ in self._labelled]).astype(np.uint16)

    def _labelled_frames(self) -> list[Frame]:
        frames = [Frame(**fields) for fields in self._atoms.frames()]
        for number, (frame, (columns, _)) in enumerate(zip(frames, self._labelled, strict=True)):
            frame.columns.update(columns)
            if len(frames) > 1:
                frame.columns["frame"] = np.full(len(frame), number)
        return frames

    def _file_text(self, name: str) -> str:
        parts = [part for _, parts in self._labelled for part in parts if part[0] == name]
        if not parts:
            return super()._file_text(name)
        return b"".join([parts[0][1], *(body for _, _, body in parts)]).decode()

    def __repr__(self) -> str:
        return "\n".join(f"{entry.id:3}  {entry.count:>12,}  {entry.name}" for entry in self.classes)


def detect(
    structures: Structures,
    *,
    method: Literal["auto", "bond-angle", "steinhardt"] | None = None,
    model: File | Detection | None = None,
    types: Sequence[int | str] | None = None,
    reference: Structure | None = None,
    properties: Sequence[Literal["site", "orientation", "strain"]] | None = None,
    no_denoise: bool = False,
    output: File | None = None,
    client: Client = None,
    **options: Any,
) -> Detection:
    """Finds the structures in a crystal, and labels every atom. Several structures are one trajectory.

    "auto", the default, maps the atoms onto ideal lattices, and reads dislocations, grains, point
    defects and chemical order from that map. It analyses only the atoms of `types`, if given. With a
    `reference` it counts vacancies and interstitials against those sites (Wigner-Seitz).
    `properties` adds columns to the frames, and `no_denoise` keeps the thermal noise.

    "bond-angle" is the method of Barbot and Gatti: an autoencoder picks among the angle counts χ0 to
    χ8, and K-means and DBSCAN cluster them. "steinhardt" is that of Boattini et al. (2019).

    `model` is an earlier result or its model.json, whose method and class ids are then kept.
    With a Dask `client`, its workers label the frames.
    """
    options |= {"method": method, "model": file_of(model, "model.json"), "output": output, "client": client}
    options |= {"types": types, "with": properties, "no_denoise": no_denoise}
    scratch = Scratch()
    if reference is not None:
        options["reference"] = scratch.files(reference, "reference")[0]
    options = {name: value for name, value in options.items() if value is not None}
    structures = listed(structures)
    if all(map(is_file, structures)):
        return Detection._run("crystal detect", structures, options, scratch)
    atoms = snapshot(structures)

    def write() -> Detection:
        return Detection._run("crystal detect", scratch.store(atoms), options, scratch)

    if _OF_FILES & options.keys():
        return write()
    if model is not None:
        # The model's file may be gone, or be another, by the time that the files are written.
        options["model"] = shutil.copy(options["model"], scratch.path / "model.json")
    return _InMemory(atoms, dict(options), write)


class Compression(Detection):
    """A compression, and the detection on its frames."""

    _table = "stress_strain.csv"

    @property
    def yield_strain(self) -> float | None:
        """None if there was no plastic event."""
        return self.summary["yield_strain"]

    @property
    def stress_strain(self) -> Table:
        return self.table("stress_strain.csv")


def compress(
    structure: Structure | None = None,
    *,
    potential: AnyPotential | None = None,
    output: File | None = None,
    **options: Any,
) -> Compression:
    """Compresses a crystal between flat indenters until it yields (Barbot and Gatti, section 2.1).

    Without a `structure` it builds a cube from `element` and `edge` (Å). `rate` is in 1/s, `strain`
    is the last strain, and `preset="paper"` has the paper's values.
    """
    scratch = Scratch()
    given = None if structure is None else scratch.files(structure)[0]
    options |= {"structure": given, "potential": potential, "output": output}
    return Compression._run("crystal compress", [], options, scratch)
