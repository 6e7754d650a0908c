"""Writes scenes, runs the change detector and computes what it should give."""

import json
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
from osgeo import gdal
from support import crs, read_raster, words

GRID = 500000, 30, 0, 4000000, 0, -30


def write_scene(path, cells, nodata=None, grid=GRID, srs="EPSG:32617", options=()):
    name = "Byte" if cells.dtype == np.uint8 else cells.dtype.name
    bands, height, width = cells.shape
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path),
        width,
        height,
        bands,
        gdal.GetDataTypeByName(name),
        ["PHOTOMETRIC=MINISBLACK", *options],
    )
    dataset.SetGeoTransform(grid)
    dataset.SetSpatialRef(crs(srs))
    dataset.WriteRaster(0, 0, width, height, cells.tobytes())
    for number in range(1, bands + 1) if nodata is not None else ():
        dataset.GetRasterBand(number).SetNoDataValue(nodata)
    del dataset
    return str(path)


def gaussian_pair(height, width, p=3, q=3, seed=1):
    """Two mixtures of the same factors, with noise and without change."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(max(p, q), height * width))

    def scene(count):
        mixing = np.eye(count, len(factors)) + 0.1 * random.normal(size=(count, len(factors)))
        cells = mixing @ factors + 0.2 * random.normal(size=(count, height * width))
        return (120 + 15 * cells).reshape(count, height, width)

    return scene(p), scene(q)


def detect(before, after, device="cpu", **options):
    """In this process, which starts CUDA only once. Takes paths or cells, and returns the raster
    with its report."""
    paths = [
        write_scene(name, given) if isinstance(given, np.ndarray) else given
        for name, given in (("before.tif", before), ("after.tif", after))
    ]
    report = gdal_spt.change(*paths, "change.tif", overwrite=True, device=device, **options)
    raster = read_raster("change.tif")
    raster.report = report
    raster.flags = raster.cells[0]
    return raster


def command(flags="", before="before.tif", after="after.tif", output="change.tif"):
    return "gdal_gpu_change", *words(flags), before, after, output


def read_report(path):
    return json.loads(Path(path).read_text())


def as_rows(cells):
    return cells.reshape(len(cells), -1).T.astype(float)


def statsmodels_correlations(x, y):
    cancorr = pytest.importorskip("statsmodels.multivariate.cancorr")
    return cancorr.CanCorr(y, x).cancorr


def weighted_cca(x, y, weights):
    """By QR and SVD of the samples, with no covariance matrix. Returns the correlations, and the
    variates of x and of y."""
    roots = np.sqrt(weights / weights.sum())[:, None]
    whitened = []
    for values in x, y:
        centred = values - np.average(values, 0, weights)
        whitened.append(centred @ np.linalg.inv(np.linalg.qr(centred * roots, "r")))
    u, correlations, vt = np.linalg.svd((whitened[0] * roots**2).T @ whitened[1], False)
    return correlations, whitened[0] @ u, whitened[1] @ vt.T
