"""Defect detection inside an OVITO pipeline."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ovito.data import DataCollection, ElementType, Property
from ovito.io import import_file
from ovito.pipeline import ModifierInterface
from traits.api import Bool, Enum, Str

from ._frame import Frame
from ._native import class_color, class_names
from ._result import Scratch
from .crystal import Detection, detect

__all__ = ["DetectDefects"]


#: The families of Burgers vectors whose length is given even where it is zero.
_FAMILIES = ["1/2<110>", "1/6<112>", "1/6<110>", "1/3<100>", "1/3<111>", "1/2<111>", "<100>", "<110>"]
_FAMILIES += ["1/3<1-210>", "1/3<1-100>", "1/3<1-213>", "<0001>", "<1-100>"]


def _frame_of(data: DataCollection) -> Frame:
    atoms: dict[str, Any] = {}
    if (types := data.particles.particle_types) is not None:
        atoms["types"] = np.asarray(types)
        atoms["names"] = {kind.id: kind.name for kind in types.types if kind.name}
    if data.cell is not None:
        matrix = np.asarray(data.cell)
        atoms |= {"cell": matrix[:, :3].T, "pbc": data.cell.pbc, "origin": matrix[:, 3]}
    return Frame(np.asarray(data.particles.positions), **atoms)


def _replace_property(data: DataCollection, name: str, values: NDArray[Any]) -> Property:
    """One of that name may be there from a file or an earlier modifier, with other types or numbers."""
    if name in data.particles:
        del data.particles_[name]
    return data.particles_.create_property(name, data=values.astype(np.int32))


def _clear_attributes(data: DataCollection, found: Detection) -> None:
    """Sets all counts and lengths to zero, so that every frame has the same attributes."""
    names = {*class_names(), *filter(None, json.loads(found._file("model.json"))["names"])}
    families = _FAMILIES if found.summary["method"] == "auto" else []
    for key in [key for key in data.attributes if key.startswith("nital.")]:
        data.attributes[key] = 0
    for name in sorted(names):
        data.attributes[f"nital.counts.{name}"] = 0
    for family in families:
        data.attributes[f"nital.line_length.{family}"] = 0.0


def _add_classes(data: DataCollection, found: Detection) -> None:
    classes = _replace_property(data, "Class", found.labels)
    colors = np.zeros((max((entry.id for entry in found.classes), default=0) + 1, 3))
    for entry in found.classes:
        named = class_color(entry.name)
        colors[entry.id] = np.divide(named, 255) if named else np.random.default_rng(entry.id).random(3)
        classes.types.append(ElementType(id=entry.id, name=entry.name, color=tuple(colors[entry.id])))
        data.attributes[f"nital.counts.{entry.name}"] = entry.count
    data.particles_.create_property("Color", data=colors[found.labels])


def _add_microstructure(data: DataCollection, found: Detection) -> None:
    for name in ["grain", "defect"]:
        _replace_property(data, name.capitalize(), found.frames[0][name])
    for name, value in found.summary.items():
        if isinstance(value, int | float) and name not in ("frames", "format_version", "seed"):
            data.attributes[f"nital.{name}"] = value
    for family, length in found.summary["line_length_by_family"].items():
        data.attributes[f"nital.line_length.{family}"] = length
    if data.dislocations is not None:
        data.objects.remove(data.dislocations)
    if found.summary["line_length"] > 0:
        # Reading a file is the only way that OVITO's Python has to make a dislocation network.
        scratch = Scratch()
        path = scratch.path / "dislocations.ca"
        path.write_bytes(found._file(path.name))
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
            quiet=True,
        )
        _clear_attributes(data, found)
        _add_classes(data, found)
        if found.summary["method"] == "auto":
            _add_microstructure(data, found)
