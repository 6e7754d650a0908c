"""Creating, appending and sorting; what is kept, and what is converted or refused aloud."""

import random
from itertools import pairwise
from pathlib import Path

import pytest
import sample_v1
from osgeo import gdal, ogr
from support import GDAL_VERSION, crs, refusal, run
from vectors import (
    ExactCrs,
    Table,
    create,
    crs_of,
    fields_of,
    files_here,
    geometry,
    ids_of,
    layer_names,
    members,
    merge,
    numbered_points,
    numbers_in,
    open_vector,
    read,
    translate,
    warnings,
    wkb,
)


def ogr2ogr(*arguments, **options):
    return run("ogr2ogr", *arguments, **options)


FACES = "(((0 0 1,1 0 1,0 1 1,0 0 1)),((1 0 1,1 1 2,0 1 1,1 0 1)))"
both_tools = pytest.mark.parametrize("copy", [ogr2ogr, merge])


def test_append_new_layer_and_overwrite():
    numbered_points("a", [1, 2]).write("a.gpkg")
    numbered_points("b", [3]).write("b.gpkg")
    ogr2ogr("out.spt", "a.gpkg")
    ogr2ogr("-append", "-nln", "a", "out.spt", "b.gpkg")
    ogr2ogr("-update", "out.spt", "b.gpkg")
    assert (numbers_in("out.spt", "a"), numbers_in("out.spt", "b")) == ([1, 2, 3], [3])
    assert read("out.spt", lambda layer: layer.GetExtent()) == (1, 3, 1, 3)
    assert len(set(read("out.spt", ids_of))) == 3
    ogr2ogr("-overwrite", "-nln", "a", "out.spt", "b.gpkg")
    assert (numbers_in("out.spt", "a"), numbers_in("out.spt", "b")) == ([3], [3])
    ogr2ogr("out.spt", "a.gpkg")
    assert layer_names("out.spt") == ["a"]
    assert set(files_here()) == {"a.gpkg", "b.gpkg", "out.spt", "out.prt", "out.pnt"}


@both_tools
def test_an_append_rewrites_only_the_header(copy):
    numbered_points("a", random.Random(1).sample(range(10**6), 9000)).write("out.spt")
    numbered_points("a", [5]).write("more.spt")
    before = [(path.stat().st_ino, path.read_bytes()) for path in members("out.spt")]
    copy("-append", "out.spt", "more.spt")
    for path, (inode, old), header in zip(members("out.spt"), before, (1024, 0, 0), strict=True):
        assert path.stat().st_ino == inode
        assert path.read_bytes()[header : len(old)] == old[header:]
        assert path.stat().st_size < len(old) + 1000
    assert len(numbers_in("out.spt")) == 9001


def test_a_field_added_later_is_null_in_older_features():
    numbered_points("a", [1]).write("out.spt")
    more = Table("a", {"word": ogr.OFTString, "n": ogr.OFTInteger}, [(None, "x", 2)])
    translate("out.spt", more.in_memory(), "-addfields")
    assert read("out.spt") == [(wkb("POINT (1 1)"), 1, None), (None, 2, "x")]


def test_reading_while_writing():
    dataset = create("out.spt")
    layer = numbered_points("a", [1, 2]).add_to(dataset)
    assert layer.GetNextFeature()["n"] == 1
    numbered_points("a", [3]).fill(layer)
    assert layer.GetFeatureCount() == 3
    assert [layer.GetNextFeature()["n"] for _ in range(2)] == [2, 3]
    assert numbers_in("out.spt") == [1, 2, 3]


def test_the_driver_is_append_only():
    numbered_points("a", [1]).write("out.spt")
    before = files_here()
    for update in (False, True):
        dataset = open_vector("out.spt", update)
        layer = dataset.GetLayer(0)
        assert layer.TestCapability(ogr.OLCSequentialWrite) == update
        assert dataset.TestCapability(ogr.ODsCCreateLayer) == update
        for name in ("RandomWrite", "DeleteFeature", "DeleteField", "AlterFieldDefn"):
            assert not layer.TestCapability(name)
        del dataset
    assert files_here() == before


