"""Times exact areas and zonal statistics on real polygons, beside exactextract and GDAL.

docs/performance.md explains each row. Times are medians of whole processes, in seconds.
"""

import importlib.util
import sys
from functools import partial
from pathlib import Path

from burn import Bench
from cliffs import ONE_CORE, TILED
from harness import Command, has_gpu, make_parser, medians, run
from workloads import prepare

VERTICES = 53_000_000
SIZE = 16384, 4096
TENFOLD_SIZE = 51810, 12953
EXACTEXTRACT = (
    "import sys; from exactextract import exact_extract;"
    "exact_extract(sys.argv[2], sys.argv[1], 'mean', output='gdal',"
    " output_options={'filename': sys.argv[3]})"
)


def coverage(bench: Bench) -> None:
    """Each mode beside the centre burn of a field, into the same type."""
    source = bench.data.polygons(VERTICES)
    modes = {
        "centre -a": ["-a", "LENGTH"],
        "coverage": ["-merge", "coverage"],
        "coverage -a": ["-merge", "coverage", "-a", "LENGTH"],
        "area": ["-merge", "area"],
        "spread": ["-merge", "spread", "-a", "LENGTH"],
        "largest": ["-merge", "largest", "-a", "LENGTH"],
    }
    ways: dict[str, tuple[Command, str]] = {"one core": (ONE_CORE, "cpu"), "cpu": ((), "cpu")}
    for name, (cores, device) in (ways | {bench.gpu: ((), bench.gpu)}).items():
        grid = "-t_srs", "EPSG:5070", "-ts", *SIZE, "-ot", "Float32", *TILED, "-device", device
        measures = {
            mode: bench.seconds_into_new_file([*cores, *bench.burn(source, *flags, *grid)])
            for mode, flags in modes.items()
        }
        bench.report.add(f"modes, {name}", medians(measures, bench.repeats))


def zonal(bench: Bench, zones: Path, raster: Path, *flags: object) -> Command:
    return ["gdal_gpu_zonal", "-q", *flags, zones, raster, bench.data.folder / "out.csv"]


def measure(bench: Bench, name: str, commands: dict[str, Command], repeats: int) -> None:
    megabytes = {}

    def seconds(key: str) -> float:
        (bench.data.folder / "out.csv").unlink(missing_ok=True)
        done = run(commands[key])
        megabytes[f"{key} MB"] = done.megabytes
        return done.seconds

    times = medians({key: partial(seconds, key) for key in commands}, repeats)
    bench.report.add(name, {**times, **megabytes})


def means(bench: Bench) -> None:
    zones = bench.data.polygons(VERTICES)
    raster = bench.data.terrain(zones, *SIZE)
    mean = partial(zonal, bench, zones, raster, "-stat", "mean")
    package = zonal(bench, bench.data.converted(zones, ".gpkg"), raster, "-stat", "mean")
    commands = {
        "one core": [*ONE_CORE, *mean()],
        "one core, GeoPackage": [*ONE_CORE, *package],
        **{device: mean("-device", device) for device in ("auto", bench.gpu)},
        "GeoPackage": package,
        **{stat: zonal(bench, zones, raster, "-stat", stat) for stat in ("stdev", "median")},
    }
    measure(bench, "zonal", commands, bench.repeats)


def other_tools(bench: Bench) -> None:
    """One run of each. They read the GeoPackage, and use one core."""
    triple = bench.data.polygons(VERTICES)
    zones, raster = bench.data.converted(triple, ".gpkg"), bench.data.terrain(triple, *SIZE)
    output = bench.data.folder / "out.csv"
    flags = "-q", "--pixels", "fractional", "--stat", "mean", "--zones", zones
    commands: dict[str, Command] = {
        "GDAL": ["gdal", "raster", "zonal-stats", *flags, raster, output]
    }
    if importlib.util.find_spec("exactextract"):
        commands["exactextract"] = [sys.executable, "-c", EXACTEXTRACT, zones, raster, output]
    measure(bench, "zonal mean, one run", commands, 1)


def growth(bench: Bench) -> None:
    """A tenth of the zones, and ten times the cells."""
    zones = bench.data.polygons(VERTICES)
    jobs = {
        "a tenth of the zones": (
            bench.data.polygons(VERTICES // 10),
            bench.data.terrain(zones, *SIZE),
        ),
        "all": (zones, bench.data.terrain(zones, *SIZE)),
        "ten times the cells": (zones, bench.data.terrain(zones, *TENFOLD_SIZE)),
    }
    for stat in "mean", "median":
        commands = {name: zonal(bench, *job, "-stat", stat) for name, job in jobs.items()}
        measure(bench, f"growth, {stat}", commands, bench.repeats)


def main() -> None:
    rows = {row.__name__: row for row in (coverage, means, other_tools, growth)}
    parser = make_parser(__doc__, rows)
    parser.add_argument("--polygons", type=Path, required=True, help="real ones, to replicate")
    options, data, report = prepare(parser)
    data.real_polygons = options.polygons
    bench = Bench(data, report, options.repeats, "gpu" if has_gpu() else "cpu")
    for name in options.rows:
        rows[name](bench)


if __name__ == "__main__":
    main()
