"""Draws our time beside each workload's reference, from the JSON of burn.py --json."""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

OUR_COLOUR = "#0b62a4"
REFERENCE_COLOUR = "#a8500a"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",  # Text stays text, which keeps the file small.
    "svg.hashsalt": "gdal-spt",  # Otherwise the elements' ids are random.
}

Rows = dict[str, dict[str, Any]]
Cell = tuple[str, str]  # A row of the report, and a figure in it.


@dataclass
class Workload:
    label: str  # {full} and {tenth} stand for numbers of points.
    ours: Cell
    reference: Cell
    reference_name: str = "gdal_rasterize"


def in_one_row(label: str, row: str, ours: str = "ours") -> Workload:
    return Workload(label, (row, ours), (row, "gdal_rasterize"))


WORKLOADS = [
    Workload(
        "Lines, {full}",
        ("full set", "auto"),
        ("gdal_rasterize, one run", "full set, extrapolated"),
        "gdal_rasterize, extrapolated",
    ),
    Workload("Lines, {tenth}", ("a tenth", "auto"), ("gdal_rasterize, one run", "a tenth")),
    in_one_row("Lines, 60 M points, one core", "one core, 6e7 points"),
    in_one_row("Polygons, 10 M vertices", "polygons", "auto"),
    Workload(
        "Cold disk, {full}",
        ("cold disk", "burn"),
        ("cold disk", "reading the bytes"),
        "only reading the files",
    ),
    Workload(
        "30 m pixels, {full}",
        ("30 m", "burn"),
        ("30 m", "GDAL's writer"),
        "only writing the GeoTIFF",
    ),
]


@dataclass
class Pair:
    label: str
    our_seconds: float
    reference_seconds: float
    reference_name: str


def rounded(value: float) -> str:
    """At least two significant digits, and no exponent."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def points_text(points: int) -> str:
    return f"{rounded(points / 1e6)} M points" if points >= 1e6 else f"{points:,} points"


def measured_pairs(rows: Rows) -> list[Pair]:
    points = rows.get("setting", {}).get("points")
    sizes = (
        {"full": points_text(points), "tenth": points_text(points // 10)}
        if points
        else {"full": "the full set", "tenth": "a tenth"}
    )
    pairs = []
    for workload in WORKLOADS:
        ours, reference = (
            rows.get(row, {}).get(figure) for row, figure in (workload.ours, workload.reference)
        )
        if ours and reference:
            label = workload.label.format(**sizes)
            pairs.append(Pair(label, ours, reference, workload.reference_name))
    return pairs


def caption(rows: Rows) -> str:
    setting = rows.get("setting", {})
    hardware = "; ".join(setting.get("machine", "").split("; ")[:2])
    data = f"Lines {setting['data']}" if "data" in setting else ""
    return ". ".join(part for part in (hardware, data) if part)


def draw(pairs: list[Pair], footnote: str) -> Figure:
    """With dots, since the length of a bar means nothing on a logarithmic axis."""
    figure = Figure(figsize=(8, 0.9 + 0.42 * len(pairs)), layout="constrained", facecolor="white")
    axes = figure.subplots()
    for place, pair in enumerate(pairs):
        ours, reference = pair.our_seconds, pair.reference_seconds
        for seconds, name, shift, colour, marker in (
            (ours, "gdal_gpu_burn", -0.19, OUR_COLOUR, "o"),
            (reference, pair.reference_name, 0.19, REFERENCE_COLOUR, "D"),
        ):
            axes.plot(seconds, place + shift, marker, color=colour, markersize=5)
            axes.annotate(
                f"{rounded(seconds)} s  {name}",
                (seconds, place + shift),
                xytext=(6, 0),
                textcoords="offset points",
                verticalalignment="center",
                color=colour,
                fontsize=8,
            )
        if place % 2 == 0:
            axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f3", linewidth=0, zorder=0)

    times = [seconds for pair in pairs for seconds in (pair.our_seconds, pair.reference_seconds)]
    left = min(min(times) / 2, 10 ** math.floor(math.log10(min(times))))
    # The dots take this share of the width, and the slowest one's label takes the rest.
    dots_share = 0.6
    axes.set_xscale("log")
    axes.set_xlim(left, left * max(max(times) / left, 10) ** (1 / dots_share))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("Seconds, on a logarithmic scale. Less is better")
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.set_yticks(range(len(pairs)), [pair.label for pair in pairs])
    axes.tick_params(length=0)
    axes.grid(axis="x", color="#dddddd", linewidth=0.6)
    axes.spines[:].set_visible(False)
    figure.supxlabel(footnote, fontsize=7.5, color="#555555")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="written by burn.py")
    parser.add_argument("output", type=Path, help="an .svg, or a .png")
    options = parser.parse_args()
    rows: Rows = json.loads(options.json.read_text())
    pairs = measured_pairs(rows)
    if not pairs:
        parser.error(f"{options.json} has no workload with both our time and its reference")
    with matplotlib.rc_context(STYLE):
        figure = draw(pairs, caption(rows))
        figure.savefig(options.output, dpi=150, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
