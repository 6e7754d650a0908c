"""The same command lines through gdal_gpu_burn and gdal_rasterize."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import shapes
from osgeo import gdal, ogr
from shapes import GRID
from support import (
    GDAL_VERSION,
    assert_same_cells,
    burn,
    crs,
    rasterize,
    rasterize_like,
    read_raster,
    run,
    words,
    write_source,
)


def needs_new_gdal(needed=True):
    if needed and GDAL_VERSION < (3, 13):
        pytest.skip("this GDAL's own result differs from that of 3.13, which is the reference")


def compare(source, flags, device):
    ours, theirs = burn(source, flags, device), rasterize(source, flags)
    assert (ours.type, ours.transform) == (theirs.type, theirs.transform)
    assert ours.srs.IsSame(theirs.srs) if theirs.srs else ours.srs is None
    assert_same_cells(ours.cells, theirs.cells)
    assert theirs.cells.any()
    return ours


def numbered(path, geometries, srs=None):
    count = len(geometries)
    fields = {
        "n": (ogr.OFTInteger, [None if i % 17 == 5 else i + 1 for i in range(count)]),
        "big": (ogr.OFTInteger64, [2**40 + i for i in range(count)]),
        "real": (ogr.OFTReal, [(i - 20) * 7.25 for i in range(count)]),
        "text": (ogr.OFTString, ["road" if i % 5 == 0 else f"{i}.5" for i in range(count)]),
    }
    return write_source(path, geometries, srs, fields)


MODES = ["-burn 3", "-a n", "-a n -add", "-3d", "-a n -at", "-a n -at -add", "-3d -at"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("make", [shapes.line, shapes.polygon, shapes.point, shapes.collection])
def test_random_shapes(make, mode, device):
    needs_new_gdal(make is not shapes.point and ("-at" in mode or "-add" in mode))
    # Sums show every feature. Otherwise later ones hide earlier ones, so there are fewer.
    count = 1500 if "-add" in mode else 12 if mode == "-burn 3" else 40
    for seed in range(1 if "-add" in mode or device == "gpu" else 2):
        source = numbered(f"s{seed}.spt", shapes.many(make, count, seed, z="-3d" in mode))
        compare(source, f"{mode} {GRID}", device)


@pytest.mark.parametrize("mode", ["", "-at"])
@pytest.mark.parametrize("make", [shapes.line, shapes.polygon])
def test_sums_of_z_differ_only_by_rounding(make, mode, device):
    needs_new_gdal()
    source = write_source("s.spt", shapes.many(make, 500, 3, z=True))
    flags = f"-3d -add {mode} {GRID}"
    assert np.allclose(burn(source, flags, device).cells, rasterize(source, flags).cells, 1e-12, 0)


@pytest.mark.parametrize("encoding", ["RAW", "PACKED"])
def test_many_lines_with_vertices_on_pixel_edges(encoding, device):
    """The grid's numbers are not exact in binary, so the form of the arithmetic decides pixels."""
    random = np.random.default_rng(4)
    lines = []
    for _ in range(1500):
        steps = random.integers(-12, 13, (random.integers(2, 30), 2)) / random.choice([1, 1, 2])
        pixels = random.integers(0, 1500, 2) + steps.cumsum(axis=0)
        lines.append(
            "LINESTRING " + shapes.path(random, (444720.1, 3751320.7) + pixels * 0.3, False)
        )
    source = write_source("s.spt", lines, options=[f"ENCODING={encoding}"])
    compare(
        source, "-burn 1 -ot Byte -te 444720.1 3751320.7 445170.1 3751770.7 -tr 0.3 0.3", device
    )


