"""Charts against PROJ, for several hundred CRSs of the EPSG register."""

import gdal_spt
import numpy as np
import pytest
from osgeo import gdal, osr
from support import crs

SHARES = 8
CRSS_OF_A_SHARE = 40


def projected_crss(share):
    """Every method of projection comes before any has a second turn."""
    by_method = {}
    for info in osr.GetCRSInfoListFromDatabase("EPSG"):
        if info.type == osr.OSR_CRS_TYPE_PROJECTED and info.bbox_valid and not info.deprecated:
            by_method.setdefault(info.projection_method, []).append(info)
    random = np.random.default_rng(1)
    ranked = [
        (turn, infos[i])
        for infos in by_method.values()
        for turn, i in enumerate(random.permutation(len(infos)))
    ]
    ranked.sort(key=lambda pair: pair[0])
    return [info for _, info in ranked[share : SHARES * CRSS_OF_A_SHARE : SHARES]]


def around_area(info, random):
    """Points in the area of use and past it, on and beside its borders, and at poles and tears."""
    west, east = info.west_lon_degree, info.east_lon_degree
    south, north = info.south_lat_degree, info.north_lat_degree
    east += 360 if east < west else 0
    centres = random.uniform((west - 3, south - 3), (east + 3, north + 3), (8, 2))
    corners = [(west, south), (east, north), (west, north), (180, south), (west, 90), (east, -90)]
    centres = np.concatenate([centres, corners, [((west + east) / 2 + 180, -north)]])
    nudges = random.choice([-1, 0, 1], (len(centres), 20, 2))
    points = centres[:, None] + nudges * 10 ** random.uniform(-11, -0.3, nudges.shape)
    x, y = points.reshape(-1, 2).T
    return np.where(x > 181, x - 360, x), y.copy()


def by_proj(x, y, source, target):
    transformation = osr.CoordinateTransformation(source, target)
    result = np.full((len(x), 2), np.nan)
    for i in np.flatnonzero(np.isfinite(x)):
        try:
            result[i] = transformation.TransformPoint(x[i], y[i])[:2]
        except RuntimeError:
            continue
    return np.where(np.isfinite(result).all(axis=1), result.T, np.nan)


def assert_like_proj(x, y, source, target, metres_a_unit, name):
    theirs = by_proj(x, y, source, target)
    ours = np.array(gdal_spt.transform(x, y, source, target, "cpu", threads=1))
    assert np.array_equal(np.isnan(ours), np.isnan(theirs)), name
    misses = np.nan_to_num(np.hypot(*(ours - theirs))) * metres_a_unit
    worst = misses.argmax()
    assert misses[worst] <= 5e-8, f"{name} misses by {misses[worst]} m at {x[worst]!r} {y[worst]!r}"
    return theirs, np.count_nonzero(misses)


@pytest.mark.parametrize("share", range(SHARES))
def test_a_sweep_of_the_register(share, monkeypatch):
    monkeypatch.setenv("SPT_NATIVE_PROJECTION", "CHARTS")
    random = np.random.default_rng(share)
    compared = charted = 0
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        for info in projected_crss(share):
            target, degrees = crs(f"EPSG:{info.code}"), crs("EPSG:4326")
            x, y = around_area(info, random)
            try:
                osr.CoordinateTransformation(degrees, target).TransformPoint(x[0], 0.0)
            except (RuntimeError, TypeError):
                continue
            name = f"EPSG:{info.code}"
            on_map, moved = assert_like_proj(x, y, degrees, target, target.GetLinearUnits(), name)
            assert_like_proj(*on_map, target, degrees, 111e3, f"The inverse of {name}")
            compared += 1
            charted += moved > 0
    finally:
        gdal.PopErrorHandler()
    assert compared > 0.8 * CRSS_OF_A_SHARE and charted > 0.7 * compared


@pytest.mark.parametrize(
    "target",
    [
        "EPSG:8857",
        "EPSG:8859",
        "ESRI:54009",
        "ESRI:54030",
        "ESRI:54052",
        "ESRI:54032",
        "ESRI:102037",
    ],
)
def test_maps_of_the_world(target):
    random = np.random.default_rng(2)
    x, y = random.uniform((-181, -90.2), (181, 90.2), (20000, 2)).T.copy()
    x[:3000], y[3000:6000] = x[:3000].round(), y[3000:6000].round()
    _, charted = assert_like_proj(x, y, crs("EPSG:4326"), crs(target), 1, target)
    assert charted > 0


@pytest.mark.parametrize(
    ("source", "origin"),
    [
        ("EPSG:3035", (4321000, 3210000)),
        ("EPSG:5880", (5000000, 10000000)),
        ("+proj=aeqd +lat_0=40 +lon_0=-100 +x_0=3048 +datum=WGS84 +units=ft", (10000, 0)),
    ],
)
def test_points_that_proj_snaps_to_a_maps_axes(source, origin):
    random = np.random.default_rng(4)
    x, y = (origin + random.choice([-1, 1], (3000, 2)) * 10 ** random.uniform(-5, 5, (3000, 2))).T
    assert_like_proj(x.copy(), y.copy(), crs(source), crs("EPSG:4326"), 111e3, source)


def test_a_point_has_one_image_whatever_comes_with_it():
    x, y = np.random.default_rng(3).uniform((-9, 49), (3, 62), (5000, 2)).T.copy()
    together = np.array(gdal_spt.transform(x, y, 4326, 27700))
    for part in slice(0, 1), slice(7, 300), slice(None, None, -1):
        assert np.array_equal(gdal_spt.transform(x[part], y[part], 4326, 27700), together[:, part])
