"""gdal_spt.rasterize against rasterio.features.rasterize."""

import inspect
import json
import warnings

import gdal_spt
import numpy as np
import pytest
import shapes
from osgeo import ogr
from support import assert_same_cells, rasterize, write_source

TYPES = [
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
]
SIZE = shapes.HEIGHT, shapes.WIDTH
POINT = {"type": "Point", "coordinates": (1.5, 2.5)}


@pytest.fixture
def rasterio():
    module = pytest.importorskip("rasterio", minversion="1.5")
    pytest.importorskip("rasterio.features")
    return module


def geojson(wkts):
    exact = ["SIGNIFICANT_FIGURES=17"]
    return [json.loads(ogr.CreateGeometryFromWkt(wkt).ExportToJson(exact)) for wkt in wkts]


def outcome(function, make_arguments):
    """The result or the kind of error, and the number of shapes that were skipped."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            arguments = make_arguments()
            result = function(**arguments)
            assert (
                arguments.get("out") is None
                or arguments.get("masked")
                or result is arguments["out"]
            )
        except (ValueError, TypeError, OverflowError) as error:
            result = type(error)
    return result, sum(warning.category.__name__ == "ShapeSkipWarning" for warning in caught)


def assert_same_outcome(rasterio, make_arguments):
    ours, our_skips = outcome(gdal_spt.rasterize, make_arguments)
    theirs, their_skips = outcome(rasterio.features.rasterize, make_arguments)
    assert our_skips == their_skips
    if isinstance(theirs, type):
        assert ours is theirs
        return
    assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
    assert_same_cells(np.ma.getdata(ours), np.ma.getdata(theirs))
    assert np.array_equal(np.ma.getmaskarray(ours), np.ma.getmaskarray(theirs))


def random_arguments(rasterio, seed):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    make = one_of(shapes.line, shapes.polygon, shapes.point, shapes.mixed, shapes.collection)
    wkts = shapes.many(make, random.integers(1, 12), seed, z=one_of(False, False, True))
    items = (
        geojson(wkts) if random.integers(2) else list(pytest.importorskip("shapely").from_wkt(wkts))
    )
    adds, dtype = random.integers(2), one_of(None, *TYPES)
    # Eighths add up exactly, in whichever order.
    values = random.integers(0 if adds else -40, 60, len(items)) / 8 * one_of(1, 8, 64)
    values = values % 8 if adds and dtype == "float16" else values
    values = [one_of(v, v, v, None) for v in one_of(values, values.astype(int)).tolist()]
    affine = rasterio.Affine
    arguments = {
        "shapes": one_of(items, list(zip(items, values, strict=True))),
        "fill": one_of(0, 0, 3),
        "transform": one_of(
            affine.identity(),
            affine(1, 0, 0, 0, -1, shapes.HEIGHT),
            affine(0.7, 0, 1.3, 0, -0.9, 27.1),
            affine.rotation(20),
        ),
        "all_touched": one_of(False, True),
        "merge_alg": rasterio.enums.MergeAlg.add if adds else rasterio.enums.MergeAlg.replace,
        "default_value": one_of(1, 7, 2.5),
        "masked": one_of(False, False, True),
        "nodata": one_of(None, 0, 3),
    }
    if dtype is None or random.integers(2):
        return arguments | {"out_shape": SIZE, "dtype": dtype}
    wide = random.integers(0, 9, (2 * SIZE[0], SIZE[1])).astype(dtype)
    return arguments | {
        "out": one_of(wide[: SIZE[0]], wide[: SIZE[0]], wide[::2], wide[None, : SIZE[0]])
    }


def test_the_signature(rasterio):
    ours, theirs = (
        inspect.signature(f).parameters for f in (gdal_spt.rasterize, rasterio.features.rasterize)
    )
    assert list(ours) == list(theirs)
    for name in set(ours) - {"transform", "merge_alg"}:
        assert ours[name].default == theirs[name].default


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_seeded_cases_of_every_argument(first_seed, rasterio):
    for seed in range(first_seed, first_seed + 100):
        print("Seed", seed)
        assert_same_outcome(rasterio, lambda seed=seed: random_arguments(rasterio, seed))


@pytest.mark.parametrize("skip_invalid", [True, False])
def test_invalid_shapes(skip_invalid, rasterio):
    shapely = pytest.importorskip("shapely")
    square = shapely.box(3, 3, 9, 9)
    for shape in (
        None,
        "text",
        {"type": "Feature", "geometry": POINT},
        {"type": "Polygon", "coordinates": []},
        {"type": "Polygon", "coordinates": [[(1, 1), (9, 1), (9, 9)]]},
        {"type": "LineString", "coordinates": [(1, 1, 5), (9, 7)]},
        {"type": "LinearRing", "coordinates": [(1, 1), (9, 1), (9, 9)]},
        {"type": "LineString", "coordinates": [1, 2]},
        shapely.Polygon(),
        shapely.GeometryCollection([shapely.Point(), square]),
        (square, "text"),
        (square, float("nan")),
    ):
        arguments = {"shapes": [shape, (square, 2)], "out_shape": SIZE, "dtype": "uint8"}
        assert_same_outcome(
            rasterio, lambda given=arguments: given | {"skip_invalid": skip_invalid}
        )


@pytest.mark.parametrize(
    "changes",
    [
        {"shapes": []},
        {"shapes": [(POINT, 1, 2)]},
        {"out_shape": None},
        {"out_shape": (1, 2, 3)},
        {"out_shape": (0, 3)},
        {"dtype": "bool"},
        {"dtype": "complex64"},
        {"dtype": "uint8", "fill": 300},
        {"dtype": "uint8", "default_value": 300},
        {"dtype": "float32", "fill": float("nan")},
        {"transform": (0, 1, 0, 28, 0, -1)},
        {"transform": (1, 0, 0, 0, -1, 28)},
    ],
)
def test_odd_arguments(changes, rasterio):
    assert_same_outcome(rasterio, lambda: {"shapes": [POINT], "out_shape": SIZE} | changes)


def test_writing_a_file(rasterio):
    profile = {"driver": "GTiff", "height": SIZE[0], "width": SIZE[1], "count": 1}
    profile["transform"] = rasterio.Affine(1, 0, 0, 0, -1, SIZE[0])
    items = geojson(shapes.many(shapes.polygon, 3, 1))
    results = []
    for function in gdal_spt.rasterize, rasterio.features.rasterize:
        assert (
            function(items, dst_path="out.tif", dst_kwds=profile, nodata=9, dtype="uint8") is None
        )
        with rasterio.open("out.tif", "r+") as opened:
            function([(POINT, 4)], dst_path=opened)
            results.append((opened.read(), opened.profile))
    assert_same_cells(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]


def test_against_gdal_rasterize_without_rasterio():
    wkts = shapes.many(shapes.mixed, 20, 2)
    write_source("same.gpkg", wkts, fields={"v": (ogr.OFTInteger, range(20))})
    pairs = zip(geojson(wkts), range(20), strict=True)
    ours = gdal_spt.rasterize(pairs, SIZE, transform=(1, 0, 0, 0, -1, SIZE[0]), dtype="int8")
    assert_same_cells(ours, rasterize("same.gpkg", f"-a v {shapes.GRID}").band)