def test_definitions_and_metadata_are_kept():
    def describe(layer):
        f = layer.schema[0]
        return (
            (f.GetAlternativeName(), f.IsNullable(), f.IsUnique(), f.GetDefault()),
            (f.GetComment(), layer.schema[1].GetTZFlag()) if GDAL_VERSION >= (3, 8) else None,
            fields_of(layer),
            (layer.GetGeometryColumn(), layer.GetGeomType()),
            (layer.GetMetadata(), layer.GetMetadata("other")),
        )

    source = create("first.spt")
    layer = source.CreateLayer("a", geom_type=ogr.wkbNone)
    layer.CreateGeomField(ogr.GeomFieldDefn("outline", ogr.wkbMultiPolygonZM))
    price, seen = ogr.FieldDefn("price", ogr.OFTReal), ogr.FieldDefn("seen", ogr.OFTDateTime)
    price.SetWidth(9)
    price.SetPrecision(2)
    price.SetAlternativeName("Price in €")
    price.SetNullable(False)
    price.SetUnique(True)
    price.SetDefault("1.5")
    if GDAL_VERSION >= (3, 8):
        price.SetComment("Before tax")
        seen.SetTZFlag(104)
    layer.CreateFields([price, seen])
    layer.SetMetadata({"KEY": "é=1"})
    layer.SetMetadata({"A": "b"}, "other")
    del layer, source
    translate("copied.spt", "first.spt")
    merge("merged.spt", "first.spt")
    for path in ("first.spt", "copied.spt", "merged.spt"):
        assert read(path, describe) == (
            ("Price in €", False, True, "1.5"),
            ("Before tax", 104) if GDAL_VERSION >= (3, 8) else None,
            [("price", ogr.OFTReal, 0, 9, 2), ("seen", ogr.OFTDateTime, 0, 0, 0)],
            ("outline", ogr.wkbMultiPolygonZM),
            ({"KEY": "é=1"}, {"A": "b"}),
        )


def test_metadata_alone_can_be_changed():
    dataset = open_vector(numbered_points("a", [1]).write("out.spt"), update=True)
    dataset.GetLayer(0).SetMetadataItem("KEY", "value")
    del dataset
    assert read("out.spt", lambda layer: layer.GetMetadata()) == {"KEY": "value"}


@both_tools
@pytest.mark.parametrize(
    ("text", "axes", "epoch"),
    [
        ("EPSG:4326", [1, 2], 0),
        ("EPSG:9000", [2, 1], 2021.3),
        ("EPSG:26917+5703", [1, 2, 3], 0),
        ("+proj=ortho +lat_0=10 +R=1737400", [2, -1], 0),
    ],
)
def test_any_crs(copy, text, axes, epoch):
    srs = crs(text)
    srs.SetDataAxisToSRSAxisMapping(axes)
    srs.SetCoordinateEpoch(epoch)
    dataset = create("first.spt")
    dataset.CreateLayer("a", srs)
    del dataset
    copy("second.spt", "first.spt")
    for path in ("first.spt", "second.spt"):
        assert read(path, crs_of) == ExactCrs(srs)


def test_an_id_in_use_is_refused():
    table = numbered_points("a", [1, 2])
    table.ids = [40, 7]
    table.write("in.spt")
    ogr2ogr("-preserve_fid", "out.spt", "in.spt")
    assert read("out.spt", ids_of) == [40, 7]
    assert "id 40 is in use" in refusal("ogr2ogr", "-append", "-preserve_fid", "out.spt", "in.spt")
    ogr2ogr("-append", "out.spt", "in.spt")
    assert read("out.spt", ids_of) == [40, 7, 41, 42]


@pytest.fixture(scope="module")
def shuffled_grid(tmp_path_factory):
    """About 4 MB, so that a sort in 1 MB needs temporary files."""
    cells = random.Random(3).sample(range(64 * 64), 64 * 64)
    rows = [(f"POINT ({n % 64} {n // 64})", n, f"{n:01000}") for n in cells]
    table = Table("grid", {"n": ogr.OFTInteger, "pad": ogr.OFTString}, rows, ids=cells)
    return table.write(tmp_path_factory.mktemp("grid") / "grid.spt"), table


