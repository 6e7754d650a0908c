"""gdal_gpu_change on scenes with stray values and cloud, and the options that choose pixels."""

from pathlib import Path
from xml.etree import ElementTree

import gdal_spt
import numpy as np
import pytest
from change_support import command, detect, gaussian_pair, write_scene
from numpy.testing import assert_array_equal
from osgeo import gdal
from scipy import ndimage
from support import read_raster, refusal, run


@pytest.fixture(params=["generated", "Taizhou"])
def scenes(request):
    """Of 400 x 400 pixels, in single precision."""
    if request.param == "Taizhou":
        folder = request.getfixturevalue("data") / "raster"
        return [read_raster(path).cells.astype("f4") for path in sorted(folder.glob("*_200*.tif"))]
    pair = [cells.astype("f4") for cells in gaussian_pair(400, 400)]
    pair[1][0, 200:240, 50:150] += 25
    return pair


@pytest.fixture
def pair():
    before, after = gaussian_pair(90, 110, 4, 4)
    after[1, 20:40, 30:70] += 30
    return before, after


NOISE = np.random.default_rng(1).normal(0, 2, (6, 80, 400))


@pytest.mark.parametrize(
    ("images", "where", "value"),
    [
        ((0, 1), np.s_[:, 0, 0], 1e20),
        ((1,), np.s_[:, 0, 0], -999999),
        ((0,), np.s_[1, :3, :9], -3.4e38),
        ((1,), np.s_[2, :80], -9999),
        ((0, 1), np.s_[:, 7], 65535),
        ((0, 1), np.s_[:, 7], 255),
        ((1,), np.s_[:, :80], 255),
        ((0, 1), np.s_[:, :80], 0),
        ((1,), np.s_[:, :80], 230 + NOISE),
        ((0,), np.s_[:, :80], 230 + NOISE),
    ],
    ids=[
        "huge",
        "negative",
        "band",
        "fill",
        "row",
        "row8",
        "cloud",
        "collar",
        "noisy_cloud",
        "earlier_cloud",
    ],
)
def test_bad_pixels_do_not_move_the_result_elsewhere(scenes, images, where, value, device):
    bad = np.zeros(scenes[0].shape, bool)
    bad[where] = True
    bad = bad.any(0)
    expected = detect(*scenes, mask=~bad)
    for image in images:
        scenes[image][where] = value[: len(scenes[0])] if np.ndim(value) else value
    ours = detect(*scenes, device)
    assert (ours.flags != expected.flags)[~bad].mean() < 0.003
    assert expected.report["set_aside_pixels"] == 0 and not expected.report["robust_start"]
    if np.ndim(value):
        assert ours.report["set_aside_pixels"] == 0
    else:
        assert ours.report["set_aside_pixels"] == bad.sum()
    if len(images) == 1:
        assert ours.flags[bad].mean() > 0.99


def test_a_cloud_that_would_take_over_the_fit(data, device):
    before, after = (
        read_raster(path).cells * 1.0 for path in sorted(data.glob("raster/*_200*.tif"))
    )
    expected = detect(before, after).flags
    after[:, :80] = 250 + NOISE / 7
    ours = detect(before, after, device)
    assert ours.report["robust_start"] and (ours.flags != expected)[80:].mean() < 0.02


def test_what_is_set_aside_is_told(pair):
    pair[1][:, :20], pair[0][0, 50, 50] = 255, -1.7e308
    write_scene("before.tif", pair[0]), write_scene("after.tif", pair[1])
    message = run(*command()).stderr
    assert "2201 pixels: values far from all others, and a flat area of after.tif" in message
    ours = detect(*pair)
    assert ours.report["after_flats"] == [[255] * 4] and ours.flags[50, 50] == 1


@pytest.mark.parametrize("options", [{}, {"slide": 100}])
def test_the_screen_gives_the_same_bits_however_it_is_run(scenes, options, device):
    scenes[1][:, 120:150], scenes[0][:, 333, 5] = 255, 1e20
    ours = detect(*scenes, device, wm=1, threads=3, **options)
    assert ours.cells.tobytes() == detect(*scenes, threads=1, **options).cells.tobytes()
    clean = np.r_[0:120, 150:400]
    assert ours.flags[clean].mean() < 0.3


