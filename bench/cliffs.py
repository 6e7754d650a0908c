"""Times the burn off its main path: other CRSs, polygons, formats and orders of the features.

docs/performance.md explains each row. Times are medians of whole processes, in seconds.
"""

import os
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

from burn import MODES, Bench
from harness import Command, has_gpu, make_parser, medians
from workloads import DISC_SIDE, TARGETS, UNSORTED_SIZE, prepare

ONE_CORE: Command = "taskset", "-c", min(os.sched_getaffinity(0))
# The longitude and latitude of each grid's country, and half its size in degrees.
NATIONAL_GRIDS = {"EPSG:27700": (-2.0, 53.0, 3.0), "EPSG:28992": (5.4, 52.2, 1.0)}
TILED = "-co", "TILED=YES", "-co", "COMPRESS=DEFLATE", "-co", "ZLEVEL=1"


def crss(bench: Bench) -> None:
    """The full set into each CRS, on each device and in each mode."""
    for device in dict.fromkeys((bench.gpu, "cpu")):
        for mode in "plain", "-a", "-merge length":
            flags = "-device", device, *MODES[mode]
            commands = {
                name: bench.burn(bench.full, *flags, "-t_srs", crs) for name, crs in TARGETS.items()
            }
            bench.compare(f"CRSs, {device}, {mode}", commands)


def national_grids(bench: Bench) -> None:
    """The full set, moved to each country by a CRS that shrinks and shifts it."""
    for crs, (longitude, latitude, degrees) in NATIONAL_GRIDS.items():
        # Its degrees are read as units of `metres` in a projection whose centre is the country's.
        metres = degrees * 111_000 / 30
        moved = (
            f"+proj=tmerc +lon_0={longitude} +lat_0={latitude} +datum=WGS84 +to_meter={metres} "
            f"+x_0={-96 * metres} +y_0={37 * metres}"
        )
        for device in dict.fromkeys((bench.gpu, "cpu")):
            burn = partial(bench.burn, bench.full, "-device", device)
            commands = {"UTM": burn(), crs: burn("-s_srs", moved, "-t_srs", crs)}
            bench.compare(f"{crs}, {device}", commands)


def beside_rasterize(bench: Bench, name: str, source: Path, flags: Command, cores: Command) -> None:
    commands = {
        "ours": [*cores, *bench.burn(source, *flags)],
        "gdal_rasterize": ["gdal_rasterize", "-q", *flags, source, bench.output],
    }
    megabytes = {}

    def seconds(key: str) -> float:
        done = bench.run_into_new_file(commands[key])
        megabytes[f"{key} MB"] = done.megabytes
        return done.seconds

    times = medians({key: partial(seconds, key) for key in commands}, bench.repeats)
    bench.report.add(name, {**times, **megabytes})


def real_polygons(bench: Bench) -> None:
    """53 million vertices of shifted copies."""
    source = bench.data.polygons(53_000_000)
    for form, layout in ("plain", ()), ("compressed", TILED):
        flags = "-a", "LENGTH", "-ot", "Float32", "-ts", 16384, 4096, *layout
        beside_rasterize(bench, f"real polygons, {form}, one core", source, flags, ONE_CORE)
        beside_rasterize(bench, f"real polygons, {form}", source, flags, ())


def large_polygons(bench: Bench) -> None:
    discs = bench.data.generated("discs")
    grid = "-te", 0, 0, DISC_SIDE, DISC_SIDE, "-ts", DISC_SIDE, DISC_SIDE
    jobs = {
        "discs, -a": (discs, ("-a", "value", *grid)),
        "discs, -add": (discs, ("-a", "value", "-add", *grid)),
    }
    if bench.data.countries:
        world = "-a", "pop_est", "-te", -180, -90, 180, 90, "-ts", 14400, 7200
        jobs["countries"] = bench.data.countries, world
    for name, (source, flags) in jobs.items():
        beside_rasterize(bench, f"{name}, one core", source, flags, ONE_CORE)
        every_core = bench.seconds_into_new_file(bench.burn(source, *flags))
        bench.report.add(name, medians({"ours": every_core}, bench.repeats))


def writers(bench: Bench) -> None:
    """The full set at 30 m. The reference is the same burn through GDAL's writer."""
    at_30_m = partial(bench.burn, bench.full, "-t_srs", "utm", "-tr", 30, 30)
    commands = {
        "GeoTIFF": at_30_m(),
        "GeoTIFF, gpu": at_30_m("-device", bench.gpu),
        "GeoTIFF, cpu": at_30_m("-device", "cpu"),
        "COG": at_30_m("-of", "COG"),
        "GeoTIFF by GDAL": at_30_m("--config", "SPT_TILE_WRITER", "NO"),
    }
    sizes = {}

    def seconds(key: str) -> float:
        done = bench.run_into_new_file(commands[key])
        sizes[f"{key}, peak MB"] = done.megabytes
        sizes[f"{key}, file MB"] = bench.output.stat().st_size / 1e6
        return done.seconds

    times = medians({key: partial(seconds, key) for key in commands}, bench.repeats)
    bench.report.add("30 m", {**times, **sizes})


def classes(bench: Bench) -> None:
    """A band for each of 256 classes."""
    by_class = partial(bench.burn, bench.data.generated("classes"), "-by", "value")
    bench.compare("256 classes", {"default -wm": by_class(), "-wm 64": by_class("-wm", 64)})


def unsorted(bench: Bench) -> None:
    """4 million points in 48 tiles."""
    grid = "-te", 0, 0, *UNSORTED_SIZE, "-ts", *UNSORTED_SIZE
    commands = {
        name: bench.burn(bench.data.generated(name), *grid) for name in ("unsorted", "sorted")
    }
    bench.compare("4 million points", commands)


def seconds_to_stop(command: Command, after: float) -> float:
    with subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL) as process:
        time.sleep(after)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() == 0:
            raise RuntimeError(f"{command} ended before it was interrupted")
    return time.perf_counter() - began


def interruption(bench: Bench) -> None:
    """The longest wait after Ctrl-C, at three moments of each job."""
    huge = "-a", "value", "-merge", "sum", "-ts", 200_000, 200_000
    long_lines = "-at", "-merge", "count", "-ts", 100_000, 100_000
    for device in dict.fromkeys((bench.gpu, "cpu")):
        commands = {
            "one block of discs": bench.burn(bench.data.generated("discs"), *huge),
            "long lines": bench.burn(bench.data.generated("skewed"), *long_lines),
            "COG": bench.burn(bench.full, "-t_srs", "utm", "-tr", 10, 10, "-of", "COG"),
        }
        waits = {
            name: max(seconds_to_stop([*job, "-device", device], t) for t in (0.3, 0.7, 1.5))
            for name, job in commands.items()
        }
        bench.report.add(f"Ctrl-C, {device}", waits)


def main() -> None:
    each = crss, national_grids, real_polygons, large_polygons, writers, classes, unsorted
    rows = {row.__name__: row for row in (*each, interruption)}
    parser = make_parser(__doc__, rows)
    parser.add_argument("--polygons", type=Path, metavar="FILE", help="real ones, to replicate")
    parser.add_argument("--countries", type=Path, metavar="FILE", help="Natural Earth's")
    options, data, report = prepare(parser)
    data.real_polygons, data.countries = options.polygons, options.countries
    bench = Bench(data, report, options.repeats, "gpu" if has_gpu() else "cpu")
    for name in options.rows:
        if name != "real_polygons" or options.polygons:
            rows[name](bench)


if __name__ == "__main__":
    main()
