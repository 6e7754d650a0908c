"""The other programs that maps.py times, each in a process of its own. Each prints JSON."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from osgeo import gdal

SCREEN = 1920, 1080


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def vertices(source: str, count: str) -> list[tuple[float, float]]:
    """The first of each of some features that are spread over the layer."""
    dataset = gdal.OpenEx(source)
    layer = dataset.GetLayer(0)
    rows = (np.arange(int(count)) + 0.5) * layer.GetFeatureCount() / int(count)
    features = [layer.GetFeature(int(row)) for row in rows]
    return [feature.GetGeometryRef().GetPoint_2D(0) for feature in features]


def through_gdal(path: str, device: str) -> dict[str, float]:
    """Each view is a little narrower than the last, so none is remembered."""
    dataset = gdal.OpenEx(path, gdal.OF_RASTER, open_options=[f"DEVICE={device}"])
    width, height = dataset.RasterXSize, dataset.RasterYSize
    seconds = [
        seconds_of(dataset.ReadRaster, cut, 0, width - cut, height, *SCREEN) for cut in range(8)
    ]
    return {"first s": seconds[0], "afresh ms": 1000 * statistics.median(seconds[1:])}


def through_qgis(path: str, picture: str) -> float:
    """From opening the layer to a finished image."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from qgis import core
    from qgis.PyQt.QtCore import QSize

    application = core.QgsApplication([], False)
    application.initQgis()
    began = time.perf_counter()
    layer = core.QgsRasterLayer(path, "map")
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(*SCREEN))
    settings.setExtent(layer.extent())
    job = core.QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    seconds = time.perf_counter() - began
    if not layer.isValid() or job.errors():
        sys.exit(f"QGIS cannot draw {path}")
    job.renderedImage().save(picture)
    return seconds


def through_datashader(source: str, like: str, width: str) -> dict[str, float]:
    """`any` is its fastest reduction. `count` shows density, as our map does."""
    import datashader
    import pandas as pd
    import pyogrio
    import pyproj
    import shapely
    from datashader.datatypes import RaggedArray

    about, _, shapes, _ = pyogrio.raw.read(source, columns=[])
    _, points, (starts,) = shapely.to_ragged_array(shapely.from_wkb(shapes))
    raster = gdal.Open(like)
    transformer = pyproj.Transformer.from_crs(about["crs"], raster.GetProjection(), always_xy=True)
    began = time.perf_counter()
    axes = transformer.transform(points[:, 0], points[:, 1])
    figures = {"pyproj": time.perf_counter() - began}
    frame = pd.DataFrame(
        {
            name: RaggedArray({"start_indices": starts[:-1].astype(np.uint32), "flat_array": axis})
            for name, axis in zip("xy", axes, strict=True)
        }
    )
    west, across, _, north, _, down = raster.GetGeoTransform()
    columns, rows = raster.RasterXSize, raster.RasterYSize
    canvas = datashader.Canvas(
        columns, rows, (west, west + columns * across), (north + rows * down, north)
    )

    def draw(lines: Any, reduction: str) -> None:
        agg = getattr(datashader, reduction)()
        canvas.line(lines, "x", "y", agg=agg, axis=1, line_width=float(width))

    for reduction in "any", "count":
        draw(frame[:10], reduction)  # Numba compiles.
        figures[f"datashader {reduction}"] = seconds_of(draw, frame, reduction)
    return figures


if __name__ == "__main__":
    gdal.UseExceptions()
    jobs: dict[str, Callable[..., object]] = {
        "vertices": vertices,
        "gdal": through_gdal,
        "qgis": through_qgis,
        "datashader": through_datashader,
    }
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
