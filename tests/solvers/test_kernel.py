import subprocess
import sys

from threadpoolctl import threadpool_info, threadpool_limits

from mlslib.solvers.threads import one_thread

SCRIPT = """
import logging
from mlslib.solvers.kernel import kernel
logging.basicConfig(format="%(message)s", level=logging.INFO)
__name__ = "mlslib.solvers.threads"
print(kernel()(lambda: 1)(), kernel()(lambda x: x)(2))
"""


def test_compiling_is_announced_once_and_loading_never(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    first, second = (
        subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "1 2\n"
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")


def test_the_limit_on_threads_is_lifted_afterwards():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before = threads()
        assert one_thread(threads)() <= {1}
        assert threads() == before
