"""gdal_gpu_fill on rasters."""

import numpy as np
import pytest
from fill_reference import fill, filled_directly, hills, write_raster
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from scipy import ndimage
from support import peak_megabytes, read_raster, run

Y, X = np.indices((70, 83))
CHANCE = np.random.default_rng(1).random(X.shape)
HOLES = {
    "disc": np.hypot(X - 40, Y - 33) < 28,
    "corner": X + 0.4 * Y > 45,
    "spots": CHANCE > 0.004,
    "speckle": CHANCE < 0.15,
    "maze": CHANCE < 0.6,
    "stripes": (X + 3 * Y) % 29 > 1,
}


def holed(name):
    return np.where(HOLES[name], np.nan, hills(*X.shape))


def assert_solves(ours, cells, tolerance, **problem):
    assert_allclose(ours, filled_directly(cells, **problem), rtol=0, atol=tolerance)
    assert_array_equal(ours[~np.isnan(cells)], cells[~np.isnan(cells)])


@pytest.mark.parametrize("name", HOLES)
def test_it_agrees_with_a_direct_solve(name):
    source = write_raster("in.tif", holed(name))
    for flags, tension, tolerance in (
        ("-tension 0.03", 0.03, 1),
        ("-tension 0.03", 0.03, 1e-6),
        ("-tension 0", 1e-6, 1e-3),
        ("-method harmonic", 1, 1e-3),
    ):
        ours = fill(source, f"{flags} -tol {tolerance}")
        assert_solves(ours.band, holed(name), tolerance, tension=tension)
        assert ours.report["error"] <= tolerance and ours.report["iterations"] < 40


