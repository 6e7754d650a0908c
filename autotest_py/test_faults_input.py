"""Broken sources, degenerate geometries, absurd requests and odd surroundings."""

import ctypes
import math
import os
import resource
import struct
import sys
import zipfile
from pathlib import Path

import pytest
from faults import BURN, GRID, MERGE, features, limit, snapshot, write_lines
from osgeo import gdal, ogr
from support import assert_same_cells, burn, crs, read_raster, refusal, run, write_source

GOOD = "LINESTRING (40.5 40.5,50.5 40.5)"
GOOD_PIXELS = {(column, 23): 1 for column in range(40, 51)}


def cut_in_half(path):
    os.truncate(path, os.path.getsize(path) // 2)


@pytest.mark.parametrize("cut", ["shp", "dbf"])
def test_a_half_truncated_shapefile_is_named_unless_failures_are_skipped(cut):
    write_lines("bad.shp", 40, fields={"v": (ogr.OFTInteger, [1] * 40)})
    good = features(write_lines("good.shp", 3))
    cut_in_half(f"bad.{cut}")
    before = snapshot()
    flags = *GRID[:-2], "-a", "v"
    for message in (
        refusal(*BURN, *flags, "bad.shp", "a.tif"),
        refusal(*MERGE, "a.spt", "good.shp", "bad.shp"),
    ):
        assert "bad.shp" in message and "-skipfailures" in message
    assert snapshot() == before

    raster = burn("bad.shp", [*flags, "-skipfailures"])
    assert "read error" in raster.messages
    assert set(range(15)) <= {column for column, _ in raster.burned()} <= set(range(20))
    assert "bad.shp" in run(*MERGE, "-skipfailures", "a.spt", "good.shp", "bad.shp").stderr
    assert features("a.spt") == good


@pytest.mark.parametrize("name", ["bad.zip", "bad.geojson", "bad.gpkg"])
def test_other_half_truncated_sources_are_named(name):
    if name == "bad.zip":
        write_lines("a.shp")
        zip_of(name, {path.name: path for path in Path().glob("a.*")})
    else:
        write_lines(name, 200)
    cut_in_half(name)
    assert name in refusal(*BURN, *GRID, name, "out.tif")
    assert name in refusal(*MERGE, "out.spt", name)
    assert not list(Path().glob("*out*"))


@pytest.fixture(params=["in.spt", "in.shp", "in.gpkg", "in.sqlite"])
def numbered_lines(request):
    write_lines("all.gpkg", 5, fields={"v": (ogr.OFTInteger, range(5))})
    run("ogr2ogr", request.param, "all.gpkg")
    return request.param


@pytest.mark.parametrize("condition", ["nope = 1", "v = = 1", "v = 1) OR (v = 2"])
def test_a_mistake_in_a_condition_is_no_read_error_to_skip(numbered_lines, condition):
    before = snapshot()
    flags = "-skipfailures", "-where", condition
    for message in (
        refusal(*BURN, *GRID, *flags, numbered_lines, "out.tif"),
        refusal(*MERGE, *flags, "out.spt", numbered_lines),
    ):
        assert numbered_lines in message and "cannot use -where" in message
    assert snapshot() == before


@pytest.mark.parametrize("condition", ["v = 2 OR v = 3", "v IN (2, 3) -- both", "v > 1 LIMIT 2"])
def test_a_condition_on_a_geopackage_is_passed_to_sqlite(condition):
    write_lines("in.gpkg", 5, fields={"v": (ogr.OFTInteger, range(5))})
    run(*MERGE, "-where", condition, "out.spt", "in.gpkg")
    assert sorted(features("out.spt")) == features("in.gpkg")[2:4]


@pytest.mark.parametrize("source", ["in.spt", "in.gpkg"])
@pytest.mark.parametrize("geometries", [[], [None, "LINESTRING EMPTY"]], ids=["empty", "blank"])
def test_a_layer_without_points_gives_a_blank_raster_and_no_automatic_grid(source, geometries):
    write_source(source, geometries)
    raster = burn(source, GRID)
    assert raster.burned() == {} and "nothing was burned" in raster.messages
    assert "-te" in refusal(*BURN, source, "automatic.tif")
    run(*MERGE, "a.spt", source)
    dataset = ogr.Open("a.spt")
    assert dataset.GetLayer(0).GetFeatureCount() == len(geometries)


@pytest.mark.parametrize("source", ["in.spt", "in.gpkg"])
def test_parts_of_no_point_or_one_draw_nothing_and_are_counted(source, device):
    short = ["LINESTRING EMPTY", "LINESTRING (9 9)", "MULTILINESTRING ((20 9),(30 9))"]
    write_source(source, [*short, GOOD])
    raster = burn(source, GRID, device)
    assert raster.burned() == GOOD_PIXELS
    assert "skipped 3 lines of a single point" in raster.messages
    run(*MERGE, "a.spt", source)
    assert features("a.spt") == [*short, GOOD]


def from_points(kind, points):
    counts = (len(points),) if kind == ogr.wkbLineString else (1, len(points))
    wkb = struct.pack(f"<BI{len(counts)}I{2 * len(points)}d", 1, kind, *counts, *sum(points, ()))
    return ogr.CreateGeometryFromWkb(wkb)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("flags", [[], ["-at"]], ids=["centre", "touched"])
def test_a_vertex_that_is_not_finite_loses_its_segments_and_its_polygon(bad, flags, device):
    line = from_points(ogr.wkbLineString, [(9, 9), (bad, 20), (40.5, 40.5), (50.5, 40.5)])
    polygon = from_points(ogr.wkbPolygon, [(5, 5), (25, 5), (25, bad), (5, 25), (5, 5)])
    write_source("in.spt", [line, polygon])
    dataset = ogr.Open("in.spt")
    assert dataset.GetLayer(0).GetExtent() == (5, 50.5, 5, 40.5)
    assert dataset.GetLayer(0).GetFeature(0).GetGeometryRef().ExportToWkb() == line.ExportToWkb()
    raster = burn("in.spt", [*GRID, *flags], device)
    assert raster.burned() == GOOD_PIXELS
    assert "2 vertices had no finite coordinates" in raster.messages


def test_an_enormous_coordinate_is_clipped(device):
    write_source("in.spt", ["LINESTRING (40.5 40.5,1e300 40.5)"])
    columns = {column for column, _ in burn("in.spt", GRID, device).burned()}
    assert columns <= set(range(40, 64))


def test_metres_labelled_as_degrees_are_refused():
    write_source("in.shp", ["LINESTRING (500000 4000000,500100 4000100)"], "EPSG:4326")
    for flags in ([], ["-t_srs", "EPSG:3857"]):
        assert "-s_srs" in refusal(*BURN, *flags, "in.shp", "a.tif")
    assert "CRS" in refusal(*MERGE, "-t_srs", "EPSG:3857", "a.spt", "in.shp")
    assert burn("in.shp", "-s_srs EPSG:32617").burned()


def test_vertices_that_cannot_be_projected_are_counted_and_draw_no_stray_line(device):
    flags = "-t_srs EPSG:3857 -te -1e6 -1e6 2e6 2e6 -ts 64 64"
    clean = burn(write_source("clean.spt", ["LINESTRING (10 10,12 12)"], "EPSG:4326"), flags)
    write_source("in.spt", ["LINESTRING (10 10,12 12,12 4000000)"], "EPSG:4326")
    raster = burn("in.spt", flags, device)
    assert raster.burned() == clean.burned() != {}
    assert "1 vertex cannot be projected" in raster.messages


def test_an_unreadable_prj_is_not_taken_for_a_crs():
    write_lines("in.shp")
    Path("in.prj").write_text('PROJCS["cut sho')
    assert "-s_srs" in refusal(*BURN, "-t_srs", "EPSG:3857", "in.shp", "a.tif")
    assert "-s_srs" in refusal(*MERGE, "-t_srs", "EPSG:3857", "a.spt", "in.shp")
    assert burn("in.shp", "-s_srs EPSG:4326 -t_srs EPSG:3857 -ts 64 64").burned()


def small_machine():
    limit(resource.RLIMIT_DATA, 1 << 30)()
    limit(resource.RLIMIT_CPU, 10)()
    limit(resource.RLIMIT_FSIZE, 1 << 24)()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("-ts 3000000000 1", "2147483647"),
        ("-tr 1e-12 1e-12", "2147483647"),
        ("-te 0 0 1e308 1e308 -tr 1 1", "2147483647"),
        ("-ts 2000000000 2000000000", "free space"),
        ("-burn 1 -ts 2000000000 2000000000", "free space"),
        ("-window 2000000000 0 2000000000 1", "2147483647"),
        ("-threads 1000000", "1024"),
        pytest.param("-ts 9 9" + " -burn 1" * 1025, "1024", id="bands"),
        ("-by v", "256"),
    ],
)
def test_an_absurd_burn_is_refused_with_the_limit(flags, phrase):
    write_lines("in.spt", 300, fields={"v": (ogr.OFTInteger, range(300))})
    command = "gdal_gpu_burn", "-device", "cpu", *flags.split(), "in.spt", "a.tif"
    assert phrase in refusal(*command, preexec_fn=small_machine)
    assert len(os.listdir()) == 3


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["-nln", "n" * 5000, "a.spt"], "4096"),
        (["-src_layer_field_name", "n" * 5000, "a.spt"], "4096"),
        (["-lco", "BLOCK_POINTS=99999999999", "a.spt"], "16777216"),
        (["n" * 219 + ".spt"], "222"),
    ],
    ids=["layer", "field", "block", "file"],
)
def test_an_absurd_merge_is_refused_with_the_limit(arguments, phrase):
    write_lines("in.spt")
    assert phrase in refusal(*MERGE, *arguments, "in.spt", preexec_fn=small_machine)
    assert len(os.listdir()) == 3


