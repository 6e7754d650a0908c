"""gdal_spt.change: what it takes and what it returns."""

import json
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
from change_support import command, detect, gaussian_pair, read_report, write_scene
from osgeo import gdal
from support import assert_same_cells, read_raster, run

pytest.importorskip("xarray")


@pytest.fixture
def pair():
    before, after = (cells.astype("int16") for cells in gaussian_pair(300, 40))
    write_scene("before.tif", before)
    write_scene("after.tif", after)
    return before, after


def test_it_gives_what_the_tool_does(pair):
    run(*command("-alpha 0.05 -iter 3 -report tool.json", output="tool.tif"))
    expected = read_raster("tool.tif")
    options = {"alpha": 0.05, "iter": 3}
    report = gdal_spt.change(Path("before.tif"), "after.tif", "c.tif", report=Path("r"), **options)
    assert report == read_report("r") == read_report("tool.json")
    for inputs in ("before.tif", gdal.Open("after.tif")), pair:
        array = gdal_spt.change(*inputs, **options)
        assert_same_cells(array.values, expected.cells)
        assert list(array.band.values) == expected.names
        assert json.loads(array.report) == report and array.correlations == report["correlations"]


def test_labelled_arrays_keep_their_grid_and_nodata(pair):
    scores = gdal_spt.change("before.tif", "after.tif")
    first, second = (scores[:3].copy(data=cells).rename(x="lon") for cells in pair)
    second.attrs["_FillValue"] = second[1, 5, 5] = -1
    ours = gdal_spt.change(first, second.transpose("y", "lon", "band"))
    assert ours.dims == ("band", "y", "lon") and ours.lon.equals(first.lon)
    assert "32617" in ours.spatial_ref.crs_wkt
    assert np.argwhere(np.isnan(ours.sel(band="chi2").values)).tolist() == [[5, 5]]
    assert_same_cells(gdal_spt.change(pair[0], np.ma.masked_equal(second, -1)).values, ours.values)
    with pytest.raises(gdal_spt.UsageError, match="not on one grid"):
        gdal_spt.change(first[:, 1:], second[:, :-1])


def test_a_warped_vrt_is_read_by_many_threads():
    for name, cells in zip("ab", gaussian_pair(600, 600, 1, 1), strict=True):
        gdal.Warp(f"{name}.vrt", write_scene(f"{name}.tif", cells, -1), dstSRS="EPSG:4326")
    assert detect("a.vrt", "b.vrt", threads=4, wm=8, iter=2).report == (
        detect("a.vrt", "b.vrt", threads=1, iter=2).report
    )


def test_progress_rises_to_one_and_can_stop_it(pair):
    shares = []
    gdal_spt.change(*pair, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        gdal_spt.change(*pair, "c.tif", progress=lambda done: 1 / (done < 0.1))
    assert not Path("c.tif").exists()


def test_errors(pair):
    with pytest.raises(gdal_spt.FileError, match=r"none\.tif"):
        gdal_spt.change("before.tif", "none.tif")
    with pytest.raises(gdal_spt.UsageError, match="also an input"):
        gdal_spt.change(gdal.Open("before.tif"), "after.tif", "before.tif", overwrite=True)
    with pytest.raises(gdal_spt.UsageError, match="Give rows and columns"):
        gdal_spt.change(pair[0][0, 0], pair[1])
    with pytest.raises(TypeError, match="after must be a path"):
        gdal_spt.change("before.tif", None)
    with pytest.raises(TypeError, match="no option 'iterations'"):
        gdal_spt.change(*pair, iterations=3)


def test_arrays_whose_bands_have_other_names_are_reported(pair):
    xarray = pytest.importorskip("xarray")
    before, after = (
        xarray.DataArray(cells, {"band": list(names), "y": range(300), "x": range(40)})
        for cells, names in zip(pair, ("abc", "abd"), strict=True)
    )
    with pytest.warns(gdal_spt.SptWarning, match="a,b,c but after has a,b,d"):
        gdal_spt.change(before, after, normalize="matched.tif")
    assert read_raster("matched.tif").names == list("abd")


def test_the_matched_image_has_the_units_of_the_first(pair):
    run("gdal_translate", "-a_scale", 0.25, "-a_offset", -3, "before.tif", "scaled.tif")
    gdal_spt.change("scaled.tif", "after.tif", normalize="matched.tif")
    matched = gdal.Open("matched.tif")
    assert (matched.GetRasterBand(3).GetScale(), matched.GetRasterBand(3).GetOffset()) == (0.25, -3)
