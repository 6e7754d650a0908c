"""A Burner gives what gdal_spt.burn does, on any grid, thread or process."""

import multiprocessing
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import gdal_spt
import numpy as np
import pytest
from osgeo import gdal, ogr
from support import read_raster, run

xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore::gdal_spt.SptWarning")


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    run("spt_make_benchmark", folder / "lines.spt", "--points", 60000)
    run("ogr2ogr", folder / "lines.gpkg", folder / "lines.spt")
    return folder


def grids(source):
    """In several CRSs, and of every kind that options can describe."""
    dataset = ogr.Open(str(source))
    west, east, south, north = dataset.GetLayer(0).GetExtent()
    part = {"te": (west, south, (west + east) / 2, (south + north) / 2), "te_srs": 4269}
    yield {"ts": (60, 40)}
    yield {"t_srs": "utm", "ts": (60, 40), "window": (10, 5, 30, 20), "merge": "max"}
    yield {"te": (west + 360, south, east + 360, north), "ts": (60, 40), "merge": "sum"}
    yield {"te": (west, south, east, north), "ts": (60, 40), "merge": "sum"}
    for crs in 3857, 5070, "ESRI:54009", 3857:
        yield part | {"t_srs": crs, "ts": (50, 50), "at": crs == 5070}


@pytest.mark.parametrize("name", ["lines.spt", "lines.gpkg"])
def test_any_grid_from_many_threads(name, lines, device):
    fixed = {"a": "LENGTH", "where": "LENGTH > 50"}
    cases = list(grids(lines / name))
    expected = [gdal_spt.burn(lines / name, **fixed, **grid) for grid in cases]
    assert all(array.any() for array in expected)
    burner = gdal_spt.Burner(lines / name, device=device, threads=2, **fixed)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda grid: burner.burn(**grid), cases * 3)
        for ours, theirs in zip(results, expected * 3, strict=True):
            xarray.testing.assert_identical(ours, theirs)  # It checks their insides too.


def test_a_burn_sets_defaults_aside(lines):
    source = lines / "lines.spt"
    burner = gdal_spt.Burner(source, t_srs=5070, tr=5000, merge="count")
    sized = burner.burn(ts=(30, 20))
    assert sized.identical(gdal_spt.burn(source, t_srs=5070, ts=(30, 20), merge="count"))
    assert burner.burn(like=sized).equals(sized)
    assert burner.burn(merge=None).identical(gdal_spt.burn(source, t_srs=5070, tr=5000))
    burner.burn("out.tif")
    assert np.array_equal(read_raster("out.tif").band, burner.burn())
    with pytest.raises(gdal_spt.UsageError, match="exists"):
        burner.burn("out.tif")
    with pytest.raises(gdal_spt.UsageError, match="Option where is fixed"):
        burner.burn(where="1 = 1")


def test_an_empty_chip_is_no_cause_for_a_warning(lines):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not gdal_spt.Burner(lines / "lines.spt").burn(te=(0, 0, 1, 1), ts=(8, 8)).any()


def total(burner):
    return float(burner.burn().sum())


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("is_in_memory", [False, True])
def test_it_travels_to_other_processes(is_in_memory, lines):
    x = np.linspace(-80, -79, 100)
    source, options = (
        ((x, x + 117), {"a": x, "s_srs": 4269}) if is_in_memory else (lines / "lines.gpkg", {})
    )
    gdal_spt.burn(source, "grid.tif", t_srs="ESRI:54009", ts=(40, 40), **options)
    burner = gdal_spt.Burner(source, like=gdal.Open("grid.tif"), merge="sum", **options)
    assert pickle.loads(pickle.dumps(burner)).burn().identical(burner.burn())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total, [burner]).get(60) == total(burner) != 0


def test_an_open_data_set_does_not_travel(lines):
    burner = gdal_spt.Burner(ogr.Open(str(lines / "lines.gpkg")))
    assert burner.burn().any()
    with pytest.raises(gdal_spt.UsageError, match="Give its path"):
        pickle.dumps(burner)
