"""Times the Python package: transform, a second burn, a GeoDataFrame, and Dask's scaling.

Times are medians of calls in this process, in seconds, unless a row's name says otherwise.
"""

import importlib
import os
import shutil
import time
from collections.abc import Callable
from functools import partial

import gdal_spt
import numpy as np
from harness import Report, has_gpu, make_parser, medians
from workloads import TARGETS, Workloads, prepare

DASK_JOB: gdal_spt.BurnOptions = {"t_srs": "utm", "tr": 100, "device": "cpu"}


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        del result  # Freeing it is no part of the call.
        return seconds

    return measure


def transform(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    """WGS 84 to UTM, in host memory. pyproj gets a twentieth, on its one core."""
    import pyproj

    count = min(data.full_points, 200_000_000)
    random = np.random.default_rng(1)
    x, y = random.uniform(-96, -90, count), random.uniform(25, 49, count)
    proj = pyproj.Transformer.from_crs(4326, 32615, always_xy=True)
    measures = {"pyproj": timed(lambda: proj.transform(x[: count // 20], y[: count // 20]))}
    for device in devices:
        work = partial(gdal_spt.transform, x, y, 4326, 32615, device)  # type: ignore[arg-type]
        work()
        measures[device] = timed(work)
    copies = np.empty((2, count))

    def in_place() -> float:
        copies[0], copies[1] = x, y
        return timed(lambda: gdal_spt.transform(copies[0], copies[1], 4326, 32615, inplace=True))()

    measures["auto, in place"] = in_place
    # With nothing to compute, this is the cost of copying into fresh memory.
    measures["to the same CRS"] = timed(partial(gdal_spt.transform, x, y, 4326, 4326))
    seconds = medians(measures, repeats)
    seconds["pyproj"] *= 20
    report.add("transform, M points/s", {name: count / s / 1e6 for name, s in seconds.items()})


def transform_on_gpu(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    """Whole calls on CuPy arrays. Where PROJ varies with place, as for NAD83, they read twice."""
    if "gpu" not in devices:
        return
    cupy = importlib.import_module("cupy")
    for count in min(data.full_points, 10_000_000), data.full_points:
        x, y = cupy.random.uniform(-96, -90, count), cupy.random.uniform(30, 45, count)
        pairs = {"WGS 84 to UTM": 4326, "NAD83 to WGS 84's UTM": 4269}
        measures = {
            name: timed(partial(gdal_spt.transform, x, y, source, 32615))
            for name, source in pairs.items()
        }
        medians(measures, 1)
        report.add(
            f"transform on the GPU, {count:.2e} points, G points/s",
            {name: count / s / 1e9 for name, s in medians(measures, repeats).items()},
        )


def transform_crss(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    """From NAD83 into each CRS, in new arrays. The points are in no order."""
    count = min(data.full_points, 200_000_000)
    for library in ["numpy", "cupy"] if "gpu" in devices else ["numpy"]:
        random = importlib.import_module(library).random
        x, y = random.uniform(-96, -90, count), random.uniform(31, 45, count)
        measures = {
            name: timed(partial(gdal_spt.transform, x, y, 4269, crs))
            for name, crs in {**TARGETS, "UTM": "EPSG:26915"}.items()
        }
        medians(measures, 1)
        report.add(f"transform, {library}", medians(measures, repeats))


def second_burn(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    """Name this row first, so that CUDA has not started."""
    source = data.lines(data.full_points)
    gdal_spt.burn(data.lines(10_000), device="cpu")  # Imports xarray.
    measure = timed(partial(gdal_spt.burn, source, q=True))
    report.add(
        "the main job, into an array", {"first": measure(), **medians({"later": measure}, repeats)}
    )
    for points in 10**6, 10**7, 10**8:
        burn = partial(gdal_spt.burn, data.lines(min(points, data.full_points)), q=True)
        measures = {d: timed(partial(burn, device=d)) for d in ("cpu", *devices)}
        report.add(f"later, {points:.0e} points", medians(measures, repeats))


def report_scaling(name: str, measure: Callable[[], float], report: Report, repeats: int) -> None:
    """On 1 to 8 one-thread workers, as far as there are cores. Planning counts."""
    from distributed import Client

    alone = 0.0
    for workers in (n for n in (1, 2, 4, 8) if n <= len(os.sched_getaffinity(0))):
        with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as client:
            client.run(exec, "import gdal_spt, dask.array")
            seconds = medians({name: measure}, min(repeats, 3))[name]
        alone = alone or seconds
        report.add(
            f"Dask, {name}, {workers} workers",
            {"seconds": seconds, "efficiency": alone / seconds / workers},
        )


def dask_chunks(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    source = data.lines(data.full_points)
    gdal_spt.burn(source, chunks=4096, **DASK_JOB)  # Imports xarray and Dask's arrays.
    measure = timed(lambda: gdal_spt.burn(source, chunks=4096, **DASK_JOB).max().compute())
    report_scaling("chunks", measure, report, repeats)


def dask_tiles(data: Workloads, report: Report, repeats: int, devices: list[str]) -> None:
    source = data.lines(data.full_points)
    folder = data.folder / "tiles"

    def measure() -> float:
        shutil.rmtree(folder, ignore_errors=True)
        write = partial(gdal_spt.burn_tiles, tile_size=4096, progress=False)
        return timed(lambda: write(source, folder, **DASK_JOB))()

    report_scaling("tiles", measure, report, repeats)


ROWS = {
    row.__name__: row
    for row in (
        second_burn,
        transform,
        transform_on_gpu,
        transform_crss,
        dask_chunks,
        dask_tiles,
    )
}


def main() -> None:
    options, data, report = prepare(make_parser(__doc__, ROWS))
    devices = ["auto", "gpu"] if has_gpu() else ["auto"]
    for name in options.rows:
        ROWS[name](data, report, options.repeats, devices)


if __name__ == "__main__":
    main()
