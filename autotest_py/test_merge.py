"""gdal_spt_merge, as its page describes it."""

import shutil
import time
import zipfile
from pathlib import Path

import pytest
from osgeo import ogr
from support import crs, refusal, run
from vectors import (
    NO_PROXY,
    ExactCrs,
    Table,
    create,
    crs_of,
    exact,
    fields_of,
    files_here,
    ids_of,
    layer_names,
    members,
    merge,
    numbered_points,
    numbers_in,
    open_vector,
    read,
    serve,
    write_geojson,
)


def refused(*arguments):
    """Returns the message, having checked that no file changed."""
    before = files_here()
    message = refusal("gdal_spt_merge", *arguments)
    assert files_here() == before
    return message


@pytest.mark.parametrize(
    ("option", "message"), [("MMAP=no", ""), ("MMAP=FULL", "'FULL' is"), ("OTHER=NO", "OTHER\n")]
)
def test_open_options_of_a_triple_are_checked(option, message):
    said = merge("out.spt", numbered_points("a", [1]).write("a.spt"), "-oo", option).stderr
    assert message in said and bool(said) == bool(message)


def shapefile(name, numbers, srs="EPSG:4269"):
    return numbered_points(name, numbers, srs).write(f"{name}.shp")


def zipped(name, numbers, inner="", srs="EPSG:4269"):
    shapefile(name, numbers, srs)
    parts = list(Path().glob(f"{name}.*"))
    with zipfile.ZipFile(f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for part in parts:
            archive.write(part, inner + part.name)
            part.unlink()
    return f"{name}.zip"


def test_layers_are_named_by_tiger_theme():
    names = ["tl_2020_01001_edges", "tl_2020_01001_roads", "tl_rd22_02_edges", "tl_2020_us_state"]
    names += ["Parks", "tl_my_own_data"]
    inputs = [zipped(name, [n]) for n, name in enumerate(names)]
    said = merge("out.spt", *inputs).stdout
    assert layer_names("out.spt") == ["edges", "roads", "state", "Parks", "tl_my_own_data"]
    assert numbers_in("out.spt", "edges") == [0, 2]
    assert "merged 6 features from 6 inputs" in said
    assert merge("one.spt", "-q", "-nln", "all", *inputs).stdout == ""
    assert (layer_names("one.spt"), numbers_in("one.spt")) == (["all"], list(range(6)))
    assert read("one.spt", ids_of) == list(range(6))


def test_folders_lists_and_archives():
    Path("in/deep").mkdir(parents=True)
    shutil.move(zipped("b", [2], inner="folder/"), "in")
    shutil.move(zipped("c", [3]), "in/deep")
    numbered_points("a", [1], "EPSG:4269").write("in/a.shp")
    Path("in/README.txt").write_text("a,b\n1,2\n")
    Path("in/.hidden.geojson").write_text("broken")
    with zipfile.ZipFile("outer.zip", "w") as archive:
        archive.write(zipped("d", [4], inner="folder/"))
    Path("list.txt").write_text(f'outer.zip\n"{zipped("e f", [5])}"\n/vsizip/{zipped("g", [6])}\n')
    merge("out.spt", "in", "--optfile", "list.txt", "-nln", "all")
    assert numbers_in("out.spt") == [1, 2, 3, 4, 5, 6]


def test_the_output_is_no_input():
    shapefile("a", [1])
    for _ in range(2):
        merge("-overwrite", "out.spt", ".")
    assert numbers_in("out.spt") == [1]
    assert "also an input" in refused("-append", "out.spt", "./out.spt")


@pytest.mark.parametrize("flags", [[], ["-lco", "SORT=HILBERT"]], ids=str)
def test_any_thread_count_gives_the_same_bytes(data, flags):
    patterns = "*37143_edges", "*_areawater", "*36047_edges", "*_linearwater", "*_tract20"
    inputs = [next(data.glob(f"tiger/{pattern}.zip")) for pattern in patterns] * 2
    results = []
    for threads in (1, 2, 7):
        merge("-overwrite", "-threads", threads, *flags, "out.spt", *inputs)
        results.append([path.read_bytes() for path in members("out.spt")])
    # The headers hold the set's random id.
    bodies = [(spt[1024:], prt[48:], pnt[48:]) for spt, prt, pnt in results]
    assert bodies[0] == bodies[1] == bodies[2]


DAY, NOON = (2020, 1, 2, 0, 0, 0, 0), (2021, 3, 4, 12, 0, 1.5, 104)
WIDENINGS = [
    ((ogr.OFTInteger, 1), (ogr.OFTInteger64, 2**60), ogr.OFTInteger64, [1, 2**60]),
    ((ogr.OFTInteger64, 2**53), (ogr.OFTReal, 0.5), ogr.OFTReal, [2.0**53, 0.5]),
    ((ogr.OFTInteger64, 2**53 + 1), (ogr.OFTReal, 0.1), ogr.OFTString, [str(2**53 + 1), "0.1"]),
    ((ogr.OFTInteger, -7), (ogr.OFTString, "x"), ogr.OFTString, ["-7", "x"]),
    (((ogr.OFTInteger, ogr.OFSTBoolean), 1), (ogr.OFTInteger, 9), ogr.OFTInteger, [1, 9]),
    (((ogr.OFTReal, ogr.OFSTFloat32), 0.5), (ogr.OFTReal, 0.1), ogr.OFTReal, [0.5, 0.1]),
    ((ogr.OFTDate, DAY), (ogr.OFTDateTime, NOON), ogr.OFTDateTime, [DAY, NOON]),
    (
        (ogr.OFTDateTime, NOON),
        (ogr.OFTBinary, b"\xab"),
        ogr.OFTString,
        ["2021-03-04T12:00:01.5+01:00", "AB"],
    ),
    ((ogr.OFTIntegerList, [1]), (ogr.OFTRealList, [0.5]), ogr.OFTRealList, [[1.0], [0.5]]),
    ((ogr.OFTIntegerList, [1, 2]), (ogr.OFTInteger, 3), ogr.OFTString, ["[1,2]", "3"]),
]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("flags", [[], ["-lco", "SORT=HILBERT"]], ids=str)
def test_types_are_widened(step, flags):
    for side, name in enumerate("ab"):
        fields = {f"f{i}": case[side][0] for i, case in enumerate(WIDENINGS)}
        Table("t", fields, [(None, *(case[side][1] for case in WIDENINGS))]).write(f"{name}.spt")
    merge("out.spt", *flags, *["a.spt", "b.spt"][::step])
    assert [f[1:3] for f in read("out.spt", fields_of)] == [(case[2], 0) for case in WIDENINGS]
    rows = [(None, *(exact(case[3][side]) for case in WIDENINGS)) for side in (0, 1)]
    assert read("out.spt") == rows[::step]


def test_fields_are_united_by_name():
    write_geojson("a.geojson", {"Name": "x", "left": 1})
    write_geojson("b.geojson", {"right": 2, "NAME": "y"})
    merge("out.spt", "a.geojson", "b.geojson", "-nln", "all")
    assert [f[0] for f in read("out.spt", fields_of)] == ["Name", "left", "right"]
    assert [row[1:] for row in read("out.spt")] == [("x", 1, None), ("y", None, 2)]


def test_geometry_types_are_united():
    Table("t", {}, [("POINT (1 2)",)], ogr.wkbPoint).write("a.spt")
    Table("t", {}, [("LINESTRING Z (1 2 3,4 5 6)",)], ogr.wkbLineString25D).write("b.spt")
    Table("t", {}, [(None,)], ogr.wkbNone).write("c.spt")
    merge("out.spt", "c.spt", "a.spt", "b.spt")
    assert read("out.spt") == read("c.spt") + read("a.spt") + read("b.spt")
    assert read("out.spt", lambda layer: ogr.GT_Flatten(layer.GetGeomType())) == ogr.wkbUnknown


def test_a_layer_takes_the_metadata_of_its_first_input():
    for name, items in (("a", {"TITLE": "first"}), ("b", {"TITLE": "second"})):
        dataset = create(f"{name}.spt")
        numbered_points("t", [1]).add_to(dataset).SetMetadata(items)
        del dataset
    merge("out.spt", "a.spt", "b.spt")
    assert read("out.spt", lambda layer: layer.GetMetadata()) == {"TITLE": "first"}


def test_select_where_and_reprojection_match_ogr2ogr(data):
    source = data / "tiger/tl_2020_37143_edges.zip"
    flags = "-select", "FULLNAME,TLID", "-where", "mtfcc = 'S1400'", "-t_srs", "EPSG:26918"
    merge("out.spt", source, *flags)
    run("ogr2ogr", "theirs.shp", f"/vsizip/{source}", *flags)
    assert read("out.spt") == read("theirs.shp") != []
    assert read("out.spt", fields_of) == read("theirs.shp", fields_of)
    assert read("out.spt", crs_of) == ExactCrs(crs("EPSG:26918"))


def test_source_field():
    numbered_points("inner", [2], "EPSG:4269").write("b.gpkg")
    merge("out.spt", zipped("a", [1]), "b.gpkg", "-nln", "all", "-src_layer_field_name", "from")
    assert [row[1:] for row in read("out.spt")] == [(1, "a"), (2, "b_inner")]
    assert "has a field n already" in refused("new.spt", "b.gpkg", "-src_layer_field_name", "N")


@pytest.mark.parametrize(("srs", "flag"), [("EPSG:32617", "-t_srs"), (None, "-s_srs")])
def test_other_crs_is_refused_with_the_flag_that_settles_it(srs, flag):
    inputs = shapefile("a", [1]), shapefile("b", [2], srs), "-nln", "all"
    message = refused("out.spt", *inputs)
    assert all(word in message for word in ("a.shp", "b.shp", "NAD83", flag))
    assert flag in refused("out.spt", *inputs, "-skipfailures")
    merge("out.spt", *inputs, flag, "EPSG:4269")
    assert numbers_in("out.spt") == [1, 2]
    message = refused("out.spt", "-append", *inputs[1:])
    assert all(word in message for word in ("out.spt", "b.shp", flag))
    merge("apart.spt", "a.shp", "b.shp")


def test_one_crs_in_two_spellings_is_accepted():
    write_geojson("b.geojson", {"n": 2})
    merge("out.spt", shapefile("a", [1], "EPSG:4326"), "b.geojson", "-nln", "all")
    assert numbers_in("out.spt") == [1, 2]


def test_append_and_overwrite():
    merge("out.spt", "-append", zipped("tl_2020_01_edges", [1]))
    more = zipped("tl_2020_02_edges", [2]), zipped("other", [3])
    assert "-append" in refused("out.spt", *more)
    merge("out.spt", "-append", *more)
    assert (numbers_in("out.spt", "edges"), numbers_in("out.spt", "other")) == ([1, 2], [3])
    merge("out.spt", "-overwrite", more[1])
    assert layer_names("out.spt") == ["other"]


def cut(path, share):
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(len(content) * share)])


