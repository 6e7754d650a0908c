"""What gdal_gpu_burn chooses when it is not told, and the options that gdal_rasterize lacks."""

import json
from pathlib import Path

import numpy as np
import pyproj
import pytest
from osgeo import gdal, ogr
from support import (
    add_layer,
    assert_same_cells,
    burn,
    rasterize,
    read_raster,
    refusal,
    run,
    timing,
    write_source,
)

FLOYD = "tiger/tl_2020_51063_edges.zip"
LINE = "LINESTRING (-80.5 36.8, -80.1 37.1)"


def county():
    return write_source(
        "s.spt", [LINE], "EPSG:4269", {"n": (ogr.OFTInteger, [7]), "r": (ogr.OFTReal, [0.5])}
    )


def test_the_main_job(data, device):
    run("ogr2ogr", "-f", "SPT", "us.spt", f"/vsizip/{data / FLOYD}")
    assert "Feature Count: 14675" in run("ogrinfo", "-so", "-al", "us.spt").stdout
    closing = run("gdal_gpu_burn", "-device", device, "us.spt", "out.tif").stdout.splitlines()[-1]
    raster = read_raster("out.tif")
    height, width = raster.band.shape
    assert (raster.code, raster.type, raster.nodata, height) == ("26917", "Byte", None, 1080)
    assert set(np.unique(raster.band)) == {0, 255}
    assert raster.transform[1] == -raster.transform[5]
    for part in device.upper(), "EPSG:26917", f"{width} x 1080", "209304 points":
        assert part in closing
    dataset = gdal.Open("out.tif")
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    assert dataset.GetRasterBand(1).GetBlockSize() == [256, 256]


@pytest.mark.parametrize(
    ("srs", "wkt", "code"),
    [
        ("EPSG:4326", "LINESTRING (20.3 -34.1, 20.5 -33.9)", "32734"),
        ("OGC:CRS84", "LINESTRING (2 48, 3 49)", "32631"),
        ("EPSG:4979", "LINESTRING (2 48, 3 49)", "32631"),
        ("EPSG:4258", "LINESTRING (9 50, 10 51)", "25832"),
        ("EPSG:4267", LINE, "26717"),
        ("EPSG:4326", "LINESTRING (177 -17, -179.5 -16)", "32760"),
        ("EPSG:4326", "LINESTRING (179.5 52.5, -178 52.5)", "32601"),
        ("EPSG:4326", "LINESTRING (182 52, 183 53)", "32601"),
        ("EPSG:4326", "POINT (-80 37)", "32617"),
    ],
)
def test_utm_zone_of_the_centre(srs, wkt, code):
    raster = burn(write_source("s.spt", [wkt], srs))
    assert raster.code == code
    assert raster.band.any()
    assert raster.transform[1] < 400  # Across the antimeridian, not round the world.


def test_a_zone_without_a_code_keeps_the_datum():
    raster = burn(write_source("s.spt", ["LINESTRING (144.6 13.2, 144.9 13.6)"], "EPSG:4269"))
    assert raster.srs.GetUTMZone() == 55
    assert raster.srs.GetAttrValue("DATUM") == "North_American_Datum_1983"


@pytest.mark.parametrize(
    ("srs", "wkt", "code", "notice"),
    [
        ("EPSG:32733", "LINESTRING (1e6 6.2e6, 1.1e6 6.3e6)", "32733", "projected already"),
        (None, LINE, None, "no CRS"),
        ("EPSG:4269", "MULTIPOINT (144.8 13.5, -170.7 -14.3, -66 18)", "4269", "-te_srs"),
        (
            "EPSG:4326",
            "POLYGON ((-180 -90, 180 -90, 180 90, -180 90, -180 -90))",
            "4326",
            "too wide",
        ),
    ],
)
def test_data_that_stays_as_it_is(srs, wkt, code, notice):
    source = write_source("s.spt", [wkt], srs)
    raster = burn(source)
    assert raster.code == code
    assert notice in raster.messages
    assert burn(source, "-q").messages == ""


