"""gdal_spt.fill gives what the tool does."""

import json
import re
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
from fill_reference import fill, hills, write_raster
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from support import read_raster, run, write_source

PLACE = {"transform": (10, 0.01, 0, 60, 0, -0.01), "srs": "EPSG:4326"}


@pytest.fixture
def cells():
    values = hills(50, 60).round()
    values[5:45, 10:50] = np.nan
    return values


def test_files_and_data_sets(cells, device):
    expected = fill(write_raster("in.tif", cells, **PLACE), "-tension 0.5 -md 18").cells
    shares = []
    gdal_spt.fill(
        Path("in.tif"), "a.tif", tension=0.5, md=18, device=device, progress=shares.append
    )
    gdal_spt.fill(gdal.Open("in.tif"), Path("b.tif"), tension=0.5, md=18, device=device)
    assert_array_equal(read_raster("a.tif").cells, expected)
    assert_array_equal(read_raster("b.tif").cells, expected)
    assert shares == sorted(shares) and shares[-1] == 1


def test_numpy_arrays(cells):
    expected = fill(write_raster("in.tif", cells)).band
    assert_array_equal(gdal_spt.fill(cells), expected)
    assert_array_equal(gdal_spt.fill(np.asfortranarray([cells, cells])), [expected, expected])
    masked = np.ma.array(np.nan_to_num(cells).astype("int16"), mask=np.isnan(cells))
    assert_array_equal(gdal_spt.fill(masked), expected.astype("float32"))
    assert_array_equal(gdal_spt.fill(masked, max_hole=1).mask, masked.mask)
    assert np.isnan(cells).any()


def test_data_arrays_keep_their_labels_and_give_their_cells_shape(cells):
    pytest.importorskip("xarray")
    expected = gdal_spt.fill(write_raster("in.tif", cells, **PLACE))
    assert_array_equal(expected, fill("in.tif").band)
    given = expected.copy(data=np.nan_to_num(cells, nan=-1)).rename("height").T
    given.attrs = {"_FillValue": -1, "units": "m"}
    ours = gdal_spt.fill(given)
    assert ours.T.equals(expected) and (ours.name, ours.attrs) == ("height", given.attrs)
    assert given.attrs["_FillValue"] == -1


def test_the_attributes_of_netcdf(cells):
    xarray = pytest.importorskip("xarray")
    expected = gdal_spt.fill(write_raster("in.tif", cells, **PLACE))
    coords = {
        "lat": ("lat", expected.y.values, {"units": "degrees_north"}),
        "lon": expected.x.values,
    }
    scaling = {"scale_factor": 0.1, "add_offset": 100}
    given = xarray.DataArray(
        np.nan_to_num(cells, nan=-1), coords, ("lat", "lon"), attrs={"missing_value": -1, **scaling}
    )
    gdal_spt.fill(given, "out.tif")
    ours = gdal_spt.fill("out.tif")
    assert abs(ours.values - expected.values).max() < 0.01
    assert ours.attrs == {"_FillValue": -1, **scaling}
    assert_array_equal(gdal_spt.fill(xarray.DataArray(cells)), gdal_spt.fill(cells))


def test_vectors():
    pytest.importorskip("xarray")
    shapes = ["LINESTRING (0 0,9 3)", "LINESTRING (0 9,9 8)"]
    source = write_source("in.gpkg", shapes, "EPSG:32610", {"h": (ogr.OFTInteger, [1, 5])})
    expected = fill(source, "-a h -tr 0.5 0.5").band
    assert_array_equal(gdal_spt.fill(source, a="h", tr=0.5), expected)
    geopandas = pytest.importorskip("geopandas")
    lines = geopandas.GeoSeries.from_wkt(shapes, crs="EPSG:32610")
    frame = geopandas.GeoDataFrame({"h": [1, 5]}, geometry=lines)
    assert_array_equal(gdal_spt.fill(frame, a="h", tr=0.5), expected)


def test_errors(cells):
    with pytest.raises(gdal_spt.UsageError, match="no known cells"):
        gdal_spt.fill(cells * np.nan)
    with pytest.raises(gdal_spt.Error, match="residual"):
        gdal_spt.fill(cells, tol=1e-30)
    with pytest.raises(gdal_spt.UsageError, match="rows and columns"):
        gdal_spt.fill(cells[0])
    with pytest.raises(gdal_spt.UsageError, match="seems to end in its bands"):
        gdal_spt.fill(np.dstack([cells] * 3))
    with pytest.raises(TypeError, match="must be a path"):
        gdal_spt.fill([1, 2])
    with pytest.raises(ZeroDivisionError):
        gdal_spt.fill(cells, "out.tif", progress=lambda done: 1 / (done < 0.3))
    assert not list(Path().iterdir())


def test_python_and_the_manual_have_every_flag():
    flags = re.findall(r"^  -(\S+)", run("gdal_gpu_fill", "--help").stdout, re.M)
    assert {flag.replace("3d", "use_z") for flag in flags} == set(
        gdal_spt.FillOptions.__annotations__
    )
    page = (Path(__file__).parents[1] / "docs/gdal_gpu_fill.md").read_text()
    assert [flag for flag in flags if not re.search(rf"`-{flag}\b", page)] == []


@pytest.mark.gpu
@pytest.mark.parametrize(("dimensions", "nodes"), [(2, 31), (3, 12)])
def test_the_papers_solvers_give_the_same_bits_on_the_gpu(dimensions, nodes, gpu):
    def results(device):
        lines = run("spt_bench_fill", device, "conduction", dimensions, nodes).stdout.splitlines()
        return [(row["iterations"], row["hash"]) for row in map(json.loads, lines)]

    assert results("gpu") == results("cpu") != []


def test_every_declared_nodata_value_marks_holes(cells):
    xarray = pytest.importorskip("xarray")
    marked = np.nan_to_num(cells, nan=-1)
    marked[5:20, 10:50] = -9999
    given = xarray.DataArray(marked, attrs={"_FillValue": -9999.0, "missing_value": -1})
    assert_array_equal(gdal_spt.fill(given), gdal_spt.fill(cells))


def test_bands_keep_scales_that_differ(cells):
    pytest.importorskip("xarray")
    dataset = gdal.Open(write_raster("in.tif", np.array([cells, cells])), gdal.GA_Update)
    dataset.GetRasterBand(2).SetScale(0.5)
    attrs = gdal_spt.fill(dataset).attrs
    assert (attrs["scales"], attrs["offsets"]) == ((1, 0.5), (0, 0))


@pytest.mark.parametrize("bands", [3, 6, 13])
def test_an_image_whose_bands_come_last_is_refused(bands):
    with pytest.raises(gdal_spt.UsageError, match="end in its bands"):
        gdal_spt.fill(np.ones((100, 100, bands)))
