"""Set up .venv, and build the book or run the tests in it, on any platform.

python make.py book [options of mlslib reproduce]
python make.py test [options of pytest]
python make.py install    everything that a developer needs, without running it
"""

import hashlib
import os
import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTEST = "pytest -q -n auto --dist worksteal --ignore tests/book --doctest-modules tests mlslib"
# For each job, the extras that it needs and its command.
JOBS = {
    "book": ("book", "mlslib reproduce"),
    "test": ("book,cluster,test", PYTEST),
    "install": ("book,cluster,test", ""),
}


def newest_python(extras):
    """The last Python 3 for which Numba, and the tests' cvxpy, have wheels on this platform."""
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        return 13
    return 14 if "test" in extras else 15


def check_python(python, newest):
    """Refuse at once, or the installer would try to compile a package, and fail obscurely."""
    version = subprocess.check_output([python, "--version"], text=True).strip()
    if not 11 <= int(version.split(".")[1]) <= newest:
        sys.exit(f"This needs Python 3.11 to 3.{newest}, but {python} is {version}.")


def run(*command):
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def install(extras):
    """Install the pinned versions, unless these very ones are there already."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    digest, stamp = hashlib.sha256(wanted).hexdigest(), VENV / f".ready-{extras}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    check_python(PYTHON if PYTHON.exists() else sys.executable, newest_python(extras))
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", VENV)
    uv = PYTHON.with_stem("uv")
    if not uv.exists():
        run(PYTHON, "-m", "pip", "install", "--quiet", "uv")
    options = ["--quiet", "--compile-bytecode", "--constraint", "requirements.txt"]
    run(uv, "pip", "install", "--python", PYTHON, *options, "--editable", f".[{extras}]")
    stamp.write_text(digest)


def main(job="", *options):
    if job not in JOBS:
        sys.exit(__doc__)
    extras, command = JOBS[job]
    install(extras)
    if job == "test":
        os.environ["PYTHONUTF8"] = "1"  # the tests write their sample files in the default encoding
    if command:
        program, *arguments = command.split()
        run(PYTHON.with_stem(program), *arguments, *options)


if __name__ == "__main__":
    main(*sys.argv[1:])