def test_the_flags_in_the_notice_for_wide_data_work():
    source = write_source("s.spt", ["LINESTRING (144.8 13.5, 144.9 13.6)", LINE], "EPSG:4269")
    flags = burn(source).messages.partition("such as ")[2].splitlines()[0]
    ours = burn(source, flags)
    assert ours.code == "26915" and ours.band.any()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-ts 100 37",
        "-ts 50 0",
        "-ts 1 1",
        "-tr 0.5 0.25",
        "-tr 0.1 0.1 -tap",
        "-t_srs utm -tr 900 900 -tap",
        "-t_srs EPSG:3413",
        "-t_srs EPSG:4269",
    ],
)
def test_no_vertex_is_lost_at_an_edge(flags):
    points = [f"POINT ({x} {y})" for x in (-104.7, -99, -93.3) for y in (30.3, 41, 45.1)]
    assert burn(write_source("s.spt", points, "EPSG:4269"), f"-merge count {flags}").band.sum() == 9


def test_no_vertex_is_lost_where_the_corners_of_the_extent_cannot_be_projected():
    points = ["POINT (3 0)", "POINT (60 10)", "POINT (93 50)", "POINT (-30 -60)"]
    assert (
        burn(
            write_source("s.spt", points, "EPSG:4326"), "-merge count -t_srs EPSG:32631"
        ).band.sum()
        == 4
    )


def test_the_grid_is_the_same_for_every_encoding_order_format_and_condition(data):
    source = f"/vsizip/{data}/tiger/tl_2020_37143_edges.zip"
    copies = {
        "raw.spt": ["-lco", "ENCODING=RAW"],
        "sorted.spt": ["-lco", "SORT=HILBERT"],
        "copy.gpkg": [],
    }
    expected = burn(source)
    for name, options in copies.items():
        run("ogr2ogr", *options, name, source)
        assert_same_cells(burn(name).cells, expected.cells)
        assert burn(name, "-where MTFCC='S1200'").transform == expected.transform


@pytest.mark.parametrize(
    ("flags", "code", "kind"),
    [
        ("-burn 300", "26917", "UInt16"),
        ("-burn -1", "26917", "Int16"),
        ("-burn 0.5", "26917", "Float32"),
        ("-burn 0.1", "26917", "Float64"),
        ("-burn 1 -a_nodata -9999", "26917", "Int16"),
        ("-a n", "26917", "Int32"),
        ("-a r", "26917", "Float64"),
        ("-ts 50 50", "26917", "Byte"),
        ("-tr 0.01 0.01", "4269", "Byte"),
        ("-te -81 36 -80 38", "4269", "Byte"),
        ("-te -81 36 -80 38 -te_srs EPSG:4326", "26917", "Byte"),
        ("-burn 1 -ts 50 50", "4269", "Float64"),
        ("-burn 1 -ts 50 50 -threads 1 -wm 100 -overwrite", "4269", "Float64"),
        ("-burn 1 -ts 50 50 -t_srs EPSG:5070", "5070", "Byte"),
        ("-burn 1 -ts 50 50 -s_srs EPSG:4326", "32617", "Byte"),
    ],
)
def test_the_rule_for_defaults(flags, code, kind):
    raster = burn(county(), flags)
    assert (raster.code, raster.type) == (code, kind)
    assert raster.nodata == (-9999 if "-a_nodata" in flags else None)
    assert raster.band.any()


def test_an_existing_output():
    source = county()
    first = burn(source, "-burn 9")
    assert "-overwrite" in refusal("gdal_gpu_burn", source, "ours.tif")
    assert_same_cells(read_raster("ours.tif").cells, first.cells)
    run("gdal_gpu_burn", "-update", source, "ours.tif")
    assert read_raster("ours.tif").band.max() == 255
    Path("ours.tif.aux.xml").write_text("<PAMDataset/>")
    run("gdal_gpu_burn", "-overwrite", "-ts", 30, 20, source, "ours.tif")
    assert read_raster("ours.tif").band.shape == (20, 30)
    assert not Path("ours.tif.aux.xml").exists()
    run(
        "gdal_gpu_burn", "-burn", 1, "-ts", 5, 6, source, "ours.tif"
    )  # As gdal_rasterize replaces it.
    assert read_raster("ours.tif").band.shape == (6, 5)


def test_te_srs():
    raster = burn(county(), "-te -80.6 36.7 -80 37.2 -te_srs EPSG:4326 -t_srs utm -tr 30 30")
    west, south, east, north = pyproj.Transformer.from_crs(
        4326, 26917, always_xy=True
    ).transform_bounds(-80.6, 36.7, -80, 37.2)
    assert (raster.transform[0], raster.transform[3]) == pytest.approx((west, north), abs=0.01)
    assert raster.band.shape == (round((north - south) / 30), round((east - west) / 30))


