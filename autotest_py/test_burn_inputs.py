"""Several sources, files that are read in ranges, and files of which only an area is read."""

import resource
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapes
from osgeo import gdal, ogr
from support import assert_same_cells, burn, rasterize, refusal, run, timing, write_source
from vectors import read

TINY_RANGES = {"SPT_RANGE_BYTES": "3000"}
FORMATS = {
    "shp": "-lco SPATIAL_INDEX=YES",
    "gpkg": "",
    "fgb": "",
    "parquet": "-lco ROW_GROUP_SIZE=37",
    "geoarrow.parquet": "-lco ROW_GROUP_SIZE=37 -lco GEOMETRY_ENCODING=GEOARROW",
}


def write_counties():
    Path("all/deeper").mkdir(parents=True)
    for seed, (folder, extension) in enumerate(
        [("all", "shp"), ("all", "gpkg"), ("all/deeper", "shp")]
    ):
        for theme, make in ("roads", shapes.line), ("water", shapes.polygon):
            values = {"v": (ogr.OFTInteger, range(10 * seed, 10 * seed + 8))}
            name = f"{folder}/tl_2020_0{seed}_{theme}.{extension}"
            write_source(name, shapes.many(make, 8, seed), "EPSG:32617", values)
    with zipfile.ZipFile("all/deeper/tl_2020_02_roads.zip", "w") as archive:
        for path in Path("all/deeper").glob("*_roads.[sdp]*"):
            archive.write(path, path.name)
            path.unlink()


@pytest.mark.parametrize(
    "flags",
    ["", "-a v -merge last", "-l water -l roads -a v -merge first", "-by v -codes -where v>3"],
)
def test_a_folder_equals_its_merge(flags):
    write_counties()
    run("gdal_spt_merge", "merged.spt", "all")
    flags += " -ts 300 200"
    ours, theirs = burn("all", flags), burn("merged.spt", flags)
    assert ours.transform == theirs.transform
    assert_same_cells(ours.cells, theirs.cells)
    *first, last = sorted(Path("all").iterdir())
    assert_same_cells(burn(last, [*flags.split(), *first]).cells, theirs.cells)


def test_counties_far_apart_get_the_grid_of_their_merge(data):
    first, second = data.glob("tiger/tl_2020_*_edges.zip")
    run("gdal_spt_merge", "merged.spt", first, second)
    ours, theirs = burn(second, [first]), burn("merged.spt")
    assert ours.transform == theirs.transform
    assert_same_cells(ours.cells, theirs.cells)


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_conditions_and_ids_in_geoparquet_from_geopandas(encoding):
    geopandas = pytest.importorskip("geopandas", minversion="1")
    pytest.importorskip("pyarrow")
    rows = np.arange(1000)
    frame = geopandas.GeoDataFrame(
        {"a": rows}, geometry=geopandas.points_from_xy(rows + 0.5, rows * 0 + 0.5), crs=32617
    )
    frame.to_parquet("q.parquet", geometry_encoding=encoding, row_group_size=100)
    grid = ["-te", 0, 0, 1000, 1, "-tr", 1, 1, "-threads", 3]
    assert_same_cells(
        burn("q.parquet", ["-a", "FID", *grid], env={"SPT_RANGE_BYTES": "100"}).band[0], rows
    )
    for choice in ["-where", "a > 9"], ["-sql", "SELECT * FROM q WHERE a > 9"]:
        assert_same_cells(burn("q.parquet", ["-a", "a", *choice, *grid]).band[0], rows * (rows > 9))
    run("gdal_spt_merge", "q.spt", "q.parquet", "-where", "a > 9")
    assert len(read("q.spt")) == 990


def test_gdal_rasterizes_folder_stays_its_own():
    write_counties()
    flags = f"-a v -l tl_2020_00_water {shapes.GRID}"
    assert_same_cells(burn("all", flags).cells, rasterize("all", flags).cells)
    assert (
        "tl_2020_02_roads.zip and the like are left out"
        in burn("all", f"-a v {shapes.GRID}").messages
    )


def test_a_bad_source_is_named():
    write_counties()
    Path("bad.gpkg").write_text("not a database")
    assert "bad.gpkg" in refusal("gdal_gpu_burn", "all", "bad.gpkg", "out.tif")
    assert not Path("out.tif").exists()
    assert "Skipped" in burn("bad.gpkg", "-skipfailures all").messages
    assert "no source has a layer rails" in refusal(
        "gdal_gpu_burn", "-l", "rails", "all", "out.tif"
    )
    write_source("degrees.gpkg", ["POINT (-80 0)"], "EPSG:4326")
    mixed = refusal("gdal_gpu_burn", "-burn", 1, "-tr", 1, 1, "all", "degrees.gpkg", "out.tif")
    assert "Choose the raster's CRS with -t_srs" in mixed


@pytest.mark.parametrize(
    "flags", ["", "-overwrite", "-burn 1 -tr 1 1", "-burn 1", "-of GTiff -overwrite"]
)
def test_a_forgotten_output_spares_the_last_source(flags):
    write_counties()
    Path("table.csv").write_text("lon,lat,v\n1,1,1\n2,1,2\n1,2,3\n2,2,4\n")  # It is a raster too.
    Path("cut.gpkg").write_bytes(Path("all/tl_2020_01_roads.gpkg").read_bytes()[:500])
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for last in (
        "all/tl_2020_01_roads.gpkg",
        "all/tl_2020_00_roads.shp",
        "all/deeper/tl_2020_02_roads.zip",
        "all/deeper",
        "table.csv",
        "cut.gpkg",
    ):
        message = refusal("gdal_gpu_burn", *flags.split(), "all/tl_2020_01_water.gpkg", last)
        assert "The last name is the output" in message or (flags, last) == ("-burn 1", "table.csv")
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


