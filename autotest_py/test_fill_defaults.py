"""What gdal_gpu_fill chooses when it is given no method or tension."""

import zipfile
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
from fill_reference import fill, filled_directly, hills, write_raster
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal, ogr
from scipy import ndimage
from support import refusal, run, write_source

Y, X = np.indices((120, 140))
GROUND = 100 + 0.2 * X + 0.1 * Y + 5 * np.sin(X / 17) * np.cos(Y / 23)
ACROSS = 0.8 * X + 0.6 * Y - 90.1
RADIUS = np.hypot(X - 70, Y - 60)


def contoured(heights, interval):
    """The flags that rebuild it from gdal_contour's lines, which are in contours.gpkg."""
    truth = write_raster("truth.tif", heights, srs="EPSG:32617")
    run("gdal_contour", "-a", "h", "-i", interval, truth, "contours.gpkg")
    return "-a h -like truth.tif"


@pytest.mark.parametrize(
    ("heights", "distance"),
    [
        (GROUND + 300 * (ACROSS > 0), abs(ACROSS)),
        (GROUND + 100 * np.clip(ACROSS / 15, 0, 1), np.maximum(-ACROSS, ACROSS - 15)),
        (GROUND - 150 * np.clip((40 - RADIUS) / 3, 0, 1), abs(RADIUS - 38.5)),
        (3 + 200.0 * (RADIUS < 35), abs(RADIUS - 35)),
        (np.where(ACROSS > 0, GROUND, -2), abs(ACROSS)),
        (np.where(X > 0, GROUND, -3000), X),
    ],
    ids=["cliff", "steep slope", "quarry", "mesa", "coast", "undeclared border"],
)
def test_a_cliff_does_not_spoil_the_ground_beyond_it(heights, distance, device):
    flags = contoured(heights, 10)
    ours = fill("contours.gpkg", flags, device)
    errors = (ours.band - heights)[distance > 3]
    assert abs(errors).max() < 10 and np.sqrt((errors**2).mean()) < 4
    assert heights.min() - 10 < ours.band.min() and ours.band.max() < heights.max() + 10
    assert "Warning" not in ours.messages
    assert ours.cells.tobytes() == fill("contours.gpkg", f"{flags} -threads 1").cells.tobytes()


def test_contours_that_coincide_stay_within_an_interval():
    lines = [f"LINESTRING ({x} 0, {x} -30)" for x in (5, 20.3, 20.3, 20.3, 35)]
    source = write_source("in.spt", lines, None, {"h": (ogr.OFTReal, [0, 10, 20, 30, 40])})
    ours = fill(source, "-a h -te 0 -30 90 0 -tr 1 1").band
    assert ours.min() > -10 and ours.max() < 50 and (np.diff(ours[15, [5, 12, 28, 35]]) > 0).all()


def test_the_interval_is_that_of_the_nearest_levels():
    truth = write_raster("truth.tif", 209 * np.exp(-((RADIUS / 30) ** 2)), srs="EPSG:32617")
    run("gdal_contour", "-a", "h", "-fl", *range(3, 20), 50, 100, 150, "-q", truth, "in.gpkg")
    assert 160 < fill("in.gpkg", "-a h -like truth.tif").band.max() < 200


def test_a_gap_in_dense_contours_is_no_cliff():
    lines, heights = [], []
    for x in np.arange(0.5, 60):
        half = np.sqrt(max(12**2 - (x - 30) ** 2, 0))
        lines += [
            f"LINESTRING ({x} {-30 + side * half}, {x} {-30 + side * 30})" for side in (1, -1)
        ]
        heights += [10 * x] * 2
    source = write_source("in.spt", lines, None, {"h": (ogr.OFTReal, heights)})
    ours = fill(source, "-a h -te 0 -60 60 0 -tr 1 1").band
    assert abs(ours - 10 * np.arange(0.5, 60))[:, 5:-5].max() < 0.1