@pytest.mark.parametrize(
    ("flags", "new_only"),
    [
        ("-burn 1 -tr 7 11", False),
        ("-burn 1 -tr 7 11 -tap", False),
        ("-burn 1 -tr 0.7 1.1 -te 1.3 2.2 30.1 25", False),
        ("-burn 1 -tr 0.7 1.1 -te 1.3 2.2 30.1 25 -tap", False),
        ("-burn 1 -ts 333 77", False),
        ("-burn 1 -ts 333 0", True),
        ("-burn 1 -ts 0 90 -te 0 0 40 28", True),
        ("-burn 1 -ts 40 28 -te 0 28 40 0", False),
        (f"-burn 10 -burn 20 -burn 300 -ot Byte {GRID}", False),
        (f"-burn 1 2 -init 7 8 {GRID}", False),
        (f"-burn 1 -burn 2 -burn 3 -init 9 {GRID}", True),
        (f"-burn 1 -burn 2 -burn 3 -init 9 -init 8 {GRID}", True),
        (f"-burn 1 -a_nodata -9 {GRID}", False),
        (f"-burn 1 -a_nodata nan -ot Float32 {GRID}", False),
        (f"-burn 1 -a_nodata 9 -init 4 -ot Int16 {GRID}", False),
        (f"-burn 2 -add -a_nodata -9 {GRID}", True),
        (f"-burn 100 -add -init 20 -ot Byte {GRID}", True),
        (f"-burn -2.5 -ot Int16 {GRID}", False),
        (f"-burn 1e40 -ot Float32 {GRID}", False),
        (f"-burn 5 -ot CFloat32 {GRID}", False),
        *[
            (f"-a real -ot {t} {GRID}", False)
            for t in ("Byte", "UInt16", "Int16", "UInt32", "Int32", "Float32", "UInt64")
        ],
        (f"-a real -ot Int8 {GRID}", True),
        (f"-a big {GRID}", True),
        (f"-a big -ot Int64 {GRID}", False),
        (f"-a TEXT {GRID}", False),
        (f"-3d {GRID} -ot Int16", False),
        (f"-a n -l s -where n>30 {GRID}", False),
        ("-a n -where n<9 -tr 5 5", False),
        (["-a", "m", "-sql", "SELECT n * 2 AS m FROM s WHERE n < 9", "-tr", "5", "5"], False),
        (
            [
                "-a",
                "m",
                "-dialect",
                "SQLITE",
                "-sql",
                "SELECT *, -n AS m FROM s ORDER BY n DESC",
                *GRID.split(),
            ],
            False,
        ),
        (f"-burn 1 -a_srs EPSG:32617 {GRID}", False),
        (
            f"-burn 1 -co COMPRESS=LZW -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16 {GRID}",
            False,
        ),
        (f"-burn 1 -burn 2 -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16 {GRID}", False),
        (f"-burn 1 -of HFA -a_nodata 5 {GRID}", False),
        (f"-burn 1 -of ENVI -a_nodata 5 {GRID}", False),
        (f"-burn 1 --config GDAL_NUM_THREADS 1 {GRID}", False),
    ],
    ids=str,
)
def test_flags(flags, new_only, device):
    needs_new_gdal(new_only)
    source = numbered("s.spt", shapes.many(shapes.mixed, 50, 5, z=True), "EPSG:26917")
    compare(source, flags, device)


@pytest.mark.parametrize("extension", ["gpkg", "shp", "geojson"])
@pytest.mark.parametrize(
    "flags", ["-a n -tr 9 9", f"-a real -where n>20 {GRID}", f"-a text {GRID}", f"-3d {GRID}"]
)
def test_other_formats(extension, flags, device):
    geometries = [*shapes.many(shapes.line, 60, 6, z=True), None]
    compare(numbered(f"s.{extension}", geometries, "EPSG:26917"), flags, device)


def test_large_shapefile_keeps_its_order_when_read_by_several_threads(device):
    cells = np.random.default_rng(7).uniform(0, 28, (45000, 2))
    source = write_source(
        "s.shp", [f"POINT ({x} {y})" for x, y in cells], None, {"n": (ogr.OFTInteger, range(45000))}
    )
    dataset = ogr.Open(str(source), 1)
    dataset.GetLayer(0).DeleteFeature(8192)
    del dataset
    for flags in (f"-a n {GRID}", f"-a n -add {GRID}"):
        assert_same_cells(
            burn(source, f"{flags} -threads 3", device).cells, rasterize(source, flags).cells
        )


def test_layers_are_burned_in_the_order_they_are_named(data, device):
    layers = ["-l", "data — roads", "-l", "data — buildings"]
    compare(data / "misc/city.gpkg", [*layers, "-a", "osm_id", "-tr", "2", "2"], device)


def test_open_options(device):
    needs_new_gdal()
    Path("s.csv").write_text("east,north,v\n1.5,2.5,7\n30,20,9\n")
    compare("s.csv", f"-a v -oo X_POSSIBLE_NAMES=east -oo Y_POSSIBLE_NAMES=north {GRID}", device)


