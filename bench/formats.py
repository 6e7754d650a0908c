#!/usr/bin/env python3
"""Compares the triple with other formats, side by side, and prints Markdown tables.

    bench/formats.py tl_*_edges.zip
    bench/formats.py --parts merge --copies 64 tl_*_edges.zip

The inputs are zipped shapefiles of one TIGER/Line theme. gdal_spt_merge must be on PATH. The parts
"sizes", "read" and "query" also need the plugin in GDAL_DRIVER_PATH, "read" needs spt_time_read,
and "query" needs ogrinfo. GeoParquet is left out if GDAL lacks its driver. Each time is the best of
several runs, with the files in the page cache.
"""

import argparse
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path

import harness
from harness import Command, Run

# GDAL runs in child processes only: a child's peak memory starts from its parent's.
TRANSLATE = """
import sys
from osgeo import gdal
gdal.UseExceptions()
gdal.VectorTranslate(sys.argv[1], sys.argv[2], options=sys.argv[3:])
"""
DESCRIBE_GDAL = """
from osgeo import gdal
print(gdal.__version__, gdal.GetDriverByName("Parquet") is not None)
"""
COUNT_POINTS = """
import sys
from osgeo import ogr
ogr.UseExceptions()
def count(g):
    return g.GetPointCount() + sum(count(g.GetGeometryRef(i)) for i in range(g.GetGeometryCount()))
dataset = ogr.Open(sys.argv[1])
print(sum(count(f.GetGeometryRef()) for f in dataset.GetLayer(0) if f.GetGeometryRef()))
"""
# A window of 0.005 degree, about 500 m, at a corner of the middle feature's box.
CITY_BLOCKS = """
import sys
from osgeo import ogr
ogr.UseExceptions()
dataset = ogr.Open(sys.argv[1])
layer = dataset.GetLayer(0)
feature = layer.GetFeature(layer.GetFeatureCount() // 2)
x, _, y, _ = feature.GetGeometryRef().GetEnvelope()
print(x - 0.0025, y - 0.0025, x + 0.0025, y + 0.0025)
"""
# Without a spatial index, FlatGeobuf keeps the order, and it and GeoPackage are smallest.
RIVALS = {
    "GeoPackage": (".gpkg", "-f GPKG -lco SPATIAL_INDEX=NO"),
    "FlatGeobuf": (".fgb", "-f FlatGeobuf -lco SPATIAL_INDEX=NO"),
    "GeoParquet, ZSTD": (".zstd.parquet", "-f Parquet -lco COMPRESSION=ZSTD"),
    "GeoParquet, Snappy": (".snappy.parquet", "-f Parquet -lco COMPRESSION=SNAPPY"),
    "GeoParquet, uncompressed": (".plain.parquet", "-f Parquet -lco COMPRESSION=NONE"),
}


def run(command: Command, one_core: bool = False) -> Run:
    pinned = ["taskset", "-c", max(os.sched_getaffinity(0))] if one_core else []
    return harness.run([*pinned, *command])


def python(script: str, *arguments: str | Path) -> str:
    return run([sys.executable, "-c", script, *arguments]).output


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", flush=True)


def members(triple: Path) -> list[Path]:
    return [triple.with_suffix(suffix) for suffix in (".spt", ".prt", ".pnt")]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (members(path) if path.suffix == ".spt" else [path]))


def features_merged(merge: Run) -> int:
    return int(merge.output.rpartition(": merged ")[2].split()[0].replace(",", ""))