def test_like():
    template = burn(county(), "-t_srs EPSG:3857 -tr 500 400", output="template.tif")
    ours = burn("s.spt", "-like template.tif")
    assert (ours.code, ours.transform) == ("3857", template.transform)
    assert_same_cells(ours.cells, template.cells)


def test_layers_are_reprojected_each_from_its_own_crs_and_polygons_become_outlines(device):
    x, y = pyproj.Transformer.from_crs(4269, 26917, always_xy=True).transform(-80.3, 36.9)
    dataset = ogr.GetDriverByName("SPT").CreateDataSource("s.spt")
    add_layer(
        dataset,
        "areas",
        [
            f"POLYGON (({x - 900} {y - 900}, {x + 900} {y - 900}, {x + 900} {y + 900}, {x - 900} {y + 900}, {x - 900} {y - 900}))"
        ],
        "EPSG:26917",
    )
    add_layer(dataset, "places", ["POINT (-80.3 36.9)"], "EPSG:4269")
    del dataset
    band = burn("s.spt", "-ts 21 21", device).band
    assert (band[10, 10], band[10, 5], band[10, 0], np.count_nonzero(band)) == (255, 0, 255, 81)
    assert burn("s.spt", "-ts 21 21 -l areas", device).band[10, 5] == 255
    assert burn("s.spt", "-burn 1", device).band[300, 300] == 1


WORLD = "-te -180 -90 180 90 -tr 1 1"


def test_antimeridian(device):
    source = write_source("s.spt", ["LINESTRING (179.5 52.5, -179.5 52.5)"], "EPSG:4326")
    smeared = burn(source, f"-burn 1 {WORLD}", device)
    assert smeared.band.sum() == 360
    assert "-wrapdateline" in smeared.messages
    wrapped = burn(source, f"-burn 1 {WORLD} -wrapdateline", device)
    assert (wrapped.burned(), wrapped.messages) == ({(0, 37): 1, (359, 37): 1}, "")
    assert set(burn(source, "-te 170 50 190 55 -tr 1 1 -wrapdateline", device).burned()) == {
        (9, 2),
        (10, 2),
    }
    assert "-wrapdateline" in burn(source, "-t_srs EPSG:3857").messages
    mercator = burn(
        source, "-t_srs EPSG:3857 -te -20037508 0 20037508 2e7 -ts 360 1 -wrapdateline", device
    )
    assert set(mercator.burned()) == {(0, 0), (359, 0)}
    assert burn(source).messages == ""  # UTM has no seam there.


def test_longitudes_a_turn_apart_coincide(device):
    flags = "-t_srs EPSG:32601 -te 300000 5700000 600000 5900000 -tr 1000 1000"
    east, west = (
        burn(
            write_source(f"at{x}.spt", [f"LINESTRING ({x} 52, {x + 0.75} 53)"], "EPSG:4326"),
            flags,
            device,
        )
        for x in (182, -178)
    )
    assert east.band.any()
    assert_same_cells(east.cells, west.cells)


@pytest.mark.parametrize(
    ("crossing", "cut"),
    [
        (
            "POLYGON ((170 10, -170 10, -170 30, 170 30, 170 10), (175 15, -175 15, -175 25, 175 25, 175 15))",
            "MULTIPOLYGON (((170 10, 180 10, 180 15, 175 15, 175 25, 180 25, 180 30, 170 30, 170 10)), ((-170 10, -180 10, -180 15, -175 15, -175 25, -180 25, -180 30, -170 30, -170 10)))",
        ),
        (
            "POLYGON ((0 -70, 120 -70, -120 -70, 0 -70))",
            "POLYGON ((-180 -70, 180 -70, 180 -90, -180 -90, -180 -70))",
        ),
        ("MULTIPOINT (190.5 5.5, -200.5 7.5)", "MULTIPOINT (-169.5 5.5, 159.5 7.5)"),
    ],
)
def test_wrapdateline_for_polygons_and_points(crossing, cut, device):
    ours = burn(
        write_source("s.spt", [crossing], "EPSG:4326"), f"-burn 1 {WORLD} -wrapdateline", device
    )
    assert_same_cells(
        ours.cells, rasterize(write_source("cut.spt", [cut], "EPSG:4326"), f"-burn 1 {WORLD}").cells
    )


