"""Every kind of source in memory gives the bits of a triple of the same features."""

import datetime
import decimal
import json
import re
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
import shapes
from osgeo import gdal, ogr
from support import assert_same_cells, write_source

pytest.importorskip("xarray")
pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore:.*no geometry", "ignore:.*single point")

GRID = {"te": (0, 0, shapes.WIDTH, shapes.HEIGHT), "ts": (shapes.WIDTH, shapes.HEIGHT)}
ODD = [
    None,
    "POINT EMPTY",
    "POLYGON EMPTY",
    "POINT Z (3.5 4.5 9)",
    "LINESTRING (1 1,9 20)",
    "POLYGON ((1 1,9 1,9 9,1 1))",
    "POLYGON ((11 1,29 1,29 19,11 1),(20 3,26 3,26 9,20 3))",
    "GEOMETRYCOLLECTION (POINT (7 7),GEOMETRYCOLLECTION (LINESTRING (30 2,35 25)))",
]


def shapely2():
    return pytest.importorskip("shapely", minversion="2")


def as_geojson(wkt):
    if wkt == "POINT EMPTY":
        return {"type": "Point", "coordinates": []}
    return wkt and json.loads(
        ogr.CreateGeometryFromWkt(wkt).ExportToJson(["SIGNIFICANT_FIGURES=17"])
    )


def as_wkb(wkt):
    return wkt and bytes(ogr.CreateGeometryFromWkt(wkt).ExportToIsoWkb(ogr.wkbNDR))


def frame_of(wkts, values, crs=None):
    geopandas = pytest.importorskip("geopandas")
    return geopandas.GeoDataFrame(
        {"v": values}, geometry=geopandas.GeoSeries.from_wkt(wkts, crs=crs)
    )


def arrow_of(wkts, values, kind=None):
    arrow = pytest.importorskip("pyarrow")
    table = arrow.table({"v": values, "geometry": arrow.array(map(as_wkb, wkts), kind)})
    return arrow.Table.from_batches(table.to_batches(7))


def collection_of(wkts, values):
    pairs = zip(map(as_geojson, wkts), values.tolist(), strict=True)
    features = [{"type": "Feature", "geometry": g, "properties": {"v": v}} for g, v in pairs]
    return {"type": "FeatureCollection", "features": features}


def duckdb_of(wkts, values):
    return pytest.importorskip("duckdb").from_arrow(arrow_of(wkts, values))


# Each makes a source of any geometries, and gives the option a.
KINDS = {
    "frame": lambda w, v: (frame_of(w, v), "v"),
    "series": lambda w, v: (frame_of(w, v).geometry, v),
    "shapely array": lambda w, v: (shapely2().from_wkt(w), v[::-1].copy()[::-1]),
    "shapely pairs": lambda w, v: (zip(shapely2().from_wkt(w), v, strict=True), None),
    "geojson": lambda w, v: (list(map(as_geojson, w)), list(v)),
    "geojson pairs": lambda w, v: (list(zip(map(as_geojson, w), v, strict=True)), None),
    "features": lambda w, v: (collection_of(w, v), "v"),
    "arrow": lambda w, v: (arrow_of(w, v), "v"),
    "arrow and an array": lambda w, v: (arrow_of(w, -v), v),
    "arrow views": lambda w, v: (arrow_of(w, v, pytest.importorskip("pyarrow").binary_view()), "v"),
    "duckdb": lambda w, v: (duckdb_of(w, v), "v"),
}


def triple_of(wkts, values):
    return write_source("same.spt", wkts, fields={"v": (ogr.OFTReal, values.tolist())})


def features_of(path):
    dataset = ogr.Open(str(path))
    found = []
    for feature in dataset.GetLayer(0):
        geometry = feature.GetGeometryRef()
        found.append((geometry and geometry.ExportToIsoWkt(), list(feature.items().values())))
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_any_geometries(kind, device):
    wkts = shapes.many(shapes.mixed, 30, 1) + ODD + shapes.many(shapes.collection, 3, 2)
    values = np.random.default_rng(3).uniform(1, 9, len(wkts))
    triple = triple_of(wkts, values)
    for mode in {}, {"add": True}, {"merge": "sum", "at": True}:
        source, field = KINDS[kind](wkts, values)
        ours = gdal_spt.burn(source, a=field, device=device, **GRID, **mode)
        assert_same_cells(ours.values, gdal_spt.burn(triple, a="v", **GRID, **mode).values)