def obeying_permissions():
    """Makes root subject to file modes, while the build stays within its reach."""
    drop_from_bounding_set, override_modes = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(
        drop_from_bounding_set, override_modes, 0, 0, 0
    ):
        raise OSError("cannot drop CAP_DAC_OVERRIDE")


@pytest.mark.parametrize("source", ["locked/in.spt", "locked/in.shp"])
def test_a_read_only_folder_can_be_read_and_is_refused_for_writing(source):
    os.mkdir("locked")
    clean = burn(write_lines(source), GRID)
    before = snapshot("locked")
    for path in Path("locked").iterdir():
        path.chmod(0o444)
    os.chmod("locked", 0o555)
    user = {"preexec_fn": obeying_permissions}
    try:
        run(*BURN, *GRID, source, "a.tif", **user)
        run(*MERGE, "a.spt", source, **user)
        assert "Permission denied" in refusal(*BURN, *GRID, source, "locked/a.tif", **user)
        assert "Permission denied" in refusal(*MERGE, "locked/a.spt", source, **user)
    finally:
        os.chmod("locked", 0o755)
    assert_same_cells(read_raster("a.tif").cells, clean.cells)
    assert features("a.spt") == features(source) and snapshot("locked") == before


def test_a_stale_lock_that_cannot_be_written_stops_nobody():
    write_lines("in.spt")
    Path("a.spt.lock").touch(0o444)
    run(*MERGE, "a.spt", "in.spt", preexec_fn=obeying_permissions)
    assert not Path("a.spt.lock").exists()