class Benchmark:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.inputs: list[Path] = [path.resolve() for path in options.inputs]
        self.work = work
        version, has_parquet = python(DESCRIBE_GDAL).split()
        self.rivals = {n: r for n, r in RIVALS.items() if has_parquet == "True" or "Parq" not in n}
        cores = len(os.sched_getaffinity(0))
        print(f"GDAL {version}, {cores} cores, best of {options.runs} runs")

    def best(self, once: Callable[[], Run]) -> Run:
        runs = [once() for _ in range(self.options.runs)]
        wall, cpu = min(r.seconds for r in runs), min(r.cpu_seconds for r in runs)
        return Run(wall, cpu, max(r.megabytes for r in runs), runs[0].output)

    def copies(self, count: int) -> Path:
        """A folder with `count` links to each input."""
        folder = self.work / f"copies{count}"
        if not folder.exists():
            folder.mkdir()
            for copy in range(count):
                for number, path in enumerate(self.inputs):
                    (folder / f"{copy:05}_{number}_{path.name}").symlink_to(path)
        return folder

    def merge_once(self, copies: int, one_core: bool = False) -> Run:
        output = self.work / f"set{copies}.spt"
        for member in members(output):
            member.unlink(missing_ok=True)
        return run(["gdal_spt_merge", output, self.copies(copies)], one_core)

    def triple(self, copies: int) -> Path:
        path = self.work / f"set{copies}.spt"
        if not path.exists():
            self.merge_once(copies)
        return path

    def in_all_formats(self, copies: int) -> dict[str, Path]:
        paths = {"SPT": self.triple(copies)}
        for name, (suffix, flags) in self.rivals.items():
            paths[name] = paths["SPT"].with_suffix(suffix)
            if not paths[name].exists():
                python(TRANSLATE, paths[name], paths["SPT"], *flags.split())
        return paths

    def sizes(self) -> None:
        paths = self.in_all_formats(1)
        points = int(python(COUNT_POINTS, paths["SPT"]))
        sizes = {f"SPT, the {m.suffix} alone": m.stat().st_size for m in members(paths["SPT"])}
        sizes |= {name: size_of(path) for name, path in paths.items()}
        sizes["Zipped shapefiles"] = sum(map(size_of, self.inputs))
        print_table(
            f"Sizes of {len(self.inputs)} inputs with {points:,} points",
            ["Format", "Bytes", "Bytes a point", "Times SPT"],
            (
                [n, f"{s:,}", f"{s / points:.2f}", f"{s / sizes['SPT']:.2f}"]
                for n, s in sizes.items()
            ),
        )

    def ogrmerge_once(self, one_core: bool) -> Run:
        output = self.work / "ogrmerge.gpkg"
        output.unlink(missing_ok=True)
        sources = [f"/vsizip/{path}" for path in sorted(self.copies(self.options.copies).iterdir())]
        program = [sys.executable, "-m", "osgeo_utils.ogrmerge"]
        return run([*program, "-single", "-f", "GPKG", "-o", output, *sources], one_core)

    def merge_row(self, one_core: bool) -> list[str]:
        ours = self.best(lambda: self.merge_once(self.options.copies, one_core))
        theirs = self.best(lambda: self.ogrmerge_once(one_core))
        with closing(sqlite3.connect(self.work / "ogrmerge.gpkg")) as database:
            (count,) = database.execute("SELECT count(*) FROM merged").fetchone()
        if count != features_merged(ours):
            sys.exit(f"ogrmerge wrote {count} features, and gdal_spt_merge said: {ours.output}")
        times = [
            f"{t:.2f}" for t in (ours.seconds, ours.cpu_seconds, theirs.seconds, theirs.cpu_seconds)
        ]
        cores = 1 if one_core else len(os.sched_getaffinity(0))
        return [str(cores), f"{count:,}", *times, f"{theirs.seconds / ours.seconds:.1f}"]

    def merge(self) -> None:
        print_table(
            f"Merging {self.options.copies * len(self.inputs)} archives, in seconds",
            ["Cores", "Features", "gdal_spt_merge", "its CPU", "ogrmerge", "its CPU", "Speed-up"],
            map(self.merge_row, (True, False)),
        )

    def read(self) -> None:
        expected = features_merged(self.merge_once(self.options.copies))
        ways = [(i, c) for i in ("arrow", "features") for c in ("geometry", "all")]
        paths = self.in_all_formats(self.options.copies)
        results = defaultdict(list)
        # The formats take turns, so that a busy spell of the machine slows all of them.
        for _, way, path in product(range(self.options.runs), ways, paths.values()):
            result = json.loads(run(["spt_time_read", *way, path]).output)
            if result["features"] != expected:
                sys.exit(f"{path} gave {result['features']} features, not {expected}")
            results[path, way].append((result["wall"], result["cpu"]))

        def cell(times: list[tuple[float, float]]) -> str:
            return f"{min(wall for wall, _ in times):.3f} ({min(cpu for _, cpu in times):.3f})"

        print_table(
            f"Reading {expected:,} features, in seconds (and CPU seconds)",
            ["Format", *(f"{interface}, {columns}" for interface, columns in ways)],
            ([name, *(cell(results[path, way]) for way in ways)] for name, path in paths.items()),
        )

    def scale(self) -> None:
        def row(copies: int) -> list[str]:
            r = self.best(lambda: self.merge_once(copies))
            return [
                f"{copies * len(self.inputs)}",
                *(f"{x:.2f}" for x in (r.seconds, r.cpu_seconds, r.megabytes)),
            ]

        print_table(
            "Merging ten times the input",
            ["Archives", "Seconds", "CPU seconds", "Peak MiB"],
            map(row, (self.options.copies, 10 * self.options.copies)),
        )

    def append(self) -> None:
        old, new = self.triple(self.options.copies), self.work / "appended.spt"
        alone, county = self.work / "alone.spt", self.inputs[-1]
        for source, target in zip(members(old), members(new), strict=True):
            shutil.copyfile(source, target)
        run(["gdal_spt_merge", "-overwrite", alone, county])
        before = bytes_written()
        seconds = run(["gdal_spt_merge", "-q", "-append", new, county]).seconds
        sizes = size_of(old), size_of(alone), size_of(new) - size_of(old), bytes_written() - before
        print_table(
            f"Appending {county.name}, in bytes",
            ["The set", "The county alone", "Growth", "Written", "Seconds"],
            [[*(f"{size:,}" for size in sizes), f"{seconds:.2f}"]],
        )

    def query(self) -> None:
        if self.options.large is None:
            print("\nThe query part needs --large")
            return
        county = self.work / "county.spt"
        run(["gdal_spt_merge", "-overwrite", county, self.inputs[0]])

        def row(path: Path) -> list[str]:
            summary = self.best(lambda: run(["ogrinfo", "-so", "-al", path]))
            flags = ["-al", "-q", "-spat", *python(CITY_BLOCKS, path).split()]
            window = self.best(lambda: run(["ogrinfo", *flags, path]))
            found = window.output.count("OGRFeature(")
            return [
                f"{size_of(path):,}",
                f"{summary.seconds:.3f}",
                f"{window.seconds:.3f}",
                str(found),
            ]

        print_table(
            "ogrinfo on one county and on the large set, in seconds",
            ["Bytes", "-so -al", "-spat", "Features found"],
            map(row, (county, self.options.large)),
        )


def bytes_written() -> int:
    """By this process and its finished children."""
    counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters["wchar"])


def main() -> None:
    parts = ["sizes", "merge", "read", "scale", "append", "query"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="ZIP")
    parser.add_argument("--parts", default=",".join(parts), help="default: %(default)s")
    parser.add_argument("--copies", type=int, default=16, help="of each input; default: 16")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--work", type=Path, help="the folder for temporary files")
    parser.add_argument("--large", type=Path, help="a triple from spt_make_benchmark, to query")
    options = parser.parse_args()
    if unknown := set(options.parts.split(",")) - set(parts):
        parser.error(f"no part is named {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(dir=options.work) as work:
        benchmark = Benchmark(options, Path(work).resolve())
        for part in options.parts.split(","):
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
