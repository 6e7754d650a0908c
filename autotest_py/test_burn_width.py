"""-width, against GEOS's distances."""

import numpy as np
import pyproj
import pytest
import shapes
from exact_areas import distances, valid_polygon
from osgeo import gdal, ogr
from shapes import GRID
from support import assert_same_cells, burn, refusal, timing, write_source


def assert_within(cells, distance, radius):
    is_clear = np.abs(distance - radius) > 1e-9
    assert_same_cells(cells[is_clear].astype(float), (distance <= radius)[is_clear].astype(float))


def assorted(seed):
    polygons = shapes.many(valid_polygon, 12, seed)
    lines, points = shapes.many(shapes.line, 8, seed), shapes.many(shapes.point, 3, seed)
    collections = [
        f"GEOMETRYCOLLECTION ({lines[i]}, {', '.join(polygons[: i + 1])}, {points[0]})"
        for i in (0, 4)
    ]
    return polygons + lines + points + collections


@pytest.mark.parametrize("width", [0.7, 3, 11.3])
@pytest.mark.parametrize("size", ["40 28", "25 33"])
def test_a_feature_counts_once_in_each_cell_within_half_the_width(width, size, device):
    features = assorted(int(width))
    source = write_source("in.spt", features, None, {"k": (ogr.OFTInteger, range(len(features)))})
    grid = f"-te 0 0 40 28 -ts {size} -width {width} -burn 1"
    ours = burn(source, f"{grid} -merge count -by k", device)
    for band, wkt in zip(ours.cells, features, strict=True):
        assert_within(band, distances(wkt, ours), width / 2)
    assert_same_cells(burn(source, grid, device).band > 0, ours.cells.any(0))


def test_a_field_gives_each_feature_its_width(device):
    features = assorted(5)
    widths = [None, 0, *np.random.default_rng(1).uniform(0.5, 9, len(features) - 2)]
    features[:2] = ["LINESTRING (1 1, 30 20)", "POINT (3.5 3.5)"]
    fields = {"k": (ogr.OFTInteger, range(len(features))), "w": (ogr.OFTReal, widths)}
    for name in "in.spt", "in.gpkg":
        ours = burn(
            write_source(name, features, "EPSG:32617", fields),
            f"{GRID} -width w -burn 1 -by k",
            device,
        )
        assert "no number above 0 in 2 features" in ours.messages and not ours.cells[:2].any()
        for band, wkt, width in list(zip(ours.cells, features, widths, strict=True))[2:]:
            assert_within(band, distances(wkt, ours), width / 2)


def test_pixels_and_features_outside_the_grid(device):
    source = write_source("in.spt", ["POINT (-15 45)", "LINESTRING (0 -10, 100 -10)"])
    ours = burn(source, "-te 0 0 100 100 -ts 10 10 -width 4px -burn 1", device)
    assert set(ours.burned()) == {(0, 5), *((column, 9) for column in range(10))}


def test_metres_on_a_rotated_grid_in_feet(device):
    like = gdal.GetDriverByName("GTiff").Create("like.tif", 30, 30)
    like.SetGeoTransform((1e6, 8, 3, 2e5, 6, -9))
    like.SetProjection("EPSG:2263")
    del like
    line = "LINESTRING (1000050 199900, 1000200 200000, 1000210 199930)"
    ours = burn(
        write_source("in.spt", [line], "EPSG:2263"), "-like like.tif -width 12m -burn 1", device
    )
    assert ours.band.sum() > 50
    assert_within(ours.band, distances(line, ours), 6 * 3937 / 1200)


@pytest.mark.parametrize("srs", ["EPSG:4326", "EPSG:3857 -ground"])
def test_metres_on_the_ellipsoid(srs, device):
    source = write_source("in.spt", ["POINT (10 65)"], "EPSG:4326")
    ours = burn(
        source,
        f"-t_srs {srs} -te_srs EPSG:4326 -te 9.9 64.95 10.1 65.05 -ts 90 90 -width 8000",
        device,
    )
    rows, columns = np.indices((90, 90)) + 0.5
    x0, dx, _, y0, _, dy = ours.transform
    degrees = pyproj.Transformer.from_crs(srs.split()[0], 4326, always_xy=True).transform(
        x0 + columns * dx, y0 + rows * dy
    )
    metres = pyproj.Geod(ellps="WGS84").inv(rows * 0 + 10, rows * 0 + 65, *degrees)[2]
    assert ours.band[metres < 3996].all() and not ours.band[metres > 4004].any()


