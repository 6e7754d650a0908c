"""Our tile writer against GDAL's own, which SPT_TILE_WRITER=NO selects."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate
from support import (
    GDAL_VERSION,
    assert_same_cells,
    peak_megabytes,
    read_raster,
    run,
    words,
    write_source,
)

BURN = "gdal_gpu_burn -device cpu"
TILED = "-co TILED=YES -co COMPRESS=DEFLATE -co ZLEVEL=1"
COG = "-of COG -co BLOCKSIZE=128"
TYPES = ["Byte", "UInt16", "Int16", "UInt32", "Int32", "Int64", "UInt64", "Float32", "Float64"]
if GDAL_VERSION >= (3, 7):
    TYPES.append("Int8")
# GDAL 3.6 makes overviews of 64-bit cells in single precision, so 3.13 is the exact reference.
HALVES_AS_FLOAT32 = GDAL_VERSION < (3, 13)
# GeoTIFF's keys cannot describe this CRS, so it goes to a .aux.xml.
EQUAL_EARTH = "+proj=eqearth +lon_0=7 +datum=WGS84"


@pytest.fixture(autouse=True)
def lines(in_own_folder):
    """Lines in two corners of 1000 x 1000 units, so that many tiles are blank."""
    random = np.random.default_rng(7)
    starts = random.uniform(-20, 330, (300, 1, 2)) + random.choice([0, 700], (300, 1, 1))
    points = starts + random.normal(0, 20, (300, 4, 2))
    wkt = [f"LINESTRING ({','.join(f'{x} {y}' for x, y in line)})" for line in points]
    fields = {
        "value": (ogr.OFTReal, random.uniform(-40, 120, 300).tolist()),
        "kind": (ogr.OFTInteger, random.integers(0, 4, 300).tolist()),
    }
    write_source("in.spt", wkt, "EPSG:32631", fields)


def burn_command(flags, size=(701, 533)):
    return [*words(f"{BURN} -te 0 0 1000 1000 -ts {size[0]} {size[1]} {flags}"), "in.spt"]


def write(command, folder, env=None):
    """Writes FOLDER/a.tif, and returns whether the tile writer did."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    done = run(*command, f"{folder}/a.tif", env={"CPL_DEBUG": "SPT", **(env or {})})
    return "The tile writer takes a.tif" in done.stderr.replace(f"{folder}/", "")


def description(folder):
    """All that gdalinfo says, and the side files."""
    info = gdal.Info(f"{folder}/a.tif", format="json", extraMDDomains=["all"])
    del info["description"], info["files"]
    info["metadata"].pop("DERIVED_SUBDATASETS", None)
    structure = info["metadata"]["IMAGE_STRUCTURE"]
    resampling = structure.pop("OVERVIEW_RESAMPLING", "")
    if GDAL_VERSION >= (3, 13):
        structure["OVERVIEW_RESAMPLING"] = resampling.upper()  # GDAL keeps the user's spelling.
    return [*json.dumps(info, indent=0, sort_keys=True).splitlines(), *sorted(os.listdir(folder))]


def images(path):
    """The full image and each overview, as lists of bands."""
    dataset = gdal.Open(path)
    yield dataset
    for level in range(dataset.GetRasterBand(1).GetOverviewCount()):
        yield gdal.OpenEx(path, open_options=[f"OVERVIEW_LEVEL={level}"])


def cells_of(image):
    return np.frombuffer(image.ReadRaster(), np.uint8)


