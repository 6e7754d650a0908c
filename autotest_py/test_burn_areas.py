"""-merge coverage, area, spread and largest, and -ground."""

import math

import numpy as np
import pyproj
import pytest
import shapes
from exact_areas import (
    box,
    geometries_of,
    geos_shares,
    rational_area,
    rational_shares,
    valid_polygon,
)
from osgeo import gdal, ogr
from shapes import GRID
from support import assert_same_cells, burn, crs, refusal, run, write_source

GEOD = pyproj.Geod(ellps="WGS84")
BOW_TIE = "POLYGON ((1 1, 5 5, 5 1, 1 5, 1 1))"


def source_of(geometries, values=None, srs=None, name="in.spt", options=()):
    fields = None if values is None else {"v": (ogr.OFTReal, [float(v) for v in values])}
    return write_source(name, geometries, srs, fields, options)


def geodesic_area(wkt, srs="EPSG:4326", step=0.002):
    """GeographicLib's, of edges that are straight in `srs`."""
    polygon = ogr.CreateGeometryFromWkt(wkt)
    polygon.Segmentize(step)
    to_degrees = pyproj.Transformer.from_crs(srs, "EPSG:4326", always_xy=True)
    points = np.transpose(polygon.GetGeometryRef(0).GetPoints())
    return abs(GEOD.polygon_area_perimeter(*to_degrees.transform(*points))[0])


@pytest.mark.parametrize("seed", range(3))
def test_shares_equal_rational_arithmetic(seed, device):
    polygons = shapes.many(valid_polygon, 60, seed)
    source = write_source("in.spt", polygons, None, {"k": (ogr.OFTInteger, range(len(polygons)))})
    ours = burn(source, f"-merge coverage -by k {GRID}", device)
    assert (ours.type, ours.messages) == ("Float64", "")
    for band, polygon in zip(ours.cells, polygons, strict=True):
        exact = rational_shares(polygon)
        assert np.abs(band - exact.astype(float)).max() < 1e-12
        assert np.all(band[exact == 0] == 0) and np.all(band[exact == 1] == 1)


def test_values_areas_and_fractions_equal_rational_arithmetic(device):
    polygons = shapes.many(valid_polygon, 40, 5)
    values = np.random.default_rng(6).uniform(1, 9, len(polygons))
    source = source_of(polygons, values)
    shares = np.array([rational_shares(polygon) for polygon in polygons]).astype(float)
    areas = np.array([float(rational_area(polygon)) for polygon in polygons])
    for mode, factors in ("coverage", values), ("area", values), ("spread", values / areas):
        ours = burn(source, f"-merge {mode} -a v {GRID}", device).band
        np.testing.assert_allclose(ours, np.tensordot(factors, shares, 1), rtol=1e-11, atol=1e-11)
    ranked = np.sort(shares, 0)
    is_clear = ranked[-1] - ranked[-2] > 1e-9
    largest = burn(source, f"-merge largest -a v {GRID}", device).band
    assert is_clear.sum() > 200
    assert np.array_equal(largest[is_clear], values[shares.argmax(0)][is_clear])
    assert np.all(largest[ranked[-1] == 0] == 0)


@pytest.mark.parametrize("name", ["tract20", "areawater"])
def test_real_shares_equal_geos(name, data, device):
    path = data / f"tiger/tl_2020_51063_{name}.zip"
    ours = burn(path, "-merge coverage -t_srs EPSG:4269 -ts 70 50", device)
    assert ours.band.sum() > 0.1
    assert np.abs(ours.band - geos_shares(geometries_of(path), ours)).max() < 1e-10


@pytest.mark.parametrize("grid", ["-t_srs EPSG:4269", "-t_srs EPSG:5070", "-t_srs utm -ground"])
def test_polygons_that_tile_the_land_sum_to_one(grid, data, device):
    path = data / "tiger/tl_2020_51063_tract20.zip"
    ours = burn(path, f"-merge coverage {grid} -ts 300 200", device)
    inside = burn(path, "-burn 1 -like ours.tif", output="inside.tif").band
    around = np.pad(inside, 3)
    is_inner = np.lib.stride_tricks.sliding_window_view(around, (7, 7)).all((2, 3))
    assert is_inner.sum() > 15000 and "overlap" not in ours.messages
    assert np.abs(ours.band[is_inner] - 1).max() < 1e-12