def test_more_sources_than_descriptors_and_than_memory():
    Path("all").mkdir()
    write_source("one.spt", [f"POINT ({i % 40}.5 {i // 40}.5)" for i in range(400)])
    for i in range(400):
        for extension in "spt", "prt", "pnt":
            shutil.copy(f"one.{extension}", f"all/{i}.{extension}")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    flags = f"-merge count -threads 4 -wm 1 -device cpu {shapes.GRID}".split()
    run("gdal_gpu_burn", *flags, "all", "out.tif", preexec_fn=limit)
    assert gdal.Info("out.tif", stats=True, format="json")["bands"][0]["maximum"] == 400


def write_scattered(extension, make="POLYGON (({x} {y},{r} {y},{r} {t},{x} {y}))"):
    """Features that overlap, so that their order shows, in no order of place."""
    if "parquet" in extension and not gdal.GetDriverByName("Parquet"):
        pytest.skip("this GDAL has no Parquet driver")
    random = np.random.default_rng(1)
    corners = random.uniform((-81, 36), (-79, 38), (900, 2))
    sizes = random.uniform(0.01, 0.2, 900)
    wkts = [
        make.format(x=x, y=y, r=x + s, t=y + s) for (x, y), s in zip(corners, sizes, strict=True)
    ]
    fields = {"v": (ogr.OFTInteger, range(900)), "c": (ogr.OFTString, "abc" * 300)}
    write_source("made.gpkg", wkts, "EPSG:4326", fields)
    name = f"s.{extension}"
    run("ogr2ogr", name, "made.gpkg", "-nlt", make.split()[0], *FORMATS[extension].split())
    return name


@pytest.mark.parametrize("extension", FORMATS)
def test_ranges_give_the_features_in_order(extension):
    name = write_scattered(extension)
    if extension in ("shp", "gpkg"):
        dataset = (
            ogr.Open(name, 1)
            if extension == "gpkg"
            else gdal.OpenEx(name, gdal.OF_UPDATE, open_options=["AUTO_REPACK=NO"])
        )
        for deleted in 1, *range(200, 420), 899:
            dataset.GetLayer(0).DeleteFeature(deleted)
        del dataset
    for choice in "", "-where v<700":
        flags = f"-a v {choice} -te -81 36 -79 38 -ts 200 200"
        theirs = rasterize("made.gpkg" if "parquet" in name else name, flags)
        for threads in 1, 3:
            ours = burn(name, f"{flags} -threads {threads}", env=TINY_RANGES)
            assert_same_cells(ours.cells, theirs.cells)
        run("gdal_spt_merge", "-overwrite", "whole.spt", name, *choice.split())
        run("gdal_spt_merge", "-overwrite", "ranges.spt", name, *choice.split(), env=TINY_RANGES)
        assert read("ranges.spt") == read("whole.spt")
    by_class = "-by c -codes -ts 200 200"
    assert_same_cells(burn(name, by_class, env=TINY_RANGES).cells, burn(name, by_class).cells)
    assert (timing(name, env=TINY_RANGES)["blocks"] > 5) == (extension != "fgb")


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "grid",
    [
        "-te -80.1 37 -80 37.1 -ts 90 90",
        "-te -81 36 -79 38 -ts 900 900 -window 400 400 50 50",
        "-te -80.1 37 -80 37.1 -te_srs EPSG:4326 -t_srs EPSG:5070 -tr 100 100",
        "-te -80.1 37 -80 37.1 -te_srs EPSG:4326 -t_srs utm -tr 100 100 -at",
    ],
)
def test_a_window_reads_only_its_area(extension, grid):
    name = write_scattered(extension)
    run("gdal_spt_merge", "all.spt", name)
    flags = f"-a v {grid} -device cpu"
    theirs = burn("all.spt", flags)
    assert theirs.cells.any()
    assert_same_cells(burn(name, flags).cells, theirs.cells)
    assert timing(name, flags)["points"] < timing("all.spt", flags)["points"] / 4


@pytest.mark.parametrize("extension", ["shp", "gpkg", "fgb"])
def test_a_long_segment_that_bends_into_the_window_is_read(extension):
    """In longitude and latitude it passes 200 km south of the window."""
    write_source(
        "made.gpkg", ["LINESTRING (-120 40,-72 40)", "LINESTRING (-120 25,-72 50)"], "EPSG:4326"
    )
    run("ogr2ogr", f"s.{extension}", "made.gpkg", "-nlt", "LINESTRING", *FORMATS[extension].split())
    flags = "-burn 1 -te -96.1 42 -95.9 43 -te_srs EPSG:4326 -t_srs EPSG:5070 -tr 1000 1000"
    assert burn(f"s.{extension}", flags).cells.any()


def test_keys_far_apart():
    name = write_scattered("gpkg")
    run(
        "ogrinfo",
        name,
        "-sql",
        "UPDATE made SET fid = fid * 10000000000000000 - 4500000000000000001",
    )
    with closing(sqlite3.connect(name)) as database:
        assert database.execute("SELECT MIN(fid) FROM made").fetchone()[0] < 0
    flags = "-a v -ts 200 200"
    assert_same_cells(burn(name, flags, env=TINY_RANGES).cells, burn(name, flags).cells)
