"""Small rasters, runs of gdal_gpu_zonal, and its statistics worked out with fractions."""

import math
import os
import shlex
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr
from support import crs, run, words

_TYPES = {
    "uint8": gdal.GDT_Byte,
    "int16": gdal.GDT_Int16,
    "float32": gdal.GDT_Float32,
    "float64": gdal.GDT_Float64,
}


def write_raster(path, cells, transform=None, srs=None, nodata=None, options=()):
    """By default a cell is one unit, and the lower left corner is the origin."""
    cells = np.asarray(cells)
    cells = cells.reshape(-1, *cells.shape[-2:]).astype(
        cells.dtype if cells.dtype.name in _TYPES else float
    )
    bands, height, width = cells.shape
    raster = gdal.GetDriverByName("GTiff").Create(
        str(path), width, height, bands, _TYPES[cells.dtype.name], list(options)
    )
    raster.SetGeoTransform(transform or (0, 1, 0, height, 0, -1))
    if srs:
        raster.SetSpatialRef(crs(srs))
    raster.WriteRaster(0, 0, width, height, cells.tobytes())
    for band in range(bands if nodata is not None else 0):
        raster.GetRasterBand(band + 1).SetNoDataValue(nodata)
    return path


def blocks_of(side):
    return ["TILED=YES", f"BLOCKXSIZE={side}", f"BLOCKYSIZE={side}"]


class Table(dict):
    """Lists by the names of their columns. None is null."""

    messages = ""

    def numbers(self, name):
        return np.array(self[name], float)


def read_table(path):
    dataset = ogr.Open(str(path))
    layer = dataset.GetLayer(0)
    table = Table({field.name: [] for field in layer.schema})
    for feature in layer:
        for place, column in enumerate(table.values()):
            column.append(feature.GetField(place))
    return table


def zonal(zones, raster, flags=(), device="cpu", env=None, output="table.gpkg"):
    Path(output).unlink(missing_ok=True)
    wrapper = shlex.split(os.environ.get("SPT_GPU_WRAPPER", "")) if device == "gpu" else []
    done = run(
        *wrapper, "gdal_gpu_zonal", *words(flags), "-device", device, zones, raster, output, env=env
    )
    assert "========= ERROR SUMMARY: 0" in done.stdout or not wrapper
    table = read_table(output)
    table.messages = done.stderr
    return table


def rational_statistics(values, weights):
    """Of the cells that have a value and a weight."""
    bins = Counter()
    for value, weight in zip(values.flat, weights.flat, strict=True):
        if weight > 0 and not np.isnan(value):
            bins[Fraction(float(value))] += Fraction(weight)
    if not bins:
        return {"count": 0}
    count = sum(bins.values())
    mean = sum(value * weight for value, weight in bins.items()) / count
    variance = sum((value - mean) ** 2 * weight for value, weight in bins.items()) / count

    def quantile(share):
        order = sorted(bins)
        so_far = np.cumsum([bins[value] for value in order])
        low = next(
            value for value, weight in zip(order, so_far, strict=True) if weight >= share * count
        )
        high = next(
            value for value, weight in zip(order, so_far, strict=True) if weight > share * count
        )
        return (low + high) / 2

    return {
        "count": count,
        "sum": mean * count,
        "mean": mean,
        "min": min(bins),
        "max": max(bins),
        "variance": variance,
        "stdev": math.sqrt(variance),
        "median": quantile(Fraction(1, 2)),
        "quantile_25": quantile(Fraction(1, 4)),
        "majority": max(bins, key=lambda value: (bins[value], value)),
        "minority": min(bins, key=lambda value: (bins[value], value)),
        "variety": len(bins),
    } | {f"frac_{value}": weight / count for value, weight in bins.items()}
