"""gdal_spt.burn against the tool, whose pixels the other tests compare with GDAL's."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
from osgeo import gdal, ogr
from support import GDAL_VERSION, assert_same_cells, burn, crs, read_raster, run, write_source

xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore:Vertices on the right", "ignore:Use `@` matmul")

SHAPES = [
    "LINESTRING (-80 37,-79.93 37.08,-79.9 37.01)",
    "MULTILINESTRING ((-80 37.1,-79.9 37),(-79.95 37,-79.95 37.1))",
    "POLYGON ((-79.99 37.03,-79.97 37.03,-79.97 37.05,-79.99 37.05,-79.99 37.03))",
    "POINT Z (-79.91 37.09 5)",
    None,
]
FIELDS = {
    "lanes": (ogr.OFTInteger, [2, 4, 7, None, 1]),
    "big": (ogr.OFTInteger64, [2**60 + 1, -3, 5, 6, 7]),
    "width": (ogr.OFTReal, [0.1, 2.5, None, 1e9, 1]),
    "kind": (ogr.OFTString, ['a, "b"', "é", "é", None, "c"]),
}


@pytest.fixture
def roads():
    return write_source("roads.spt", SHAPES, "EPSG:4326", FIELDS)


def bands(array):
    return array.values.reshape(-1, *array.shape[-2:])


CASES = [
    ({}, []),
    ({"t_srs": "utm", "tr": (30, 30), "merge": "length"}, "-t_srs utm -tr 30 30 -merge length"),
    ({"a": "lanes", "tr": 0.001, "at": True, "add": False}, "-a lanes -tr 0.001 0.001 -at"),
    (
        {"a": "big", "t_srs": 3857, "ts": [90, 0], "merge": "min"},
        "-a big -t_srs EPSG:3857 -ts 90 0 -merge min",
    ),
    ({"a": "width", "merge": "mean", "ot": np.float32}, "-a width -merge mean -ot Float32"),
    (
        {"burn": [1, 2, 3], "ts": (40, 30), "init": 9, "ot": "uint8"},
        "-burn 1 2 3 -ts 40 30 -init 9 -ot Byte",
    ),
    ({"burn": 1, "ts": (40, 30), "a_nodata": -1}, "-burn 1 -ts 40 30 -a_nodata -1"),
    ({"use_z": True, "ts": (40, 30), "where": None}, "-3d -ts 40 30"),
    (
        {"by": ("kind", ["é", 'a, "b"']), "merge": "count"},
        ["-by", 'kind=é,"a, \\"b\\""', "-merge", "count"],
    ),
    (
        {"where": "lanes > 2", "window": np.array([5, 6, 700, 800])},
        ["-where", "lanes > 2", "-window", 5, 6, 700, 800],
    ),
    (
        {"te": (-80, 37, -79.95, 37.05), "te_srs": crs("EPSG:4326"), "ot": "CInt16"},
        "-te -80 37 -79.95 37.05 -te_srs EPSG:4326 -ot CFloat32",
    ),
]


@pytest.mark.parametrize(("options", "flags"), CASES)
def test_an_array_is_the_tools_raster(roads, device, options, flags):
    ours = gdal_spt.burn(roads, device=device, **options)
    theirs = burn(roads, flags)
    assert theirs.cells.any()
    assert ours.dtype == theirs.cells.dtype
    assert_same_cells(bands(ours), theirs.cells)
    np.testing.assert_equal(ours.attrs.get("_FillValue"), theirs.nodata)


@pytest.mark.parametrize("options", [options for options, _ in CASES[:-1]])
def test_rioxarray_sees_what_it_sees_in_the_file(roads, options):
    rioxarray = pytest.importorskip("rioxarray")
    ours = gdal_spt.burn(roads, **options)
    assert gdal_spt.burn(roads, Path("out.tif"), **options) is None
    theirs = rioxarray.open_rasterio("out.tif")
    assert ours.rio.crs == theirs.rio.crs
    assert ours.rio.transform().almost_equals(theirs.rio.transform(), 1e-9)
    np.testing.assert_allclose(ours.x, theirs.x, rtol=1e-14)
    np.testing.assert_allclose(ours.y, theirs.y, rtol=1e-14)
    if ours.dtype != np.int64:  # rasterio reads nodata as a double.
        np.testing.assert_equal(ours.rio.nodata, theirs.rio.nodata)


def test_bands_are_labelled(roads):
    assert gdal_spt.burn(roads).dims == ("y", "x")
    assert list(gdal_spt.burn(roads, burn=[5, 6]).band) == [1, 2]
    assert gdal_spt.burn(roads, by=("lanes", [7, 2]), a="lanes").sel(band=7).max() == 7
    assert list(gdal_spt.burn(roads, by="kind").band) == ['a, "b"', "c", "é"]
    assert gdal_spt.burn(roads, by="kind=é").dims == ("band", "y", "x")


def test_like_takes_an_array_even_when_it_is_sliced(roads):
    whole = gdal_spt.burn(roads, t_srs="utm", tr=50, a="lanes")
    xarray.testing.assert_identical(gdal_spt.burn(roads, like=whole, a="lanes"), whole)
    part = whole[20:150, 30:120]
    again = gdal_spt.burn(roads, like=part, a="lanes")
    np.testing.assert_allclose(again.x, part.x, rtol=1e-15)
    assert part.any() and np.array_equal(again, part)
    assert gdal_spt.burn(roads, like=whole[::2, ::3]).shape == whole[::2, ::3].shape
    with pytest.raises(gdal_spt.UsageError, match="evenly spaced"):
        gdal_spt.burn(roads, like=whole[:, [0, 1, 5]])


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_the_result_lines_up_with_its_template(roads, kind):
    """Its centres are rounded in another way than ours, and it is south up and transposed."""
    centres = {"lon": np.linspace(-80.003, -79.89, 37), "lat": np.linspace(36.99, 37.11, 31)}
    coords = {name: values.astype(kind) for name, values in centres.items()}
    template = xarray.DataArray(np.ones((37, 31, 2)), coords, ("lon", "lat", "time"))
    result = gdal_spt.burn(roads, like=template, a="lanes")
    window = gdal_spt.burn(roads, like=template, a="lanes", window=(3, 4, 20, 10))
    assert (result * template).sizes == template.sizes
    assert result.sel(lon=-79.98, lat=37.035, method="nearest") == 7
    assert window.drop_vars("spatial_ref").equals(result[4:14, 3:23].drop_vars("spatial_ref"))
    for wrong in template.rename(lon="a"), template[:0]:
        with pytest.raises(gdal_spt.UsageError, match="Option like"):
            gdal_spt.burn(roads, like=wrong)


def test_an_open_triple_is_burned_as_it_was_opened(roads):
    script = """
