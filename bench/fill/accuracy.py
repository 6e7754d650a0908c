"""Compares gdal_gpu_fill with gdal_fillnodata and GMT's surface on a real elevation model, and
draws the manual's hillshades.

    python bench/fill/accuracy.py dem.zip FOLDER [--picture docs/fill-hillshades.png]
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import terrain
from osgeo import gdal
from terrain import Array, Terrain

GMT_TENSIONS = 0, 0.03, 0.25  # Its default, ours for contours, and what its manual suggests.


def ours(folder: Path, *arguments: object) -> Array:
    command = ["gdal_gpu_fill", "-q", "-overwrite", *arguments, folder / "ours.tif"]
    subprocess.run([str(word) for word in command], check=True)
    return terrain.read(folder / "ours.tif")


def fillnodata(path: Path) -> Array:
    """What gdal_fillnodata does by default."""
    raster = gdal.GetDriverByName("MEM").CreateCopy("", gdal.Open(str(path)))
    gdal.FillNodata(raster.GetRasterBand(1), None, 100, 0)
    cells = raster.ReadAsArray().astype(float)
    return np.where(cells == terrain.NODATA, np.nan, cells)


def gmt_surfaces(folder: Path, points: Array, shape: tuple[int, ...]) -> dict[str, Array]:
    command = terrain.write_gmt_points(folder / "points.bin", points, shape[1], shape[0])
    surfaces = {}
    for tension in GMT_TENSIONS:
        subprocess.run([*command, f"-T{tension}", f"-G{folder}/gmt.bf=bf"], check=True)
        surfaces[f"GMT surface -T{tension}"] = terrain.read_gmt_grid(folder / "gmt.bf", shape)
    return surfaces


def from_contours(land: Terrain, folder: Path, with_gmt: bool) -> dict[str, Array]:
    shape = land.heights.shape
    lines = terrain.write_lines(folder / "contours.spt", land.contours)
    burned = terrain.write(folder / "burned.tif", np.full(shape, np.nan))
    subprocess.run(["gdal_rasterize", "-q", "-a", "ELEV", lines, burned], check=True)
    flags = "-a", "ELEV", "-like", burned, lines
    return {
        "gdal_fillnodata": fillnodata(burned),
        "gdal_gpu_fill": ours(folder, *flags),
        "-tension 0.03": ours(folder, "-tension", 0.03, *flags),
        "-tension 0.0001": ours(folder, "-tension", 0.0001, *flags),
        "-method harmonic": ours(folder, "-method", "harmonic", *flags),
        "from the burned contours": ours(folder, burned),
        **(gmt_surfaces(folder, terrain.vertices(land.contours), shape) if with_gmt else {}),
    }


def from_voids(land: Terrain, folder: Path, with_gmt: bool) -> dict[str, Array]:
    cells = np.where(land.void_radii() > 0, np.nan, land.heights)
    holed = terrain.write(folder / "holed.tif", cells)
    y, x = np.nonzero(np.isfinite(cells))
    points = np.column_stack([x + 0.5, y + 0.5, cells[y, x]])
    return {
        "gdal_fillnodata": fillnodata(holed),
        "gdal_gpu_fill": ours(folder, "-inner", holed),
        "-tension 0.03": ours(folder, "-inner", "-tension", 0.03, holed),
        "-tension 0.0001": ours(folder, "-inner", "-tension", 0.0001, holed),
        "-method harmonic": ours(folder, "-inner", "-method", "harmonic", holed),
        **(gmt_surfaces(folder, points, cells.shape) if with_gmt else {}),
    }


def draw(path: Path, truth: Array, rows: dict[str, dict[str, Array]]) -> None:
    from matplotlib import colors, pyplot
    from PIL import Image

    light = colors.LightSource(315, 45)
    figure, axes = pyplot.subplots(2, 3, figsize=(8, 5), dpi=100, layout="constrained")
    for row, (source, surfaces) in zip(axes, rows.items(), strict=True):
        panels = {"The original": truth} | {
            name: surfaces[name] for name in ("gdal_fillnodata", "gdal_gpu_fill")
        }
        for axis, (name, cells) in zip(row, panels.items(), strict=True):
            shade = light.hillshade(cells[170:405, 545:810], dx=30, dy=30)
            axis.imshow(shade, cmap="gray", vmin=0, vmax=1)
            axis.set(title=name, xticks=[], yticks=[])
        row[0].set_ylabel(source)
    figure.savefig(path)
    Image.open(path).convert("L").quantize(32).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dem_zip", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--no-gmt", action="store_true")
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    land = Terrain.load(given.dem_zip, given.folder)
    rows = {}
    radii = land.void_radii()
    parts_of_voids = {"all": radii > 0, "radii to 20": (radii > 0) & (radii <= 20)}
    for source, make, parts in (
        ("From 100 m contours", from_contours, {"all": np.isfinite(land.heights)}),
        ("From voids", from_voids, parts_of_voids),
    ):
        rows[source] = make(land, given.folder, not given.no_gmt)
        for name, cells in rows[source].items():
            squares = (cells - land.heights) ** 2
            rmse = (f"{np.sqrt(squares[part].mean()):.2f} ({key})" for key, part in parts.items())
            print(f"{source}, {name}: RMSE", *rmse, flush=True)
    if given.picture:
        draw(given.picture, land.heights, rows)


if __name__ == "__main__":
    main()