@pytest.mark.parametrize(
    ("shape", "linear"),
    [
        ("CIRCULARSTRING (1 1, 10 10, 20 1)", "LINESTRING"),
        ("MULTISURFACE (CURVEPOLYGON (CIRCULARSTRING (1 9, 19 9, 1 9)))", "MULTIPOLYGON"),
        ("TRIANGLE ((1 1, 15 1, 1 15, 1 1))", "POLYGON"),
        ("TIN (((20 1, 35 1, 20 15, 20 1)))", "MULTIPOLYGON"),
    ],
)
def test_curves_and_surfaces_burn_as_their_linear_forms_do(shape, linear, device):
    Path("s.csv").write_text(f'WKT,v\n"{shape}",1\n')
    run("ogr2ogr", "-nlt", linear, "linear.gpkg", "s.csv")
    theirs = rasterize("linear.gpkg", f"-burn 1 {GRID}").cells
    assert theirs.any()
    assert_same_cells(burn("s.csv", f"-burn 1 {GRID}", device).cells, theirs)


@pytest.mark.parametrize("flags", ["-burn 7", "-burn 7 -at", "-a n", "-burn 2 -add -init 1"])
def test_invert(flags, device):
    needs_new_gdal()
    random = np.random.default_rng(8)
    polygons = []
    for _ in range(25):
        x, y, width, height = np.round(random.uniform((-2, -2, 1, 1), (40, 28, 9, 7)) * 2) / 2
        polygons.append(
            f"POLYGON (({x} {y}, {x + width} {y}, {x + width} {y + height}, {x} {y + height - 0.3 * (x > 20)}, {x} {y}))"
        )
    polygons.append(
        "POLYGON ((2 2, 14 2, 14 14, 2 14, 2 2), (4.5 4.5, 4.5 9.5, 9.5 9.5, 9.5 4.5, 4.5 4.5))"
    )
    compare(numbered("s.gpkg", polygons), f"-i {flags} {GRID}", device)


def test_invert_with_lines_warns_and_burns_everything(device):
    ours = compare(write_source("s.spt", ["LINESTRING (1 1, 9 9)"]), f"-i -burn 1 {GRID}", device)
    assert ours.cells.all()
    assert "not polygons" in ours.messages


def make_existing(kind):
    dataset = gdal.GetDriverByName("GTiff").Create("theirs.tif", 90, 70, 3, gdal.GDT_Int16)
    dataset.WriteRaster(0, 0, 90, 70, np.arange(3 * 90 * 70, dtype="int16").tobytes())
    if kind == "gcps":
        corners = [(0, 28, 0, 0), (40, 29, 90, 0), (1, 0, 0, 70), (41, 2, 90, 70)]
        dataset.SetGCPs(
            [gdal.GCP(x, y, 0, c, r) for x, y, c, r in corners], crs("EPSG:4326").ExportToWkt()
        )
    elif kind == "utm":
        dataset.SetGeoTransform((0, 50000, 0, 3200000, 0, -50000))
        dataset.SetSpatialRef(crs("EPSG:32631"))
    elif kind != "bare":
        dataset.SetGeoTransform(
            {
                "plain": (0, 0.5, 0, 28, 0, -0.5),
                "south up": (0, 0.5, 0, 0, 0, 0.5),
                "rotated": (-3, 0.5, 0.1, 28, 0.07, -0.5),
            }[kind]
        )
        dataset.SetSpatialRef(crs("EPSG:4326"))
    del dataset
    shutil.copy("theirs.tif", "ours.tif")


@pytest.mark.parametrize("flags", ["-burn 9", "-b 3 -b 1 -burn 5 -burn 6", "-b 2 -b 3 -a n -add"])
@pytest.mark.parametrize("kind", ["plain", "south up", "rotated", "utm", "bare", "gcps"])
def test_existing_raster_is_updated(kind, flags, device):
    needs_new_gdal("-add" in flags)
    near = [
        wkt
        for wkt in shapes.many(shapes.mixed, 60, 9)
        if np.abs(ogr.CreateGeometryFromWkt(wkt).GetEnvelope()).max() < 60
    ]
    source = numbered("s.spt", near, "EPSG:4326")
    make_existing(kind)
    before = read_raster("ours.tif").cells
    run("gdal_gpu_burn", *words(flags), "-device", device, source, "ours.tif")
    assert_same_cells(read_raster("ours.tif").cells, rasterize(source, flags, fresh=False).cells)
    assert (read_raster("ours.tif").cells != before).any()


