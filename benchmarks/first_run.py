"""What compiling adds to the first `mlslib fit`: `python benchmarks/first_run.py [METHOD ...]`."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(method, folder):
    """CPU seconds of the command, with Numba's code kept in ``folder``."""
    program = Path(sys.executable).with_name("mlslib")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [program, "fit", "craig-schapiro", "--method", method, "--out", Path(folder, "model")],
        env={**os.environ, "OMP_NUM_THREADS": "1", "NUMBA_CACHE_DIR": folder},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    print("| Method | First run | Later runs |")
    for name in sys.argv[1:] or ("fusion", "imls"):
        with tempfile.TemporaryDirectory() as empty:
            print(f"| `{name}` | {seconds(name, empty):.1f} | {seconds(name, empty):.1f} |")