@pytest.mark.parametrize("kind", ["frame", "shapely pairs", "geojson pairs", "arrow"])
def test_merging_keeps_the_features(kind):
    wkts = shapes.many(shapes.mixed, 10, 4, z=True) + ODD[3:7] + [None]
    values = np.arange(len(wkts)) + 0.5
    gdal_spt.merge("ours.spt", KINDS[kind](wkts, values)[0])
    assert features_of("ours.spt") == features_of(triple_of(wkts, values))


@pytest.mark.parametrize("make", [shapes.line, shapes.polygon, shapes.point])
@pytest.mark.parametrize("is_single", [False, True])
def test_geoarrow_and_ragged_arrays(make, is_single):
    shapely, arrow = shapely2(), pytest.importorskip("pyarrow")
    geometries = shapely.from_wkt(shapes.many(make, 30, 5, z=True))
    geometries = shapely.get_parts(geometries) if is_single else geometries
    wkts = list(shapely.to_wkt(geometries, rounding_precision=-1))
    values = np.arange(len(wkts), dtype=float)
    frame = frame_of(wkts, values)
    sources = [(shapely.to_ragged_array(frame.geometry.values), values)]
    for interleaved in True, False:
        # A slice starts inside its buffers.
        longer = frame.iloc[[0, *range(len(frame))]]
        table = longer.to_arrow(geometry_encoding="geoarrow", interleaved=interleaved, index=False)
        sources.append((arrow.table(table).slice(1), "v"))
    triple = triple_of(wkts, values)
    for source, field in sources:
        for ours, theirs in ({"a": field}, {"a": "v"}), ({"use_z": True}, {"use_z": True}):
            expected = gdal_spt.burn(triple, **GRID, **theirs).values
            assert_same_cells(gdal_spt.burn(source, **GRID, **ours).values, expected)


def test_points_against_numpy():
    random = np.random.default_rng(6)
    x, y = random.uniform(0, [[shapes.WIDTH], [shapes.HEIGHT]], (2, 30000))
    weights = random.integers(0, 9, len(x))
    edges = np.arange(shapes.HEIGHT + 1), np.arange(shapes.WIDTH + 1)
    expected = np.histogram2d(y, x, edges, weights=weights)[0][::-1]
    table = pandas.DataFrame({"e": x, "n": y, "w": weights})
    pairs = np.column_stack([x, y])
    pairs.flags.writeable = False
    sources = [
        ((x, y), {"a": weights}),
        ((pairs[:, 0], pairs[:, 1]), {"a": table.w}),
        ((x.astype(">f8").reshape(100, -1), y.reshape(100, -1)), {"a": weights.reshape(100, -1)}),
        ([list(x), list(y)], {"a": weights.astype(np.uint8)}),
        ((table.e.astype("Float64"), table.n), {"a": table.w.astype("Int64")}),
        (table, {"x": "e", "y": "n", "a": "w"}),
        ({"e": x, "n": y, "w": weights}, {"x": "e", "y": "n", "a": "w"}),
    ]
    for source, options in sources:
        assert_same_cells(gdal_spt.burn(source, merge="sum", **GRID, **options).values, expected)
    heights = gdal_spt.burn((x, y, weights), use_z=True, merge="sum", **GRID)
    assert_same_cells(heights.values, expected)
    stream = pytest.importorskip("pyarrow").table(table)
    ours = gdal_spt.burn(stream, x="e", y="n", a="w", merge="sum", **GRID)
    assert_same_cells(ours.values, expected)


@pytest.mark.gpu
@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_points_in_gpu_memory(package, gpu):
    module = pytest.importorskip(package)
    x, y, values = np.random.default_rng(7).uniform(0, 28, (3, 1000))
    send = module.asarray if package == "cupy" else lambda host: module.tensor(host, device="cuda")
    ours = gdal_spt.burn((send(x), send(y)), a=send(values), merge="sum", device="gpu", **GRID)
    assert_same_cells(ours.values, gdal_spt.burn((x, y), a=values, merge="sum", **GRID).values)


def test_rows_without_a_position_are_counted():
    x = np.ma.array([1.5, np.nan, 2.5, 3.5], mask=[0, 0, 1, 0])
    with pytest.warns(gdal_spt.SptWarning, match="2 features have no geometry"):
        assert gdal_spt.burn((x, np.ones(4)), merge="count", **GRID).sum() == 2


