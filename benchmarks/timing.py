"""Side-by-side timing on one thread."""

import time

import numpy as np
from threadpoolctl import threadpool_limits


def race(contenders, rounds=7, warm_up=True):
    """Median CPU seconds of each callable, after one untimed call that compiles and warms it.

    The contenders take turns, so that a change in the machine's load falls on all of them.
    """
    times = {name: [] for name in contenders}
    for run in contenders.values() if warm_up else ():
        run()
    with threadpool_limits(1):
        for _ in range(rounds):
            for name, run in contenders.items():
                start = time.process_time()
                run()
                times[name].append(time.process_time() - start)
    return {name: float(np.median(seconds)) for name, seconds in times.items()}
