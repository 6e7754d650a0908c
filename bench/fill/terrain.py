"""A real elevation model, and the inputs that the fill's benchmarks make from it."""

import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

gdal.UseExceptions()
ogr.UseExceptions()

Array: TypeAlias = NDArray[Any]
Line: TypeAlias = tuple[float, Array]  # A height, and x and y in cells from the top left corner.
NODATA = -9999


def read(path: Path | str) -> Array:
    """With NaN for nodata."""
    raster = gdal.Open(str(path))
    cells = raster.ReadAsArray().astype(float)
    return np.where(cells == raster.GetRasterBand(1).GetNoDataValue(), np.nan, cells)


def write(path: Path, cells: Array) -> Path:
    """In cell coordinates, with y running down from 0."""
    raster = gdal.GetDriverByName("GTiff").Create(
        str(path), *cells.shape[::-1], 1, gdal.GDT_Float32
    )
    raster.SetGeoTransform((0, 1, 0, 0, 0, -1))
    raster.GetRasterBand(1).SetNoDataValue(NODATA)
    raster.GetRasterBand(1).WriteArray(np.nan_to_num(cells, nan=NODATA))
    return path


def write_lines(path: Path, lines: list[Line]) -> Path:
    source = ogr.GetDriverByName("SPT").CreateDataSource(str(path))
    layer = source.CreateLayer("contours")
    layer.CreateField(ogr.FieldDefn("ELEV", ogr.OFTReal))
    for height, points in lines:
        feature = ogr.Feature(layer.GetLayerDefn())
        wkb = struct.pack("<BII", 1, 2, len(points)) + (points * (1, -1)).tobytes()
        feature.SetGeometry(ogr.CreateGeometryFromWkb(wkb))
        feature["ELEV"] = height
        layer.CreateFeature(feature)
    return path


def grid_flags(width: int, height: int) -> list[object]:
    return ["-te", 0, -height, width, 0, "-tr", 1, 1]


@dataclass
class Terrain:
    heights: Array
    contours: list[Line]

    @staticmethod
    def load(dem_zip: Path, folder: Path) -> "Terrain":
        heights = read(f"/vsizip/{dem_zip.resolve()}/dem.asc")
        dem, traced = write(folder / "dem.tif", heights), folder / "traced.gpkg"
        traced.unlink(missing_ok=True)
        subprocess.run(["gdal_contour", "-q", "-a", "ELEV", "-i", "100", dem, traced], check=True)
        source = ogr.Open(str(traced))
        contours = [
            (feature["ELEV"], np.array(feature.GetGeometryRef().GetPoints())[:, :2] * (1, -1))
            for feature in source.GetLayer(0)
        ]
        return Terrain(heights, contours)

    def void_radii(self) -> Array:
        """63 discs on a lattice, as the radius of the one that each cell is in, or 0."""
        y, x = np.indices(self.heights.shape)
        radii = np.zeros(self.heights.shape, int)
        for number, (row, column) in enumerate(np.ndindex(7, 9)):
            radius = (5, 10, 20, 35, 50)[number % 5]
            radii[np.hypot(x - 110 - 125 * column, y - 110 - 125 * row) < radius] = radius
        return radii

    def finer(self, side: int) -> list[Line]:
        """The same land in more cells."""
        return [(z, points * (side / min(self.heights.shape))) for z, points in self.contours]

    def wider(self, side: int) -> list[Line]:
        """More land in cells of the same size: the model and its mirror images."""
        size = np.array(self.heights.shape[::-1])
        return [
            (z, np.where(np.array(tile) % 2, size - points, points) + size * tile)
            for tile in np.ndindex(*-(-side // size))
            for z, points in self.contours
        ]


def write_gmt_points(path: Path, points: Array, width: int, height: int) -> list[str]:
    """`points` are x, y and z. Reduces them to one a cell, as GMT's manual asks, and returns the
    start of the command that grids them."""
    region = [f"-R0/{width - 1}/0/{height - 1}", "-I1", "-bi3d"]
    nodes = np.column_stack([points[:, 0] - 0.5, height - 0.5 - points[:, 1], points[:, 2]])
    with path.open("wb") as file:
        reduce = ["gmt", "blockmedian", *region, "-bo3d", "--GMT_HISTORY=false"]
        subprocess.run(reduce, input=nodes.tobytes(), stdout=file, check=True)
    return ["gmt", "surface", str(path), *region, "-Ve", "--GMT_HISTORY=false"]


def read_gmt_grid(path: Path, shape: tuple[int, ...]) -> Array:
    """GMT's format bf: a header, and rows of floats from the top."""
    return np.fromfile(path, "f4", offset=892).reshape(shape).astype(float)


def vertices(lines: list[Line]) -> Array:
    return np.vstack([np.column_stack([points, np.full(len(points), z)]) for z, points in lines])