def test_a_box_on_the_lines_of_a_decimal_grid_leaves_no_slivers(device):
    source = source_of([box(10.3, 50.1, 10.7, 50.3)], srs="EPSG:4326")
    ours = burn(source, "-merge coverage -t_srs EPSG:4326 -te 10 50 11 51 -tr 0.1 0.1", device)
    assert list(ours.burned().values()) == [1] * 8


@pytest.mark.parametrize("grid", ["-t_srs EPSG:4326", "-t_srs EPSG:3857", "-t_srs utm -ground"])
def test_spread_keeps_the_total_of_features_of_any_size(grid, device):
    random = np.random.default_rng(7)
    features = ["POINT (8.9 44.9)", "POINT (10.2 46.2)", "LINESTRING (9.5 45.5, 9.5 45.5)"]
    features += ["POLYGON ((9 45, 9.5 45.5, 9 45, 9 45))", "MULTIPOINT (9 45, 9.9 45.1, 9 46)"]
    for size in 10.0 ** random.uniform(-12, -0.5, 200):
        x, y = random.uniform((9, 45), (9.7, 45.7))
        ring = f"{x} {y}, {x + size} {y + size / 3}, {x + size / 2} {y + size}"
        features.append(
            f"POLYGON (({ring}, {x} {y}))" if len(features) % 3 else f"LINESTRING ({ring})"
        )
    source = write_source(
        "in.spt", features, "EPSG:4326", {"k": (ogr.OFTInteger, range(len(features)))}
    )
    ours = burn(source, f"-merge spread -burn 7 -by k {grid} -ts 60 60", device)
    assert ours.messages == ""
    assert max(abs(math.fsum(band.flat) / 7 - 1) for band in ours.cells) < 1e-12


def test_spread_goes_by_length_and_equally_among_points(device):
    features = ["LINESTRING (0.5 0.5, 2.5 0.5)", "MULTIPOINT (5.5 0.5, 5.2 0.2, 7.5 0.5, 8.5 0.5)"]
    ours = burn(source_of(features, [8, 100]), "-merge spread -a v -te 0 0 9 1 -tr 1 1", device)
    assert ours.band.tolist() == [[2, 4, 2, 0, 0, 50, 0, 25, 25]]


def test_spread_reports_what_lies_outside(device):
    source = source_of([box(-3, 0, 1, 1), box(50, 50, 51, 51), box(1, 0, 2, 1)], [100, 7, 1])
    ours = burn(source, "-merge spread -a v -te 0 0 2 1 -tr 1 1", device)
    assert ours.band.tolist() == [[25, 1]]
    assert "82 of the total of 108 is left out" in ours.messages


@pytest.mark.parametrize("cell", [0.1, 1, 10])
@pytest.mark.parametrize("latitude", [-40, 3, 84])
def test_areas_on_a_geographic_grid_equal_geographiclib(cell, latitude, device):
    y = latitude
    polygon = f"POLYGON ((1.13 {y + 0.3}, 7.7 {y - 1}, 5.2 {y + 4.45}, 4 {y + 1}, 1.13 {y + 0.3}))"
    grid = f"-t_srs EPSG:4326 -te 0 -90 10 90 -tr {cell} {cell}"
    ours = burn(source_of([polygon], srs="EPSG:4326"), f"-merge area {grid}", device)
    assert ours.band.sum() == pytest.approx(
        geodesic_area(polygon, step=0.0005), rel=1e-8 if cell < 10 else 1e-6
    )


def test_the_whole_ellipsoid_has_its_published_area(device):
    source = source_of([box(-180, -90, 180, 90)], srs="EPSG:4326")
    ours = burn(source, "-merge area -t_srs EPSG:4326 -te -180 -90 180 90 -tr 1 1", device)
    assert ours.band.sum() == pytest.approx(510065621724088.4, rel=1e-13)  # Karney 2013.


