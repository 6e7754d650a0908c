"""Valid polygons, and their shares of cells in rational arithmetic and by GEOS."""

import math
from fractions import Fraction

import numpy as np
import shapes
from osgeo import gdal, ogr


def valid_polygon(random, _z=False):
    """Its vertices are often on the sides and corners of cells. It has either winding."""

    def ring(points):
        offsets = points - points.mean(0)
        points = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
        return shapes.path(random, points[:: random.choice([1, -1])], False, closed=True)

    holes = random.choice([0, 0, 1])
    while True:
        shell = shapes.vertices(random, random.integers(3, 9))
        rings = [shell] + [(shell[:4] + shell.mean(0) * 3) / 4] * holes
        wkt = f"POLYGON ({', '.join(map(ring, rings))})"
        if is_valid(polygon := ogr.CreateGeometryFromWkt(wkt)) and polygon.Area() > 0:
            return wkt


def is_valid(geometry):
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return geometry.IsValid()
    finally:
        gdal.PopErrorHandler()


def _clipped(ring, axis, side, sign):
    """Sutherland and Hodgman's clipping, which keeps the area of a ring that is not convex."""
    out = []
    for a, b in zip(ring, ring[1:] + ring[:1], strict=True):
        a_inside, b_inside = (sign * (point[axis] - side) >= 0 for point in (a, b))
        if a_inside:
            out.append(a)
        if a_inside != b_inside:
            t = (side - a[axis]) / (b[axis] - a[axis])
            out.append((a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])))
    return out


def _strips(ring, axis, count):
    if ring:
        along = [point[axis] for point in ring]
        for side in range(max(math.floor(min(along)), 0), min(math.ceil(max(along)), count)):
            yield side, _clipped(_clipped(ring, axis, side, 1), axis, side + 1, -1)


def _area(ring):
    pairs = zip(ring, ring[1:] + ring[:1], strict=True)
    return abs(sum(a[0] * b[1] - b[0] * a[1] for a, b in pairs)) / Fraction(2)


def _signed_rings(wkt):
    polygon = ogr.CreateGeometryFromWkt(wkt)
    for number in range(polygon.GetGeometryCount()):
        points = polygon.GetGeometryRef(number).GetPoints()
        yield -1 if number else 1, [tuple(map(Fraction, point)) for point in points]


def rational_area(wkt):
    return sum(sign * _area(ring) for sign, ring in _signed_rings(wkt))


def rational_shares(wkt):
    """Fractions, on shapes.GRID."""
    shares = np.full((shapes.HEIGHT, shapes.WIDTH), Fraction(0))
    for sign, ring in _signed_rings(wkt):
        for x, column in _strips(ring, 0, shapes.WIDTH):
            for y, cell in _strips(column, 1, shapes.HEIGHT):
                shares[shapes.HEIGHT - 1 - y, x] += sign * _area(cell)
    return shares


def box(left, bottom, right, top):
    corners = (left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)
    return f"POLYGON (({', '.join(f'{float(x)!r} {float(y)!r}' for x, y in corners)}))"


def geos_shares(geometries, raster):
    """The sum of their shares of the cells of a raster that is not rotated."""
    x0, dx, _, y0, _, dy = raster.transform
    shares = np.zeros(raster.cells.shape[1:])

    def split(geometry, left, top, right, bottom):
        frame = box(x0 + left * dx, y0 + bottom * dy, x0 + right * dx, y0 + top * dy)
        part = geometry.Intersection(ogr.CreateGeometryFromWkt(frame))
        if part.IsEmpty() or part.GetDimension() < 2:
            return
        if right - left == bottom - top == 1:
            shares[top, left] += part.Area() / abs(dx * dy)
        elif right - left > bottom - top:
            split(part, left, top, (left + right) // 2, bottom)
            split(part, (left + right) // 2, top, right, bottom)
        else:
            split(part, left, top, right, (top + bottom) // 2)
            split(part, left, (top + bottom) // 2, right, bottom)

    for geometry in geometries:
        split(geometry, 0, 0, shares.shape[1], shares.shape[0])
    return shares


def geometries_of(path):
    dataset = ogr.Open(f"/vsizip/{path}" if str(path).endswith(".zip") else str(path))
    return [feature.GetGeometryRef().Clone() for feature in dataset.GetLayer(0)]


def distances(wkt, raster):
    """GEOS's, from the centre of each cell."""
    geometry = ogr.CreateGeometryFromWkt(wkt)
    point = ogr.Geometry(ogr.wkbPoint)
    result = np.empty(raster.cells.shape[1:])
    for row, column in np.ndindex(result.shape):
        point.SetPoint_2D(0, *gdal.ApplyGeoTransform(raster.transform, column + 0.5, row + 0.5))
        result[row, column] = geometry.Distance(point)
    return result