@pytest.mark.parametrize("shape", [(1, 2000), (2000, 1), (2, 900), (700, 3), (1, 2), (3, 3)])
def test_narrow_rasters(shape):
    cells = np.full(shape, np.nan)
    cells.flat[[0, cells.size // 3]] = 5, 9
    assert_solves(fill(write_raster("in.tif", cells), "-tol 1e-5").band, cells, 1e-5)


@pytest.mark.parametrize(("width", "height"), [(30, 10), (1, 12)])
def test_oblong_cells(width, height):
    cells = holed("spots")
    ours = fill(write_raster("in.tif", cells, transform=(0, width, 0, 0, 0, -height)), "-tol 1e-3")
    assert_solves(ours.band, cells, 1e-3, aspects=width / height)
    assert ours.report["iterations"] < 40


@pytest.mark.parametrize(("top", "step"), [(61, 0.001), (90, 1), (90, 180 / 70)])
@pytest.mark.parametrize("name", ["corner", "speckle"])
def test_geographic_cells(name, top, step):
    """The two radii of curvature of WGS 84 give the cells' shapes."""
    latitude = np.radians(top - step * (Y[:, 0] + 0.5))
    bulge = 1 - 0.00669437999014 * np.sin(latitude) ** 2
    aspects = np.cos(latitude) * bulge**-0.5 / ((1 - 0.00669437999014) * bulge**-1.5)
    median = np.sort(np.pad(aspects, 1, "edge"))[len(aspects) // 2 + 1]
    aspects = aspects.clip(median / 4, median * 4)
    place = {"transform": (0, step, 0, top, 0, -step), "srs": "EPSG:4326"}
    ours = fill(write_raster("in.tif", holed(name), **place), "-tension 0.03 -tol 0.01")
    assert_solves(ours.band, holed(name), 0.01, aspects=aspects)
    assert (ours.code, ours.transform) == ("4326", place["transform"])


def test_metres_that_are_labelled_as_degrees():
    source = write_raster(
        "in.tif", holed("disc"), transform=(5e5, 30, 0, 4e6, 0, -30), srs="EPSG:4326"
    )
    assert_solves(fill(source, "-tension 0.03 -tol 0.01").band, holed("disc"), 0.01)


def test_a_polar_cap_converges():
    latitude, longitude = np.radians(np.mgrid[89.75:-90:-0.5, 0.25:360:0.5])
    cells = 28 * np.cos(latitude) ** 2 + 3 * np.cos(latitude) * np.sin(3 * longitude)
    cells[latitude < np.radians(-70)] = np.nan
    source = write_raster("in.tif", cells, transform=(0, 0.5, 0, 90, 0, -0.5), srs="EPSG:4326")
    assert fill(source).report["iterations"] < 40


@pytest.mark.parametrize(
    ("kind", "bands", "nodata"), [("int16", 1, None), ("float32", 6, None), ("uint8", 3, 255)]
)
def test_an_alpha_band_that_gdals_masks_ignore(kind, bands, nodata):
    hole = HOLES["disc"]
    cells = np.where(hole, 0, [100 + X // 2 + band for band in range(bands)]).astype(kind)
    expected = fill(write_raster("nodata.tif", cells, 0)).cells
    source = write_raster("in.tif", np.array([*cells, ~hole * 200], kind), nodata)
    raster = gdal.Open(source, gdal.GA_Update)
    raster.GetRasterBand(bands + 1).SetColorInterpretation(gdal.GCI_AlphaBand)
    del raster
    assert_array_equal(fill(source).cells, expected)


def test_srcnodata_names_the_holes():
    cells = np.nan_to_num(holed("disc"), nan=-9999.9).astype("f4")
    expected = fill(write_raster("declared.tif", cells, -9999.9))
    plain = write_raster("in.tif", cells)
    assert "-srcnodata" in fill(plain).messages
    assert_array_equal(fill(plain, "-srcnodata -9999.9").cells, expected.cells)
    assert "-srcnodata" in fill(plain, "-a_nodata -9999.9 -q").messages


def test_it_counts_the_known_cells_that_options_lose():
    source = write_raster("in.tif", np.array([[0.2, 0, 7, 255.4, 256, 300, 9, np.nan]]))
    messages = fill(source, "-inner -ot Byte -a_nodata 0").messages
    assert "cannot hold the value of 2 cells" in messages and "that of 2 known cells" in messages
    assert fill(source, "-q -inner -ot Int16 -a_nodata -1").messages == ""


def test_harmonic_cannot_overshoot():
    cells = np.where(HOLES["spots"], np.nan, 100.0 * (X > 70))
    source = write_raster("in.tif", cells)
    ours = fill(source, "-method harmonic -tol 20").band
    assert (ours.min(), ours.max()) == (0, 100)
    assert fill(source).band.min() < 0


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-200), (0, 1e300)])
def test_the_default_tolerance_follows_the_data(offset, scale):
    cells = holed("disc")
    ours = fill(write_raster("in.tif", offset + scale * cells), "-tension 0.03").band
    assert_allclose((ours - offset) / scale, filled_directly(cells), rtol=0, atol=0.006)


def test_one_known_cell_gives_a_constant():
    cells = np.where((X == 3) & (Y == 5), 0.1, np.nan)
    assert (fill(write_raster("in.tif", cells)).band == 0.1).all()


@pytest.mark.parametrize(
    "flags", ["-inner", "-max_hole 7", "-md 2.3", "-inner -max_hole 900 -md 1"]
)
def test_limits_choose_the_cells(flags):
    missing = (CHANCE < 0.35) | (np.hypot(X - 30, Y - 30) < 9) | (X > 75)
    labels, _ = ndimage.label(missing)
    chosen, words = missing.copy(), flags.split()
    if "-inner" in words:
        chosen &= ~np.isin(labels, [*labels[[0, -1]].flat, *labels[:, [0, -1]].flat])
    if "-max_hole" in words:
        chosen &= np.bincount(labels.flat)[labels] <= int(words[words.index("-max_hole") + 1])
    if "-md" in words:
        chosen &= ndimage.distance_transform_edt(missing) <= float(words[-1])
    cells = np.where(missing, np.nan, hills(*X.shape))
    ours = fill(write_raster("in.tif", cells), f"{flags} -tension 0.03 -tol 1e-4")
    assert_solves(ours.band, cells, 1e-4, chosen=chosen)
    assert np.isnan(ours.nodata) and ours.report["unfilled"] == (missing & ~chosen).sum() > 0


def test_every_way_to_mark_a_hole():
    hole, whole = HOLES["speckle"], (hills(*X.shape) / 8).astype("uint8")
    expected = fill(write_raster("nan.tif", np.where(hole, np.nan, whole).astype("f4"))).band
    valid = np.where(hole, 0, 255).astype("uint8")
    write_raster("nodata.tif", np.where(hole, -9999, whole.astype("i2")), -9999)
    write_raster("inexact.tif", np.where(hole, -9999.9, whole).astype("f4"), -9999.9)
    write_raster("infinite.tif", np.where(hole, -np.inf, whole).astype("f4"))
    write_raster("alpha.tif", np.stack([whole, valid]), options=["ALPHA=YES"])
    masked = gdal.Open(write_raster("masked.tif", whole), gdal.GA_Update)
    masked.CreateMaskBand(gdal.GMF_PER_DATASET)
    masked.GetRasterBand(1).GetMaskBand().WriteArray(valid)
    del masked
    for name in "nodata", "inexact", "infinite", "alpha", "masked":
        assert_array_equal(fill(f"{name}.tif").band, expected)
    write_raster("mask.tif", np.where(X < 40, valid / 1000, -1))
    write_raster("half.tif", np.where(hole & (X >= 40), np.nan, whole).astype("f4"))
    assert_array_equal(fill("half.tif", "-mask mask.tif").band, expected)


def test_bands_have_their_own_holes_and_keep_their_description():
    cells = np.stack([holed("disc"), holed("speckle"), hills(*X.shape)])
    source = gdal.Open(write_raster("in.tif", cells), gdal.GA_Update)
    band = source.GetRasterBand(2)
    band.SetDescription("bed"), band.SetUnitType("m"), band.SetScale(0.5), band.SetOffset(3)
    band.SetMetadata({"SURVEY": "2001", "STATISTICS_MEAN": "1"})
    source.SetMetadataItem("AREA_OR_POINT", "Point")
    del band, source
    every = fill("in.tif", "-tension 0.03 -tol 1e-4").cells
    assert_solves(every[0], cells[0], 1e-4), assert_solves(every[1], cells[1], 1e-4)
    assert_array_equal(every[2], cells[2])
    chosen = fill("in.tif", "-b 2 -b 1 -tension 0.03 -tol 1e-4")
    assert_array_equal(chosen.cells, every[[1, 0]])
    assert chosen.names == ["bed", ""] and chosen.transform == read_raster("in.tif").transform
    output = gdal.Open("ours.tif")
    band = output.GetRasterBand(1)
    assert (band.GetUnitType(), band.GetScale(), band.GetOffset()) == ("m", 0.5, 3)
    assert band.GetMetadata() == {"SURVEY": "2001"}


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("uint16", 65535, "Float32"),
        ("float32", 0.1, "Float32"),
        ("int32", 2**31 - 1, "Float64"),
        ("int64", 2**53 - 1, "Float64"),
        ("float64", 0.1, "Float64"),
    ],
)
def test_without_holes_it_copies_exactly(kind, value, expected):
    cells = np.array([[value, 1], [2, 3]], kind)
    done = run("gdal_gpu_fill", write_raster("in.tif", cells, 7), "out.tif")
    ours = read_raster("out.tif")
    assert (ours.type, ours.nodata) == (expected, 7) and "no holes" in done.stdout
    assert ours.band.tolist() == cells.tolist()