@pytest.mark.parametrize("srs", ["EPSG:3857", "EPSG:32633", "EPSG:3413", "ESRI:54030"])
def test_ground_measures_a_projected_grid_on_the_ellipsoid(srs, device):
    x, y = pyproj.Transformer.from_crs(4326, srs, always_xy=True).transform(11, 62.4)
    ring = f"{x} {y}, {x + 9e4} {y + 2e4}, {x + 3e4} {y + 11e4}, {x} {y}"
    source = source_of([f"POLYGON (({ring}))"], srs=srs)
    flags = f"-ground -t_srs {srs} -te {x - 1e4} {y - 1e4} {x + 1e5} {y + 12e4} -tr 1000 1000"
    # Robinson's table has kinks.
    tolerance = 1e-4 if srs == "ESRI:54030" else 1e-8
    area = burn(source, f"-merge area {flags}", device)
    assert area.messages == ""
    assert area.band.sum() == pytest.approx(
        geodesic_area(f"POLYGON (({ring}))", srs, 50), rel=tolerance
    )
    line = ogr.CreateGeometryFromWkt(f"LINESTRING ({ring})")
    line.Segmentize(50)
    degrees = pyproj.Transformer.from_crs(srs, 4326, always_xy=True).transform(
        *np.transpose(line.GetPoints())
    )
    length = burn(source, f"-merge length {flags}", device).band.sum()
    assert length == pytest.approx(GEOD.line_length(*degrees), rel=tolerance)


def test_a_distorted_map_is_warned_of_and_bands_carry_their_unit():
    road = source_of(["LINESTRING (-74 40.7, -74 40.71)"], srs="EPSG:4326")
    flags = "-merge length -t_srs EPSG:3857 -tr 100 100"
    on_map = burn(road, flags)
    assert round(on_map.band.sum()) == 1468
    assert "32.2% too great" in on_map.messages and "-ground" in on_map.messages
    on_ground = burn(road, f"{flags} -ground")
    assert (round(on_ground.band.sum()), on_ground.messages) == (1110, "")
    assert burn(road, "-merge length -t_srs utm -tr 100 100").messages == ""
    park = source_of([box(-74, 40.7, -73.99, 40.71)], [3], "EPSG:4326", "park.spt")
    for flags, unit in ("length", "m"), ("area", "m2"), ("coverage", "1"), ("area -a v", ""):
        burn(park, f"-merge {flags} -ts 9 9")
        dataset = gdal.Open("ours.tif")
        assert dataset.GetRasterBand(1).GetUnitType() == unit


def test_areas_in_a_crs_of_feet_are_square_metres():
    source = source_of([box(1e6, 2e5, 1e6 + 3937, 2e5 + 3937)], srs="EPSG:2263")
    ours = burn(source, "-merge area -t_srs EPSG:2263 -tr 500 500")
    assert ours.band.sum() == pytest.approx(1200**2, rel=1e-13)


def test_codes_give_the_class_that_covers_most_and_largest_the_feature(device):
    polygons = [box(0, 0, 0.3, 1), box(0.3, 0, 0.6, 1), box(0.6, 0, 1, 1)]
    fields = {"k": (ogr.OFTString, ["wood", "wood", "lake"])}
    source = write_source("in.spt", polygons, None, fields)
    grid = "-by k=lake,wood -codes -te 0 0 2 1 -tr 1 1"
    assert burn(source, f"-merge coverage {grid}", device).band.tolist() == [[2, 0]]
    assert burn(source, f"-merge largest {grid}", device).band.tolist() == [[1, 0]]


def test_overlaps_add_and_are_warned_of(device):
    source = source_of([box(0, 0, 1, 1), box(0.5, 0, 2, 1)])
    ours = burn(source, "-merge coverage -te 0 0 2 1 -tr 1 1", device)
    assert ours.band.tolist() == [[1.5, 1]] and "as much as 1.5" in ours.messages


@pytest.mark.parametrize(
    ("wkt", "area"),
    [
        (BOW_TIE, 8),
        ("MULTIPOLYGON (((0 0, 4 0, 4 4, 0 4, 0 0)), ((2 2, 6 2, 6 6, 2 6, 2 2)))", 28),
        ("POLYGON ((0 0, 2 0, 2 2, 0 2, 0 0), (4 4, 5 4, 5 5, 4 5, 4 4))", 5),
    ],
)
@pytest.mark.parametrize("check", ["", "-validate"])
def test_invalid_polygons_are_repaired_and_counted(wkt, area, check, device):
    ours = burn(source_of([wkt, box(8, 8, 9, 9)]), f"-merge area {check} {GRID}", device)
    assert ours.band.sum() == pytest.approx(area + 1, rel=1e-14)
    assert "repaired 1 invalid polygon" in ours.messages