def bad_input(fault):
    if fault == "missing":
        return "bad.zip"
    if fault == "not vector data":
        Path("bad.txt").write_text("hello")
        return "bad.txt"
    if fault in (".shp", ".dbf"):
        shapefile("bad", range(900))
        cut("bad" + fault, 0.7)
        return "bad.shp"
    if fault == "cut zip":
        cut(zipped("bad", range(900)), 0.7)
        return "bad.zip"
    # One coordinate changes, so only the archive's checksum can tell.
    shapefile("bad", range(900))
    with zipfile.ZipFile("bad.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for suffix in (".shp", ".shx", ".dbf", ".prj"):
            archive.write("bad" + suffix)
    content = bytearray(Path("bad.zip").read_bytes())
    content[content.index(Path("bad.shp").read_bytes()[:100]) + 100 + 28 * 500 + 15] ^= 1
    Path("bad.zip").write_bytes(content)
    return "bad.zip"


@pytest.mark.parametrize(
    "fault", ["missing", "not vector data", ".shp", ".dbf", "cut zip", "changed zip"]
)
def test_an_unreadable_input(fault):
    bad = bad_input(fault)
    inputs = shapefile("a", [1]), bad, shapefile("z", [2]), "-nln", "all", "-lco", "BLOCK_POINTS=9"
    assert bad in refused("out.spt", *inputs)
    said = merge("out.spt", "-skipfailures", *inputs).stderr
    assert f"Skipped 1 input:\n  {bad}" in said
    assert numbers_in("out.spt") == [1, 2]
    open_vector("out.spt", options=["VERIFY=FULL"])
    for mode in ("-append", "-overwrite"):
        assert bad in refused("out.spt", mode, *inputs)
    assert "no input could be read" in refused("out.spt", "-overwrite", "-skipfailures", bad)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("a.shp out.spt", "the output comes first"),
        ("out.spt", "at least one input"),
        ("out.spt a.shp -append -overwrite", "either -append or -overwrite"),
        ("out.spt a.shp -lco COLOUR=RED", "COLOUR=RED is not an option"),
        ("out.spt a.shp -select n,nope", "no input has that field"),
        ("out.spt a.shp -where nope=1", "cannot use -where"),
        ("out.spt a.shp -t_srs EPSG:1", "not a CRS"),
        ("nowhere/out.spt a.shp", "nowhere: cannot create"),
    ],
)
def test_mistakes_are_explained(arguments, complaint):
    shapefile("a", [1])
    assert complaint in refused(*arguments.split())