def test_a_filled_cell_is_never_nodata():
    source = write_raster("in.tif", np.array([[4, 5, 6]], "uint8"), 5)
    for flags, expected in ("", 5), ("-ot Float64", 5), ("-ot Byte", 6):
        assert fill(source, flags).band[0, 1] == pytest.approx(expected, abs=1e-4)
        output = gdal.Open("ours.tif")
        assert output.GetRasterBand(1).GetMaskBand().ReadAsArray().all()
    falling = write_raster("in.tif", np.array([[200, 100, 0, 0, 0, 0, 0]], "uint8"), 0)
    assert fill(falling, "-ot Byte").band.min() == 1
    left = fill(falling, "-ot Int16 -md 1 -a_nodata -1")
    assert left.nodata == -1 and (left.band == -1).sum() == 4


@pytest.mark.parametrize("name", ["diagonal", "ring", "tree", "hairline"])
@pytest.mark.parametrize(("tension", "width"), [(0.03, 1), (1e-6, 1), (1, 1), (1e-4, 5)])
def test_a_thin_void_agrees_with_a_direct_solve(name, tension, width, device):
    y, x = np.indices((300, 400))
    void = {
        "diagonal": abs(x - y) < 12,
        "ring": abs(np.hypot(x - 200, y - 150) - 130) < 5,
        "tree": (abs(y - 150 - 40 * np.sin(x / 30)) < 6)
        | (x % 57 == 0)
        | (np.hypot(x, y - 150) < 35),
        "hairline": (y == 7) | (x % 100 == 0),
    }[name]
    cells = np.where(void, np.nan, hills(300, 400))
    source = write_raster("in.tif", cells, transform=(0, width, 0, 0, 0, -1))
    flags = f"-tension {tension} -tol 1e-4"
    ours = fill(source, flags, device)
    assert_solves(ours.band, cells, 1e-4, tension=tension, aspects=width)
    assert 0 < ours.report["iterations"] < 40
    assert ours.cells.tobytes() == fill(source, f"{flags} -threads 1").cells.tobytes()