def test_wrapdateline_after_reprojection(device):
    source = write_source("s.spt", ["LINESTRING (250000 5820000, 340000 5820000)"], "EPSG:32601")
    assert set(burn(source, f"-t_srs EPSG:4326 {WORLD} -wrapdateline", device).burned()) == {
        (0, 37),
        (359, 37),
    }


def test_invert_is_the_complement_where_the_projection_crosses_the_antimeridian(device):
    square = "POLYGON ((-5e5 0, 5e5 0, 5e5 5e5, -5e5 5e5, -5e5 0))"
    source = write_source("s.spt", [square], "+proj=merc +lon_0=180 +datum=WGS84")
    flags = f"-burn 1 -t_srs EPSG:4326 {WORLD} -wrapdateline"
    inside = burn(source, flags, device).band
    assert 0 < inside.sum() < 50
    assert_same_cells(burn(source, f"-i {flags}", device).band, 1 - inside)


def test_plate_boundaries_that_cross_the_antimeridian(data, device):
    source = data / "misc/PB2002_unsplit.zip"
    assert "6 segments jump" in burn(source, WORLD, device).messages
    assert np.count_nonzero(burn(source, f"{WORLD} -wrapdateline", device).band, axis=1).max() < 120


def test_cog(device):
    expected = burn(county(), "-a r")
    ours = burn("s.spt", "-a r -of COG", device)
    assert gdal.Open("ours.tif").GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"
    assert (ours.transform, ours.code) == (expected.transform, "26917")
    assert_same_cells(ours.cells, expected.cells)
    assert not list(Path().glob(".*"))


def test_png_of_a_constant_has_the_same_cells():
    assert_same_cells(burn(county(), output="out.png").cells, burn("s.spt").cells)
    assert read_raster("out.png").code == "26917"


