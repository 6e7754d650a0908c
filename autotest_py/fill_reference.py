"""Runs gdal_gpu_fill, and solves its problem another way: from difference matrices, with SuperLU."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from scipy import sparse
from scipy.sparse.linalg import spsolve
from support import crs, read_raster, run, words


def write_raster(path, cells, nodata=None, transform=(0, 1, 0, 0, 0, -1), srs=None, options=()):
    cells = cells.reshape(-1, *cells.shape[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(cells.dtype)
    size = cells.shape[::-1]
    raster = gdal.GetDriverByName("GTiff").Create(str(path), *size, kind, list(options))
    raster.SetGeoTransform(transform)
    if srs:
        raster.SetSpatialRef(crs(srs))
    for number, plane in enumerate(cells, 1):
        if nodata is not None:
            raster.GetRasterBand(number).SetNoDataValue(nodata)
        raster.GetRasterBand(number).WriteArray(plane)
    return path


def fill(source, flags=(), device="cpu", output="ours.tif"):
    """Fills into a fresh output, and reads it back with what -timing says."""
    Path(output).unlink(missing_ok=True)
    done = run("gdal_gpu_fill", "-timing", "-device", device, *words(flags), source, output)
    raster = read_raster(output)
    raster.messages, raster.report = done.stderr, json.loads(done.stdout)
    return raster


def hills(height, width, seed=0):
    y, x = np.indices((height, width))
    noise = np.random.default_rng(seed).normal(size=x.shape)
    return 1000 + 200 * np.sin(x / 11) * np.cos(y / 7) + 1.5 * x + noise


def energy(present, tension, aspects=1.0):
    """`aspects` is the width of the cells over their height, for all rows or for each."""
    height, width = present.shape
    aspects = np.broadcast_to(aspects, height).astype(float)
    between = (aspects[1:] + aspects[:-1]) / 2
    total = sparse.csr_matrix((present.size, present.size))
    for down, across, row_weights in (
        (0, 2, (1 - tension) / aspects**2),
        (2, 0, (1 - tension) * aspects[1:-1] ** 2),
        (1, 1, np.full(height - 1, 2 * (1 - tension))),
        (0, 1, tension / aspects),
        (1, 0, tension * between),
    ):
        if down >= height or across >= width:
            continue
        factors = (np.diff(np.eye(n), k, axis=0) for n, k in ((height, down), (width, across)))
        differences = sparse.kron(*map(sparse.csr_matrix, factors), format="csr")
        whole = abs(differences) @ ~present.ravel() == 0
        weights = np.repeat(row_weights, width - across).astype(float) * whole
        total += differences.T @ sparse.diags(weights) @ differences
    return total.tocsr()


def filled_directly(cells, tension=0.03, aspects=1.0, chosen=None):
    """The holes are NaN, and those that are not `chosen` stay so."""
    chosen = np.isnan(cells) if chosen is None else chosen
    rows = energy(chosen | ~np.isnan(cells), tension, aspects)[chosen.ravel()]
    level = np.nanmean(cells)
    known = np.nan_to_num(cells - level).ravel()
    result = cells.astype(float)
    result[chosen] = level + spsolve(rows[:, chosen.ravel()].tocsc(), -rows @ known)
    return result


def samples_of(lines):
    """x, y, z and weight, for lists of vertices in pixel coordinates that stay on the grid."""
    samples = []
    for line in map(np.array, lines):
        if len(line) == 1:
            samples.append([*line[0], 100])
        for start, end in pairwise(line):
            length = np.hypot(*(end - start)[:2])
            count = int(np.ceil(length))
            middles = np.linspace(start, end, 2 * count + 1)[1::2]
            samples += [[*middle, 100 * length / count] for middle in middles]
    return np.array(samples).T


def fitted_directly(lines, shape, tension=0.03, aspects=1.0, weight=100):
    x, y, z, weights = samples_of(lines)
    weights *= weight / 100

    def shares(positions, cells):
        first = np.clip(np.floor(positions - 0.5), 0, cells - 2).astype(int)
        return (first, first + 1.5 - positions), (first + 1, positions - 0.5 - first)

    bilinear = sum(
        sparse.csr_matrix(
            (u * v, (range(len(x)), row * shape[1] + column)), (len(x), np.prod(shape))
        )
        for row, v in shares(y, shape[0])
        for column, u in shares(x, shape[1])
    )
    matrix = energy(np.ones(shape, bool), tension, aspects)
    matrix += bilinear.T @ sparse.diags(weights) @ bilinear
    return z.mean() + spsolve(matrix.tocsc(), bilinear.T @ (weights * (z - z.mean()))).reshape(
        shape
    )