from osgeo import ogr
import gdal_spt
dataset = ogr.Open("roads.spt")
gdal_spt.merge("roads.spt", "other.spt", overwrite=True)
print(gdal_spt.burn(dataset, a="lanes").max().item())
"""
    write_source("other.spt", SHAPES[:1], "EPSG:4326", FIELDS)
    assert run(sys.executable, "-c", script).stdout == "7\n"


@pytest.mark.parametrize("suffix", [".spt", ".gpkg", ".geojson"])
def test_an_open_data_set_keeps_its_filters(suffix):
    path = write_source(f"roads{suffix}", SHAPES, "EPSG:4326", FIELDS)
    grid = {"a": "lanes", "te": (-80, 37, -79.9, 37.1), "ts": (50, 50)}
    dataset = ogr.Open(str(path))
    assert np.array_equal(gdal_spt.burn(dataset, **grid), gdal_spt.burn(path, **grid))
    layer = dataset.GetLayer()
    layer.SetAttributeFilter("lanes > 2")
    ignores = layer.TestCapability(ogr.OLCIgnoreFields)
    if ignores:
        layer.SetIgnoredFields(["big"])
    assert set(np.unique(gdal_spt.burn(dataset, **grid))) == {0, 4, 7}
    assert set(np.unique(gdal_spt.burn(dataset, where="lanes < 7", **grid))) == {0, 4}
    assert [(f["kind"], f["big"] is None) for f in layer] == [("é", ignores)] * 2
    layer.SetAttributeFilter(None)
    layer.SetSpatialFilterRect(-79.991, 37.04, -79.98, 37.049)
    gdal_spt.burn(dataset, sql="SELECT * FROM roads")
    assert set(np.unique(gdal_spt.burn(dataset, **grid))) == {0, 7}


def test_an_open_raster_is_updated(roads):
    gdal_spt.burn(roads, "out.tif", burn=1, ts=(30, 30))
    before = read_raster("out.tif").cells
    raster = gdal.Open("out.tif", gdal.GA_Update)
    gdal_spt.burn(roads, raster, burn=3)
    assert np.array_equal(np.frombuffer(raster.ReadRaster()), 3 * before.ravel())


@pytest.fixture
def frame():
    geopandas = pytest.importorskip("geopandas")
    kinds = {"lanes": "Int32", "big": "int64", "width": "float64", "kind": "category"}
    columns = {name: np.array(values, object) for name, (_, values) in FIELDS.items()}
    shapes = geopandas.GeoSeries.from_wkt(SHAPES, crs=4326)
    return (
        geopandas.GeoDataFrame(columns, geometry=shapes).astype(kinds).set_index(np.arange(5)[::-1])
    )


@pytest.mark.parametrize("options", [options for options, _ in CASES])
def test_a_geodataframe_is_as_its_file(roads, frame, options):
    xarray.testing.assert_equal(gdal_spt.burn(frame, **options), gdal_spt.burn(roads, **options))


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_frames_dates_compare_as_dates(frame, zone):
    pandas = pytest.importorskip("pandas")
    # The SQL of GDAL 3.6 fails on a null date, whatever the format.
    outside = None if GDAL_VERSION >= (3, 13) else "1999-01-01"
    days = pandas.DatetimeIndex(
        ["2020-01-01", "2020-06-30", "2020-12-31", outside, outside], tz=zone
    )
    for condition, lanes in [
        ("day BETWEEN '2020-01-01' AND '2020-12-31'", {2, 4, 7}),
        ("day > '2020-01-01'", {4, 7}),
    ]:
        burned = gdal_spt.burn(frame.assign(day=days), a="lanes", where=condition)
        assert set(np.unique(burned)) == {0, *lanes}


def test_a_listed_class_may_be_empty_text(frame):
    burned = gdal_spt.burn(frame.assign(kind=["a", "", "b", "b", "b"]), by=("kind", ["a", ""]))
    assert list(burned.band) == ["a", ""] and burned.any(("x", "y")).all()


def test_geodataframe_columns(roads, frame):
    for kind, expected in [
        ("bool", "uint8"),
        ("int8", "int16"),
        ("uint32", "int64"),
        ("float32", "float32"),
        ("object", "int64"),
    ]:
        burned = gdal_spt.burn(frame.assign(v=np.ones(5, int).astype(kind)), a="v")
        assert (burned.dtype, burned.max()) == (expected, 1)
    assert gdal_spt.burn(frame.assign(V=1, v=2), a="v").max() == 2
    assert list(gdal_spt.burn(frame.assign(V=1, v=2), by="v").band) == ["2"]
    assert np.array_equal(gdal_spt.burn(frame.geometry), gdal_spt.burn(roads))
    assert gdal_spt.burn(frame, sql="SELECT lanes * 2 AS n FROM frame", a="n").max() == 14
    with pytest.raises(gdal_spt.UsageError, match=r"no field lane .* lanes, big, width, kind"):
        gdal_spt.burn(frame, a="lane")
    with pytest.warns(gdal_spt.SptWarning, match="nothing was burned"):
        assert not gdal_spt.burn(frame[:0], te=(0, 0, 1, 1), ts=(5, 5)).any()


@pytest.mark.parametrize(
    ("tool", "options"),
    [("gdal_gpu_burn", gdal_spt.BurnOptions), ("gdal_spt_merge", gdal_spt.MergeOptions)],
)
def test_every_flag_is_an_option(tool, options):
    flags = set(re.findall(r"^  -(\w+)", run(tool, "--help").stdout, re.MULTILINE))
    names = {"use_z" if flag == "3d" else flag for flag in flags}
    assert names | {"x", "y"} == set(options.__annotations__)  # Those are for tables in memory.


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"resolution": 30}, TypeError, "no option 'resolution'"),
        ({"at": "no"}, TypeError, "Option at"),
        ({"where": True, "at": True}, TypeError, "Option where"),
        ({"te": (0, 1)}, ValueError, "Option te: expected 4"),
        ({"l": []}, ValueError, "Option l"),
        ({"where": "a\0b"}, ValueError, "NUL"),
        ({"t_srs": 1.5}, TypeError, "no CRS"),
        ({"t_srs": "nowhere"}, gdal_spt.UsageError, "nowhere"),
        ({"where": "nope = 1"}, gdal_spt.UsageError, "nope"),
        ({"sql": "SELECT * FROM nope"}, gdal_spt.UsageError, "nope"),
        ({"by": ["kind", "lanes"]}, TypeError, "list of its values"),
        ({"ot": "uint8", "a_nodata": -9999}, gdal_spt.UsageError, "-9999"),
        ({"ot": "int16", "a_nodata": np.nan}, gdal_spt.UsageError, "nan"),
        ({"progress": True}, TypeError, "function"),
        ({"tr": -1}, gdal_spt.UsageError, "-tr"),
        ({"like": "no.tif"}, gdal_spt.FileError, "no.tif"),
        ({"t_srs": "utm", "tr": 0.001}, gdal_spt.UsageError, "of memory"),
    ],
)
def test_wrong_options(roads, options, kind, message):
    with pytest.raises(kind, match=message):
        gdal_spt.burn(roads, **options)


def test_wrong_sources_and_outputs(roads):
    with pytest.raises(OSError, match=r"no\.spt"):
        gdal_spt.burn("no.spt")
    with pytest.raises(TypeError, match="GeoDataFrame"):
        gdal_spt.burn(7)
    dataset = ogr.Open(str(roads))
    with pytest.raises(TypeError, match="l="):
        gdal_spt.burn(dataset.GetLayer())
    with pytest.raises(TypeError, match="output"):
        gdal_spt.burn(roads, "")
    gdal_spt.burn(roads, "out.tif")
    for options in {}, {"burn": 9}, {"burn": 9, "tr": 0.01, "overwrite": False}:
        with pytest.raises(gdal_spt.UsageError, match="exists"):
            gdal_spt.burn(roads, "out.tif", **options)
    points = bytearray(Path("roads.pnt").read_bytes())
    points[70] ^= 1
    Path("roads.pnt").write_bytes(points)
    with pytest.raises(gdal_spt.FileError, match="checksum"):
        gdal_spt.burn(roads)


def test_a_missing_gpu_is_a_device_error(roads, no_gpu):
    script = "import gdal_spt\ntry: gdal_spt.burn('roads.spt', device='gpu')\nexcept gdal_spt.DeviceError as e: print(e)"
    assert "GPU cannot be used" in run(sys.executable, "-c", script).stdout


def test_a_small_burn_after_a_large_one_leaves_the_gpu_alone(roads, no_gpu):
    script = """
