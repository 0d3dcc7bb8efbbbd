"""How long a new Python process takes to import the course, or to print the command's help."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import timed

PACKAGES = ["", ".datasets", ".descriptors", ".kernels", ".models", ".display"]


def main() -> None:
    statements = ["pass", *(f"import molml_tutor{name}" for name in PACKAGES)]
    statements += ["from molml_tutor import check, view", "import dscribe.descriptors"]
    commands = {"molml --help": [str(Path(sys.executable).with_name("molml")), "--help"]}
    commands |= {f"python -c '{code}'": [sys.executable, "-c", code] for code in statements}
    for name, command in commands.items():
        run = partial(subprocess.run, command, check=True, capture_output=True)
        print(f"{name}: {median(timed(run)[0] for _ in range(5)):.3g} s", flush=True)