@pytest.mark.parametrize("mode", ["count", "length"])
def test_png_is_stretched(mode, data):
    flags = f"-merge {mode} -t_srs utm -tr 300 300"
    values, picture = (
        burn(data / FLOYD, flags).band,
        burn(data / FLOYD, flags, output="out.png").band,
    )
    assert np.array_equal(picture > 0, values > 0)
    greys = picture.ravel()[np.argsort(values.ravel())].astype(int)
    assert (np.diff(greys) >= 0).all()
    assert greys[-1] == 255
    assert 100 < np.median(greys[greys > 0]) < 200


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("-burn 1 -te -90 0 0 60 -tr 30 30", "-t_srs utm"),
        ("-burn 1 -a_srs EPSG:26917 -ts 9 9", "use -t_srs"),
        ("-t_srs utm -te -81 36 -80 38", "-te_srs"),
        ("-burn 1 -ts 10 10", "right or bottom edge"),
        ("-where n=0", "no feature"),
    ],
)
def test_classic_traps_are_named_with_their_remedy(flags, remedy):
    assert remedy in burn(county(), flags).messages


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-a nope", "fields are n, r"),
        ("-l nope", "layers are s"),
        ("-where nope=1", "nope"),
        ("-t_srs EPSG:0", "not a CRS"),
        ("-burn 1 -a n", "only one"),
        ("-tr 1,5 1,5", "point for decimals"),
        ("-tr 1 1 -ts 5 5", "either"),
        ("-tap", "needs -tr"),
        ("-window 0 0 5000 5", "beyond the grid"),
        ("-merge median", "one of last"),
        ("-ot Long", "Float64"),
        ("-b 2 -burn 1 -ts 5 5", "existing raster"),
        ("-update", "no such raster"),
        ("-frobnicate", "Unknown option"),
        ("-burn 1 -ts 2000000 2000000", "free space"),
        ("-t_srs utm -tr 1e-9 1e-9", "limit"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(flags, cause):
    assert cause in refusal("gdal_gpu_burn", *flags.split(), county(), "out.tif")
    assert sorted(path.name for path in Path().iterdir()) == ["s.pnt", "s.prt", "s.spt"]


@pytest.mark.parametrize(
    "flags", ["", "-t_srs EPSG:32617", "-t_srs EPSG:32617 -te 0 0 9 9 -tr 1 1"]
)
def test_a_wrong_crs_is_suspected_when_nothing_can_be_projected(flags):
    source = write_source("s.spt", ["LINESTRING (500000 4000000, 510000 4010000)"], "EPSG:4326")
    assert "-s_srs" in refusal("gdal_gpu_burn", *flags.split(), source, "out.tif")
    assert not Path("out.tif").exists()


def test_timing_help_and_version(device):
    stages = json.loads(
        run("gdal_gpu_burn", "-timing", "-device", device, county(), "out.tif").stdout
    )
    assert {"startup", "read", "load", "convert_and_render", "transfer", "write", "total"} < set(
        stages
    )
    assert (stages["device"], stages["transform"], stages["points"]) == (device, "native", 2)
    assert timing("s.spt", "-t_srs EPSG:4269")["transform"] == "none"
    assert "-wrapdateline" in run("gdal_gpu_burn", "--help").stdout
    assert gdal.__version__ in run("gdal_gpu_burn", "--version").stdout


def test_the_tool_needs_no_plugin():
    assert burn(county(), env={"GDAL_DRIVER_PATH": "disable"}).band.any()


def test_a_pacific_map_is_cut_where_it_is_torn():
    source = write_source("s.spt", ["LINESTRING (-31 10, -29 10)"], "EPSG:4326")
    flags = "-t_srs EPSG:3832 -te -21e6 0 21e6 2e6 -ts 420 20 -merge length"
    assert burn(source, flags).band.sum() == pytest.approx(6378137 * np.radians(2))
    assert burn(source, f"{flags} -wrapdateline").band.sum() == pytest.approx(
        6378137 * np.radians(2)
    )


def test_a_geographic_raster_across_the_antimeridian():
    source = write_source("s.spt", ["MULTIPOINT (175.5 -20.5, -175.5 -20.5)"], "EPSG:4326")
    assert set(burn(source, "-te 170 -21 -170 -20 -te_srs EPSG:4326 -tr 1 1").burned()) == {
        (5, 0),
        (14, 0),
    }
    assert set(burn(source, "-te 170 -21 190 -20 -tr 1 1").burned()) == {(5, 0), (14, 0)}


def test_features_on_the_far_side_stay_off_the_map():
    source = write_source("s.spt", [LINE, "LINESTRING (100 5, 110 -5)"], "EPSG:4326")
    flags = "-te -125 24 -66 50 -te_srs EPSG:4326"
    assert_same_cells(burn(source, flags).cells, burn(source, f"{flags} -where fid=0").cells)


def test_invert_without_layer_names_takes_all_layers_together():
    dataset = ogr.GetDriverByName("SPT").CreateDataSource("s.spt")
    for x in 0, 2:
        add_layer(dataset, f"at{x}", [f"POLYGON (({x} 0, {x + 1} 0, {x + 1} 1, {x} 1, {x} 0))"])
    del dataset
    assert burn("s.spt", "-i -te 0 0 4 1 -tr 1 1").band.tolist() == [[0, 255, 0, 255]]


def test_choices_that_would_hide_the_result():
    assert "-burn" in burn(county(), "-init 255").messages
    assert "transparency" in refusal("gdal_gpu_burn", "-by", "n=7,8", "s.spt", "out.png")


@pytest.mark.parametrize("wrap", ["", "-wrapdateline"])
def test_antarctica_stays_off_a_northern_map(wrap):
    coast = ",".join(f"{x} -70" for x in range(-180, 181, 20))
    land = f"POLYGON (({coast},180 -90,-180 -90,-180 -70))"
    flags = f"-t_srs EPSG:5070 -te -3e6 0 3e6 4e6 -ts 60 40 {wrap}"
    ours = burn(write_source("s.spt", [land], "EPSG:4326"), flags)
    assert not ours.band.any() and "nothing was burned" in ours.messages


@pytest.mark.parametrize(
    ("shape", "flags", "cause"),
    [
        ("POINT (-80.3 37)", "-merge length -te -81 36 -80 38", "points have no length"),
        (
            LINE,
            "-te 36 -81 38 -80 -te_srs EPSG:4326 -t_srs EPSG:4269",
            "longitude or easting first",
        ),
        ("POINT (10 10)", "-like like.tif", "and the source's are right"),
    ],
)
def test_a_blank_raster_names_its_likely_cause(shape, flags, cause):
    burn(county(), "-tr 0.1 0.1", output="like.tif")
    ours = burn(write_source("other.spt", [shape], "EPSG:4269"), flags)
    assert not ours.band.any() and cause in ours.messages