def test_arrow_columns_become_fields():
    arrow = pytest.importorskip("pyarrow")
    noon = datetime.datetime(1969, 7, 20, 20, 17, 40, 500000)
    columns = {
        "flag": (arrow.array([True, None]), True),
        "small": (arrow.array([-3, None], arrow.int8()), -3),
        "wide": (arrow.array([2**63 - 1, None], arrow.uint64()), 2**63 - 1),
        "price": (arrow.array([decimal.Decimal("-12.34"), None]), -12.34),
        "kind": (arrow.array(["é", None]).dictionary_encode(), "é"),
        "view": (
            arrow.array(["more than twelve bytes", None], arrow.string_view()),
            "more than twelve bytes",
        ),
        "day": (arrow.array([noon.date(), None]), "1969/07/20"),
        "time": (
            arrow.array([noon, None], arrow.timestamp("ns", "UTC")),
            "1969/07/20 20:17:40.500+00",
        ),
    }
    table = {name: column for name, (column, _) in columns.items()}
    table |= {"geometry": [as_wkb("POINT (1 2)"), None], "nested": [[1], [2]]}
    with pytest.warns(gdal_spt.SptWarning, match="column nested is left out"):
        gdal_spt.merge("ours.spt", arrow.table(table))
    expected = [value for _, value in columns.values()]
    assert features_of("ours.spt") == [("POINT (1 2)", expected), (None, [None] * len(columns))]


def test_arrow_tables_bring_their_crs():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    frame = frame_of(["LINESTRING (-80 37,-79.9 37.1)"], [1], 4269)
    frame.to_parquet("stored.parquet", geometry_encoding="geoarrow")
    frame.to_file("stored.gpkg")
    expected = gdal_spt.burn(frame, t_srs=5070)
    for source in frame.to_arrow(), parquet.read_table("stored.parquet"):
        assert gdal_spt.burn(source, t_srs=5070).identical(expected)
    with pytest.importorskip("pyogrio").open_arrow("stored.gpkg") as (_, stream):
        assert gdal_spt.burn(stream, t_srs=5070).identical(expected)
    bare = arrow.table({"geometry": [as_wkb("POINT (1 2)")]})
    geo = {"primary_column": "geometry", "columns": {"geometry": {"encoding": "WKB"}}}
    labelled = bare.replace_schema_metadata({"geo": json.dumps(geo)})
    assert "CRS84" in gdal_spt.burn(labelled, tr=1).spatial_ref.crs_wkt
    assert "crs_wkt" not in gdal_spt.burn(bare, tr=1).spatial_ref.attrs


def test_several_sources_of_different_kinds():
    wkts, values = shapes.many(shapes.polygon, 30, 8), np.arange(30.0)
    write_source("middle.gpkg", wkts[10:20], fields={"v": (ogr.OFTReal, values[10:20].tolist())})
    sources = [
        frame_of(wkts[:10], values[:10]),
        Path("middle.gpkg"),
        frame_of(wkts[20:], values[20:]),
    ]
    gdal_spt.merge("merged.spt", sources, s_srs=3857)
    expected = gdal_spt.burn("merged.spt", a="v", merge="last", **GRID)
    assert gdal_spt.burn(sources, a="v", merge="last", s_srs=3857, **GRID).identical(expected)


def test_nothing_touches_the_disk_and_the_result_is_not_copied(monkeypatch):
    monkeypatch.setenv("TMPDIR", "/no/such/folder")
    x = np.random.default_rng(9).uniform(0, 28, 200000)
    result = gdal_spt.burn((x, x), burn=3, wm=1, **GRID).values
    while isinstance(result.base, np.ndarray):
        result = result.base
    assert not result.flags.owndata
    assert result.flags.writeable
    assert result.max() == 3


def ragged_lines(offsets):
    arrow = pytest.importorskip("pyarrow")
    points = arrow.FixedSizeListArray.from_arrays(np.arange(8.0), 2)
    starts = np.array([0, 2, 4], np.int32)
    lines = arrow.ListArray.from_arrays(starts, points)
    kind = arrow.field(
        "geometry", lines.type, metadata={"ARROW:extension:name": "geoarrow.linestring"}
    )
    table = arrow.table([lines], arrow.schema([kind]))
    starts[:] = offsets  # After Arrow has checked them.
    return table