@pytest.mark.parametrize(
    "flags",
    ["-width 500 -t_srs utm -tr 20 20", "-width 9px -ts 100 0", "-width 900 -t_srs EPSG:4326"],
)
def test_an_automatic_grid_holds_the_width(flags):
    cells = burn(
        write_source("in.spt", ["LINESTRING (10 60, 10.02 60.01)"], "EPSG:4326"), flags
    ).band
    assert cells.any() and not cells[[0, -1]].any() and not cells[:, [0, -1]].any()


@pytest.mark.parametrize(
    "mode", ["-burn 7", "-a v", "-a v -add", "-a v -merge min", "-a v -merge mean"]
)
@pytest.mark.parametrize("width", ["3px", "w"])
def test_the_bits_depend_on_no_device_thread_count_or_window(mode, width, device):
    features = (
        shapes.many(shapes.line, 150, 1)
        + shapes.many(shapes.mixed, 9, 2)
        + shapes.many(shapes.collection, 2, 3)
    )
    random = np.random.default_rng(4)
    fields = {name: (ogr.OFTReal, random.uniform(0.01, 2, len(features)).tolist()) for name in "vw"}
    whole = write_source("whole.spt", features, None, fields)
    small = write_source("small.spt", features, None, fields, ["BLOCK_POINTS=50"])
    flags = f"{mode} -width {width} -te 0 0 40 28 -ts 400 280"
    expected = burn(whole, f"{flags} -threads 1").cells
    tiny = {"SPT_MARKS": "2000", "SPT_GPU_BATCH_BYTES": "20000", "SPT_GPU_QUEUE_SEGMENTS": "3"}
    assert_same_cells(burn(whole, flags, device, env={"SPT_BINNING": "YES"}).cells, expected)
    assert_same_cells(burn(small, f"{flags} -threads 3 -wm 1", device, env=tiny).cells, expected)
    assert_same_cells(
        burn(small, f"{flags} -window 131 77 90 101", device).cells, expected[:, 77:178, 131:221]
    )


@pytest.mark.parametrize("size", [60, 700])
def test_real_lines_cover_what_they_count(size, data, device):
    edges = data / "tiger/tl_2020_51063_edges.zip"
    flags = f"-width 3px -ts {size} 0"
    assert_same_cells(
        burn(edges, flags, device).band > 0, burn(edges, f"{flags} -merge count").band > 0
    )


@pytest.mark.parametrize("encoding", ["PACKED", "RAW"])
@pytest.mark.parametrize(
    "flags", ["-width 3px", "-width 1px -a v", "-width 5 -a v -merge first -by k"]
)
def test_estimates_give_the_exact_cells_even_at_a_tie(encoding, flags):
    random = np.random.default_rng(7)
    nudges = random.choice([0, 1e-9, -1e-9, 1e-6, -1e-6], (300, 20, 2))
    steps = random.integers(-2, 3, (300, 20, 2)).cumsum(1) / 2 + nudges
    lines = random.integers(-5, 305, (300, 1, 2)) + steps * random.choice([1, 1, 9], (300, 1, 1))
    wkts = [f"LINESTRING {shapes.path(random, line, False)}" for line in lines]
    fields = {"v": (ogr.OFTInteger, range(1, 301)), "k": (ogr.OFTInteger, [0, 1, 2] * 100)}
    source = write_source("in.spt", wkts, None, fields, [f"ENCODING={encoding}"])
    flags += " -te 0 0 300 300 -ts 300 150"
    assert timing(source, flags)["points_by_estimate"] == 6000
    assert_same_cells(
        burn(source, flags).cells, burn(source, flags, env={"SPT_ESTIMATE": "NO"}).cells
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-width 0", "-width needs metres"),
        ("-width 3ft", "-width needs metres"),
        ("-width lanes", "no field lanes for -width"),
        ("-width 1e9", "limit of"),
        ("-width 3 -at", "cannot be combined"),
        ("-width 3 -merge length", "cannot be combined"),
    ],
)
def test_refusals(flags, cause):
    source = write_source("in.spt", ["POINT (1 1)"])
    assert cause in refusal("gdal_gpu_burn", *flags.split(), *GRID.split(), source, "out.tif")
