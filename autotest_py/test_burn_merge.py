"""-merge and -by, against gdal_rasterize feature by feature, GEOS and geodesics."""

import itertools
import math

import numpy as np
import pyproj
import pytest
import shapes
from osgeo import gdal, ogr
from shapes import GRID, HEIGHT, WIDTH
from support import assert_same_cells, burn, rasterize, read_raster, refusal, run, write_source


def footprint(wkt):
    """The pixels that GDAL burns for one geometry."""
    raster = gdal.GetDriverByName("MEM").Create("", WIDTH, HEIGHT)
    raster.SetGeoTransform((0, 1, 0, HEIGHT, 0, -1))
    write_source("/vsimem/one.gpkg", [wkt])
    gdal.PushErrorHandler("CPLQuietErrorHandler")  # The raster has no CRS.
    gdal.Rasterize(raster, "/vsimem/one.gpkg", burnValues=[1])
    gdal.PopErrorHandler()
    gdal.Unlink("/vsimem/one.gpkg")
    return np.frombuffer(raster.ReadRaster(), "uint8").reshape(HEIGHT, WIDTH) == 1


@pytest.mark.parametrize("mode", ["last", "first", "min", "max", "sum", "mean", "count"])
def test_modes(mode, device):
    random = np.random.default_rng(1)
    geometries = shapes.many(shapes.line, 60, 1)
    for _ in range(25):
        geometries.append(
            f"POLYGON ({shapes.path(random, shapes.vertices(random, 5), False, closed=True)})"
        )
    values = random.normal(0, 50, len(geometries)).tolist()
    source = write_source("s.spt", geometries, None, {"v": (ogr.OFTReal, values)})
    masks = np.array([footprint(wkt) for wkt in geometries])
    reduce = {
        "last": lambda v: v[-1],
        "first": lambda v: v[0],
        "min": min,
        "max": max,
        "sum": math.fsum,
        "mean": lambda v: math.fsum(v) / len(v),
        "count": len,
    }[mode]
    has_gaps = mode in ("min", "max", "mean")
    expected = np.full((HEIGHT, WIDTH), math.nan if has_gaps else 0.0)
    for row, column in np.argwhere(masks.any(axis=0)):
        expected[row, column] = reduce(np.array(values)[masks[:, row, column]])

    ours = burn(source, f"-a v -merge {mode} {GRID}", device)
    assert_same_cells(ours.band, expected)
    assert ours.type == ("UInt32" if mode == "count" else "Float64")
    assert math.isnan(ours.nodata) if has_gaps else ours.nodata is None


def three_points():
    fields = {"v": (ogr.OFTInteger, [5, None, -3, 0])}
    return write_source("s.spt", ["POINT (0.5 0.5)"] * 3 + ["POINT (1.5 0.5)"], None, fields)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("min", [-3, 0, -(2**31)]), ("max", [5, 0, -(2**31)]), ("mean", [1, 0, math.nan])],
)
def test_statistics_skip_nulls_and_keep_zero_apart_from_nothing(mode, expected, device):
    ours = burn(three_points(), f"-a v -merge {mode} -te 0 0 3 1 -tr 1 1", device)
    assert_same_cells(ours.band[0], np.array(expected))
    assert_same_cells(np.array([ours.nodata]), np.array(expected[2:]))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("last", [-3, 0]),
        ("first", [2, 0]),
        ("min", [-3, 0]),
        ("max", [5, 0]),
        ("sum", [4, 0]),
        ("count", [5, 1]),
    ],
)
def test_update_merges_with_what_is_there(mode, expected, device):
    burn(
        write_source("old.spt", ["POINT (0.5 0.5)"]),
        "-burn 2 -a_nodata -99 -ot Int16 -te 0 0 3 1 -tr 1 1",
    )
    run(
        "gdal_gpu_burn",
        "-a",
        "v",
        "-merge",
        mode,
        "-update",
        "-device",
        device,
        three_points(),
        "ours.tif",
    )
    assert read_raster("ours.tif").band[0].tolist() == [*expected, -99]