@pytest.mark.parametrize(
    "name",
    [
        "two words/é ü 地図.spt",
        "UPPER/ROADS.SPT",
        "a.b.zip.d/100%s 'n\" [1].v2.spt",
        "n/" + "n" * 218 + ".spt",
    ],
    ids=["accents", "upper", "punctuation", "longest"],
)
def test_an_odd_path_gives_the_same_result(name):
    path = Path(name)
    path.parent.mkdir()
    clean = burn(write_lines("in.spt"), GRID)
    run(*MERGE, path, "in.spt")
    run(*MERGE, "-append", path, "in.spt")
    assert features(path) == features("in.spt") * 2
    assert_same_cells(burn(path, GRID, output=path.with_suffix(".TIF")).cells, clean.cells)
    assert len(os.listdir(path.parent)) == 4


@pytest.fixture(scope="module")
def comma_locale(tmp_path_factory):
    """The environment of a locale, built here, whose numbers look like 1.234,5."""
    folder = tmp_path_factory.mktemp("locales")
    definition = folder / "definition"
    definition.write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3\nEND LC_NUMERIC\n'
    )
    # It warns of each category that is not defined.
    run("localedef", "-c", "-i", definition, folder / "comma", check=False)
    return {"LOCPATH": str(folder), "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "comma"}


def test_a_decimal_comma_changes_nothing_in_the_tools(comma_locale):
    write_lines("in.spt", srs="EPSG:4326", fields={"v": (ogr.OFTReal, [1.25, 1.75] * 10)})
    flags = [
        "-burn",
        "2.5",
        "-where",
        "v > 1.5",
        "-t_srs",
        "+proj=tmerc +lon_0=9.5",
        "-tr",
        "99999.5",
        "99999.5",
    ]
    clean = burn("in.spt", flags)
    raster = burn("in.spt", flags, env=comma_locale)
    assert raster.transform == clean.transform and raster.burned() == clean.burned() != {}


def test_a_decimal_comma_in_the_host_program_changes_nothing_in_the_plugin(comma_locale):
    write_lines("in.gpkg", srs="EPSG:26917", fields={"v": (ogr.OFTReal, [1.25, 1.75] * 10)})
    script = """
import locale
from osgeo import gdal
locale.setlocale(locale.LC_NUMERIC, "")
assert locale.localeconv()["decimal_point"] == ","
gdal.VectorTranslate("all.spt", "in.gpkg")
gdal.VectorTranslate("a.spt", "all.spt", where="v > 1.5")
"""
    run(sys.executable, "-c", script, env=comma_locale)
    assert features("a.spt") == features("in.gpkg")[1::2]
    dataset = ogr.Open("a.spt")
    assert [feature["v"] for feature in dataset.GetLayer(0)] == [1.75] * 10
    assert dataset.GetLayer(0).GetSpatialRef().IsSame(crs("EPSG:26917"))


def zip_of(name, members):
    """`members` maps names in the archive to files."""
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, path in members.items():
            archive.write(path, member)


@pytest.mark.parametrize("source", ["roads.shp", "roads.spt"])
@pytest.mark.parametrize("folder", ["", "one/two three/"], ids=["flat", "nested"])
def test_a_zip_from_a_mac_gives_the_same_result(source, folder):
    clean = burn(write_lines(source), GRID)
    Path("fork").write_bytes(b"\0\5\26\7" + bytes(200))
    members = {f"{folder}.DS_Store": "fork"}
    for path in Path().glob("roads.*"):
        members |= {f"{folder}{path}": path, f"__MACOSX/{folder}._{path}": "fork"}
    zip_of("in.ZIP", members)
    raster = burn("in.ZIP", GRID)
    assert_same_cells(raster.cells, clean.cells)
    assert raster.messages == "" == run(*MERGE, "a.spt", "in.ZIP").stderr
    assert features("a.spt") == features(source)


def test_quotes_and_sql_in_names_and_values_stay_text():
    layer_name = "x\"; DROP TABLE 'y'; -- %s%n"
    field = 'it\'s "f" OR 1>0'
    values = ["O'Brien", '"); DELETE FROM x; --', "%s%n\\", "' OR ''='"]
    write_lines("in.spt", 4, fields={field: (ogr.OFTString, values)})
    assert layer_name in run("gdal_spt_merge", "-nln", layer_name, "a.spt", "in.spt").stdout
    dataset = gdal.OpenEx("a.spt")
    layer = dataset.GetLayerByName(layer_name)
    assert [feature[field] for feature in layer] == values

    raster = burn("a.spt", [*GRID, "-l", layer_name, "-by", field])
    assert len(raster.names) == 4
    for column, value in enumerate(values):
        (band,) = (i for i, name in enumerate(raster.names) if name.endswith(value))
        assert set(raster.cells[band].nonzero()[1]) == {column}
    assert "%s%n" in refusal(*BURN, "-a", "%s%n", "a.spt", "a.tif")


def test_a_quoted_value_in_a_condition_selects_only_itself():
    values = ["O'Brien", "' OR ''='", "plain"]
    write_lines("in.spt", 3, fields={"name": (ogr.OFTString, values)})
    raster = burn("in.spt", [*GRID, "-where", "name = ''' OR ''''='''"])
    assert {column for column, _ in raster.burned()} == {1}
