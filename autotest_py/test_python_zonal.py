"""gdal_spt.zonal, and the burn's areas from Python."""

import gdal_spt
import numpy as np
import pytest
import shapes
from exact_areas import box, valid_polygon
from osgeo import gdal, ogr
from support import write_source
from zonal_support import read_table, write_raster, zonal

xarray = pytest.importorskip("xarray")
pandas = pytest.importorskip("pandas")

STATS = ["count", "mean", "stdev", "median"]


@pytest.fixture
def job():
    cells = np.random.default_rng(1).normal(5, 2, (3, 280, 400)).astype("float32")
    cells[:, ::7, ::5] = -9999.9
    raster = write_raster("r.tif", cells, (0, 0.125, 0, 35, 0, -0.125), nodata=-9999.9)
    zones = write_source("z.spt", shapes.many(valid_polygon, 50, 2))
    axes = {"band": [1, 2, 3], "y": 35 - np.arange(0.5, 280) / 8, "x": np.arange(0.5, 400) / 8}
    array = xarray.DataArray(cells, axes, attrs={"_FillValue": -9999.9})
    expected = pandas.DataFrame(zonal(zones, raster, ["-stat", ",".join(STATS)]), dtype=float)
    return zones, array, expected


def assert_same(ours, expected):
    pandas.testing.assert_frame_equal(ours, expected, check_exact=True)


def test_every_kind_of_raster_gives_the_tools_table(job):
    zones, array, expected = job
    masked = np.ma.masked_less(array.values, -9000)
    for raster, like in [
        ("r.tif", None),
        (gdal.Open("r.tif"), None),
        (array, None),
        (array.transpose("x", "band", "y"), None),
        (masked, "r.tif"),
        (masked.filled(np.nan), array),
    ]:
        assert_same(gdal_spt.zonal(zones, raster, stat=STATS, like=like), expected)
    flipped = gdal_spt.zonal(zones, array[:, ::-1], stat=STATS)
    np.testing.assert_allclose(flipped, expected, rtol=1e-10)


def test_each_chunk_of_a_dask_array_is_computed_once(job):
    pytest.importorskip("dask")
    zones, array, expected = job
    seen = []

    def note(block, block_id=None):
        seen.append(block_id)
        return block

    lazy = array.chunk({"y": 100, "x": 150})
    lazy = lazy.copy(data=lazy.data.map_blocks(note, meta=np.empty((0, 0, 0), "float32")))
    assert_same(gdal_spt.zonal(zones, lazy, stat=STATS), expected)
    assert len(seen) == len(set(seen)) > 4


def test_a_file_that_rioxarray_has_opened(job):
    rioxarray = pytest.importorskip("rioxarray")
    zones, _, expected = job
    for masked in False, True:
        assert_same(
            gdal_spt.zonal(zones, rioxarray.open_rasterio("r.tif", masked=masked), stat=STATS),
            expected,
        )


@pytest.mark.gpu
@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_arrays_on_the_gpu(package, job, gpu):
    module = pytest.importorskip(package)
    zones, array, expected = job
    cells = array.where(array > -9000).values
    on_gpu = module.asarray(cells) if package == "cupy" else module.from_numpy(cells).cuda()
    assert_same(gdal_spt.zonal(zones, on_gpu, stat=STATS, like=array, device="gpu"), expected)
    if package == "cupy":
        assert_same(
            gdal_spt.zonal(zones, array.copy(data=module.asarray(array.values)), stat=STATS),
            expected,
        )


def test_dimensions_name_the_columns_and_bands_are_chosen():
    times = pandas.to_datetime(["2020-01-01", "2020-02-01"])
    axes = {"time": times, "kind": ["low", "high"], "y": [1.5, 0.5], "x": [0.5, 1.5]}
    cube = xarray.DataArray(
        np.arange(16, dtype="int16").reshape(2, 2, 2, 2), axes, attrs={"scale_factor": 2.0}
    )
    zones = write_source("z.spt", [box(0, 1, 1, 2)])
    assert gdal_spt.zonal(zones, cube, stat="sum").iloc[0].to_dict() == {
        "2020-01-01_low_sum": 0,
        "2020-01-01_high_sum": 8,
        "2020-02-01_low_sum": 16,
        "2020-02-01_high_sum": 24,
    }
    weighted = gdal_spt.zonal(zones, cube, stat="weighted_sum", weights=cube.values, b=[4, 2])
    assert weighted.iloc[0].tolist() == [24 * 12, 8 * 4]


def square_of(cells, **attrs):
    return xarray.DataArray(cells, {"band": [1, 2], "y": [0.5, 1.5], "x": [0.5, 1.5]}, attrs=attrs)


def test_attributes_that_have_gone_stale():
    zones = write_source("z.spt", [box(0, 0, 2, 2)])
    stored = square_of(np.arange(8).reshape(2, 2, 2), _FillValue=0, scales=(1, 10))
    assert gdal_spt.zonal(
        zones, stored.copy(data=stored.values == 2), stat="mean"
    ).values.tolist() == [[0.25, 0]]
    assert gdal_spt.zonal(zones, stored.sel(band=[2, 1]), stat="max").values.tolist() == [[70, 3]]
    assert gdal_spt.zonal(zones, stored.sel(band=2), stat="max").values.tolist() == [[70]]
    with pytest.warns(gdal_spt.SptWarning, match="scaled already"):
        gdal_spt.zonal(zones, stored.copy(data=stored.values * 0.5))


