"""Finds the defects of a compressed nickel cube, and lists its dislocations."""

from pathlib import Path

import nital

frame = nital.read(Path(__file__).with_name("nickel.dump.gz"))
found = nital.crystal.detect(frame)
print(found)

lines = found.dislocations
for burgers, plane, length in zip(lines["burgers"], lines["slip_plane"], lines["length"], strict=True):
    print(f"{length:.0f} Å of {burgers} on {plane}")
print("Their cores are centred on", frame.positions[found.names == "dislocation core"].mean(axis=0).round(1), "Å")
print("See", found.save("crystal_example") / "report.html")