def cell_pieces(geometries, transform, width, height):
    """Yields (row, column, feature, piece) for what GEOS leaves of each segment in each cell."""
    left, step_x, _, top, _, step_y = transform
    for feature, points in enumerate(geometries):
        for a, b in itertools.pairwise(points):
            segment = ogr.CreateGeometryFromWkt(
                f"LINESTRING ({a[0]:.17g} {a[1]:.17g}, {b[0]:.17g} {b[1]:.17g})"
            )
            columns = sorted(int((p[0] - left) // step_x) for p in (a, b))
            rows = sorted(int((p[1] - top) // step_y) for p in (a, b))
            for row in range(max(rows[0], 0), min(rows[1] + 1, height)):
                for column in range(max(columns[0], 0), min(columns[1] + 1, width)):
                    x, y = left + column * step_x, top + row * step_y
                    x2, y2 = x + step_x, y + step_y
                    piece = segment.Intersection(
                        ogr.CreateGeometryFromWkt(
                            f"POLYGON (({x} {y}, {x2} {y}, {x2} {y2}, {x} {y2}, {x} {y}))"
                        )
                    )
                    if piece.GetGeometryName() == "LINESTRING" and not piece.IsEmpty():
                        yield row, column, feature, piece


def random_walks(centre, step, count):
    random = np.random.default_rng(2)
    walks = [
        centre + random.normal(0, 4 * step, 2) + random.normal(0, step, (6, 2)).cumsum(axis=0)
        for _ in range(count)
    ]
    return walks, ["LINESTRING " + shapes.path(random, walk, False) for walk in walks]


@pytest.mark.parametrize(("srs", "unit"), [("EPSG:32617", 1), ("EPSG:2236", 1200 / 3937)])
def test_length_equals_geos_clipping(srs, unit, device):
    walks, lines = random_walks(np.array([500000, 4000000]), 700, 60)
    weights = np.linspace(-2, 3, 60)
    source = write_source("s.spt", lines, srs, {"w": (ogr.OFTReal, weights.tolist())})
    flags = "-merge length -te 496000 3996000 504000 4004000 -tr 500 400"
    plain, weighted = burn(source, flags, device), burn(source, f"{flags} -a w", device)
    expected = np.zeros((2, 20, 16))
    for row, column, feature, piece in cell_pieces(walks, plain.transform, 16, 20):
        expected[:, row, column] += piece.Length() * unit * np.array([1, weights[feature]])
    assert plain.type == "Float64"
    assert np.abs([plain.band, weighted.band] - expected).max() <= 1e-6


@pytest.mark.parametrize("latitude", [0, 45, -85])
def test_length_on_the_ellipsoid(latitude, device):
    walks, lines = random_walks(np.array([10, latitude]), 0.25, 12)
    flags = f"-merge length -te 8 {latitude - 2} 12 {latitude + 2} -tr 0.5 0.5"
    ours = burn(write_source("s.spt", lines, "EPSG:4326"), flags, device)
    expected = np.zeros((8, 8))
    for row, column, _, piece in cell_pieces(walks, ours.transform, 8, 8):
        # A line that is straight in degrees is no geodesic: extrapolate from two numbers of chords.
        coarse, fine = (
            pyproj.Geod(ellps="WGS84").line_length(*np.linspace(*piece.GetPoints(), n + 1).T)
            for n in (8, 16)
        )
        expected[row, column] += fine + (fine - coarse) / 3
    assert np.abs(ours.band - expected).max() <= 1e-6


def test_length_through_corners_along_edges_and_round_polygons(device):
    geometries = [
        "LINESTRING (0 0, 10 10)",
        "LINESTRING (20 5, 30 5)",
        "POLYGON ((2.5 20.5, 5.5 20.5, 5.5 24.5, 2.5 20.5))",
        "POINT (35 25)",
    ]
    ours = burn(write_source("s.spt", geometries), f"-merge length {GRID}", device).band
    assert np.diagonal(ours[::-1])[:10] == pytest.approx([math.sqrt(2)] * 10, abs=1e-12)
    assert ours[23, 20:30] == pytest.approx([1] * 10, abs=1e-12)
    assert ours.sum() == pytest.approx(10 * math.sqrt(2) + 10 + 12, abs=1e-11)


def test_total_length_of_real_roads(data, device):
    source = data / "tiger/tl_2020_51063_roads.zip"
    projected = gdal.VectorTranslate(
        "/vsimem/utm.shp", f"/vsizip/{source}", dstSRS="EPSG:26917", selectFields=["MTFCC"]
    )
    total = math.fsum(feature.GetGeometryRef().Length() for feature in projected.GetLayer(0))
    del projected
    ogr.GetDriverByName("ESRI Shapefile").DeleteDataSource("/vsimem/utm.shp")
    assert burn(source, "-merge length", device).band.sum() == pytest.approx(total, abs=1e-5)


def test_bands_by_class_equal_separate_burns(data, device):
    source = f"/vsizip/{data}/tiger/tl_2020_37143_edges.zip"
    grid = "-te -76.6 36 -76.2 36.4 -ts 200 200"
    dataset = ogr.Open(source)
    classes = sorted({feature["MTFCC"] for feature in dataset.GetLayer(0)})
    ours = burn(source, f"-by MTFCC -burn 1 {grid}", device)
    assert ours.names == classes
    for name, band in zip(classes[:4], ours.cells, strict=False):
        assert_same_cells(band, rasterize(source, f"-burn 1 -where MTFCC='{name}' {grid}").band)
    listed = burn(source, f"-by MTFCC={classes[2]},absent,{classes[0]} -burn 1 {grid}", device)
    assert listed.names == [classes[2], "absent", classes[0]]
    assert_same_cells(listed.cells, np.array([ours.cells[2], 0 * ours.cells[0], ours.cells[0]]))


@pytest.mark.parametrize("extension", ["spt", "gpkg"])
def test_bands_are_the_sorted_values_of_the_whole_source(extension):
    points = [f"POINT ({x + 0.5} 0.5)" for x in range(5)]
    source = write_source(
        f"s.{extension}", points, None, {"v": (ogr.OFTReal, [10, 9, None, 2.5, 9])}
    )
    ours = burn(source, "-by v -merge count -where v=9 -te 0 0 2 1 -tr 1 1")
    assert ours.names == ["2.5", "9", "10"]
    assert ours.cells[:, 0].tolist() == [[0, 0], [0, 1], [0, 0]]
    assert burn(source, "-by v=10.0 -te 0 0 2 1 -tr 1 1").band.tolist() == [[255, 0]]


def test_too_many_bands_are_refused():
    source = write_source("s.spt", ["POINT (0 0)"] * 300, None, {"v": (ogr.OFTInteger, range(300))})
    assert "limit of 256 bands" in refusal("gdal_gpu_burn", "-by", "v", source, "out.tif")


def classes(path, kinds):
    """One point of each kind, in the column of the kind's letter."""
    points = [f"POINT ({ord(kind) - ord('a') + 0.5} 0.5)" for kind in kinds]
    return write_source(path, points, fields={"kind": (ogr.OFTString, list(kinds))})


@pytest.mark.parametrize("split", ["kind", "kind=c,b"])
def test_an_update_by_class_finds_each_band_by_its_name(split):
    burn(classes("all.spt", "abc"), "-by kind -merge count -te 0 0 4 1 -ts 4 1")
    update = "gdal_gpu_burn", "-update", "-merge", "count", "-by"
    run(*update, split, classes("some.spt", "bc"), "ours.tif")
    expected = [[[1, 0, 0, 0]], [[0, 2, 0, 0]], [[0, 0, 2, 0]]]
    assert read_raster("ours.tif").cells.tolist() == expected
    message = refusal(*update, "kind", classes("other.spt", "ad"), "ours.tif")
    assert "no band named 'd'. Its bands are a, b, c" in message
    assert read_raster("ours.tif").cells.tolist() == expected
    run(*update, "kind=d", "-b", "1", "other.spt", "ours.tif")
    assert read_raster("ours.tif").cells[0].tolist() == [[1, 0, 0, 1]]


@pytest.mark.parametrize("mode", ["", "-merge max", "-merge sum"])
@pytest.mark.parametrize(("kind", "most"), [("Byte", 255), ("Int16", 32767), ("UInt32", 2**32 - 1)])
def test_a_value_that_the_type_cannot_hold_is_reported(mode, kind, most):
    values = {"v": (ogr.OFTInteger64, [most - 1, most + 1])}
    source = write_source("s.spt", ["POINT (0.5 0.5)", "POINT (2.5 1.5)"], fields=values)
    flags = f"{mode} -a v -ot {kind} -te 0 0 3 2 -ts 3 2"
    ours = burn(source, flags)
    assert ours.band[0, 2] == most and ours.messages.count("wider type with -ot") == 1
    assert "-ot" not in burn(source, f"{flags} -where v<{most}").messages


def test_a_count_says_when_polygons_become_outlines():
    square = "POLYGON ((0.5 0.5,9.5 0.5,9.5 9.5,0.5 9.5,0.5 0.5))"
    source = write_source("s.spt", [square, "POINT (10.5 0.5)"])
    flags = "-merge count -te 0 0 11 11 -ts 11 11"
    outlined, filled = burn(source, flags), burn(source, f"{flags} -burn 1")
    assert outlined.band[5, 5] == 0 and "-burn 1 fills them" in outlined.messages
    assert filled.band[5, 5] == 1 and "outlines" not in filled.messages