def test_a_small_part_that_really_differs_is_no_stray():
    sea, land = np.random.default_rng(1).normal(0, 0.01, (2, 3, 200, 200)), gaussian_pair(16, 200)
    sea[:, :, :16] = land
    ours = detect(*sea)
    assert ours.report["set_aside_pixels"] == 0


def test_a_collar_may_be_most_of_the_scene(pair):
    expected = detect(*pair).flags
    ours = detect(*(np.pad(cells, ((0, 0), (0, 200), (0, 0))) for cells in pair))
    assert (ours.flags[:90] != expected).mean() < 0.003


def test_two_kinds_of_unchanged_ground_stay_unchanged():
    before, after = gaussian_pair(200, 200)
    before[:, :80] -= 90
    after[:, :80] -= np.array([60, 110, 80])[:, None, None]
    assert not detect(before, after).report["robust_start"]


def test_bands_are_chosen(pair):
    before, after = pair
    for options, first, second in [
        ({"b": [3, 1]}, [2, 0], [2, 0]),
        ({"b": 2, "b_after": [1, 2, 4]}, [1], [0, 1, 3]),
        ({"b_before": [4, 3]}, [3, 2], [0, 1, 2, 3]),
    ]:
        ours = detect(before, after, **options).cells
        assert_array_equal(ours, detect(before[first], after[second]).cells)
    assert "no band 5" in refusal(*command("-overwrite -b 5"))


def test_a_mask_is_nodata(pair):
    valid = np.indices(pair[0].shape[1:]).sum(0) % 50 > 9
    expected = detect(np.where(valid, pair[0], np.nan), pair[1]).cells
    path = write_scene("mask.tif", (valid * -0.25)[None])
    for mask in valid, path, gdal.Open(path):
        assert_array_equal(detect(*pair, mask=mask).cells, expected)
    write_scene("small.tif", valid[None, 1:].astype("uint8"))
    assert "small.tif: -mask must be" in refusal(*command("-overwrite -mask small.tif"))
    assert "mask.tif" in refusal(*command("-overwrite -mask mask.tif", output="mask.tif"))


@pytest.mark.parametrize("least", [2, 5, 40, 10**6])
def test_small_patches_are_scipys(least):
    pair = gaussian_pair(600, 530)
    plain = detect(*pair, alpha=0.3)
    labels, _ = ndimage.label(plain.flags, np.ones((3, 3)))
    ours = detect(*pair, alpha=0.3, min_patch=least)
    assert_array_equal(ours.flags, plain.flags * (np.bincount(labels.flat)[labels] >= least))
    assert_array_equal(ours.cells[1:], plain.cells[1:])
    assert ours.report["changed_pixels"] == ours.flags.sum()


def test_a_style_for_qgis_is_written_unless_there_is_one(pair):
    detect(*pair)
    renderer = ElementTree.parse("change.qml").find("pipe/rasterrenderer")
    assert (renderer.get("type"), renderer.get("band")) == ("paletted", "1")
    Path("change.qml").write_text("mine")
    detect(*pair)
    assert Path("change.qml").read_text() == "mine"


def test_names_and_wavelengths_survive(pair):
    write_scene("before.tif", pair[0])
    after = gdal.Open(write_scene("after.tif", pair[1]), gdal.GA_Update)
    for number in range(1, 5):
        band = after.GetRasterBand(number)
        band.SetDescription(f"B{number}")
        band.SetMetadata({"wavelength": f"{number}50.5", "wavelength_units": "nm"})
        band.SetMetadataItem("FWHM_UM", "0.1", "IMAGERY")
    del band, after

    def labels(path):
        dataset = gdal.Open(path)
        band = dataset.GetRasterBand(2)
        return band.GetDescription(), band.GetMetadata(), band.GetMetadataItem("FWHM_UM", "IMAGERY")

    run(*command("-normalize matched.tif"))
    assert labels("matched.tif") == labels("after.tif")
    array = gdal_spt.fill("after.tif")
    assert array.long_name == ("B1", "B2", "B3", "B4") and array.wavelength[1] == 250.5
    gdal_spt.change("before.tif", array, normalize="python.tif")
    assert labels("python.tif")[:2] == labels("after.tif")[:2]
    gdal_spt.change(array.sel(band=[1, 3]), array.sel(band=[4, 3]), normalize="chosen.tif")
    assert read_raster("chosen.tif").names == ["B4", "B3"]
