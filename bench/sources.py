"""Times the burn from files other than triples, and from what Python holds in memory.

docs/performance.md explains each row. Files are timed as whole processes, and Python as calls in a
running one. Times are medians, in seconds, or for chips in milliseconds. A peer that is not
installed is left out.
"""

import importlib.util
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import gdal_spt
import numpy as np
from burn import Bench
from harness import make_parser, medians, run, seconds_of
from workloads import prepare

CORES = sorted(os.sched_getaffinity(0))
SIDE = 4096
CHIP = 256
DRAIN = """
import sys, time
from osgeo import ogr
ogr.UseExceptions()
dataset = ogr.Open(sys.argv[1])
layer = dataset.GetLayer(0)
layer.SetIgnoredFields([field.GetName() for field in layer.schema])
began = time.perf_counter()
stream = layer.GetArrowStream(["INCLUDE_FID=NO"])
while stream.GetNextRecordBatch():
    pass
print(time.perf_counter() - began)
"""

Calls = dict[str, Callable[[], object]]


def on_cores(count: int) -> tuple[str, ...]:
    return "taskset", "-c", ",".join(map(str, CORES[:count]))


@contextmanager
def one_core() -> Iterator[None]:
    os.sched_setaffinity(0, CORES[:1])
    yield
    os.sched_setaffinity(0, CORES)


def compare_calls(bench: Bench, name: str, calls: Calls, times: int = 1) -> None:
    """After a warm-up. With several `times`, in milliseconds for each."""

    def measure(call: Callable[[], object]) -> float:
        began = time.perf_counter()
        for _ in range(times):
            call()
        return (time.perf_counter() - began) * (1000 / times if times > 1 else 1)

    for call in calls.values():
        call()
    measures = {key: partial(measure, call) for key, call in calls.items()}
    bench.report.add(name, medians(measures, bench.repeats))


def files(bench: Bench) -> None:
    """A tenth of the full set."""
    for suffix in ".shp", ".gpkg":
        source = bench.data.converted(bench.data.lines(bench.data.full_points // 10), suffix)
        command = bench.burn(source)
        figures = medians({"ours": seconds_of(command)}, bench.repeats)
        figures["ours MB"] = run(command).megabytes
        bench.report.add(suffix, figures | {"gdal_rasterize": bench.rasterize_seconds(source)})


def parquet(bench: Bench) -> None:
    lines = bench.data.converted(bench.data.lines(30_000_000), ".gpkg")
    for encoding in "WKB", "GEOARROW":
        source = lines.with_suffix(f".{encoding.lower()}.parquet")
        if not source.exists():
            run(["ogr2ogr", source, lines, "-lco", f"GEOMETRY_ENCODING={encoding}"])
        commands = {f"{n} cores": [*on_cores(n), *bench.burn(source)] for n in (1, 2)}
        bench.compare(f"GeoParquet, {encoding}", dict(commands))


def serial(bench: Bench) -> None:
    source = bench.data.converted(bench.data.lines(30_000_000), ".fgb")
    measures = {
        "ours": seconds_of(bench.burn(source)),
        "draining the stream": lambda: float(run([sys.executable, "-c", DRAIN, source]).output),
    }
    bench.report.add("FlatGeobuf", medians(measures, bench.repeats))


def read_frame(path: Any) -> Any:
    import geopandas

    frame = geopandas.read_file(path)
    return frame.assign(value=np.arange(len(frame), dtype=np.int32))[["value", "geometry"]]


def buildings(count: int, side: float) -> Any:
    """Rectangles of 10 to 30 m, turned at random, in a square of `side` metres."""
    import geopandas
    import shapely

    random = np.random.default_rng(1)
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])
    halves = random.uniform(5, 15, (2, count, 1))
    outlines = corners.real * halves[0] + 1j * corners.imag * halves[1]
    outlines *= np.exp(1j * random.uniform(0, np.pi, (count, 1)))
    rings = np.stack([outlines.real, outlines.imag], -1) + random.uniform(0, side, (count, 1, 2))
    values = {"value": np.arange(count, dtype=np.int32)}
    return geopandas.GeoDataFrame(values, geometry=shapely.polygons(rings), crs=3857)