import contextlib, gdal_spt
with contextlib.suppress(gdal_spt.DeviceError):
    gdal_spt.burn("roads.spt", device="gpu")
gdal_spt.burn("roads.spt", "out.tif")
"""
    assert run(sys.executable, "-c", script).stderr == ""


def test_other_threads_warn_the_caller(roads, capfd):
    with pytest.warns(gdal_spt.SptWarning, match="not a number") as caught:
        gdal_spt.burn(roads, a="kind")
    assert caught[0].filename == __file__
    Path("w.csv").write_text('WKT,n\n"POINT (1 1)",x\n"POINT (2 3)",1\n')
    Path("w.csvt").write_text("WKT,Integer\n")
    with pytest.warns(gdal_spt.SptWarning, match="Invalid value type"):
        gdal_spt.burn("w.csv", a="n", tr=1)
    assert capfd.readouterr().err == ""


def test_a_notice_is_logged(caplog):
    wide = write_source("wide.spt", ["LINESTRING (-100 0,60 10)"], "EPSG:4326")
    gdal_spt.burn(wide, q=True)
    assert not caplog.text
    gdal_spt.burn(wide)
    assert "too wide for a UTM zone" in caplog.text


def test_progress_may_raise(roads):
    def stop(done):
        if done > 0.6:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        gdal_spt.burn(roads, "out.png", progress=stop)
    assert {path.stem for path in Path().iterdir()} == {"roads"}


def test_a_late_exception_says_that_the_output_is_there(roads):
    with pytest.raises(ZeroDivisionError) as caught:
        gdal_spt.burn(roads, "out.tif", progress=lambda done: 1 / (1 - done))
    assert "has been written" in caught.value.__notes__[0]
    assert read_raster("out.tif").cells.any()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_burn_that_holds_no_gil(roads, name):
    """The signal comes from a Python thread, which could not run if the burn held the GIL."""
    script = """
