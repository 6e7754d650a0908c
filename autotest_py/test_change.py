"""What gdal_gpu_change computes, against statsmodels, SciPy and the Taizhou reference masks."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from change_support import (
    GRID,
    as_rows,
    command,
    detect,
    gaussian_pair,
    read_report,
    statsmodels_correlations,
    weighted_cca,
    write_scene,
)
from osgeo import gdal, ogr
from support import assert_same_cells, peak_megabytes, read_raster, run, write_source

TAIZHOU_MAD = [0.813041, 0.713781, 0.542166, 0.476108, 0.305496, 0.113582]


@pytest.fixture
def taizhou(data):
    return sorted(data.glob("raster/taizhou_200*.tif"))


@pytest.fixture
def labels(data):
    """The pixels labelled changed, and unchanged."""
    names = "change", "unchanged"
    return [read_raster(data / f"raster/taizhou_{name}.tif").band > 0 for name in names]


def patch_of(shape, rows=slice(10, 25), columns=slice(30, 50)):
    patch = np.zeros(shape[-2:], bool)
    patch[rows, columns] = True
    return patch


def test_plain_mad_of_taizhou(taizhou, device):
    run(*command(f"-iter 1 -report r.json -device {device}", *taizhou))
    report, raster, first = (
        read_report("r.json"),
        read_raster("change.tif"),
        read_raster(taizhou[0]),
    )
    assert np.round(report["correlations"], 6).tolist() == TAIZHOU_MAD
    assert (report["rank"], report["iterations"], report["valid_pixels"]) == (6, 1, 160000)
    assert raster.names == ["change", "chi2", "p_no_change", *(f"mad_{k}" for k in range(1, 7))]
    assert (raster.transform, raster.code, raster.type) == (first.transform, "32651", "Float32")
    assert report["changed_pixels"] == raster.cells[0].sum() == (raster.cells[2] < 0.01).sum()
    expected = statsmodels_correlations(*(as_rows(read_raster(path).cells) for path in taizhou))
    assert report["correlations"] == pytest.approx(expected, abs=1e-12)


def test_taizhou_against_its_reference_masks(taizhou, labels, device):
    changed, unchanged = labels
    ours = detect(*taizhou, device)
    assert ours.report["converged"]
    assert ours.flags[changed].mean() >= 0.97 and ours.flags[unchanged].mean() <= 0.06
    beaten = np.searchsorted(np.sort(ours.cells[1][unchanged]), ours.cells[1][changed])
    assert beaten.mean() / unchanged.sum() >= 0.99
    assert 0.42 < detect(*taizhou, device, textbook=True).flags[unchanged].mean() < 0.45


@pytest.mark.parametrize("kind", ["nodata", "nan", "lowest float", "mask", "alpha"])
def test_a_collar_alters_nothing(taizhou, kind):
    scenes = [np.pad(read_raster(path).cells, ((0, 0), (7, 30), (300, 2))) for path in taizhou]
    inside = np.pad(np.ones((400, 400), bool), ((7, 30), (300, 2)))
    upper = np.arange(len(inside))[:, None] < 200
    # Each image marks one half of the collar, and nodata is in one band only.
    for name, cells, missing in zip("ab", scenes, (~inside & upper, ~inside & ~upper), strict=True):
        opaque = np.where(missing, 0, 255).astype(np.uint8)
        value = {"nodata": -9999, "nan": np.nan, "lowest float": -3.4e38}.get(kind)
        if value is not None:
            cells = cells.astype(np.int16 if kind == "nodata" else np.float32)
            cells[2, missing] = value
        if kind == "alpha":
            cells = np.concatenate([cells, opaque[None]])
        write_scene(f"{name}.tif", cells, None if kind == "nan" else value)
        dataset = gdal.Open(f"{name}.tif", gdal.GA_Update)
        if kind == "alpha":
            dataset.GetRasterBand(7).SetColorInterpretation(gdal.GCI_AlphaBand)
        if kind == "mask":
            dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
            mask = dataset.GetRasterBand(1).GetMaskBand()
            mask.WriteRaster(0, 0, *opaque.shape[::-1], opaque.tobytes())
        del dataset
    ours = detect("a.tif", "b.tif", iter=1)
    assert np.round(ours.report["correlations"], 6).tolist() == TAIZHOU_MAD
    assert ours.report["valid_pixels"] == 160000 and np.isnan(ours.nodata)
    assert (np.isnan(ours.cells) == ~inside).all()


@pytest.mark.parametrize(("p", "q", "textbook"), [(1, 1, False), (5, 3, True), (8, 13, False)])
def test_every_band_is_what_scipy_gives(p, q, textbook, device):
    special = pytest.importorskip("scipy.special")
    before, after = gaussian_pair(70, 90, p, q)
    after[:, patch_of(after.shape)] += 20
    x, y, rank = as_rows(before), as_rows(after), min(p, q)
    no_change = np.ones(len(x))
    for iteration in range(4):
        weights = no_change
        correlations, u, v = weighted_cca(x, y, weights)
        chi2 = ((u - v) ** 2 / (2 - 2 * correlations)).sum(1)
        if iteration > 0 and not textbook:
            chi2 *= 2 * special.fdtr(rank + 2, rank, rank / (rank + 2))  # 2 P(X < Y)
        no_change = special.chdtrc(rank, chi2)
    covariances = np.cov(x.T, u.T, aweights=weights)
    signs = np.sign(covariances[p:, :p] @ covariances.diagonal()[:p] ** -0.5)

    ours = detect(before, after, device, iter=4, alpha=0.05, textbook=textbook)
    report = ours.report
    assert report["correlations"] == pytest.approx(correlations, abs=1e-9)
    mad = (x - report["before_means"]) @ np.transpose(report["before_vectors"])
    mad -= (y - report["after_means"]) @ np.transpose(report["after_vectors"])
    np.testing.assert_allclose(mad, (u - v) * signs, atol=1e-7)
    np.testing.assert_allclose((mad**2 / report["variances"]).sum(1), chi2, rtol=1e-6, atol=1e-9)
    expected = np.column_stack([no_change < 0.05, chi2, no_change, mad])
    np.testing.assert_allclose(as_rows(ours.cells), expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("bands", [1, 3, 6])
def test_gaussian_data_without_change_has_alpha_flagged(bands):
    pair = gaussian_pair(400, 400, bands, bands)
    assert detect(*pair).flags.mean() == pytest.approx(0.01, abs=0.001)
    assert detect(*pair, alpha=0.05).flags.mean() == pytest.approx(0.05, abs=0.003)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32"])
def test_no_resource_changes_a_bit(dtype, device):
    before, after = (cells.astype(dtype) for cells in gaussian_pair(330, 563))
    after[:, patch_of(after.shape)] = 200
    before[1, :, :77] = before[0, :130] = 0
    paths = write_scene("a.tif", before, 0, options=["TILED=YES"]), "b.tif"
    write_scene("b.tif", after, options=["TILED=YES"])
    options = {"iter": 3, "slide": 200 if dtype == "int16" else None, "co": "COMPRESS=NONE"}
    first = detect(*paths, threads=1, normalize="first.tif", **options)
    for resources in {"threads": 5}, {"threads": 2, "wm": 1}, {"threads": 1, "wm": 5}:
        ours = detect(*paths, device, normalize="n.tif", **options, **resources)
        assert ours.report == first.report
        assert ours.cells.tobytes() == first.cells.tobytes()


@pytest.mark.parametrize("resources", [{"threads": 64}, {"threads": 8, "wm": 64}])
def test_threads_that_share_a_striped_files_panels_change_no_byte(resources):
    before, after = (cells.astype("float32") for cells in gaussian_pair(300, 1700))
    after[:, patch_of(after.shape)] = 200
    paths = write_scene("a.tif", before), write_scene("b.tif", after)

    def written(**resources):
        flags = {"iter": 2, "min_patch": 3, "normalize": "n.tif"}
        cells = detect(*paths, **flags, **resources).cells
        return cells.tobytes(), Path("n.tif").read_bytes()

    assert written(**resources) == written(threads=1)


def test_many_bands(device):
    before, after = (cells.astype("float32") for cells in gaussian_pair(30, 200, 70, 65))
    plain = detect(before, after, device, iter=1).report["correlations"]
    assert plain == pytest.approx(
        statsmodels_correlations(as_rows(before), as_rows(after)), abs=1e-9
    )
    assert detect(before, after, device, iter=2).report == detect(before, after, iter=2).report


def test_a_large_offset_costs_no_digits():
    before, after = (np.round(cells) for cells in gaussian_pair(300, 300))
    far = detect(before + 1e12, after * 1e-30, iter=1).report["correlations"]
    assert far == pytest.approx(
        statsmodels_correlations(as_rows(before), as_rows(after)), abs=1e-12
    )


def test_duplicate_and_constant_bands_lower_the_rank():
    before, after = gaussian_pair(60, 80, 3, 5)
    padded = np.stack(
        [before[0], before[0], before[1], before[0] * 0 + 120.1, *before[2:], before.sum(0)]
    )
    ours, plain = detect(padded, after), detect(before, after)
    assert [ours.report[key] for key in ("rank", "before_rank", "after_rank")] == [3, 3, 5]
    np.testing.assert_allclose(ours.cells[:3], plain.cells[:3], atol=1e-5)
    assert len(ours.cells) == 6


@pytest.mark.parametrize("kind", ["same", "rescaled", "constant"])
@pytest.mark.filterwarnings("ignore:.*are constant where both are valid")
def test_identical_images_have_no_change(kind):
    before = gaussian_pair(60, 80, 6, 6)[0].astype("float32") * (kind != "constant")
    ours = detect(before, before * np.float32(1.1) + 3 if kind == "rescaled" else before)
    assert np.isfinite(ours.cells).all() and not ours.flags.any() and ours.cells[2].min() > 0.99


@pytest.mark.parametrize("rows", [slice(5, 6), slice(0, 15), slice(0, 60)])
@pytest.mark.parametrize("kind", ["bright", "faint", "on blank"])
def test_one_patch_is_flagged_alone(rows, kind, device):
    before = gaussian_pair(60, 80, 6, 6)[0].astype("uint8") * (kind != "on blank")
    after, patch = before.copy(), patch_of(before.shape, rows, slice(30, 54))
    if kind == "faint":
        after[3, patch] += 1
    else:
        after[:, patch] = 250
    assert_same_cells(detect(before, after, device).flags, patch)


def test_a_gain_on_a_blank_background_is_no_change():
    before = gaussian_pair(60, 80, 1, 1)[0] * patch_of((60, 80))
    assert not detect(before, 2 * before).flags.any()


def test_classes_from_a_burn():
    roads = [f"LINESTRING ({i * 7 % 90} 0,{i * 13 % 90} 90)" for i in range(12)]
    added = ["LINESTRING (5 40,50 45)", "LINESTRING (60 70,80 72)"]
    # The second date has one more road, and the only railway.
    for name, lines, kinds in ("a", roads, "ab" * 6), ("b", roads + added, "ab" * 6 + "ac"):
        write_source(f"{name}.gpkg", lines, "EPSG:32617", {"kind": (ogr.OFTString, kinds)})
        flags = ["-by", "kind=a,b,c", "-te", 0, 0, 100, 100, "-tr", 0.5, 0.5]
        run("gdal_gpu_burn", *flags, f"{name}.gpkg", f"{name}.tif")
    differing = (read_raster("a.tif").cells != read_raster("b.tif").cells).any(0)
    assert differing.sum() > 100
    assert_same_cells(detect("a.tif", "b.tif").flags, differing)


def test_normalize_is_orthogonal_regression_on_the_unchanged():
    before = gaussian_pair(100, 120)[0]
    noise = np.random.default_rng(2).normal(size=before.shape)
    after = (before + noise) * np.reshape([0.5, 2, -1], (3, 1, 1)) + 40
    after[:, patch_of(after.shape)] += 90
    before[0, 0, 0] = after[1, 0, 1] = np.nan
    ours = detect(before, after, normalize="matched.tif")
    matched, unchanged = read_raster("matched.tif"), ours.flags == 0
    assert ours.report["gains"] == pytest.approx([2, 0.5, -1], rel=0.01)
    assert matched.transform == GRID and np.argwhere(np.isnan(matched.cells[0])).tolist() == [
        [0, 1]
    ]
    for band, gain in enumerate(ours.report["gains"]):
        points = np.column_stack([after[band][unchanged], before[band][unchanged]])
        axis = np.linalg.svd(points - points.mean(0), False)[2][0]
        assert gain == pytest.approx(axis[1] / axis[0], rel=1e-10)
        expected = points[:, 1].mean() + gain * (after[band] - points[:, 0].mean())
        np.testing.assert_allclose(matched.cells[band, 1:], expected[1:], rtol=1e-6)


def test_each_window_is_fitted_as_if_it_were_the_image(device):
    before, after = gaussian_pair(700, 60)
    after[:, :130] = np.nan
    slid = detect(before, after, device, slide=121)
    windows = slid.report["windows"]
    assert [window["rows"] for window in windows] == [
        [top, top + 121] for top in (*range(0, 579, 61), 579)
    ]
    assert (windows[0]["correlations"], windows[0]["scored_rows"]) == ([], None)
    edges = [edge for window in windows[1:] for edge in window["scored_rows"]]
    assert edges[0] == 0 and edges[-1] == 700 and edges[1:-1:2] == edges[2::2]
    for window in windows[2], windows[4], windows[-1]:
        (top, bottom), (first, end) = window["rows"], window["scored_rows"]
        alone = detect(before[:, top:bottom], after[:, top:bottom])
        assert window["correlations"] == pytest.approx(alone.report["correlations"], abs=1e-12)
        scored = alone.cells[:, first - top : end - top]
        np.testing.assert_allclose(slid.cells[:, first:end], scored, atol=1e-5)


def test_sliding_finds_what_drifting_light_hides():
    before, after = gaussian_pair(2000, 100, 1, 1)
    after = after * np.linspace(1, 1.6, 2000)[:, None]
    patch = patch_of(after.shape, slice(990, 1010))
    after[:, patch] += 30
    slid = detect(before, after, slide=200).flags
    assert detect(before, after).flags[patch].mean() < 0.1
    assert slid[patch].mean() > 0.95 and slid[~patch].mean() < 0.02


@pytest.mark.parametrize(
    ("output", "flags"),
    [("c.tif", "-of COG"), ("c.img", "-of ENVI"), ("c.tif", "-co TILED=NO -co INTERLEAVE=PIXEL")],
)
def test_other_formats_have_the_same_cells(output, flags):
    expected = detect(*gaussian_pair(300, 270), iter=2)
    run(*command(f"-iter 2 {flags}", output=output))
    assert_same_cells(read_raster(output).cells, expected.cells)
    assert read_raster(output).names == expected.names


def test_memory_is_flat_and_what_fits_is_not_read_again():
    def stack(height):
        for name, cells in zip(("before", "after"), gaussian_pair(250, 1000), strict=True):
            write_scene(f"{name}.tif", np.tile(cells.astype("float32"), (1, height // 250, 1)))
        return command("-overwrite -iter 3 -device cpu -threads 2 -timing -co COMPRESS=NONE")

    small = peak_megabytes(*stack(1000), "-wm", 16)
    large = stack(4000)  # 72 MB more to read, and as much to write.
    assert peak_megabytes(*large, "-wm", 16) < small + 20
    assert json.loads(run(*large).stdout)["reads"] == 2


def test_the_manuals_examples(taizhou):
    pytest.importorskip("xarray")
    page = (Path(__file__).parents[1] / "docs/gdal_gpu_change.md").read_text()
    for path, name in zip(taizhou, ("before.tif", "after.tif"), strict=True):
        shutil.copy(path, name)
    shell, python = (
        re.findall(rf"^```{kind}\n(.*?)^```", page, re.M | re.S) for kind in ("sh", "python")
    )
    assert run("bash", "-ec", "\n".join(shell)).stdout.splitlines()[0] in page
    assert python and run(sys.executable, "-c", "\n".join(python)).stdout
    for key in read_report("report.json"):
        assert f"`{key}`" in page
    for flag in re.findall(r"^  (-\S+)", run("gdal_gpu_change", "--help").stdout, re.M):
        assert f"`{flag}" in page
