"""Wall time of `make book` in a fresh clone, and again: `python benchmarks/build.py [PROFILE]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

if __name__ == "__main__":
    (profile,) = sys.argv[1:] or ["quick"]
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], clone], check=True)
        for name in (f"`{profile}`", f"`{profile}` again, with nothing changed"):
            start, command = time.perf_counter(), ["make", "book", f"PROFILE={profile}"]
            subprocess.run(command, cwd=clone, stdout=sys.stderr, check=True)
            print(f"| {name} | {time.perf_counter() - start:.0f} s |")