@both_tools
def test_hilbert_sort(copy, shuffled_grid):
    path, table = shuffled_grid
    flags = ["-lco", "SORT=HILBERT", *(["-preserve_fid"] if copy is ogr2ogr else [])]
    copy(*flags, "roomy.spt", path)
    copy(*flags, "-lco", "SORT_MEMORY=1", "tight.spt", path)
    assert read("roomy.spt") == read("tight.spt")
    assert sorted(read("tight.spt")) == sorted(table.expected())
    cells = numbers_in("tight.spt")
    steps = [abs(a % 64 - b % 64) + abs(a // 64 - b // 64) for a, b in pairwise(cells)]
    assert sum(steps) < 1.5 * len(steps)  # A perfect curve takes 1 a step, and no order 43.
    assert read("tight.spt", ids_of) == (cells if copy is ogr2ogr else list(range(len(cells))))
    assert len(files_here()) == 6


def test_sorting_keeps_null_and_empty_geometries():
    shapes = ["POINT (5 5)", None, "POINT EMPTY", "POINT (0 0)", "LINESTRING (1 1,1e308 -1e308)"]
    table = Table("a", {"n": ogr.OFTInteger}, [(shape, n) for n, shape in enumerate(shapes)])
    rows = read(table.write("out.spt", ["SORT=HILBERT"]))
    assert sorted(rows, key=lambda row: row[1]) == table.expected()


@both_tools
@pytest.mark.parametrize(
    ("given", "name", "stored"),
    [
        ("CIRCULARSTRING (0 0,1 1,2 0)", "Circular String", None),
        ("CURVEPOLYGON (CIRCULARSTRING (0 0,2 0,0 0))", "Curve Polygon", None),
        ("MULTICURVE ((0 0,1 1))", "Multi Curve", "MULTILINESTRING ((0 0,1 1))"),
        (f"TIN Z {FACES}", "TIN", f"MULTIPOLYGON Z {FACES}"),
        (f"POLYHEDRALSURFACE Z {FACES}", "PolyhedralSurface", f"MULTIPOLYGON Z {FACES}"),
        ("TRIANGLE ((0 0,1 0,0 1,0 0))", "Triangle", "POLYGON ((0 0,1 0,0 1,0 0))"),
        ("COMPOUNDCURVE (CIRCULARSTRING (0 0,1 1,2 0),(2 0,3 0))", "Compound Curve", None),
        ("MULTISURFACE (CURVEPOLYGON (CIRCULARSTRING (0 0,2 0,0 0)))", "Multi Surface", None),
        (
            "GEOMETRYCOLLECTION (MULTIPOINT (1 2,3 4))",
            "Geometry Collection",
            "GEOMETRYCOLLECTION (POINT (1 2),POINT (3 4))",
        ),
    ],
)
def test_a_converted_geometry_gets_one_warning(copy, given, name, stored):
    Path("in.csv").write_text("n,WKT\n" + f'1,"{given}"\n' * 2)
    assert copy("out.spt", "in.csv").stderr.count(f"{name} cannot be stored exactly") == 1
    assert read("out.spt")[0][0] == wkb(stored or geometry(given).GetLinearGeometry())


@both_tools
def test_a_field_domain_gets_a_warning(copy):
    source = create("in.gpkg")
    source.AddFieldDomain(ogr.CreateCodedFieldDomain("kinds", "", ogr.OFTInteger, 0, {1: "one"}))
    field = ogr.FieldDefn("n", ogr.OFTInteger)
    field.SetDomainName("kinds")
    layer = source.CreateLayer("a")
    layer.CreateField(field)
    numbered_points("a", [1]).fill(layer)
    del layer, source
    said = copy("out.spt", "in.gpkg").stderr
    assert "kinds" in said and "does not store field domains" in said
    assert numbers_in("out.spt") == [1]


@both_tools
def test_a_second_geometry_field_is_refused(copy):
    Path("in.csv").write_text("n,_WKTfirst,_WKTsecond\n1,POINT (1 2),POINT (3 4)\n")
    done = copy("out.spt", "in.csv", check=False)
    assert "second is refused" in done.stderr
    if copy is merge:
        assert done.returncode == 1
    else:  # ogr2ogr prints the error and goes on.
        assert read("out.spt")[0][0] == wkb("POINT (1 2)")


@both_tools
def test_text_that_is_not_utf8_is_kept_with_a_warning(copy):
    Path("in.csv").write_bytes(b"n,word\n1,caf\xe9\n")
    assert "field word has text that is not UTF-8" in copy("out.spt", "in.csv").stderr
    assert read("out.spt", lambda layer: layer.GetNextFeature().GetFieldAsBinary(1)) == b"caf\xe9"
    Path("good.csv").write_text("n,word\n1,café\n")
    copy("good.spt", "good.csv")
    for name in "good", "out":
        is_claimed = read(f"{name}.spt", lambda layer: layer.TestCapability(ogr.OLCStringsAsUTF8))
        assert is_claimed == (name == "good")


def test_a_released_set_is_read_to_see_whether_it_is_utf8():
    path = Path(__file__).parent / "fixtures/v1/packed.spt"
    assert read(path, lambda layer: layer.TestCapability(ogr.OLCStringsAsUTF8))


def test_a_field_with_nulls_is_nullable():
    dataset = create("out.spt")
    layer = numbered_points("a", [1]).add_to(dataset)
    layer.SyncToDisk()
    field = ogr.FieldDefn("late", ogr.OFTInteger)
    field.SetNullable(False)
    layer.CreateField(field)
    del layer, dataset
    assert read("out.spt", lambda layer: layer.GetLayerDefn().GetFieldDefn(1).IsNullable())


def test_many_small_layers_leave_few_dead_bytes():
    numbered_points("a", [1], "EPSG:4269").write("a.spt")
    merge("many.spt", "a.spt")
    Path("many.spt").chmod(0o640)
    for i in range(60):
        translate("many.spt", "a.spt", f"-update -nln l{i}")
    merge("copy.spt", "many.spt")
    status = Path("many.spt").stat()
    assert status.st_size < 3 * Path("copy.spt").stat().st_size + 2**18
    assert (status.st_mode & 0o777, len(layer_names("many.spt"))) == (0o640, 61)


def test_good_text_gets_no_warning():
    with warnings() as said:
        sample_v1.write("out.spt", "PACKED")
    assert said == []


def test_a_style_on_any_feature_gets_a_warning():
    with warnings() as said:
        dataset = create("out.spt")
        layer = numbered_points("a", [1]).add_to(dataset)
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetStyleString("PEN(c:#FF0000)")
        layer.CreateFeature(feature)
        del dataset
    assert ["does not store feature styles" in text for text in said] == [True]


@pytest.mark.parametrize("option", ["ENCODING=ZIP", "SORT=YES", "SORT_MEMORY=0", "BLOCK_POINTS=x"])
def test_a_bad_option_is_refused(option):
    dataset = create("out.spt")
    with warnings(), pytest.raises(RuntimeError, match=option):
        dataset.CreateLayer("a", options=[option])


def test_driver_metadata():
    items = gdal.GetDriverByName("SPT").GetMetadata()
    for name in ("VECTOR", "OPEN", "CREATE", "CREATE_LAYER", "VIRTUALIO", "CURVE_GEOMETRIES"):
        assert items[f"DCAP_{name}"] == "YES"
    assert items["DMD_EXTENSIONS"] == "spt"
    assert {"DCAP_RASTER", "DCAP_UPDATE"}.isdisjoint(items)
    listing = run("ogrinfo", "--format", "SPT").stdout
    assert all(f'name="{name}"' in listing for name in ("ENCODING", "SORT", "VERIFY"))
