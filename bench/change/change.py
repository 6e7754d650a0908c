"""Times gdal_gpu_change and its engine. docs/gdal_gpu_change.md says what each row means.

    PYTHONPATH=bench:$PYTHONPATH python bench/change/change.py FOLDER --data DATA [--rows ROW...]

DATA holds raster/taizhou_*.tif. FOLDER needs 8 GB.
"""

import argparse
import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import gdal_spt
import numpy as np
from harness import Report, make_parser, medians, run, start
from numpy.typing import NDArray
from osgeo import gdal

P, Q, WINDOW = 256, 512, 2048
SECONDS = 0.3  # Of each timing of the window.
LAYOUTS = {"tiled": ["TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=2", "ZLEVEL=1"], "striped": []}


def engine_rate(*arguments: object) -> float:
    return float(run(["spt_bench_window", SECONDS, *arguments]).output.split()[0])


def numpy_rate(step: int, threads: int | None) -> float:
    script = Path(__file__).with_name("numpy_window.py")
    limit = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], str(threads))
    return float(run([sys.executable, script, SECONDS, step], limit if threads else None).output)


def window(options: argparse.Namespace, report: Report) -> None:
    """Updates a second."""
    engines: dict[str, tuple[str, ...]] = {"one core": ("-device", "cpu", "-threads", "1")}
    engines |= {device: ("-device", device, "-threads", "ALL_CPUS") for device in options.devices}
    if "gpu" in engines:
        engines["gpu, one thread"] = "-device", "gpu", "-threads", "1"

    def measures(step: int, mode: str, *flags: object) -> dict[str, partial[float]]:
        return {k: partial(engine_rate, step, mode, *flags, *v) for k, v in engines.items()}

    references = {
        "NumPy, one core": partial(numpy_rate, 1024, 1),
        "NumPy": partial(numpy_rate, 1024, None),
    }
    rates = medians(measures(1024, "update") | references, options.repeats)
    if "gpu" in rates:
        rates["gpu / fastest core"] = rates["gpu"] / max(
            rates["one core"], rates["NumPy, one core"]
        )
    report.add("window, 1024 a call", rates)
    engines.pop("gpu, one thread", None)
    report.add("window, 1 a call", medians(measures(1, "update"), 1))
    checked = measures(1024, "solve", "-threshold", 0.5)
    report.add("window, 1024 a call and the threshold's check", medians(checked, 1))
    report.add("window, 1024 a call and a solve", medians(measures(1024, "solve"), 1))


def streams(count: int) -> list[NDArray[np.float64]]:
    """Eight shared factors in noise, the strongest with a correlation of about 0.99."""
    random = np.random.default_rng(1)
    factors = random.normal(size=(count, 8)) * np.linspace(0.5, 0.15, 8)
    return [factors @ random.normal(size=(8, n)) + random.normal(size=(count, n)) for n in (P, Q)]


def sampled(options: argparse.Namespace, report: Report) -> None:
    """`share` is the mean ratio of the first eight correlations to the exact ones."""
    x, y = streams(WINDOW + 5)
    exact = np.empty(0)
    for count in None, 32, 128, 200:
        stream = gdal_spt.StreamingCCA(P, Q, WINDOW, sample=count, device="cpu")
        stream.update(x[:WINDOW], y[:WINDOW])
        times = []
        for row in range(WINDOW, len(x)):
            stream.update(x[row], y[row])
            began = time.perf_counter()
            found = stream.correlations[:8]
            times.append(time.perf_counter() - began)
        exact = found if count is None else exact
        figures = {"ms": 1000 * statistics.median(times), "first": found[0], "eighth": found[7]}
        report.add(f"solve, {count or 'all'} rows", figures | {"share": (found / exact).mean()})


def drift(options: argparse.Namespace, report: Report) -> None:
    """The greatest difference from statsmodels after a million updates, on the last device."""
    from statsmodels.multivariate.cancorr import CanCorr

    x, y = (values + 1000 for values in streams(10_000))
    stream = gdal_spt.StreamingCCA(P, Q, WINDOW, device=options.devices[-1])
    stream.update(1e6 * x[:WINDOW], y[:WINDOW])
    for _ in range(100):
        stream.update(x, y)
    errors = np.abs(stream.correlations - CanCorr(y[-WINDOW:], x[-WINDOW:]).cancorr)
    report.add("drift", {"error": float(errors.max())})


def write_scene(source: Path, side: int, paths: dict[str, Path]) -> None:
    """Repeats the source as UInt16, with six more bits of noise so that no two tiles are alike."""
    small = gdal.Open(str(source))
    cells = np.frombuffer(small.ReadRaster(), np.uint8).reshape(6, 400, 400).astype(np.uint16)
    strip = np.tile(cells * 64, (1, 1, side // 400))
    whole = gdal.GetDriverByName("MEM").Create("", side, side, 6, gdal.GDT_UInt16)
    whole.SetGeoTransform(small.GetGeoTransform())
    whole.SetProjection(small.GetProjection())

    def noisy(top: int) -> bytes:
        random = np.random.default_rng([int(cells.sum()), top])
        return bytes((strip + random.integers(64, size=strip.shape, dtype=np.uint16)).data)

    with ThreadPoolExecutor() as pool:
        tops = range(0, side, 400)
        for top, rows in zip(tops, pool.map(noisy, tops), strict=True):
            whole.WriteRaster(0, top, side, 400, rows)
    for layout, path in paths.items():
        creation = [*LAYOUTS[layout], "NUM_THREADS=ALL_CPUS"]
        gdal.GetDriverByName("GTiff").CreateCopy(str(path), whole, options=creation)


def time_scenes(options: argparse.Namespace, inputs: list[Path]) -> dict[str, float]:
    result, copy = options.folder / "change.tif", options.folder / "copy.tif"
    figures: dict[str, float] = {}
    for device in options.devices:
        result.unlink(missing_ok=True)
        done = run(["gdal_gpu_change", "-q", "-timing", "-device", device, *inputs, result])
        timing = json.loads(done.output)
        figures |= {device: done.seconds, f"{device} fit": timing["fit"]}
        figures["iterations"] = timing["iterations"]
    alone = run(["spt_bench_gdal_io", result, copy, *inputs])
    figures["read"], figures["write"] = map(float, alone.output.split())
    copy.unlink()
    return figures


def scenes(options: argparse.Namespace, report: Report) -> None:
    """Seconds of the whole process, beside GDAL's for the files alone."""
    sources = sorted(options.data.glob("raster/taizhou_200*.tif"))
    paths = [
        {layout: options.folder / f"{source.stem}_{layout}.tif" for layout in LAYOUTS}
        for source in sources
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_scene, sources, [options.side] * 2, paths))
    for layout in LAYOUTS:
        inputs = [each[layout] for each in paths]
        rounds = [time_scenes(options, inputs) for _ in range(options.repeats)]
        figures = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
        for device in options.devices:
            figures[f"{device} ratio"] = figures[device] / (figures["read"] + figures["write"])
        report.add(f"scenes, {layout}", figures)


def main() -> None:
    rows = {row.__name__: row for row in (window, sampled, drift, scenes)}
    parser = make_parser(__doc__, rows)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--devices", nargs="+", default=["cpu", "gpu"])
    parser.add_argument("--side", type=int, default=8000, help="a multiple of 400")
    options = parser.parse_args()
    gdal.UseExceptions()
    report = start(options)
    for name in options.rows:
        rows[name](options, report)


if __name__ == "__main__":
    main()
