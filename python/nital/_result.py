"""What the commands return."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ._command import File, Scratch, Structures, call
from ._frame import Frame, Table, inline
from ._native import NitalError, Snapshot

if TYPE_CHECKING:
    import ase
    import pandas

Kind = TypeVar("Kind", bound="Result")


class Result:
    """A run directory, as the command of the same name writes it.

    `summary` is its summary.json. Without `output=`, the directory is a temporary one that goes with
    this object: `save` keeps it. Give `output=` to a long run, so that it can resume.
    """

    #: The file that `to_pandas` returns, and the one that `frames` holds.
    _table: str | None = None
    _structures: str | None = None

    def __init__(self, summary: dict[str, Any], text: str, directory: Path, scratch: Scratch) -> None:
        self.summary, self._text, self._directory, self._scratch = summary, text, directory, scratch

    @classmethod
    def _run(
        cls: type[Kind],
        command: str,
        arguments: Sequence[File],
        options: Mapping[str, Any],
        scratch: Scratch | None = None,
    ) -> Kind:
        scratch = scratch or Scratch()
        output = Path(options.get("output") or scratch.path / "run")
        return cls(*call(command, arguments, {**options, "output": output}), output.absolute(), scratch)

    @classmethod
    def _run_on(cls: type[Kind], command: str, structures: Structures, options: Mapping[str, Any]) -> Kind:
        scratch = Scratch()
        return cls._run(command, scratch.files(structures), options, scratch)

    @property
    def directory(self) -> Path:
        return self._directory

    def table(self, name: str) -> Table:
        """One of the CSV files, such as "figures/mixing.csv"."""
        return Table.from_csv(self._file_text(name))

    def _file_text(self, name: str) -> str:
        return (self.directory / name).read_text(encoding="utf-8")

    def _read(self, *names: str) -> list[Frame]:
        return [Frame(**fields) for fields in Snapshot.read([self.directory / name for name in names], []).frames()]

    @cached_property
    def frames(self) -> list[Frame]:
        """The structures of the run, with any results for each atom as columns."""
        return self._read_structures()

    def _read_structures(self) -> list[Frame]:
        names = [name for name in self.summary["files"] if name.startswith(self._structures or "/")]
        if not names or names[0].endswith((".csv", ".parquet")):
            raise NitalError("this run has no structures, or has them as a table only")
        return self._read(*names)

    def to_pandas(self) -> pandas.DataFrame:
        """The run's main table, or else a row for each atom."""
        import pandas

        if self._table:
            return self.table(self._table).to_pandas()
        return pandas.concat([frame.to_pandas() for frame in self.frames], ignore_index=True)

    def to_ase(self) -> ase.Atoms | list[ase.Atoms]:
        """The one structure, or a list of several."""
        atoms = [frame.to_ase() for frame in self.frames]
        return atoms if len(atoms) > 1 else atoms[0]

    def save(self, directory: File) -> Path:
        """Copies the run to a new or empty directory, which commands can then resume or read."""
        target = Path(directory).absolute()
        if target.exists() and any(target.iterdir()):
            raise FileExistsError(f"{target} is not empty; choose another directory")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".nital-", dir=target.parent) as staging:
            self._copy(Path(staging) / "run")
            if target.exists():
                target.rmdir()
            os.replace(Path(staging) / "run", target)
        return target

    def _copy(self, target: Path) -> None:
        shutil.copytree(self.directory, target, ignore=shutil.ignore_patterns(".nital-*"))

    def __repr__(self) -> str:
        return self._text.rsplit("\nSee ", 1)[0].rstrip()

    def _repr_html_(self) -> str | None:
        page = self.directory / "report.html"
        return inline(page.read_text(encoding="utf-8")) if page.exists() else None


def file_of(source: Any, name: str) -> Any:
    """The file of this name if `source` is a result, and otherwise `source` itself."""
    return source.directory / name if isinstance(source, Result) else source
