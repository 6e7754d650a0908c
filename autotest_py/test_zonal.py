"""The statistics of gdal_gpu_zonal."""

import numpy as np
import pyproj
import pytest
import shapes
from exact_areas import box, geometries_of, rational_shares, valid_polygon
from osgeo import gdal, ogr
from shapes import HEIGHT, WIDTH
from support import GDAL_VERSION, burn, peak_megabytes, rasterize_like, write_source
from zonal_support import blocks_of, rational_statistics, write_raster, zonal

ALL = "count,sum,mean,min,max,variance,stdev,median,q25,majority,minority,variety"


def assert_rows(table, expected, prefix=""):
    for name, column in table.items():
        for zone, (ours, row) in enumerate(zip(column, expected, strict=True)):
            lacking = 0 if "frac" in name and row["count"] else None
            exact = row.get(name.removeprefix(prefix), lacking)
            wanted = None if exact is None else pytest.approx(float(exact), rel=1e-10, abs=1e-11)
            assert ours == wanted, f"{name} of zone {zone}"


@pytest.fixture(scope="module")
def polygons():
    wkts = shapes.many(valid_polygon, 60, 11)
    return wkts, [rational_shares(wkt) for wkt in wkts]


def classes(seed=0):
    cells = np.random.default_rng(seed).integers(1, 7, (HEIGHT, WIDTH)).astype(float)
    return np.where(cells == 6, np.nan, cells)


def test_every_statistic_equals_rational_arithmetic(polygons, device):
    wkts, shares = polygons
    cells = classes()
    raster = write_raster(
        "r.tif", np.nan_to_num(cells, nan=255).astype("uint8"), nodata=255, options=blocks_of(16)
    )
    table = zonal(write_source("z.spt", wkts), raster, f"-stat {ALL},frac", device)
    assert list(table)[-5:] == [f"frac_{value}" for value in range(1, 6)]
    assert_rows(table, [rational_statistics(cells, share) for share in shares])


def test_weighted_statistics_equal_rational_arithmetic(polygons):
    wkts, shares = polygons
    weights = np.random.default_rng(1).uniform(0.1, 9, (HEIGHT, WIDTH))
    weights[::3, ::4] = np.nan
    names = "sum", "mean", "variance", "stdev", "median", "q25", "majority", "frac"
    flags = [
        "-stat",
        ",".join(f"weighted_{name}" for name in names),
        "-weights",
        write_raster("w.tif", weights),
    ]
    table = zonal(write_source("z.spt", wkts), write_raster("r.tif", classes()), flags)
    expected = [rational_statistics(classes(), share.astype(float) * weights) for share in shares]
    assert_rows(table, expected, "weighted_")


def test_a_median_is_a_value_and_a_large_mean_costs_the_variance_no_digits():
    zones = write_source("z.spt", [box(0, 0, 16, 1), box(14, 0, 16, 1)])
    table = zonal(zones, write_raster("r.tif", [[1] * 15 + [100]]), "-stat median,q0,q100")
    assert table == {"median": [1, 50.5], "quantile_0": [1, 1], "quantile_100": [100, 100]}
    table = zonal(zones, write_raster("r.tif", [[1e15, 1e15 + 1] * 8]), "-stat variance")
    assert table["variance"] == [0.25, 0.25]