@pytest.mark.parametrize(
    "heights",
    [
        np.maximum(8.0 * (X - 76), 0) + 0.5,
        np.round(0.1 * X + 0.07 * Y),
        8.0 * (X // 3 * 3) + 5 * (Y // 3 * 3),
    ],
    ids=["lake shore", "gentle whole numbers", "terraces"],
)
def test_level_cells_make_no_cliff_of_a_slope(heights):
    cells = np.where(RADIUS < 12, np.nan, heights)
    ours = fill(write_raster("in.tif", cells)).band
    assert np.linalg.norm(ours - heights) < 1.1 * np.linalg.norm(filled_directly(cells) - heights)


def test_gentle_contours_give_the_plain_surface():
    flags = contoured(GROUND, 4)
    plain = fill("contours.gpkg", f"{flags} -tension 0.03").band
    assert_allclose(fill("contours.gpkg", flags).band[9:-9, 9:-9], plain[9:-9, 9:-9], atol=1e-3)


def test_real_contours_that_bunch_at_a_border(data):
    dem = f"/vsizip/{data}/raster/dem.zip/dem.asc"
    gdal.Translate("like.tif", dem, srcWin=(0, 0, 400, 400))
    ours = fill(data / "misc/contour.zip", "-a ELEV -like like.tif").band
    assert ours.min() > 10 - 400 and ours.max() < 2410 + 400
    assert np.sqrt(((ours - gdal.Open("like.tif").ReadAsArray()) ** 2).mean()) < 100


@pytest.mark.parametrize(
    ("void", "tension"),
    [(RADIUS < 30, 1e-4), (RADIUS < 9, 1e-4), (X > 100, 0.03), (X % 9 > 0, 0.03)],
    ids=["enclosed", "small", "open", "between lines"],
)
def test_the_tension_suits_the_void(void, tension):
    cells = np.where(void, np.nan, GROUND)
    ours = fill(write_raster("in.tif", cells), "-tol 1e-4").band
    assert_allclose(ours, filled_directly(cells, tension), rtol=0, atol=1e-4)


@pytest.mark.parametrize("radius", [1, 6, 30])
@pytest.mark.parametrize("name", ["spike", "spike behind", "wide spike", "wall", "quarry", "step"])
def test_a_void_beside_a_cliff_or_a_spike_does_not_overshoot(name, radius, device):
    edge = 70 + radius
    added = {
        "spike": 3000 * (np.hypot(X - edge, Y - 60) == 0),
        "spike behind": -3000 * (np.hypot(X - edge - 1, Y - 60) == 0),
        "wide spike": 3000 * (np.hypot(X - edge - 1, Y - 60) < 1.5),
        "wall": 300 * (edge < X),
        "quarry": 300 * np.clip((RADIUS - max(radius, 2)) / max(radius / 10, 1), 0, 1),
        "step": 300 * (ACROSS > 2),
    }[name]
    void, heights = radius > RADIUS, GROUND + added
    ours = fill(write_raster("in.tif", np.where(void, np.nan, heights)), device=device).band
    assert_array_equal(ours[~void], heights[~void])
    highest = GROUND[void].max() + (300 if name in ("step", "quarry") else 0)
    assert GROUND[void].min() - 15 < ours[void].min() and ours[void].max() < highest + 15


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("flags", ["", "-md 4"])
def test_the_nearest_cell_is_scipys(width, flags):
    missing = (np.random.default_rng(1).random(X.shape) < 0.7) | (RADIUS < 40) | (X < 9)
    numbers = np.arange(1, X.size + 1, dtype="uint16").reshape(X.shape)
    source = write_raster("in.tif", numbers * ~missing, 0, (0, width, 0, 0, 0, -1))
    ours = fill(source, f"-method nearest {flags}")
    filled = ours.band > 0
    assert ours.type == "UInt16"
    assert_array_equal(filled, ndimage.distance_transform_edt(missing) <= (4 if flags else 999))
    rows, columns = np.divmod(ours.band[filled] - 1, X.shape[1])
    assert not missing[rows, columns].any()
    if width == 1 or not flags:
        distances = ndimage.distance_transform_edt(missing, (1, width))[filled]
        assert_allclose(np.hypot(rows - Y[filled], width * (columns - X[filled])), distances)


@pytest.mark.parametrize("output", ["out.tif", "out.png", "cog.tif"])
def test_a_colour_table_means_classes(output):
    classes = np.where(X < 70, 1, 9).astype("uint8")
    source = gdal.Open(write_raster("in.tif", classes * (RADIUS > 20), 0), gdal.GA_Update)
    table = gdal.ColorTable()
    table.SetColorEntry(9, (10, 20, 30, 255))
    source.GetRasterBand(1).SetColorTable(table)
    source.GetRasterBand(1).SetCategoryNames(["none", "water"])
    del source
    ours = fill("in.tif", "-of COG" if "cog" in output else "", output=output)
    assert set(np.unique(ours.band)) == {1, 9} and (ours.band != classes).sum() < 42
    band = gdal.Info(output, format="json")["bands"][0]
    assert band["colorTable"]["entries"][9] == [10, 20, 30, 255] and band["type"] == "Byte"
    assert band["categories"][1] == "water" and "Warning" not in ours.messages
    assert "-method nearest" in fill("in.tif", "-tension 0.03").messages


def test_pythons_mask_may_be_an_array():
    cells, valid = hills(*X.shape), RADIUS > 9
    expected = gdal_spt.fill(np.where(valid, cells, np.nan))
    path = write_raster("in.tif", cells)
    for mask in valid, valid * 0.5, gdal.Open(write_raster("mask.tif", valid.astype("uint8"))):
        assert_array_equal(gdal_spt.fill(cells, mask=mask), expected)
        assert_array_equal(gdal_spt.fill(path, mask=mask), expected)
    with pytest.raises(gdal_spt.UsageError, match="mask"):
        gdal_spt.fill(cells, mask=valid[1:])


def test_a_zipped_vector_source_gets_the_hint():
    write_source("in.shp", ["POINT (1 2)"])
    with zipfile.ZipFile("in.zip", "w") as archive:
        for path in Path().glob("in.[sd]??"):
            archive.write(path)
    assert "-a FIELD" in refusal("gdal_gpu_fill", "in.zip", "out.tif")
