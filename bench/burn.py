"""Times gdal_gpu_burn beside its references. docs/performance.md explains each row.

The data is replicated from the counties given, or generated. Times are medians of whole processes,
in seconds, unless a row's name says otherwise.
"""

import json
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Command, Report, Run, evict, has_gpu, make_parser, medians, run, seconds_of
from workloads import POLYGON_SIDE, SKEWED_SIDE, Workloads, prepare

Measures = dict[str, Callable[[], float]]

MODES = {
    "plain": [],
    "-a": ["-a", "LENGTH"],
    "-add": ["-burn", "1", "-add"],
    "-at": ["-at"],
    "-merge length": ["-merge", "length"],
    "-where": ["-where", "MTFCC = 'S1400'"],
}
# One thread sends gigabytes before each launch, so the kernel runs alone on data that is there.
KERNEL_ALONE = {"SPT_GPU_BATCH_BYTES": "2e9"}


@dataclass
class Bench:
    data: Workloads
    report: Report
    repeats: int
    gpu: str  # "gpu", or "cpu" on a machine without one.

    @property
    def output(self) -> Path:
        return self.data.folder / "out.tif"

    @property
    def full(self) -> Path:
        return self.data.lines(self.data.full_points)

    def burn(self, source: Path, *flags: object) -> Command:
        return ["gdal_gpu_burn", "-q", "-overwrite", *flags, source, self.output]

    def compare(self, name: str, commands: dict[str, Command]) -> None:
        self.report.add(
            name, medians({key: seconds_of(c) for key, c in commands.items()}, self.repeats)
        )

    def run_into_new_file(self, command: Command) -> Run:
        """Before it replaces a raster our tool syncs the new one, which no reference does."""
        self.output.unlink(missing_ok=True)
        return run(command)

    def seconds_into_new_file(self, command: Command) -> Callable[[], float]:
        return lambda: self.run_into_new_file(command).seconds

    def kernel_seconds(self, source: Path, flags: Command = (), **env: str) -> float:
        command = self.burn(source, "-device", "gpu", "-threads", 1, "-timing", *flags)
        return float(json.loads(run(command, {**KERNEL_ALONE, **env}).output)["convert_and_render"])

    def rasterize_seconds(self, source: Path) -> float:
        """Into the grid of the last burn."""
        return run(
            ["gdal_rasterize", "-q", "-burn", 255, source, self.data.blank_raster_like(self.output)]
        ).seconds


