"""The indicators against SciPy, and the first event against LAMMPS."""

import re
from collections.abc import Iterator
from pathlib import Path

from common import CUZR, DATA, NITAL, Row, nital, python, table, timed

# It is given the Hessian for free, and computes only the two vibrational indicators.
SCIPY = f"""
import sys, time, nital, numpy as np
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.sparse.linalg import LinearOperator, eigsh
frame = nital.read(sys.argv[1])
hessian = nital.Potential("{CUZR}").hessian(frame).T
start, atoms = time.perf_counter(), len(frame)
roots = np.sqrt(np.repeat(frame.to_ase().get_masses(), 3))
for axis in range(3):
    hessian[axis::3, axis::3] += 1 / atoms
factor = cholesky(hessian, lower=True, overwrite_a=True, check_finite=False)
inverse = LinearOperator(factor.shape, lambda v: roots * cho_solve((factor, True), roots * v, check_finite=False))
participation = (eigsh(inverse, 3 * atoms // 100, tol=1e-4)[1] ** 2).sum(axis=1)
factor = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
compliance = np.einsum("ij,ij->j", factor, factor)
print(time.perf_counter() - start)
"""
LAMMPS = """
units metal
read_data {data}
change_box all triclinic
pair_style eam/fs/opt
pair_coeff * * table Cu Zr
thermo_style custom step pe pxy
minimize 0 1e-4 10000 100000
variable step loop 10000
label shear
variable before equal $(-pxy:%.15g)
change_box all xy delta $(1e-5*ly:%.15g) remap units box
minimize 0 1e-4 10000 100000
if "$(-pxy:%.15g) < ${{before}}" then "print 'Event at step ${{step}}'" "quit"
next step
jump SELF shear
"""


def run(folder: Path) -> Iterator[Row]:
    glass = DATA / "glass" / "cu50zr50.data"
    if not glass.exists():
        glass = folder / "quench" / nital("glass", "quench", "-o", folder / "quench")["samples"][0]
    options = ["--potential", CUZR, "-o", folder / "out", "--no-report"]

    ours = timed(NITAL, "glass", "indicators", glass, *options, output=folder / "out", repeats=1)
    peer = python(SCIPY, glass, repeats=1).seconds
    task = "All 13 indicators, 4,000 atoms"
    yield Row(task, "SciPy Cholesky and Lanczos", peer, ours.seconds, f"{ours.megabytes:.0f} MB")

    (folder / "table").write_bytes(table("CuZr_Borovikov2016.eam.fs"))
    (folder / "in").write_text(LAMMPS.format(data=glass))
    lammps = timed("lmp", "-in", "in", repeats=1, folder=folder)
    ours = timed(NITAL, "glass", "shear", glass, *options, "--threads", 1, "--json", output=folder / "out")
    strains = re.findall(r'"strain": (\S+),', ours.output)[0], re.findall(r"Event at step (\d+)", lammps.output)[-1]
    note = f"at a strain of {strains[0]}; LAMMPS {int(strains[1]) / 1e5}"
    yield Row("The first event under +xy, one thread", "LAMMPS in steps of 10⁻⁵", lammps.seconds, ours.seconds, note)

    predicted = timed(
        NITAL, "glass", "predict", glass, *options, "--direction", "+xy", "--threads", 1, output=folder / "out"
    )
    yield Row(
        "The prediction for +xy, one thread",
        "nital's shear",
        ours.seconds,
        predicted.seconds,
        f"{predicted.megabytes:.0f} MB",
    )
