"""nital finds the structure that matters in atomistic simulations of metals.

The three studies are `nital.crystal`, `nital.glass` and `nital.nano`. Each function is the command
of its name, and takes that command's flags as keywords: `--max-strain 0.05` is `max_strain=0.05`.
A keyword that is None has the default that `nital COMMAND --help` shows.
Units are Å, eV, ps, K and GPa.
"""

from . import crystal, glass, nano
from ._frame import Frame, Table
from ._native import VERSION as __version__
from ._native import NitalError, NitalWarning
from ._potential import Energy, Potential
from ._result import Result
from ._simulation import Dynamics, Relaxed, energy, md, potentials, relax
from ._structures import convert, describe, info, read, read_frames

__all__ = [
    "Dynamics",
    "Energy",
    "Frame",
    "NitalError",
    "NitalWarning",
    "Potential",
    "Relaxed",
    "Result",
    "Table",
    "__version__",
    "convert",
    "crystal",
    "describe",
    "energy",
    "glass",
    "info",
    "md",
    "nano",
    "potentials",
    "read",
    "read_frames",
    "relax",
]
