"""The window updates of spt_bench_window in NumPy, whose BLAS sums one triangle for `a.T @ a`.

    python numpy_window.py SECONDS SAMPLES_PER_CALL

Prints their number a second. It checks no value and lets the sums drift, so it does a little less.
"""

import sys
import time

import numpy as np

VARIABLES, WINDOW = 256 + 512, 2048


def main(seconds: float, step: int) -> None:
    samples = np.random.default_rng(1).random((12 * WINDOW, VARIABLES))
    products, totals = samples[:WINDOW].T @ samples[:WINDOW], samples[:WINDOW].sum(0)
    scratch = np.empty_like(products)
    start, updates = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        arriving = samples[(updates + WINDOW) % len(samples) :][:step]
        leaving = samples[updates % len(samples) :][:step]
        products += np.matmul(arriving.T, arriving, out=scratch)
        products -= np.matmul(leaving.T, leaving, out=scratch)
        totals += arriving.sum(0) - leaving.sum(0)
        updates += step
    print(updates / (time.perf_counter() - start))


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