def peers_for(frame: Any) -> Calls:
    west, south, east, north = bounds = tuple(frame.total_bounds)
    calls: Calls = {}
    if importlib.util.find_spec("rusterize"):
        from rusterize import rusterize

        calls["rusterize"] = partial(
            rusterize,
            frame,
            out_shape=(SIDE, SIDE),
            extent=bounds,
            field="value",
            background=0,
            dtype="int32",
        )
    if importlib.util.find_spec("datashader"):
        import datashader

        canvas = datashader.Canvas(SIDE, SIDE, (west, east), (south, north))
        draw = canvas.polygons if frame.geom_type.iloc[0].endswith("Polygon") else canvas.line
        calls["datashader"] = partial(draw, frame, geometry="geometry", agg=datashader.max("value"))
    return calls


def frames(bench: Bench) -> None:
    """A column into 4,096 x 4,096 pixels of Int32, on one core."""
    makers: dict[str, Callable[[], Any]] = {
        "1 million points of lines": lambda: read_frame(
            bench.data.converted(bench.data.lines(1_000_000), ".gpkg")
        ),
        "100,000 buildings": lambda: buildings(100_000, 20_000),
    }
    if bench.data.real_polygons:
        polygons = bench.data.converted(bench.data.polygons(5_300_000), ".gpkg")
        makers["5.3 million vertices of polygons"] = partial(read_frame, polygons)
    for name, make in makers.items():
        frame = make()
        grid = {"te": tuple(frame.total_bounds), "ts": (SIDE, SIDE), "ot": "Int32"}
        ours = partial(gdal_spt.burn, frame, a="value", device="cpu", **grid)
        with one_core():
            compare_calls(bench, name, {"ours": ours, **peers_for(frame)})


def rasterize(bench: Bench) -> None:
    import rasterio.features

    transform = rasterio.Affine(1, 0, 0, 0, -1, CHIP)
    for count in 120, 1:
        frame = buildings(count, CHIP)
        pairs = list(zip(frame.geometry, range(1, count + 1), strict=True))
        functions = {"ours": gdal_spt.rasterize, "rasterio": rasterio.features.rasterize}
        calls: Calls = {
            name: partial(function, pairs, (CHIP, CHIP), transform=transform, dtype="uint8")
            for name, function in functions.items()
        }
        compare_calls(bench, f"rasterize, {count} features, ms", calls, 200)


def chips(bench: Bench) -> None:
    """Chips of 10 m pixels in Web Mercator, each around a vertex, from 10 million points."""
    import shapely

    source = bench.data.lines(10_000_000)
    sample = read_frame(bench.data.converted(source, ".gpkg")).sample(200, random_state=1)
    corners = shapely.get_coordinates(sample.geometry.to_crs(3857).interpolate(0).values) - 5 * CHIP
    extents = [(*corner, *(corner + 10 * CHIP)) for corner in corners]
    options: Any = {"t_srs": 3857, "ts": (CHIP, CHIP), "q": True}
    burner = gdal_spt.Burner(source, **options)

    def in_turn(burn: Callable[..., object]) -> Callable[[], object]:
        endless = iter(extents * 1000)
        return lambda: burn(te=next(endless))

    calls = {
        "Burner": in_turn(burner.burn),
        "burn": in_turn(partial(gdal_spt.burn, source, **options)),
    }
    compare_calls(bench, "a reprojected chip, ms", calls, len(extents))


def points(bench: Bench) -> None:
    x, y = np.random.default_rng(2).uniform(0, 1, (2, 2_000_000))
    calls: Calls = {
        "ours": partial(gdal_spt.burn, (x, y), merge="count", te=(0, 0, 1, 1), ts=(1000, 1000)),
        "histogram2d": partial(np.histogram2d, x, y, 1000, ((0, 1), (0, 1))),
    }
    with one_core():
        compare_calls(bench, "2 million points, one core", calls)


def main() -> None:
    each = files, parquet, serial, frames, rasterize, chips, points
    rows = {row.__name__: row for row in each}
    parser = make_parser(__doc__, rows)
    parser.add_argument("--polygons", metavar="FILE", help="real ones, to replicate")
    options, data, report = prepare(parser)
    data.real_polygons = options.polygons
    warnings.simplefilter("ignore", gdal_spt.SptWarning)
    for name in options.rows:
        rows[name](Bench(data, report, options.repeats, "cpu"))


if __name__ == "__main__":
    main()