def stored_tiles(path):
    dataset = gdal.Open(path)
    width, height = dataset.GetRasterBand(1).GetBlockSize()
    return {
        (band, x, y)
        for band in range(1, dataset.RasterCount + 1)
        for x in range(-(-dataset.RasterXSize // width))
        for y in range(-(-dataset.RasterYSize // height))
        if dataset.GetRasterBand(band).GetMetadataItem(f"BLOCK_OFFSET_{x}_{y}", "TIFF")
    }


def assert_same_averages(ours, theirs):
    """GDAL's versions and code paths differ among themselves in the last bit of a mean."""
    a, b = ours.ReadAsArray(), theirs.ReadAsArray()
    if a.dtype.kind == "f":
        tolerance = 1000 * np.finfo(np.float32 if HALVES_AS_FLOAT32 else a.dtype).eps
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)
    elif GDAL_VERSION >= (3, 13):
        assert_same_cells(a, b)
    else:
        assert np.abs(a.astype(float) - b).max() <= 1 and np.mean(a != b) < 0.05


def compare(command, averages=False, is_covered=True):
    assert write(command, "ours") == is_covered
    assert not write(command, "gdals", {"SPT_TILE_WRITER": "NO"})
    assert description("ours") == description("gdals")
    assert stored_tiles("ours/a.tif") == stored_tiles("gdals/a.tif")
    pairs = zip(images("ours/a.tif"), images("gdals/a.tif"), strict=True)
    for level, (ours, theirs) in enumerate(pairs):
        kind = gdal.GetDataTypeName(ours.GetRasterBand(1).DataType)
        is_rounded = HALVES_AS_FLOAT32 and level > 0 and kind.endswith("64")
        if is_rounded and "Int" in kind and "-a_nodata" in command:
            continue  # GDAL's own overviews then lose the nodata value.
        if averages and level > 0:
            assert_same_averages(ours, theirs)
        elif is_rounded:
            assert_same_cells(ours.ReadAsArray().astype(np.float32), theirs.ReadAsArray())
        else:
            assert_same_cells(cells_of(ours), cells_of(theirs))
    assert Path("ours/a.tif").read_bytes()[:4] == Path("gdals/a.tif").read_bytes()[:4]
    # -D decodes every tile, which a sparse file does not have.
    decode = [] if "SPARSE_OK=YES" in command else ["-D"]
    messages = run("tiffinfo", *decode, "ours/a.tif").stderr.splitlines()
    assert [line for line in messages if "Unknown field" not in line] == []
    if "COG" in command:
        assert gdal.Open("ours/a.tif").GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"
        assert validate("ours/a.tif", full_check=True)[1] == []


@pytest.mark.parametrize("layout", [TILED, COG], ids=["GTiff", "COG"])
@pytest.mark.parametrize("kind", TYPES)
def test_each_type_equals_gdals(kind, layout):
    compare(burn_command(f"-a value -ot {kind} -a_nodata 7 {layout}"))


@pytest.mark.parametrize("kind", ["CInt16", "CFloat64", *["Float16"] * (GDAL_VERSION >= (3, 11))])
def test_types_that_are_converted_equal_gdals(kind):
    compare(burn_command(f"-a value -ot {kind} -a_nodata 7 {TILED}"))


@pytest.mark.parametrize("layout", [TILED, COG], ids=["GTiff", "COG"])
@pytest.mark.parametrize(
    "flags",
    [
        "-a value -ot Float32 -a_nodata nan",
        "-a value -ot Float32 -a_nodata nan -co SPARSE_OK=YES",
        "-a value -ot Float32 -a_nodata -1 -init 3",
        "-burn 1 -ot Byte -a_nodata 300",
        "-burn 1 -ot Int64 -a_nodata 9007199254740993",
        "-burn 1 -ot Byte -co SPARSE_OK=YES",
        "-burn 1 -ot Byte -where kind=9",
        "-burn 1 -ot Byte -where kind=9 -co SPARSE_OK=YES",
        "-burn 1 -burn 2 -burn 3 -ot Byte",
        "-burn 1 -burn 2 -burn 3 -burn 4 -ot Byte",
        "-burn 1 -burn 2 -ot Int16 -init 0 -init 5",
        "-by kind",
        "-by kind -co SPARSE_OK=YES -co BIGTIFF=YES",
        "-by kind -co INTERLEAVE=PIXEL -a value -wm 1",
        "-a value -wm 1 -ot Float64 -co NUM_THREADS=3",
        "-burn 1 -window 33 70 600 301",
        "-burn 1 -co GEOTIFF_VERSION=1.1",
    ],
)
def test_bands_backgrounds_and_windows_equal_gdals(flags, layout):
    compare(burn_command(f"{flags} {layout}"))


@pytest.mark.parametrize(
    "flags",
    [
        "-co TILED=YES -co COMPRESS=DEFLATE",
        "-co TILED=YES -co COMPRESS=deflate -co ZLEVEL=9",
        f"{TILED} -co BLOCKXSIZE=16 -co BLOCKYSIZE=48",
        f"{TILED} -co BLOCKXSIZE=1024 -co BLOCKYSIZE=16",
        f"{TILED} -co BLOCKXSIZE=1024 -co BLOCKYSIZE=512 -wm 1",
        f"{TILED} -co TFW=YES -co GEOTIFF_KEYS_FLAVOR=ESRI_PE",
        f"{TILED} -burn 2 -burn 3 -co PHOTOMETRIC=RGB -co INTERLEAVE=BAND",
        f"{TILED} -burn 2 -co ALPHA=YES -co PHOTOMETRIC=MINISBLACK",
        "-of COG",
        "-of COG -wm 1",
        "-of COG -co COMPRESS=DEFLATE -co OVERVIEWS=NONE",
        f"{COG} -co LEVEL=9 -co RESAMPLING=CUBIC -co OVERVIEW_RESAMPLING=nearest",
        *[f"{COG} -burn 2 -co INTERLEAVE=BAND"] * (GDAL_VERSION >= (3, 11)),
    ],
)
def test_creation_options_equal_gdals(flags):
    compare(burn_command(f"-burn 1 -ot UInt16 {flags}"))


@pytest.mark.parametrize("layout", [TILED, COG], ids=["GTiff", "COG"])
def test_a_crs_that_needs_a_side_file_gets_it(layout):
    compare([*burn_command(f"-burn 1 {layout}"), "-a_srs", EQUAL_EARTH])
    assert Path("ours/a.tif.aux.xml").exists()


SIZES = [(1, 1), (128, 128), (129, 2), (512, 256), (513, 515), (257, 770), (1023, 1025), (9, 700)]


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("method", ["NEAREST", "AVERAGE"])
def test_overviews_of_any_size_equal_gdals(size, method):
    flags = f"-a value -at -ot Float32 {COG} -co RESAMPLING={method}"
    compare(burn_command(flags, size), averages=method == "AVERAGE")


@pytest.mark.parametrize("flags", ["", "-a_nodata 20"])
@pytest.mark.parametrize("kind", TYPES)
def test_averages_of_each_type_equal_gdals(kind, flags):
    if flags and GDAL_VERSION < (3, 13):
        flags = "-a_nodata 127"  # Old versions let a mean become nodata.
    compare(burn_command(f"-a value -ot {kind} {flags} {COG} -co RESAMPLING=AVERAGE"), True)


@pytest.mark.parametrize(
    "nodata", ["-3.4028235e38", "3.4028235e38", "-3.4028234663852886e38", "-3.40282e38", "-9999.9"]
)
def test_nodata_stays_out_of_averages_however_it_is_spelled(nodata):
    flags = f"-burn 3 -ot Float32 -a_nodata {nodata} {COG} -co RESAMPLING=AVERAGE"
    assert write(burn_command(flags), "ours")
    for image in images("ours/a.tif"):
        cells = image.ReadAsArray()
        np.testing.assert_allclose(cells[cells != np.float32(nodata)], 3, rtol=1e-6)


@pytest.mark.parametrize(
    "flags", ["-merge length -by kind", "-merge mean -a value -a_nodata nan -co SPARSE_OK=YES"]
)
def test_the_averages_of_sums_equal_gdals(flags):
    compare(burn_command(f"{flags} {COG}"), averages=True)


@pytest.mark.parametrize(
    "flags",
    [
        "-co COMPRESS=DEFLATE -co TILED=NO",
        "-co TILED=YES -co COMPRESS=LZW",
        f"{TILED} -co PREDICTOR=2",
        f"{TILED} -co NBITS=1",
        f"{TILED} -co ENDIANNESS=BIG",
        f"{TILED} --config GDAL_TIFF_ENDIANNESS BIG",
    ],
)
def test_other_options_go_to_gdal(flags):
    compare(burn_command(f"-burn 1 -ot Byte {flags}"), is_covered=False)


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("-co RESAMPLING=CUBIC", (701, 533)),
        ("-co COMPRESS=LZW", (701, 533)),
        ("-co OVERVIEW_COUNT=1", (701, 533)),
        ("-burn 2 -burn 3 -burn 4 -add", (701, 533)),
        ("", (3, 900)),
    ],
)
def test_other_cogs_are_copied_by_gdal_from_our_geotiff(flags, size):
    compare(burn_command(f"-burn 1 -ot Byte {COG} {flags}", size))


def test_a_cog_has_deflate_by_default():
    write(burn_command("-burn 1 -of COG"), "ours")
    assert gdal.Open("ours/a.tif").GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"


def write_image(path, width, height, seed):
    """Three bands of noise with holes, and with metadata that a TIFF keeps in tags of its own."""
    random = np.random.default_rng(seed)
    cells = random.integers(1, 250, (3, height, width), np.uint8)
    cells[:, 20:24, 30:37] = 0
    dataset = gdal.GetDriverByName("GTiff").Create(path, width, height, 3)
    dataset.SetGeoTransform([500000, 10, 1, 4000000, 1, -10])
    dataset.SetProjection("EPSG:32631")
    tags = {"TIFFTAG_ARTIST": "A", "TIFFTAG_XRESOLUTION": "72", "TIFFTAG_YRESOLUTION": "36"}
    dataset.SetMetadata({"SENSOR": "B", "TIFFTAG_RESOLUTIONUNIT": "2", **tags})
    dataset.WriteRaster(0, 0, width, height, cells.tobytes())
    for band in map(dataset.GetRasterBand, (1, 2, 3)):
        band.SetNoDataValue(0)
        band.SetUnitType("m")
        band.SetScale(0.5)


@pytest.mark.parametrize("size", [(300, 270), (2100, 260)], ids=str)
@pytest.mark.parametrize(
    "flags", ["", "-ot Int16 -co INTERLEAVE=BAND", f"{COG} -co RESAMPLING=NEAREST -ot Float32"]
)
def test_a_fill_equals_gdals(flags, size):
    write_image("holes.tif", *size, seed=1)
    compare(words(f"gdal_gpu_fill -device cpu {flags} holes.tif"))


@pytest.mark.parametrize("flags", ["", "-co INTERLEAVE=PIXEL -co BLOCKXSIZE=96", "-of COG", COG])
def test_a_change_map_equals_gdals(flags):
    write_image("before.tif", 600, 290, seed=1)
    write_image("after.tif", 600, 290, seed=2)
    compare(words(f"gdal_gpu_change -device cpu {flags} before.tif after.tif"))


@pytest.mark.parametrize("layout", ["", f"{COG} -co RESAMPLING=AVERAGE"], ids=["GTiff", "COG"])
@pytest.mark.parametrize("tool", ["burn", "fill", "change"])
def test_the_bytes_do_not_depend_on_the_threads(tool, layout):
    write_image("before.tif", 2100, 300, seed=1)
    write_image("after.tif", 2100, 300, seed=2)
    command = {
        "burn": burn_command("-a value -by kind"),
        "fill": words("gdal_gpu_fill -device cpu before.tif"),
        "change": words("gdal_gpu_change -device cpu before.tif after.tif"),
    }[tool]
    for threads in ("1", "5"):
        assert write([*command, *words(layout), "-threads", threads], threads)
    assert Path("1/a.tif").read_bytes() == Path("5/a.tif").read_bytes()


def test_gdal_can_update_our_geotiff():
    write(burn_command(f"-burn 1 -ot Byte {TILED}"), "ours")
    expected = read_raster("ours/a.tif").band.copy()
    expected[:3, :300] = 9  # In blank tiles, which must not share their bytes.
    gdal.Open("ours/a.tif", gdal.GA_Update).WriteRaster(0, 0, 300, 3, bytes([9]) * 900)
    assert_same_cells(read_raster("ours/a.tif").band, expected)


def test_a_large_cog_takes_little_memory():
    small, large = (
        peak_megabytes(*burn_command("-burn 1 -ot Byte -of COG -wm 16 -threads 2", size), name)
        for name, size in (("small.tif", (4001, 4001)), ("large.tif", (30001, 30001)))
    )
    assert large < small + 50