@pytest.mark.parametrize("extra", ["", "-to DST_SRS=EPSG:26918"])
def test_transformer_options(extra, data, device):
    source = f"/vsizip/{data}/tiger/tl_2023_36061_roads.zip"
    grid = "-te 580000 4503000 593000 4527000 -tr 20 20"
    compare(source, f"-burn 1 -a_srs EPSG:26918 -to SRC_SRS=EPSG:4269 {extra} {grid}", device)


@pytest.mark.parametrize(
    "name", ["tl_2019_36047_edges", "tl_2020_37143_edges", "tl_2020_51063_edges"]
)
@pytest.mark.parametrize("encoding", ["RAW", "PACKED"])
def test_real_edges_with_reprojection(name, encoding, data, device):
    source = f"/vsizip/{data}/tiger/{name}.zip"
    run("ogr2ogr", "-f", "SPT", "-lco", f"ENCODING={encoding}", "us.spt", source)
    ours = burn("us.spt", "" if encoding == "RAW" else "-t_srs utm -tr 10 10", device)
    assert_same_cells(ours.cells, rasterize_like(source, "-burn 255", "ours.tif").cells)


@pytest.mark.parametrize(
    ("name", "target", "values"),
    [
        ("tiger/tl_2020_51063_roads.zip", "EPSG:5070", "-burn 1 -add -at"),
        ("tiger/tl_2020_51063_edges.zip", "EPSG:26917", "-a TLID -where MTFCC='S1400'"),
        ("tiger/tl_2015_72_prisecroads.zip", "EPSG:32620", "-burn 1 -add"),
        ("tiger/tl_2020_51063_areawater.zip", "EPSG:3857", "-a AWATER -at"),
        ("tiger/tl_2020_51063_tract20.zip", "EPSG:26917", "-a ALAND20"),
        ("tiger/tl_rd22_12_pointlm.zip", "EPSG:26917", "-burn 1 -add"),
        ("misc/CoHI_GCS12.zip", "EPSG:32604", "-burn 1"),
        ("misc/mixedcase.zip", "EPSG:4269", "-a SENDISTNUM"),
        ("misc/ms_rails_mstm.zip", "EPSG:4152", "-burn 1"),
        ("misc/roads_33S.zip", "EPSG:32734", "-burn 1"),
        ("misc/naturalearth_lowres.zip", "ESRI:54009", "-a pop_est"),
        ("misc/natural-earth_countries.fgb", "EPSG:4326", "-burn 1 -add -at"),
        ("misc/PB2002_unsplit.zip", "EPSG:3395", "-burn 1"),
    ],
)
def test_real_data(name, target, values, data, device):
    needs_new_gdal("-at" in values or "-add" in values)
    ours = burn(data / name, f"{values} -t_srs {target}", device)
    source = f"/vsizip/{data / name}" if name.endswith(".zip") else data / name
    assert_same_cells(ours.cells, rasterize_like(source, values, "ours.tif").cells)
    assert ours.cells.any()


def test_real_contours(data, device):
    compare(f"/vsizip/{data}/misc/contour.zip", "-3d -tr 30 30", device)


def test_curves_count_in_the_extent_as_arcs():
    Path("s.csv").write_text(
        'WKT,v\n"CIRCULARSTRING (0 0, 5 5, 10 0)",1\n"LINESTRING (1 1, 4 2)",5\n'
    )
    assert burn("s.csv", "-a v -tr 1 1").transform == rasterize("s.csv", "-a v -tr 1 1").transform


def test_a_date_burns_its_year():
    needs_new_gdal()
    source = write_source(
        "s.gpkg", ["POINT (1 1)"], "EPSG:26917", {"day": (ogr.OFTDate, ["2010-10-03"])}
    )
    assert "not a number" in compare(source, f"-a day {GRID}", "cpu").messages


def test_a_subdataset_is_appended_and_updated():
    source = write_source("s.spt", ["LINESTRING (1 1, 30 20)"], "EPSG:26917")
    write_source("both.gpkg", ["POINT (1 1)"], "EPSG:26917")
    options = "-ot Byte -co APPEND_SUBDATASET=YES -co RASTER_TABLE=lines"
    run("gdal_gpu_burn", *f"-burn 9 {GRID} {options}".split(), source, "both.gpkg")
    run("gdal_gpu_burn", "-burn", 3, source, "GPKG:both.gpkg:lines")
    assert "Feature Count: 1" in run("ogrinfo", "-so", "both.gpkg", "both").stdout
    assert_same_cells(
        read_raster("GPKG:both.gpkg:lines").cells[:1], rasterize(source, f"-burn 3 {GRID}").cells
    )