def main_job(bench: Bench) -> None:
    """Every device on the full set, and gdal_rasterize on a tenth of it."""
    tenth = bench.data.lines(bench.data.full_points // 10)
    for name, source in ("a tenth", tenth), ("full set", bench.full):
        devices = {
            device: bench.burn(source, "-device", device) for device in (bench.gpu, "auto", "cpu")
        }
        bench.compare(
            name,
            {**devices, **({"CUDA start": ["spt_bench_cuda_start"]} if bench.gpu == "gpu" else {})},
        )
        bench.report.add(
            f"{name}, peak MB", {device: run(c).megabytes for device, c in devices.items()}
        )
    bench.report.add(
        "full set, stages",
        json.loads(run(bench.burn(bench.full, "-device", bench.gpu, "-timing")).output),
    )


def rasterize(bench: Bench) -> None:
    tenth = bench.data.lines(bench.data.full_points // 10)
    run(bench.burn(tenth))
    seconds = bench.rasterize_seconds(tenth)
    bench.report.add(
        "gdal_rasterize, one run", {"a tenth": seconds, "full set, extrapolated": 10 * seconds}
    )


def raw(bench: Bench) -> None:
    source = bench.data.lines(bench.data.full_points, "RAW")
    bench.compare(
        "full set, RAW",
        {device: bench.burn(source, "-device", device) for device in (bench.gpu, "auto")},
    )
    bench.report.add(
        "full set, RAW, stages",
        json.loads(run(bench.burn(source, "-device", bench.gpu, "-timing")).output),
    )
    if bench.gpu == "gpu":
        bench.report.add(
            "kernel, RAW",
            {"G points/s": bench.data.full_points / bench.kernel_seconds(source) / 1e9},
        )


def kernel(bench: Bench) -> None:
    """The fused kernel alone, with and without its queue of long segments."""
    grid = ["-te", 0, 0, SKEWED_SIDE, SKEWED_SIDE, "-ts", SKEWED_SIDE, SKEWED_SIDE]
    for name, source, flags in (
        ("packed", bench.full, []),
        ("skewed", bench.data.generated("skewed"), grid),
        ("skewed, one tile", bench.data.generated("skewed"), [*grid, "-wm", 8192]),
    ):
        measure = partial(bench.kernel_seconds, source, flags)
        seconds = medians(
            {"queue": measure, "no queue": partial(measure, SPT_GPU_QUEUE_SEGMENTS="0")},
            bench.repeats,
        )
        rate = (
            {"G points/s": bench.data.full_points / seconds["queue"] / 1e9}
            if name == "packed"
            else {}
        )
        bench.report.add(f"kernel, {name}", {**seconds, **rate})


def read_seconds(paths: list[Path]) -> float:
    """Reads files in pieces of 4 MiB on 16 threads."""
    piece = 4 << 20
    start = time.perf_counter()
    for path in paths:
        with path.open("rb") as file, ThreadPoolExecutor(16) as pool:
            offsets = range(0, path.stat().st_size, piece)
            for _ in pool.map(partial(os.pread, file.fileno(), piece), offsets):
                pass
    return time.perf_counter() - start


def cold(bench: Bench) -> None:
    needed = [bench.full.with_suffix(".pnt"), bench.full.with_suffix(".prt")]

    def from_disk(measure: Callable[[], float]) -> float:
        evict(bench.full, *needed)
        return measure()

    measures: Measures = {
        "burn": seconds_of(bench.burn(bench.full)),
        "reading the bytes": partial(read_seconds, needed),
    }
    bench.report.add(
        "cold disk",
        medians({name: partial(from_disk, m) for name, m in measures.items()}, bench.repeats),
    )
    read_seconds([bench.full, *needed])


def modes(bench: Bench) -> None:
    for device in dict.fromkeys((bench.gpu, "auto")):
        bench.compare(
            f"modes, {device}",
            {
                name: bench.burn(bench.full, "-device", device, *flags)
                for name, flags in MODES.items()
            },
        )


def fine(bench: Bench) -> None:
    """The whole set at 30 m."""
    command = bench.burn(bench.full, "-t_srs", "utm", "-tr", 30, 30)
    copy = bench.data.folder / "copy.tif"
    megabytes = []

    def burn() -> float:
        done = bench.run_into_new_file(command)
        megabytes.append(done.megabytes)
        return done.seconds

    def write() -> float:
        seconds = float(run(["spt_bench_gdal_io", bench.output, copy]).output.split()[1])
        copy.unlink()
        return seconds

    seconds = medians({"burn": burn, "GDAL's writer": write}, bench.repeats)
    width, height = json.loads(run(["gdalinfo", "-json", bench.output]).output)["size"]
    bench.report.add(
        "30 m", {**seconds, "peak MB": max(megabytes), "G pixels": width * height / 1e9}
    )


def window(bench: Bench) -> None:
    """A 20 km window, and the queries of the driver, on the full set and on one county's worth."""
    for name, source in ("full set", bench.full), ("one county", bench.data.lines(200000)):
        described = run(["ogrinfo", "-al", "-q", "-fid", 5000, source]).output
        x, y = (
            float(word.strip(","))
            for word in described.split("LINESTRING (")[1].replace(",", " ").split()[:2]
        )
        city_blocks = x - 0.002, y - 0.002, x + 0.002, y + 0.002
        bench.compare(
            f"small jobs, {name}",
            {
                "20 km window": bench.burn(
                    source, "-te_srs", "EPSG:4269", "-te", x - 0.115, y - 0.09, x + 0.115, y + 0.09
                ),
                "ogrinfo -so": ["ogrinfo", "-so", "-al", source],
                "ogrinfo -spat": ["ogrinfo", "-al", "-q", "-spat", *city_blocks, source],
            },
        )


def one_core(bench: Bench) -> None:
    source = bench.data.lines(60_000_000)
    proj, ours = map(float, run(["spt_bench_projection", 10_000_000]).output.split())
    bench.report.add("projection, one core, M points/s", {"PROJ": 10 / proj, "ours": 10 / ours})
    measures: Measures = {
        "ours": seconds_of(bench.burn(source, "-device", "cpu", "-threads", 1)),
        "gdal_rasterize": partial(bench.rasterize_seconds, source),
    }
    bench.report.add("one core, 6e7 points", medians(measures, bench.repeats))


def scaling(bench: Bench) -> None:
    measures = {
        f"{n} threads": seconds_of(bench.burn(bench.full, "-device", "cpu", "-threads", n))
        for n in (1, len(os.sched_getaffinity(0)))
    }
    bench.report.add("CPU scaling", medians(measures, bench.repeats))


def auto(bench: Bench) -> None:
    for points in 10**4, 10**6, 10**8, bench.data.full_points:
        for mode in "plain", "-where", "-a":
            burn = partial(bench.burn, bench.data.lines(points), *MODES[mode], "-device")
            commands = {device: burn(device) for device in ("auto", "cpu", bench.gpu)}
            bench.compare(f"{points:.0e} points, {mode}", commands)


def polygons(bench: Bench) -> None:
    triple = bench.data.generated("polygons")
    sides = POLYGON_SIDE, POLYGON_SIDE
    flags = ["-burn", 1, "-ot", "Byte", "-te", 0, 0, *sides, "-ts", *sides]
    commands = {
        device: bench.burn(triple, "-device", device, *flags) for device in ("auto", bench.gpu)
    }
    commands["gdal_rasterize"] = ["gdal_rasterize", "-q", *flags, triple, bench.output]

    measures = {key: bench.seconds_into_new_file(command) for key, command in commands.items()}
    bench.report.add("polygons", medians(measures, bench.repeats))


def main() -> None:
    large = main_job, rasterize, raw, kernel, cold, modes, fine
    rows = {r.__name__: r for r in (*large, window, one_core, scaling, auto, polygons)}
    options, data, report = prepare(make_parser(__doc__, rows))
    bench = Bench(data, report, options.repeats, "gpu" if has_gpu() else "cpu")
    for name in options.rows:
        if name != "kernel" or bench.gpu == "gpu":
            rows[name](bench)


if __name__ == "__main__":
    main()
