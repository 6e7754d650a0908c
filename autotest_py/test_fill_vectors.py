"""gdal_gpu_fill on points and lines."""

import numpy as np
import pytest
from fill_reference import fill, fitted_directly, samples_of, write_raster
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal, ogr, osr
from scipy import ndimage
from support import burn, crs, run, write_source

SHAPE = 53, 67
GRID = "-te 0 -53 67 0 -tr 1 1 -ot Float64"


def random_lines(seed, level=False):
    """In pixel coordinates. Some are single points, and some lie in the outer half of a cell."""
    random = np.random.default_rng(seed)
    lines = [random.random((n, 3)) * (67, 53, 100) for n in (1, 1, 1, 2, 2, 3, 5)]
    lines += [np.array([[0.1, 0.2, 50], [66.9, 0.3, 60]]), np.array([[67.0, 53, 20]])]
    for line in lines if level else ():
        line[:, 2] = line[0, 2]
    return lines


def as_wkt(line, width=1):
    points = ",".join(f"{x * width} {-y} {z}" for x, y, z in line)
    return f"{'POINT' if len(line) == 1 else 'LINESTRING'} Z ({points})"


def write_lines(path, lines, width=1, srs=None):
    heights = {"h": (ogr.OFTReal, [float(line[0][2]) for line in lines])}
    return write_source(path, [as_wkt(line, width) for line in lines], srs, heights)


@pytest.mark.parametrize(
    ("flags", "tension", "tolerance"),
    [
        ("-a h -tension 0.03", 0.03, 1),
        ("-a h -tension 0.03", 0.03, 1e-6),
        ("-3d", 0.03, 1e-3),
        ("-3d -tension 0", 1e-6, 1e-2),
        ("-3d -method harmonic", 1, 1e-3),
    ],
)
def test_it_agrees_with_a_direct_solve(flags, tension, tolerance, device):
    lines = random_lines(1, level="-a" in flags)
    ours = fill(write_lines("in.spt", lines), f"{GRID} {flags} -tol {tolerance}", device)
    assert_allclose(ours.band, fitted_directly(lines, SHAPE, tension), rtol=0, atol=tolerance)


def test_oblong_cells():
    lines = random_lines(2)
    flags = "-3d -te 0 -53 268 0 -tr 4 1 -tol 1e-3"
    ours = fill(write_lines("in.gpkg", lines, width=4), flags)
    assert_allclose(ours.band, fitted_directly(lines, SHAPE, aspects=4), rtol=0, atol=1e-3)
    assert ours.type == "Float32" and ours.nodata is None


@pytest.mark.parametrize("size", ["1 1", "1 9", "9 1", "2 2"])
def test_tiny_grids(size):
    source = write_lines("in.spt", [[(1, 1, 7), (60, 50, 7)]])
    assert (fill(source, f"-3d -te 0 -53 67 0 -ts {size}").band == 7).all()


def test_neither_order_nor_format_nor_threads_nor_device_change_a_bit(device):
    lines, flags = random_lines(3), "-3d -te 0 -53 67 0 -ts 620 530 -ot Float64 -tol 5"
    first = fill(write_lines("a.spt", lines), f"{flags} -threads 1")
    second = fill(write_lines("b.gpkg", lines[::-1]), f"{flags} -threads 3", device)
    assert first.cells.tobytes() == second.cells.tobytes()


def test_rings_are_lines_and_what_lies_outside_is_cut_off():
    ring = [(10, 10, 5), (30, 10, 5), (20, 40, 5), (10, 10, 5)]
    shapes = [
        as_wkt(ring).replace("LINESTRING Z ", "POLYGON Z (") + ")",
        as_wkt([(50, -1e6 - 0.25, 9), (50, 20.5, 9)]),
        as_wkt([(-5, -5, 1000)]),
    ]
    ours = fill(write_source("in.spt", shapes), f"{GRID} -3d -tol 1e-5")
    expected = fitted_directly([ring, [(50, 0, 9), (50, 20.5, 9)]], SHAPE)
    assert_allclose(ours.band, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["in.spt", "in.gpkg"])
def test_where_and_nulls_leave_features_out(name):
    lines = random_lines(4, level=True)
    heights = [None, -1, *(line[0, 2] for line in lines[2:])]
    write_source(name, map(as_wkt, lines), fields={"h": (ogr.OFTReal, heights)})
    ours = fill(name, [*GRID.split(), "-a", "h", "-where", "h IS NULL OR h >= 0"])
    assert_array_equal(ours.band, fill(write_lines("b.spt", lines[2:]), f"{GRID} -a h").band)


def test_it_says_what_it_leaves_out():
    shapes = ["POINT (5 -5)", "POINT Z (9 -9 4)", "POINT Z (20 -9 1e999)"]
    ours = fill(write_source("in.spt", shapes), f"{GRID} -3d")
    assert "1 feature without Z" in ours.messages and "left out 1 point" in ours.messages
    assert (ours.band == 4).all()