def test_a_slow_merge_shows_progress(tmp_path):
    delays = [1.0]
    with serve(tmp_path, lambda: delays and time.sleep(delays.pop())) as (address, _):
        said = merge("out.spt", f"{address}/{zipped('a', [1])}", env=NO_PROXY).stdout
    assert "100 - done" in said
    assert numbers_in("out.spt") == [1]


def test_the_side_files_that_a_glob_names_are_not_merged_again():
    shapefile("a", [1, 2])
    merge("b.spt", shapefile("b", [3]))
    for part in Path().glob("b.*"):
        if part.suffix not in (".spt", ".prt", ".pnt"):
            part.unlink()
    done = run("gdal_spt_merge", "-nln", "all", "out.spt", *sorted(Path().glob("[ab].*")))
    assert numbers_in("out.spt") == [1, 2, 3] and not done.stderr


def test_inputs_that_may_repeat_each_other_are_reported():
    archive, unpacked = zipped("a", [1]), shapefile("a", [1])
    assert "given again" in run("gdal_spt_merge", "twice.spt", archive, archive).stderr
    assert "both merged" in run("gdal_spt_merge", "both.spt", archive, unpacked).stderr
    assert numbers_in("twice.spt") == numbers_in("both.spt") == [1, 1]


def test_what_a_folder_hides_is_reported():
    for folder, number in ("given", 1), ("elsewhere", 2):
        Path(folder).mkdir()
        numbered_points("a", [number]).write(f"{folder}/a.shp")
    Path("given/link").symlink_to("../elsewhere")
    assert "given/link is a link" in run("gdal_spt_merge", "out.spt", "given").stderr
    assert numbers_in("out.spt") == [1]
    Path("elsewhere/a.shp").unlink()
    assert "elsewhere/a.shp" in refusal("gdal_spt_merge", "lost.spt", "elsewhere")
