"""Times gdal_gpu_fill and its solvers.

PYTHONPATH=bench python bench/fill/speed.py dem.zip FOLDER [--rows paper smoother sizes gmt]
"""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

import harness
import terrain
from terrain import Terrain

# Yoon, Jeon and Choi (2017), Table 1: the iterations for each number of nodes a side.
TABLE_1 = {
    "FDM Jacobi": {100: 26997, 200: 97961, 400: 349079, 800: 1220449},
    "FDM CGS": {100: 14187, 200: 51762, 400: 185720, 800: 655056},
    "FEM Jacobi": {100: 18536, 200: 67477, 400: 241440, 800: 848599},
    "FEM CGS": {100: 9727, 200: 35593, 400: 128174, 800: 454188},
}


def solvers(device: str, *arguments: object) -> list[dict[str, Any]]:
    output = harness.run(["spt_bench_fill", device, *arguments]).output
    return [json.loads(line) for line in output.splitlines()]


def paper(given: argparse.Namespace, report: harness.Report) -> None:
    for nodes in given.nodes:
        for row in solvers(given.device, "conduction", 2, nodes):
            theirs = TABLE_1[row["solver"]][nodes]
            percent = 100 * (row["iterations"] / theirs - 1)
            report.add(f"{nodes}^2 {row.pop('solver')}", row | {"paper": theirs, "%": percent})
            assert abs(percent) <= 0.2


def devices(given: argparse.Namespace, report: harness.Report) -> None:
    """The paper's comparison of the two devices, which must also give the same bits."""
    for dimensions, nodes in (2, 200), (3, 60):
        on_each = (solvers(device, "conduction", dimensions, nodes) for device in ("cpu", "gpu"))
        for cpu, gpu in zip(*on_each, strict=True):
            assert cpu["hash"] == gpu["hash"]
            figures = {
                "iterations": cpu["iterations"],
                "cpu": cpu["seconds"],
                "gpu": gpu["seconds"],
            }
            report.add(f"{nodes}^{dimensions} {cpu['solver']}, seconds", figures)


def smoother(given: argparse.Namespace, report: harness.Report) -> None:
    (row,) = solvers(given.device, "smoother", max(given.sides))
    share = row["smoother_gb_s"] / max(row["triad_gb_s"], row["dot_product_gb_s"])
    report.add("smoother", row | {"share": share})


def timed_fill(lines: Path, side: int, device: str, repeats: int) -> dict[str, Any]:
    """The run with the median time."""
    flags = ["-q", "-timing", "-device", device, "-a", "ELEV", *terrain.grid_flags(side, side)]
    output, runs = lines.with_suffix(".tif"), []
    for _ in range(repeats):
        runs.append(harness.run(["gdal_gpu_fill", *flags, lines, output]))
        output.unlink()
    seconds = statistics.median_high(run.seconds for run in runs)
    run = next(run for run in runs if run.seconds == seconds)
    stages = json.loads(run.output)
    kept = {key: stages[key] for key in ("iterations", "device", "read", "solve", "write")}
    return {"process": seconds, "slowest": max(run.seconds for run in runs), **kept}


def sizes(given: argparse.Namespace, report: harness.Report) -> None:
    land = Terrain.load(given.dem_zip, given.folder)
    for make in land.finer, land.wider:
        for side in given.sides:
            lines = terrain.write_lines(given.folder / f"{make.__name__}{side}.spt", make(side))
            repeats = given.repeats if side == max(given.sides) else 1
            report.add(f"{make.__name__} {side}^2", timed_fill(lines, side, given.device, repeats))


def gmt(given: argparse.Namespace, report: harness.Report) -> None:
    """GMT's time leaves out blockmedian, and its output is not compressed."""
    side = given.gmt_side
    contours = Terrain.load(given.dem_zip, given.folder).wider(side)
    lines = terrain.write_lines(given.folder / "for_gmt.spt", contours)
    ours = timed_fill(lines, side, given.device, given.repeats)
    report.add(f"wider {side}^2, beside GMT", ours)
    report.add(f"wider {side}^2, on the CPU", timed_fill(lines, side, "cpu", 1))
    points = terrain.vertices(contours)
    command = terrain.write_gmt_points(given.folder / "points.bin", points, side, side)
    seconds = harness.run([*command, "-T0.03", f"-G{given.folder}/gmt.bf=bf"]).seconds
    report.add(f"wider {side}^2, GMT", {"process": seconds, "ratio": seconds / ours["process"]})


def main() -> None:
    rows = {row.__name__: row for row in (paper, devices, smoother, sizes, gmt)}
    parser = harness.make_parser(__doc__, rows, "dem_zip")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="gpu")
    parser.add_argument("--nodes", nargs="+", type=int, default=[100, 200, 400, 800])
    parser.add_argument("--sides", nargs="+", type=int, default=[1024, 2048, 4096, 8192])
    parser.add_argument("--gmt-side", type=int, default=1536)
    given = parser.parse_args()
    report = harness.start(given)
    for name in given.rows:
        rows[name](given, report)


if __name__ == "__main__":
    main()