def test_a_thin_void_needs_memory_for_its_cells_alone():
    """Its rectangle would take 600 MB."""
    y, x = np.ogrid[:2000, :2000]
    cells = np.where(abs(x - y) < 36, np.nan, np.sin(x / 90) * np.cos(y / 70)).astype("f4")
    source = write_raster("in.tif", cells)
    assert peak_megabytes("gdal_gpu_fill", "-device", "cpu", source, "out.tif") < 250


@pytest.mark.parametrize("shape", [(3, 5000), (5000, 3)])
def test_a_very_narrow_raster_has_no_padded_tiles(shape):
    fill(write_raster("in.tif", np.ones(shape)))
    width, height = gdal.Info("ours.tif", format="json")["bands"][0]["block"]
    assert width == shape[1] and height <= shape[0]


def test_a_large_raster_with_small_voids_needs_little_memory():
    """As one problem, its 36 million cells would take over 5 GB."""
    options = ["TILED=YES", "SPARSE_OK=YES"]
    source = gdal.GetDriverByName("GTiff").Create(
        "in.tif", 6000, 6000, 1, gdal.GDT_Float32, options
    )
    for corner in 10, 3050, 5900:
        source.GetRasterBand(1).WriteArray(
            np.pad(np.full((40, 40), np.nan), 2, constant_values=7), corner, corner
        )
    del source
    flags = "-q", "-threads", 2, "-co", "COMPRESS=NONE", "-co", "SPARSE_OK=YES"
    small = peak_megabytes("gdal_gpu_fill", *flags, write_raster("s.tif", holed("disc")), "t.tif")
    assert peak_megabytes("gdal_gpu_fill", *flags, "in.tif", "out.tif") < small + 60
    assert (gdal.Open("out.tif").ReadAsArray(3050, 3050, 44, 44) == 7).all()


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "flags", "width"),
    [("disc", "", 1), ("maze", "-method harmonic", 1), ("spots", "-tension 0 -md 12", 5)],
)
def test_the_gpu_gives_the_same_bits(name, flags, width, gpu):
    cells = np.tile(holed(name), (3, 4))
    source = write_raster("in.tif", cells, transform=(0, width, 0, 0, 0, -1))
    on_gpu, on_cpu = fill(source, flags, "gpu"), fill(source, flags)
    assert on_gpu.report["device"] == "gpu"
    assert on_gpu.cells.tobytes() == on_cpu.cells.tobytes()


@pytest.mark.parametrize(("least_radius", "flags"), [(5, "-tension 0.03"), (20, "")])
def test_voids_in_real_terrain_beat_gdal_fillnodata(data, least_radius, flags):
    truth = gdal.Open(f"/vsizip/{data}/raster/dem.zip/dem.asc").ReadAsArray(100, 100, 750, 750)
    y, x = np.indices(truth.shape)
    voids = np.hypot(x % 75 - 37, y % 75 - 37) < least_radius + (x // 75 + y // 75) % 4 * 5
    source = write_raster("in.tif", np.where(voids, 0, truth).astype("f4"), 0)
    ours = fill(source, flags).band
    theirs = gdal.Open(source, gdal.GA_Update)
    gdal.FillNodata(theirs.GetRasterBand(1), None, 100, 0)
    assert np.linalg.norm(ours - truth) < 0.7 * np.linalg.norm(theirs.ReadAsArray() - truth)


def test_a_surface_that_leaves_the_data_far_behind_is_reported():
    cells = np.full((20, 80), 100.0)
    cells[:, 9], cells[:, 10:] = 0, np.nan
    source = write_raster("cliff.tif", cells)
    ours = fill(source, "-tension 0.03")
    assert ours.band.min() < -50 and "far beyond the data's 0 to 100" in ours.messages
    assert "far beyond" not in fill(source, "-method harmonic").messages
    assert "far beyond" not in fill(write_raster("hills.tif", holed("disc"))).messages


def test_a_band_that_is_labelled_alpha_is_not_dropped_in_silence():
    source = write_raster("rgbn.tif", np.full((4, 5, 5), 9, "uint8"))
    ours = fill(source)
    assert len(ours.cells) == 3 and "band 4 is an alpha band" in ours.messages
    assert len(fill(source, "-b 1 2 3 4").cells) == 4


def test_an_ascii_grid_of_integers_can_be_filled_into_one():
    write_raster("in.tif", np.array([[1, 2, 3], [1, -9, 3], [1, 2, 3]], "int32"), nodata=-9)
    run("gdal_translate", "in.tif", "in.asc")
    assert_allclose(fill("in.asc", output="out.asc").band, [[1, 2, 3]] * 3)
