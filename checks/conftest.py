"""Checks against reference data and peer programs. They run the built `nital` as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("NITAL_REFERENCE_DATA", ROOT.parent / "shared" / "data"))


def run(*arguments):
    command = [ROOT / "target" / "release" / "nital", *arguments, "--json"]
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)


def nital(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no reference data at {DATA}")


def expectations(folder):
    path = DATA / folder / "expected.json"
    return json.loads(path.read_text()).items() if path.exists() else []
