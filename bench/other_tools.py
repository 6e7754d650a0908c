"""Times gdal_gpu_burn beside the other tools that a user might pick, on the same grid.

Times are medians, in seconds. "process" runs from a file to a GeoTIFF on disk, with imports and
Numba's compiling. "call" is the work in memory alone, after a warm-up. Ours are whole processes.

The other tools read uncompressed GeoParquet, are told the grid, and write an uncompressed GeoTIFF.
We read the triple, and the same GeoParquet if GDAL has the driver, or else a GeoPackage.

    pip install pyarrow tifffile pyproj datashader rusterize xarray-spatial shapely 'dask[array]'
"""

import json
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import Command, Report, make_parser, medians, run
from other_tools_burn import TOOLS, Grid
from workloads import POLYGON_SIDE, Workloads, prepare

BURN_SCRIPT = Path(__file__).with_name("other_tools_burn.py")
FILES_SCRIPT = Path(__file__).with_name("other_tools_files.py")


@dataclass
class Job:
    triple: Path
    geoparquet: Path
    flags: Command  # For gdal_gpu_burn.


def grid_of(raster: Path) -> Grid:
    described = json.loads(run(["gdalinfo", "-json", raster]).output)
    width, height = described["size"]
    west, step_x, _, north, _, step_y = described["geoTransform"]
    epsg = described["stac"].get("proj:epsg")
    return Grid(width, height, west, north + height * step_y, west + width * step_x, north, epsg)


@dataclass
class Comparison:
    data: Workloads
    report: Report
    repeats: int
    python: str  # The interpreter that has the other tools.

    def ask(self, script: Path, *arguments: object) -> Any:
        return json.loads(run([self.python, script, *arguments]).output)

    def lines(self) -> Job:
        triple = self.data.lines(self.data.full_points)
        geoparquet = triple.with_suffix(".parquet")
        if not geoparquet.exists():
            geopackage = self.data.converted(triple, ".gpkg")
            crs = run(["gdalsrsinfo", "-o", "projjson", triple]).output
            run([self.python, FILES_SCRIPT, "lines", geopackage, crs, geoparquet])
        return Job(triple, geoparquet, [])

    def polygons(self) -> Job:
        triple = self.data.generated("polygons")
        geoparquet = triple.with_suffix(".parquet")
        if not geoparquet.exists():
            run([self.python, FILES_SCRIPT, "polygons", geoparquet])
        size = [POLYGON_SIDE, POLYGON_SIDE]
        return Job(
            triple, geoparquet, ["-burn", 1, "-ot", "Byte", "-te", 0, 0, *size, "-ts", *size]
        )

    def sources(self, job: Job) -> dict[str, Path]:
        if "Parquet -vector" in run(["ogrinfo", "--formats"]).output:
            return {"triple": job.triple, "GeoParquet": job.geoparquet}
        return {"triple": job.triple, "GeoPackage": self.data.converted(job.triple, ".gpkg")}

    def measure(self, tool: str) -> None:
        installation = self.ask(BURN_SCRIPT, tool, "probe")
        if "skipped" in installation:
            self.report.add(tool, installation)
            return
        self.report.add(f"{tool}, versions", installation)

        job = self.lines() if TOOLS[tool].workload == "lines" else self.polygons()
        ours, theirs = self.data.folder / "ours.tif", self.data.folder / "theirs.tif"
        commands: dict[str, Command] = {
            f"ours from {name}": ["gdal_gpu_burn", "-q", *job.flags, source, ours]
            for name, source in self.sources(job).items()
        }
        seconds_into(ours, commands["ours from triple"])
        grid = grid_of(ours)
        inputs = [job.geoparquet, grid.to_json()]

        measures = {name: partial(seconds_into, ours, each) for name, each in commands.items()}
        measures["process"] = partial(
            seconds_into, theirs, [self.python, BURN_SCRIPT, tool, "process", *inputs, theirs]
        )
        seconds = medians(measures, self.repeats)
        call = self.ask(BURN_SCRIPT, tool, "call", *inputs, self.repeats)
        self.report.add(tool, {**seconds, "call": call})

        if not grid.matches(grid_of(theirs)):
            raise RuntimeError(f"{theirs} is not on the grid of {ours}")
        pixels = self.ask(FILES_SCRIPT, "compare", ours, theirs)
        self.report.add(f"{tool}, pixels", {"grid": f"{grid.width} x {grid.height}", **pixels})


def seconds_into(output: Path, command: Command) -> float:
    """Freeing the last run's output is no part of anyone's time."""
    output.unlink(missing_ok=True)
    return run(command).seconds


def main() -> None:
    parser = make_parser(__doc__, TOOLS)
    parser.add_argument("--python", default=sys.executable, help="that has the other tools")
    options, data, report = prepare(parser, points=10_000_000)
    if not shutil.which(options.python):
        parser.error(f"cannot run {options.python}")
    comparison = Comparison(data, report, options.repeats, options.python)
    for tool in options.rows:
        comparison.measure(tool)


if __name__ == "__main__":
    main()
