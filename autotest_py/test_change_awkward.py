"""Inputs on which the plain method would mislead: gdal_gpu_change copes, or says so."""

import gdal_spt
import numpy as np
import pytest
from change_support import GRID, command, detect, gaussian_pair, read_report, write_scene
from osgeo import gdal
from support import assert_same_cells, read_raster, run


@pytest.fixture
def pair():
    return [cells.round().astype("uint8") for cells in gaussian_pair(120, 100)]


def edit(path, change_band):
    dataset = gdal.Open(path, gdal.GA_Update)
    for number in range(1, dataset.RasterCount + 1):
        change_band(dataset.GetRasterBand(number), number)


@pytest.mark.parametrize("kind", ["uint8", "float32"])
def test_rounding_is_not_change(pair, kind):
    gained = (pair[0] * 1.02).round()
    gained[:, :5, :5] += 20
    ours = detect(pair[0].astype(kind), gained.astype(kind))
    assert ours.flags[:5, :5].all() and ours.flags.sum() == 25


def test_noise_below_one_step_is_not_change(pair):
    random = np.random.default_rng(2)
    truth = gaussian_pair(120, 100)[0]
    noisy = [(truth + random.normal(0, 0.3, truth.shape)).round().astype("uint8") for _ in pair]
    assert detect(*noisy).flags.mean() < 0.02


@pytest.mark.parametrize(
    ("kind", "stored", "declared"),
    [("float32", -3.4028234e38, -3.402823e38), ("float64", np.float32(-9999.9), -9999.9)],
)
def test_nodata_is_what_gdal_masks(pair, kind, stored, declared):
    cells = pair[0].astype(kind)
    cells[:, :5] = stored
    before = write_scene("holed.tif", cells, declared)
    dataset = gdal.Open(before)
    masked = dataset.GetRasterBand(1).GetMaskBand().ReadAsArray() == 0
    assert masked[:5].all()
    assert_same_cells(np.isnan(detect(before, pair[1]).flags), masked)


def test_an_area_that_is_alike_in_both(pair):
    pair[0][:, :30] = pair[1][:, :30] = np.random.default_rng(1).integers(200, 255, (3, 30, 100))
    with pytest.warns(gdal_spt.SptWarning, match="most pixels are flagged.*nodata"):
        detect(*pair)


def test_bands_for_other_classes(pair):
    paths = write_scene("a.tif", pair[0][:2]), write_scene("b.tif", pair[1])
    edit(paths[0], lambda band, number: band.SetDescription(f"S1{2 * number - 1}00"))
    edit(paths[1], lambda band, number: band.SetDescription(f"S1{number}00"))
    with pytest.warns(gdal_spt.SptWarning, match="S1100,S1300 but.*S1100,S1200,S1300.*same -by"):
        detect(*paths)


def test_a_colour_table(pair):
    paths = [
        write_scene(name, cells[:1]) for name, cells in zip(("a.tif", "b.tif"), pair, strict=True)
    ]
    table = gdal.ColorTable()
    table.SetColorEntry(0, (1, 2, 3, 255))
    edit(paths[0], lambda band, _: band.SetColorTable(table))
    with pytest.warns(gdal_spt.SptWarning, match="a.tif: band 1 has a colour table.*-expand rgb"):
        detect(*paths)


def test_a_bare_array_takes_the_others_grid(pair):
    expected = detect(*pair)
    for inputs in ("before.tif", pair[1]), (pair[0], "after.tif"):
        with pytest.warns(gdal_spt.SptWarning, match="has no geotransform"):
            gdal_spt.change(*inputs, "bare.tif", overwrite=True)
        ours = read_raster("bare.tif")
        assert (ours.transform, ours.code) == (GRID, "32617")
        assert_same_cells(ours.cells, expected.cells)


def test_zarr(pair):
    expected = detect(*pair)
    run(*command("-of Zarr", output="out.zarr"))
    dataset = gdal.OpenEx("out.zarr", gdal.OF_MULTIDIM_RASTER)
    group = dataset.GetRootGroup()
    # An older GDAL writes an array for each band.
    names = ["out"] if "out" in group.GetMDArrayNames() else [f"Band{n}" for n in range(1, 7)]
    cells = np.array([group.OpenMDArray(name).ReadAsArray() for name in names])
    assert_same_cells(cells.reshape(expected.cells.shape), expected.cells)


def test_the_report_of_a_slide_has_the_totals(pair):
    detect(*pair)
    run(*command("-overwrite -slide 60 -report r.json"))
    report = read_report("r.json")
    assert report["iterations"] == max(window["iterations"] for window in report["windows"])
    assert (report["rank"], report["converged"]) == (3, True)