def test_md_blanks_what_is_far_from_the_data():
    lines = random_lines(5)
    source = write_lines("in.spt", lines)
    x, y = np.minimum(samples_of(lines)[:2].astype(int), [[66], [52]])
    empty = np.ones(SHAPE, bool)
    empty[y, x] = False
    far = ndimage.distance_transform_edt(empty) > 3.5
    ours = fill(source, f"{GRID} -3d -md 3.5")
    assert_array_equal(ours.band, np.where(far, np.nan, fill(source, f"{GRID} -3d").band))
    assert far.any() and np.isnan(ours.nodata)


@pytest.mark.parametrize(
    "flags",
    [
        "-tr 0.003 0.002",
        "-tr 0.003 0.002 -tap",
        "-ts 40 30 -t_srs utm",
        "-te -80 37 -79.9 37.1 -te_srs EPSG:4326 -t_srs EPSG:5070 -tr 400 400",
    ],
)
def test_the_grid_is_the_burns_and_the_data_lands_on_it(flags):
    places = np.random.default_rng(6).random((12, 2)) / 10 + (-80, 37)
    shapes = [f"POINT Z ({x} {y} {1000 * (y - 37)})" for x, y in places]
    source = write_source("in.gpkg", shapes, "EPSG:4326")
    ours, burned = fill(source, f"-3d {flags}"), burn(source, f"-3d {flags}", output="b.tif")
    # As gdal_rasterize does, the burn takes the extent that the file states, which may be rounded.
    assert ours.transform == pytest.approx(burned.transform, rel=1e-14) and ours.code == burned.code
    assert ours.band.shape == burned.band.shape
    to_map = osr.CoordinateTransformation(crs("EPSG:4326"), crs(f"EPSG:{ours.code}"))
    x, y, _ = np.array(to_map.TransformPoints(places.tolist())).T
    left, width, _, top, _, height = ours.transform
    pixels = (y - top) / height - 0.5, (x - left) / width - 0.5
    found = ndimage.map_coordinates(ours.band, pixels, order=1, mode="nearest")
    assert_allclose(found, 1000 * (places[:, 1] - 37), rtol=0, atol=1)


def test_the_antimeridian():
    def shapes(west, east):
        ring = f"{west} 1 5,{east} 1 5,{east} 3 5,{west} 3 5,{west} 1 5"
        return [f"POLYGON Z (({ring}))", f"POINT Z ({east} 8 20)"]

    flags = "-3d -te 175 0 185 10 -tr 0.25 0.25"
    plain = fill(write_source("a.spt", shapes(178, 182), "EPSG:4326"), flags)
    wrapped = fill(write_source("b.spt", shapes(178, -178), "EPSG:4326"), f"{flags} -wrapdateline")
    assert_allclose(wrapped.band, plain.band, rtol=0, atol=1e-3)
    assert "-wrapdateline" in fill("b.spt", flags).messages


def test_contours_of_real_terrain_beat_gdal_fillnodata(data):
    truth = gdal.Open(f"/vsizip/{data}/raster/dem.zip/dem.asc").ReadAsArray(400, 300, 320, 320)
    run("gdal_contour", "-q", "-a", "h", "-i", 100, write_raster("dem.tif", truth), "in.gpkg")
    ours = fill("in.gpkg", "-a h -like dem.tif")
    theirs = gdal.Open(write_raster("burned.tif", np.zeros(truth.shape), 0), gdal.GA_Update)
    gdal.Rasterize(theirs, "in.gpkg", attribute="h")
    gdal.FillNodata(theirs.GetRasterBand(1), None, 100, 0)
    assert np.linalg.norm(ours.band - truth) < 0.7 * np.linalg.norm(theirs.ReadAsArray() - truth)
    assert ours.report["iterations"] < 25


def test_text_that_is_no_number_is_left_out():
    points = ["POINT (0 0)", "POINT (9 0)", "POINT (4 4)", "POINT (0 9)"]
    heights = {"h": (ogr.OFTString, ["510", "510.0", "", "510"])}
    ours = fill(write_source("in.gpkg", points, fields=heights), "-a h -tr 1 1")
    assert (ours.band == 510).all() and "is left out" in ours.messages


def test_a_cliff_gives_a_warning_and_a_lower_weight_smooths_it():
    lines = [[(10.4, 0, 100), (10.4, 20, 100)], [(10.7, 0, 110), (10.7, 20, 110)]]
    shapes = [
        "LINESTRING Z (" + ",".join(f"{x} {-y} {z}" for x, y, z in line) + ")" for line in lines
    ]
    source, flags = write_source("in.gpkg", shapes), "-q -3d -te 0 -20 20 0 -tr 1 1 -tol 0.001"
    harmonic = fill(source, f"{flags} -method harmonic").messages
    assert "-weight below 100" in harmonic and "harmonic" not in harmonic
    flags += " -tension 0.03"
    assert "far beyond the data's 100 to 110" in fill(source, flags).messages
    smoothed = fill(source, flags + " -weight 0.1")
    assert smoothed.messages == ""
    assert abs(smoothed.band - fitted_directly(lines, (20, 20), weight=0.1)).max() < 0.001


def test_points_on_the_edges_of_the_grid_count():
    source = write_source("in.gpkg", ["POINT Z (0 9 1)", "POINT Z (9 0 5)"])
    ours = fill(source, "-q -3d -ts 9 9")
    assert ours.messages == "" and ours.band[0, 0] < 2 and ours.band[-1, -1] > 4