XY = np.arange(4.0), np.arange(4.0)
POINT = {"type": "Point", "coordinates": (1, 1)}
MISTAKES = [
    (lambda: (XY[0], XY[1][:3]), {}, r"x has \(4,\), y has \(3,\)"),
    (lambda: (XY[0], XY[1] * 1j), {}, "y must hold real numbers"),
    (lambda: XY, {"a": [1, 2]}, "a has 2 values, but source has 4"),
    (lambda: XY, {"a": XY[0] * 1j}, "Option a: .* complex"),
    (lambda: XY, {"x": "lon", "y": "lat"}, "x and y name the columns of a table"),
    (lambda: np.ones((5, 2)), {}, r"source holds numbers.*\(x, y\)"),
    (lambda: [(1, 2), (3, 4)], {}, "source may be a list of points"),
    (lambda: [np.array([1, 2]), np.array([3, 4])], {}, "source may be a list of points"),
    (lambda: (np.ones((2, 3)), np.ones((2, 3))), {"a": np.ones((3, 2))}, "a has the shape"),
    (lambda: "roads.gpkg", {"a": [1, 2]}, "Option a: an array needs"),
    (lambda: pandas.DataFrame({"lon": XY[0], "lat": XY[1]}), {}, "source has no geom.*lon, lat"),
    (lambda: pandas.DataFrame({"lon": XY[0]}), {"x": "lon", "y": "lat"}, "no column lat"),
    (lambda: pandas.DataFrame({"lon": XY[0]}), {"x": "lon"}, "x and y must both"),
    (lambda: [POINT, "POINT (1 1)"], {}, "source: item 1 is no geometry"),
    (lambda: [POINT, {"type": "LineString", "coordinates": [1, 2]}], {}, "source: item 1"),
    (lambda: [(POINT, 1), POINT], {}, r"source: item 1 is no \(geometry, value\) pair"),
    (lambda: frame_of(["POINT (1 1)"], [1]), {"a": pandas.Series([1], [7])}, "a has another index"),
    (
        lambda: (shapely2().GeometryType(1), np.ones((4, 2)), [[0, 3, 2, 4]]),
        {},
        "source: offsets 1",
    ),
    (lambda: (shapely2().GeometryType(3), np.ones((4, 2)), [[0, 4]]), {}, "source: 1 arrays"),
    (lambda: ragged_lines([0, 2, 400]), {}, "Arrow table: the offsets 2 and 400"),
    (lambda: ragged_lines([3, 2, 4]), {}, "Arrow table: the offsets 3 and 2"),
    (lambda: arrow_of(["POINT (1 1)"], [1]), {"a": [1, 2]}, "a has 2 values, but the table has 1"),
    (
        lambda: arrow_of(["POINT (1 1)"] * 2, [1, 2]),
        {"a": [1]},
        "a has 1 value, but the table has more",
    ),
    (lambda: arrow_of(["POINT (1 1)"], [1]).select(["v"]), {}, "no column is marked as geometries"),
    (
        lambda: pytest.importorskip("pyarrow").table({"geometry": [b"\1\2"]}),
        {},
        "row 0: .*not valid",
    ),
]


@pytest.mark.parametrize(("make", "options", "message"), MISTAKES)
def test_mistakes_name_the_argument(make, options, message):
    with pytest.raises((TypeError, gdal_spt.UsageError), match=message):
        gdal_spt.burn(make(), **GRID, **options)


def test_open_rasters_and_geoboxes_give_grids():
    gdal_spt.burn(XY, "grid.tif", s_srs=4326, t_srs=3857, tr=10000)
    expected = gdal_spt.burn(XY, s_srs=4326, like="grid.tif")
    with pytest.importorskip("rasterio").open("grid.tif") as opened:
        for like in gdal.Open("grid.tif"), opened:
            assert gdal_spt.burn(XY, s_srs=4326, like=like).equals(expected)
        geobox = pytest.importorskip("odc.geo.geobox").GeoBox.from_rio(opened)
    assert gdal_spt.burn(XY, s_srs=4326, like=geobox).equals(expected)


def test_help_lists_every_option():
    listed = re.findall(r"^ +([\w, ]+): ", gdal_spt.burn.__doc__, re.M)
    assert set(gdal_spt.BurnOptions.__annotations__) <= set(", ".join(listed).split(", "))