import os, signal, threading, time, gdal_spt
def interrupt():
    while not os.path.exists(".out.tif.partial"):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    gdal_spt.burn("roads.spt", "out.tif", ts=(400000, 400000), init=1)
except KeyboardInterrupt:
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert run(sys.executable, "-c", script.replace("SIGINT", name), timeout=120).stdout == "True\n"
    assert {path.stem for path in Path().iterdir()} == {"roads"}


def test_threads_burn_at_once(roads):
    cases = [options for options, _ in CASES] * 2
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda options: gdal_spt.burn(roads, **options), cases))
    for options, result in zip(cases, results, strict=True):
        xarray.testing.assert_identical(result, gdal_spt.burn(roads, **options))


def test_a_forked_child_burns(roads):
    script = """
import os, signal, gdal_spt
gdal_spt.burn("roads.spt", "parent.tif", threads=2)
if os.fork() == 0:
    signal.alarm(60)
    gdal_spt.burn("roads.spt", "child.tif", threads=2)
    os._exit(0)
assert os.wait()[1] == 0
"""
    run(sys.executable, "-W", "ignore", "-c", script)
    assert_same_cells(read_raster("child.tif").cells, read_raster("parent.tif").cells)


def test_the_working_folder_may_change_during_a_burn(roads, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    gdal_spt.burn(roads, "out.tif", progress=lambda _: os.chdir(tmp_path / "elsewhere"))
    assert read_raster(tmp_path / "out.tif").cells.any()


def test_a_file_that_is_cut_short_does_not_kill_the_interpreter():
    run("spt_make_benchmark", "us.spt", "--points", 300000)
    with pytest.raises(gdal_spt.FileError, match=r"us\.pnt"):
        gdal_spt.burn("us.spt", threads=1, progress=lambda _: os.truncate("us.pnt", 100))


@pytest.mark.parametrize(
    "imports", ["import gdal_spt; from osgeo import ogr", "from osgeo import ogr; import gdal_spt"]
)
def test_no_plugin_is_needed(roads, imports):
    script = f"{imports}; d = ogr.Open('roads.spt'); gdal_spt.burn(d, 'out.tif', a='lanes', where='lanes = 4')"
    run(sys.executable, "-c", script, env={"GDAL_DRIVER_PATH": "disable"})
    assert read_raster("out.tif").cells.max() == 4


@pytest.mark.gpu
def test_cuda_starts_once(roads, gpu):
    script = "import gdal_spt\nfor _ in range(3): gdal_spt.burn('roads.spt', 'o.tif', overwrite=True, device='gpu')"
    loaded = run(sys.executable, "-c", script, env={"LD_DEBUG": "libs"}).stderr
    assert len(re.findall(r"calling init: \S*libcuda\.so", loaded)) == 1


@pytest.mark.gpu
def test_a_failed_start_of_cuda_is_tried_again(roads, gpu):
    """The driver's own API fills the GPU from another context, and then gives it back."""
    script = """if True:
        import ctypes, gdal_spt, pytest
        cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
        assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
        for bits in range(36, 20, -1):
            while cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(1 << bits)) == 0:
                pass
        with pytest.raises(gdal_spt.DeviceError, match="(open a GPU|start CUDA): out of memory"):
            gdal_spt.burn("roads.spt", "ours.tif", device="gpu")
        assert cuda.cuCtxDestroy_v2(context) == 0
        gdal_spt.burn("roads.spt", "ours.tif", device="gpu")
    """
    run(sys.executable, "-c", script)
    assert_same_cells(read_raster("ours.tif").cells, burn(roads).cells)