def test_weights_are_paired_by_their_labels():
    zones = write_source("z.spt", [box(0, 0, 2, 2)])
    array = square_of(np.arange(8.0).reshape(2, 2, 2))
    turned = array.transpose("x", "band", "y")
    for raster, weights in (array, turned), (turned, turned.values):
        assert gdal_spt.zonal(
            zones, raster, stat="weighted_sum", weights=weights
        ).values.tolist() == [[14, 126]]
    for weights, cause in (array[::-1], "differ along band"), (array[:, ::-1], "not on one grid"):
        with pytest.raises(gdal_spt.UsageError, match=cause):
            gdal_spt.zonal(zones, array, stat="weighted_sum", weights=weights)
    path = write_raster("w.tif", array.values[:, ::-1])
    assert gdal_spt.zonal(
        zones, array[:, ::-1], stat="weighted_sum", weights=path, b=2
    ).values.tolist() == [[126]]


def test_a_sliced_rotated_array_is_refused():
    rioxarray = pytest.importorskip("rioxarray")
    array = rioxarray.open_rasterio(
        write_raster("r.tif", np.ones((9, 9)), (0, 0.8, 0.6, 0, 0.6, -0.8))
    )
    if "xc" not in array.coords:
        pytest.skip("this rioxarray gives a rotated raster no coordinates")
    zones = write_source("z.spt", [box(4, -1, 6, 1)])
    assert gdal_spt.zonal(zones, array)["count"][0] == pytest.approx(4)
    with pytest.raises(gdal_spt.UsageError, match="sliced"):
        gdal_spt.zonal(zones, array[:, 2:, 2:])


def test_a_frame_keeps_its_index_and_its_fields():
    geopandas = pytest.importorskip("geopandas")
    columns = {"name": ["é", None, "c"], "n": pandas.array([1, None, 3], "Int64"), "other": 0.5}
    geometry = geopandas.GeoSeries.from_wkt([box(0, 0, 1, 1), box(1, 0, 2, 1), box(0, 0, 2, 1)])
    frame = geopandas.GeoDataFrame(columns, geometry=geometry).set_axis(list("xyz"))
    raster = write_raster("r.tif", [[1, 2]])
    table = gdal_spt.zonal(frame, raster, stat=["sum"], select=["name", "n"])
    assert table["sum"].to_dict() == {"x": 1, "y": 2, "z": 3}
    assert table["name"].fillna("-").tolist() == ["é", "-", "c"]
    assert table["n"].equals(frame["n"])
    assert gdal_spt.zonal(frame, raster, stat="sum", where="n > 1").to_dict() == {"sum": {"z": 3}}
    assert gdal_spt.zonal(frame[:0], raster, stat="sum").shape == (0, 1)


def test_points_as_arrays_and_an_output_file():
    raster = write_raster("r.tif", [[1, 2]])
    points = np.array([1.5, 0.5, 9, np.nan]), np.full(4, 0.5)
    assert gdal_spt.zonal(points, raster, stat="mean")["mean"].fillna(-1).tolist() == [2, 1, -1, -1]
    assert gdal_spt.zonal(points, raster, "out.gpkg", stat="count") is None
    assert read_table("out.gpkg") == {"count": [1, 1, 0, 0]}


def test_errors_and_exceptions_reach_the_caller(job):
    zones, array, _ = job

    class Failing:
        shape, ndim = (280, 400), 2

        def __getitem__(self, index):
            if len(index) == 2 and isinstance(index[0], slice):
                raise ZeroDivisionError
            return np.zeros(1)

    with pytest.raises(ZeroDivisionError):
        gdal_spt.zonal(zones, Failing(), like=array)
    with pytest.raises(gdal_spt.UsageError, match="without a grid"):
        gdal_spt.zonal(zones, array.values)
    with pytest.raises(gdal_spt.UsageError, match="but its grid has"):
        gdal_spt.zonal(zones, array.values[:, 1:], like=array)
    with pytest.raises(gdal_spt.UsageError, match="has no 'avg'"):
        gdal_spt.zonal(zones, array, stat="avg")


@pytest.mark.parametrize("mode", ["coverage", "spread"])
def test_dask_chunks_of_areas_equal_the_whole(mode):
    pytest.importorskip("dask")
    fields = {"v": (ogr.OFTReal, range(1, 61))}
    source = write_source("z.spt", shapes.many(valid_polygon, 60, 3), None, fields)
    options = {"merge": mode, "a": "v", "te": (-60, -60, 100, 100), "ts": (320, 320)}
    whole = gdal_spt.burn(source, window=(100, 100, 120, 120), **options)
    assert whole.sum() > 100
    assert np.array_equal(gdal_spt.burn(source, chunks=70, **options)[100:220, 100:220], whole)
