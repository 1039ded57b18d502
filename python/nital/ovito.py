"""Defect detection inside an OVITO pipeline."""

from __future__ import annotations

from typing import Any

import numpy as np
from ovito.data import DataCollection, ElementType
from ovito.io import import_file
from ovito.pipeline import ModifierInterface
from traits.api import Bool, Enum, Str

from ._command import Scratch
from ._frame import Frame
from ._native import class_color
from .crystal import Detection, detect

__all__ = ["DetectDefects"]


def _frame_of(data: DataCollection) -> Frame:
    atoms: dict[str, Any] = {}
    if (types := data.particles.particle_types) is not None:
        atoms["types"] = np.asarray(types)
        atoms["names"] = {kind.id: kind.name for kind in types.types if kind.name}
    if data.cell is not None:
        matrix = np.asarray(data.cell)
        atoms |= {"cell": matrix[:, :3].T, "pbc": data.cell.pbc, "origin": matrix[:, 3]}
    return Frame(np.asarray(data.particles.positions), **atoms)


def _add_classes(data: DataCollection, found: Detection) -> None:
    classes = data.particles_.create_property("Class", data=found.labels.astype(np.int32))
    colors = np.zeros((max((entry.id for entry in found.classes), default=0) + 1, 3))
    for entry in found.classes:
        named = class_color(entry.name)
        colors[entry.id] = np.divide(named, 255) if named else np.random.default_rng(entry.id).random(3)
        classes.types.append(ElementType(id=entry.id, name=entry.name, color=tuple(colors[entry.id])))
        data.attributes[f"nital.counts.{entry.name}"] = entry.count
    data.particles_.create_property("Color", data=colors[found.labels])


def _add_microstructure(data: DataCollection, found: Detection) -> None:
    for name in ["grain", "defect"]:
        data.particles_.create_property(name.capitalize(), data=found.frames[0][name].astype(np.int32))
    for name, value in found.summary.items():
        if isinstance(value, int | float) and name != "frames":
            data.attributes[f"nital.{name}"] = value
    for family, length in found.summary["line_length_by_family"].items():
        data.attributes[f"nital.line_length.{family}"] = length
    if found.summary["line_length"] > 0:
        # Reading a file is the only way that OVITO's Python has to make a dislocation network.
        scratch = Scratch()
        path = scratch.path / "dislocations.ca"
        path.write_text(found._file_text(path.name), encoding="utf-8")
        if (network := import_file(path).compute().dislocations) is not None:
            data.objects.append(network)


class DetectDefects(ModifierInterface):
    """Adds the typed property "Class" and its colours, and attributes such as `nital.counts.fcc`.

    `auto` also adds the properties "Grain" and "Defect", the dislocation lines, and each total of
    its summary, such as `nital.line_length`. The other methods fit each frame by itself unless
    there is a `model`: names then hold from frame to frame, and numeric ids may not.
    """

    method = Enum("auto", "bond-angle", "steinhardt", label="Method")
    model = Str(label="Saved model.json")
    types = Str(label="Only these types, such as 1,Ni")
    reference = Str(label="Reference file for Wigner-Seitz")
    denoise = Bool(True, label="Remove thermal noise")

    def modify(self, data: DataCollection, **arguments: Any) -> None:
        found = detect(
            _frame_of(data),
            method=None if self.model else self.method,
            model=self.model or None,
            types=self.types.replace(",", " ").split() or None,
            reference=self.reference or None,
            no_denoise=not self.denoise,
        )
        _add_classes(data, found)
        if found.summary["method"] == "auto":
            _add_microstructure(data, found)