def test_validate_finds_a_bow_tie_inside_one_cell(device):
    flags = "-merge area -te 0 0 10 10 -ts 1 1 -validate"
    ours = burn(source_of([BOW_TIE]), flags, device)
    assert ours.band[0, 0] == pytest.approx(8) and "repaired 1" in ours.messages


def test_countries_keep_their_area_across_a_tear(data, device):
    world = data / "misc/naturalearth_lowres.zip"
    areas = [
        burn(world, ["-merge", "area", "-ts", "720", "360", "-t_srs", srs], device).band.sum()
        for srs in ("EPSG:4326", "+proj=cea +lon_0=100 +datum=WGS84")
    ]
    assert areas[1] == pytest.approx(areas[0], rel=2e-4)


@pytest.mark.parametrize("mode", ["coverage", "area", "spread", "largest"])
@pytest.mark.parametrize("srs", ["EPSG:4326", "EPSG:3857 -ground", "EPSG:8857"])
def test_the_bits_depend_on_no_device_thread_count_or_window(mode, srs, device):
    features = shapes.many(valid_polygon, 150, 1) + shapes.many(shapes.mixed, 40, 2)
    features = [
        wkt for wkt in features if max(map(abs, ogr.CreateGeometryFromWkt(wkt).GetEnvelope())) < 80
    ]
    values = np.random.default_rng(3).normal(0, 100, len(features))
    whole = source_of(features, values, "EPSG:4326", options=["ENCODING=RAW"])
    small = source_of(features, values, "EPSG:4326", "small.spt", ["BLOCK_POINTS=50"])
    flags = f"-merge {mode} -a v -t_srs {srs} -te_srs EPSG:4326 -te 0 0 40 28 -ts 400 280"
    expected = burn(whole, f"{flags} -threads 1")
    assert np.count_nonzero(expected.cells) > 50000
    tiny = {"SPT_MARKS": "1500", "SPT_GPU_RING_BYTES": "4096", "SPT_GPU_BATCH_BYTES": "20000"}
    for source, more, env in [
        (whole, "-threads 2", {}),
        (small, "-threads 5", tiny),
        (small, "-threads 3 -wm 1", {"SPT_BINNING": "YES"}),
        (whole, "-wm 1", {"SPT_BINNING": "NO"}),
    ]:
        assert_same_cells(burn(source, f"{flags} {more}", device, env=env).cells, expected.cells)
    window = burn(small, f"{flags} -window 131 77 90 101", device)
    assert_same_cells(window.cells, expected.cells[:, 77:178, 131:221])


def test_a_rotated_raster_is_updated_with_areas(device):
    raster = gdal.GetDriverByName("GTiff").Create("turned.tif", 60, 60, 1, gdal.GDT_Float64)
    raster.SetGeoTransform((10, 0.08, 0.06, 50, 0.06, -0.08))
    raster.SetSpatialRef(crs("EPSG:4326"))
    del raster
    polygon = box(13, 49, 14.3, 50.2)
    ours = burn(source_of([polygon], srs="EPSG:4326"), "-merge area -like turned.tif", device)
    assert ours.band.sum() == pytest.approx(geodesic_area(polygon), rel=1e-8)
    run("gdal_gpu_burn", "-merge", "area", "-update", "in.spt", "ours.tif")
    assert np.array_equal(gdal.Open("ours.tif").ReadAsArray(), ours.band * 2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-merge coverage -at", "cannot be combined with -at"),
        ("-merge sum -ground", "-ground needs"),
        ("-validate", "-validate needs -merge"),
        ("-merge area -ground", "placed on the Earth"),
    ],
)
def test_refusals(flags, cause):
    source = source_of([box(0, 0, 1, 1)])
    assert cause in refusal("gdal_gpu_burn", *flags.split(), *GRID.split(), source, "out.tif")