@pytest.mark.parametrize(
    "source",
    [
        "tiger/tl_2020_51063_tract20.zip",
        "tiger/tl_2020_51063_areawater.zip",
        "spt/zcta_virginia.spt",
    ],
)
def test_real_zones_agree_with_exactextract(source, data):
    exactextract = pytest.importorskip("exactextract")
    geometries = geometries_of(data / source)
    zones = write_source("z.gpkg", geometries, "EPSG:4269")
    west, east, south, north = np.transpose([geometry.GetEnvelope() for geometry in geometries])
    step = (east.max() - west.min()) / 590
    transform = west.min() - step, step, 0, north.max() + step, 0, -step
    random = np.random.default_rng(2)
    shape = int((north.max() - south.min()) / step) + 3, 600
    raster = write_raster(
        "r.tif", random.integers(0, 30, shape).astype("int16"), transform, "EPSG:4269", nodata=7
    )
    weights = write_raster("w.tif", random.uniform(1, 2, shape), transform, "EPSG:4269")
    names = (
        "count,sum,mean,min,max,variance,stdev,variety,majority,minority,weighted_mean,weighted_sum"
    )
    ours = zonal(zones, raster, ["-stat", f"{names},frac", "-weights", weights])
    features = exactextract.exact_extract(
        raster, str(zones), [*names.split(","), "unique", "frac"], weights=weights
    )
    rows = [feature["properties"] for feature in features]
    has_cells = ours.numbers("count") > 0
    assert has_cells.mean() > 0.9
    for name in names.split(","):
        theirs = np.array([row.get(name) for row in rows], float)
        np.testing.assert_allclose(
            ours.numbers(name)[has_cells], theirs[has_cells], rtol=1e-6, atol=1e-6, err_msg=name
        )
    for zone, row in enumerate(rows):
        shares = [ours[f"frac_{value}"][zone] for value in row["unique"]]
        np.testing.assert_allclose(shares, row["frac"], atol=1e-6)


@pytest.mark.parametrize(("pixels", "flag"), [("centre", ""), ("touched", "-at")])
def test_whole_cells_are_those_of_gdal_rasterize(pixels, flag):
    if flag and GDAL_VERSION < (3, 13):
        pytest.skip("this GDAL's own result differs from that of 3.13, which is the reference")
    single = shapes.many(valid_polygon, 16, 3)
    members = [wkt.removeprefix("POLYGON ") for wkt in single]
    features = [
        *single[:6],
        f"MULTIPOLYGON ({', '.join(members)})",
        *shapes.many(shapes.line, 4, 3),
    ]
    cells = np.random.default_rng(4).integers(1, 1000, (HEIGHT, WIDTH))
    raster = write_raster("r.tif", cells)
    zones = write_source("z.gpkg", features)
    table = zonal(zones, raster, f"-pixels {pixels} -stat count,sum")
    for zone in range(len(features)):
        mask = rasterize_like(zones, f"-burn 1 {flag} -where fid={zone + 1}", raster).band
        assert (table["count"][zone], table["sum"][zone] or 0) == (mask.sum(), (mask * cells).sum())


def test_lines_weigh_by_length_and_points_sample(device):
    features = [
        "LINESTRING (0.75 0.5, 2 0.5)",
        "POINT (2.5 0.5)",
        "MULTIPOINT (0.5 0.5, 0.6 0.5, 2.5 0.5)",
    ]
    table = zonal(
        write_source("z.spt", features),
        write_raster("r.tif", [[10, 20, 70]]),
        "-stat count,mean,area",
        device,
    )
    assert table == {"count": [1.25, 1, 3], "mean": [18, 70, 30], "area": [None] * 3}


@pytest.mark.parametrize("extension", ["spt", "gpkg", "shp", "geojson"])
def test_zones_keep_their_order_and_those_without_cells_are_null(extension):
    features = [
        box(1, 0, 2, 1),
        None,
        box(9, 9, 10, 10),
        box(0, 0, 2, 1),
        "POLYGON EMPTY",
        box(2, 0, 3, 1),
    ]
    zones = write_source(f"z.{extension}", features, "EPSG:4326", {"n": (ogr.OFTInteger, range(6))})
    raster = write_raster("r.tif", [[1, 3, np.nan]], srs="EPSG:4326")
    table = zonal(zones, raster, "-stat count,sum,median,variety,frac -select n")
    assert table["n"] == list(range(6)) and table["count"] == [1, 0, 0, 2, 0, 0]
    assert table["sum"] == [3, None, None, 4, None, None]
    assert table["frac_1"] == [0, None, None, 0.5, None, None]
    assert zonal(zones, raster, "-stat sum -select n -where n>2") == {
        "n": [3, 4, 5],
        "sum": [4, None, None],
    }


