"""Every estimator, reader and command at the papers' size and at ten times it.

Run `python benchmarks/scale.py [NAME ...]`. Each case has a process of its own, on one thread.
Estimators fit AD against MCI at their defaults and score the same subjects, after a small warm-up
fit; their memory is the growth of the process. Commands include their start-up.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import mlslib
from mlslib import baselines
from mlslib.cohort import simulate
from mlslib.cohort.adni.invented import write_invented_download

SCALES = (1, 10)
OURS = ("FusionClassifier", "IMLSCV", "IMLS", "CMLS", "HLRRCV", "HLRR")
READERS = {"study file, CSV": "csv", "study file, Excel": "xlsx", "ADNI folder": "adni"}
COMMANDS = {
    "mlslib --help": "--help",
    "mlslib init": "init draft",
    "mlslib inspect": "inspect csv",
    "mlslib fit": "fit csv --out model",
    "mlslib predict": "predict model csv --out predictions.csv",
    "mlslib evaluate": "evaluate csv --jobs 1 --out evaluation",
}


def write_inputs(folder, scale):
    cohort = simulate(scale=scale)
    write_invented_download(folder / "adni")
    for name, suffix in (("csv", "csv"), ("draft", "csv"), ("xlsx", "xlsx")):
        (folder / name).mkdir()
        tables = {m: cohort.X[columns].dropna() for m, columns in cohort.modalities.items()}
        for stem, table in {"diagnosis": cohort.y, **tables}.items():
            write = table.to_csv if suffix == "csv" else table.to_excel
            write(folder / name / f"{stem}.{suffix}")
        if name != "draft":
            lines = [f'[modalities.{m}]\nfile = "{m}.{suffix}"' for m in tables]
            labels = f'[labels]\nfile = "diagnosis.{suffix}"\ncolumn = "diagnosis"'
            (folder / name / "study.toml").write_text("\n".join([labels, *lines]))


def measure(name, scale):
    """In the child: print CPU seconds and the growth of peak memory, in MB."""
    warnings.simplefilter("ignore")
    if name in READERS:
        mlslib.load_cohort("simulated")

        def run():
            mlslib.load_cohort(READERS[name])
    else:
        cohort = simulate(scale=scale)
        cohort = (cohort.complete() if name == "CMLS" else cohort).for_task(cohort.tasks[1])
        model = getattr(mlslib if name in OURS else baselines, name)(cohort.modalities)

        def run(rows=None):
            model.fit(cohort.X[:rows], cohort.y[:rows]).decision_function(cohort.X[:rows])

        run(60)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    run()
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(time.process_time() - start, grown / 1024)


def launch(name, scale, folder):
    if name == "ADNI folder" and scale > 1:
        return "– | –"  # ADNI-1 has fewer than 2,000 subjects
    # A small launcher stands between, because a child's peak memory starts at its parent's.
    launcher = (
        "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE,"
        "text=True); out = child.stdout.read(); _, status, use = os.wait4(child.pid, 0);"
        "print(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024); print(out); sys.exit(status > 0)"
    )
    if name in COMMANDS:
        command = [Path(sys.executable).with_name("mlslib"), *COMMANDS[name].split()]
    else:
        command = [sys.executable, Path(__file__).resolve(), "--child", name, str(scale)]
    lines = subprocess.check_output(
        [sys.executable, "-c", launcher, *command],
        cwd=folder,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        stderr=subprocess.DEVNULL,
        text=True,
    ).splitlines()
    seconds, megabytes = map(float, lines[name not in COMMANDS].split())
    return f"{seconds:.2f} | {megabytes:.0f}"


if __name__ == "__main__" and sys.argv[1:2] == ["--child"]:
    measure(sys.argv[2], int(sys.argv[3]))
elif __name__ == "__main__":
    print("| Case | 1×: s | MB | 10×: s | MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {scale: Path(scratch) / str(scale) for scale in SCALES}
        for scale, folder in folders.items():
            folder.mkdir()
            write_inputs(folder, scale)
        for name in sys.argv[1:] or [*OURS, *baselines.__all__, *READERS, *COMMANDS]:
            cells = [launch(name, scale, folder) for scale, folder in folders.items()]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