def test_zones_are_reprojected_as_a_burn_does(data, device):
    tracts = data / "tiger/tl_2020_51063_tract20.zip"
    shares = burn(tracts, "-merge coverage -by GEOID20 -t_srs EPSG:5070 -tr 200 200")
    cells = np.random.default_rng(5).normal(100, 20, shares.cells.shape[1:])
    raster = write_raster("r.tif", cells, shares.transform, "EPSG:5070")
    table = zonal(tracts, raster, "-stat sum,area -select GEOID20", device)
    bands = shares.cells[[shares.names.index(name) for name in table["GEOID20"]]]
    np.testing.assert_allclose(table["sum"], (bands * cells).sum((1, 2)), rtol=1e-13)
    # The Census Bureau's own areas.
    stated = zonal(tracts, raster, "-select ALAND20,AWATER20")
    np.testing.assert_allclose(
        table["area"], stated.numbers("ALAND20") + stated.numbers("AWATER20"), rtol=1e-5
    )


def test_ground_weighs_cells_by_their_area(device):
    def area(south, north):
        longitudes = np.linspace(0, 30, 3000)
        ring = np.r_[longitudes, longitudes[::-1]], np.repeat([south, north], 3000)
        return pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*ring)[0]

    raster = write_raster("r.tif", [[1], [0]], (0, 30, 0, 80, 0, -10), "EPSG:4326")
    zones = write_source("z.spt", [box(0, 62.5, 30, 75)], "EPSG:4326")
    plain = zonal(zones, raster, "-stat mean,count,area", device)
    ground = zonal(zones, raster, "-stat mean,area -ground", device)
    assert (plain["mean"], plain["count"]) == ([0.4], [1.25])
    assert ground["mean"][0] == pytest.approx(area(70, 75) / area(62.5, 75), rel=1e-7)
    assert plain["area"] == ground["area"] == pytest.approx([area(62.5, 75)], rel=1e-7)


@pytest.mark.parametrize("west", [-180.5, -180, -179.5, -0.5, 0, 20])
def test_a_global_grid_loses_nothing_wherever_it_starts(west, device):
    raster = write_raster("r.tif", np.ones((10, 360)), (west, 1, 0, 10, 0, -1), "EPSG:4326")
    zones = write_source(
        "z.spt", [box(178, 1, 180, 2), box(-180, 1, -178, 2), box(-1, 1, 21, 2)], "EPSG:4326"
    )
    assert zonal(zones, raster, "-stat count", device)["count"] == pytest.approx(
        [2, 2, 22], rel=1e-12
    )


def test_long_edges_and_distorted_lengths_are_warned_of():
    raster = write_raster("r.tif", np.ones((400, 600)), (-3e6, 1e4, 0, 4e6, 0, -1e4), "EPSG:5070")
    states = ogr.CreateGeometryFromWkt(box(-125, 25, -67, 49))
    assert "-segmentize" in zonal(write_source("a.spt", [states], "EPSG:4326"), raster).messages
    states.Segmentize(0.5)
    assert zonal(write_source("b.spt", [states], "EPSG:4326"), raster).messages == ""
    mercator = write_raster("m.tif", [[1]], (-1e6, 2e6, 0, 9e6, 0, -2e6), "EPSG:3857")
    assert (
        "too great"
        in zonal(
            write_source("c.spt", ["LINESTRING (0 60, 0 60.01)"], "EPSG:4326"), mercator
        ).messages
    )


def test_masks_alpha_scale_and_offset_are_honoured():
    zones = write_source("z.spt", [box(0, 0, 4, 1)])
    raster = gdal.Open(
        write_raster("r.tif", np.array([[1, 2, 3, 9]], "uint8"), nodata=9), gdal.GA_Update
    )
    raster.GetRasterBand(1).SetScale(0.5)
    raster.GetRasterBand(1).SetOffset(100)
    raster.CreateMaskBand(gdal.GMF_PER_DATASET)
    raster.GetRasterBand(1).GetMaskBand().WriteRaster(0, 0, 4, 1, bytes([0, 255, 255, 255]))
    del raster
    assert zonal(zones, "r.tif", "-stat count,mean") == {"count": [2], "mean": [101.25]}
    write_raster(
        "a.tif", np.array([[[1, 2, 3, 9]], [[255, 0, 255, 0]]], "uint8"), options=["ALPHA=YES"]
    )
    assert zonal(zones, "a.tif", "-stat sum") == {"sum": [4]}


def test_bands_name_their_columns():
    zones = write_source("z.spt", [box(0, 0, 1, 1)])
    raster = write_raster("r.tif", [[[1]], [[2]], [[3]]])
    assert zonal(zones, raster, "-stat sum -b 3 -b 1") == {"band_3_sum": [3], "band_1_sum": [1]}
    assert zonal(zones, raster, "-stat sum -b 2") == {"sum": [2]}
    assert zonal(zones, raster, "-stat weighted_sum -weights r.tif -b 2") == {"weighted_sum": [4]}
    dataset = gdal.Open(raster, gdal.GA_Update)
    for number, name in enumerate(["red", "green", "blue"], 1):
        dataset.GetRasterBand(number).SetDescription(name)
    del dataset
    assert zonal(zones, raster, "-stat max") == {"red_max": [1], "green_max": [2], "blue_max": [3]}


@pytest.mark.parametrize("more", ["", "-ground", "-pixels touched"])
def test_the_bits_depend_on_no_device_thread_count_block_or_memory(more, device):
    features = (
        shapes.many(valid_polygon, 100, 1)
        + shapes.many(shapes.mixed, 30, 2)
        + [box(-1, -1, 50, 50)]
    )
    zones = write_source("z.spt", features, "EPSG:4326")
    small = write_source("small.spt", features, "EPSG:4326", options=["BLOCK_POINTS=50"])
    random = np.random.default_rng(3)
    cells = random.normal(0, 1, (2, 420, 600)) * 10.0 ** random.integers(-9, 9, (2, 420, 600))
    place = (0, 1 / 15, 0, 28, 0, -1 / 15), "EPSG:4326"
    flags = f"-stat {ALL},area {more}"
    expected = zonal(zones, write_raster("strips.tif", cells, *place), f"{flags} -threads 1")
    write_raster("tiles.tif", cells, *place, options=blocks_of(32))
    write_raster("one.tif", cells, *place, options=blocks_of(1024))
    tiny = {"SPT_MARKS": "1500", "SPT_RUN_BYTES": "40000", "SPT_GPU_BATCH_BYTES": "20000"}
    assert zonal(small, "tiles.tif", f"{flags} -threads 5 -wm 2", device, tiny) == expected
    assert zonal(zones, "one.tif", f"{flags} -threads 2 -wm 1", device) == expected


def test_an_invalid_zone_is_repaired(device):
    zones = write_source("z.spt", ["POLYGON ((1 1, 5 5, 5 1, 1 5, 1 1))"])
    table = zonal(zones, write_raster("r.tif", np.ones((6, 6))), "-stat count", device)
    assert table["count"] == [8] and "repaired 1 invalid polygon" in table.messages


def test_the_median_of_many_values_stays_within_the_working_memory():
    cells = np.random.default_rng(6).random((3001, 3001), "float32")
    raster = write_raster("r.tif", cells, options=blocks_of(256))
    zones = write_source("z.spt", [box(0, 0, 3001, 3001)])
    tiny = write_raster("tiny.tif", [[1]])
    flags = (
        "gdal_gpu_zonal",
        "-stat",
        "median",
        "-wm",
        32,
        "-threads",
        2,
        "-device",
        "cpu",
        "-overwrite",
        zones,
    )
    assert peak_megabytes(*flags, raster, "out.csv") < peak_megabytes(*flags, tiny, "tiny.csv") + 48
    assert zonal(zones, raster, "-stat median -wm 32")["median"] == [np.median(cells)]
