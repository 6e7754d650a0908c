"""The pictures of gdal_gpu_map, and gdal_spt.draw_map."""

import json
from pathlib import Path

import gdal_spt
import numpy as np
import pytest
import shapes
from exact_areas import distances, valid_polygon
from map_support import cells_of, colour_at, draw
from osgeo import gdal, ogr
from shapes import GRID
from support import assert_same_cells, burn, peak_megabytes, read_raster, refusal, run, write_source

CLEAR = f"{GRID} -background transparent"
BACKGROUND = "0c1016"


def opacity(raster):
    return raster.cells[3] / 255


def stripes(name="in.spt"):
    """Lines through the centres of rows 4, 12 and 20."""
    lines = [f"LINESTRING (0 {27.5 - row}, 40 {27.5 - row})" for row in (4, 12, 20)]
    fields = {
        "kind": (ogr.OFTString, ["road", "river", "road"]),
        "n": (ogr.OFTReal, [0, 10, None]),
        "w": (ogr.OFTReal, [3, 5, None]),
    }
    return write_source(name, lines, None, fields)


def stripe_colours(raster):
    return [colour_at(raster, 20, row) for row in (4, 12, 20)]


def assorted(order=slice(None), options=()):
    features = shapes.many(shapes.mixed, 150, 3)
    fields = {"k": (ogr.OFTInteger, [i % 5 for i in range(len(features))][order])}
    Path("in.spt").unlink(missing_ok=True)
    return write_source("in.spt", features[order], None, fields, options)


@pytest.mark.parametrize("width", [2, 3.5, 12])
@pytest.mark.parametrize(
    "wkt",
    [
        "LINESTRING (-3 5.2, 17.3 19.9, 31.1 6.4)",
        "LINESTRING ("
        + ", ".join(f"{20 + 9 * np.cos(t)} {14 + 9 * np.sin(t)}" for t in np.arange(0, 5, 0.02))
        + ")",
        "MULTIPOINT (10.3 11.8, 39.9 28.4)",
    ],
    ids=["long", "short", "points"],
)
def test_a_wide_edge_fades_over_one_pixel(wkt, width, device):
    ours = draw(write_source("in.spt", [wkt]), f"{CLEAR} -width {width}px -size {width}", device)
    expected = np.clip((width + 1) / 2 - distances(wkt, ours), 0, 1)
    # A short segment is drawn at its middle, which is placed to an eighth of a pixel. Each of these
    # moves the arc's ends by up to 0.09 pixels.
    assert np.abs(opacity(ours) - expected).max() < (0.18 if len(wkt) > 100 else 0.09)


@pytest.mark.parametrize("degrees", [0, 7, 30, 45, 88])
@pytest.mark.parametrize("vertices", [2, 300])
@pytest.mark.parametrize("width", [1, 0.5])
def test_a_thin_line_has_the_same_weight_at_any_angle(degrees, vertices, width, device):
    along = np.linspace(0, 20, vertices)[:, None]
    points = (4.3, 3.9) + along * (np.cos(np.radians(degrees)), np.sin(np.radians(degrees)))
    wkt = f"LINESTRING ({', '.join(f'{x} {y}' for x, y in points)})"
    ours = draw(write_source("in.spt", [wkt]), f"{CLEAR} -width {width}px", device)
    assert opacity(ours).sum() == pytest.approx(20 * width, rel=0.02)
    assert not opacity(ours)[distances(wkt, ours) > 1.5].any()


def test_a_fill_follows_the_exact_cover(device):
    for wkt in shapes.many(valid_polygon, 4, 1):
        source = write_source("in.gpkg", [wkt])
        ours = opacity(draw(source, f"{CLEAR} -outline none -fill 1", device))
        exact = burn(source, f"{GRID} -merge coverage").band
        assert np.abs(ours - exact).max() < 0.35 and np.abs(ours - exact).mean() < 0.01
        source.unlink()


def test_a_crowded_map_shades_by_density(device):
    random = np.random.default_rng(1)
    bands = [random.uniform((10 * i, 0), (10 * i + 10, 28), (500 * 4**i, 2)) for i in range(4)]
    points = [f"MULTIPOINT ({', '.join(f'{x} {y}' for x, y in band)})" for band in bands]
    source = write_source("in.spt", [point for _ in range(2) for point in points])
    for flags, sign in ("", 1), ("-ramp magma", 1), ("-background light", -1):
        cells = draw(source, f"{GRID} {flags}", device).cells
        means = [cells[:, 2:-2, 10 * i + 2 : 10 * i + 8].mean() for i in range(4)]
        assert (sign * np.diff(means) > 5).all(), means


STYLES = ["", "-by k", "-a k -width 2.5px -size 5", "-ramp viridis -fill 0", "-by k -width 1.5"]


@pytest.mark.parametrize("style", STYLES)
def test_devices_threads_pieces_and_windows_change_no_pixel(style, device):
    source = assorted(options=["BLOCK_POINTS=64"])
    flags = f"-te 0 0 40 28 -ts 600 420 {style}"
    whole = draw(source, f"{flags} -threads 1").cells
    assert len(np.unique(whole)) > 50
    assert_same_cells(draw(source, f"{flags} -threads 3 -wm 16", device).cells, whole)
    window = draw(source, f"{flags} -window 301 77 150 201", device)
    assert_same_cells(window.cells, whole[:, 77:278, 301:451])


@pytest.mark.parametrize("crs", ["utm", "EPSG:3857", "EPSG:8857", "EPSG:26715"])
def test_many_threads_and_either_device_draw_one_nation(nation, crs, device):
    flags = f"-t_srs {crs} -ts 700 500 -by MTFCC"
    assert_same_cells(
        draw(nation, f"{flags} -threads 4", device).cells, draw(nation, f"{flags} -threads 1").cells
    )


def test_the_order_of_lines_changes_no_pixel():
    lines = shapes.many(shapes.line, 60, 2)
    pictures = []
    for step in 1, -1:
        fields = {"k": (ogr.OFTInteger, [i % 2 for i in range(60)][::step])}
        source = write_source(f"in{step}.spt", lines[::step], None, fields)
        pictures.append(draw(source, f"{GRID} -by k -width 0=2px").cells)
    assert_same_cells(*pictures)


@pytest.mark.parametrize(
    ("flags", "colours"),
    [
        ("-color #f80", ["ff8800"] * 3),
        ("-by kind -color river=#0000ff -colour #102030", ["102030", "0000ff", "102030"]),
        ("-by kind=river -color #ffffff", [BACKGROUND, "ffffff", BACKGROUND]),
        ("-color in=#00ff00 -where n=10", [BACKGROUND, "00ff00", BACKGROUND]),
        ("-a n -ramp #ff0000,#0000ff", ["ff0000", "0000ff", "808080"]),
        ("-a n -ramp #000000,#0000c8 -range 0 20", ["000000", "000064", "808080"]),
        ("-a n", ["440154", "fde725", "808080"]),  # Matplotlib's ends of viridis.
        ("-a n -ramp viridis_r", ["fde725", "440154", "808080"]),
    ],
)
@pytest.mark.parametrize("name", ["in.spt", "in.gpkg"])
def test_colours(flags, colours, name):
    assert stripe_colours(draw(stripes(name), f"{GRID} {flags}")) == colours


@pytest.mark.parametrize(
    ("flags", "widths"),
    [
        ("-width 3", [3, 3, 3]),
        ("-by kind -width 1px -width river=5px", [1, 5, 1]),
        ("-width w", [3, 5, 2]),
    ],
)
def test_widths(flags, widths, device):
    column = opacity(draw(stripes(), f"{CLEAR} {flags}", device))[:, 20]
    assert [column[row - 4 : row + 4].sum() for row in (4, 12, 20)] == pytest.approx(
        widths, abs=0.6
    )


def test_features_without_a_class_are_grey():
    ours = draw(stripes(), f"{GRID} -by n -color 0=#ff0000 -color 10=#0000ff")
    assert stripe_colours(ours) == ["ff0000", "0000ff", "808080"]


def test_a_field_that_is_mostly_null_has_a_ramp():
    points = [f"POINT ({i % 40}.5 {i // 40}.5)" for i in range(1000)]
    fields = {"n": (ogr.OFTReal, [0, 1] + [None] * 998)}
    source = write_source("in.spt", points, None, fields, ["BLOCK_POINTS=2"])
    ours = draw(source, f"{GRID} -a n -size 1 -ramp #ff0000,#0000ff")
    assert [colour_at(ours, x, 27) for x in (0, 1)] == ["ff0000", "0000ff"]


def test_a_crowd_of_points_favours_no_colour(device):
    spots = np.random.default_rng(1).uniform(0, 40, (6000, 2))
    fields = {"k": (ogr.OFTInteger, [0, 1] * 3000)}
    source = write_source("in.spt", [f"POINT ({x} {y})" for x, y in spots], None, fields)
    flags = "-te 0 0 40 40 -ts 200 200 -by k -color 0=#ff0000 -color 1=#0000ff -size 7"
    red, _, blue = draw(source, flags, device).cells
    assert 0.35 < (red > blue).mean() < 0.65


def test_a_jump_across_the_antimeridian_is_warned_of():
    source = write_source("in.spt", ["LINESTRING (170 0, 179 1, -179 2, -170 3)"], "EPSG:4326")
    assert "-wrapdateline" in draw(source, "-t_srs EPSG:8857 -ts 90 60").messages


def test_metres_are_those_of_the_ground_in_web_mercator():
    source = write_source("in.spt", ["LINESTRING (10 60, 10.01 60)"], "EPSG:4326")
    ours = draw(source, "-t_srs EPSG:3857 -tr 10 10 -width 50 -background transparent")
    assert opacity(ours)[:, 60].sum() == pytest.approx(10, rel=0.01)


def test_fills_outlines_and_backgrounds():
    source = write_source("in.spt", ["POLYGON ((5.5 5.5, 30.5 5.5, 30.5 20.5, 5.5 20.5, 5.5 5.5))"])
    ours = draw(source, f"{GRID} -color #0000c8 -fill 0.5 -outline #ff0000 -background #640000")
    assert [colour_at(ours, x, 14) for x in (1, 5, 15)] == ["640000", "ff0000", "320064"]
    assert colour_at(draw(source, f"{CLEAR} -fill 0"), 15, 14).endswith("00")


def test_a_style_in_a_file_is_its_flags_and_flags_win():
    style = {"by": "kind", "colour": {"river": "#0000ff"}, "width": "2px", "background": "light"}
    Path("s.json").write_text(json.dumps(style, indent=1), "utf-8-sig", newline="\r\n")
    flags = f"{GRID} -by kind -color river=#0000ff -width 2px -background dark"
    ours = draw(stripes(), f"{GRID} -background dark -style s.json")
    assert_same_cells(ours.cells, draw("in.spt", flags).cells)


def test_a_picture_is_georeferenced_and_not_stretched():
    source = write_source("in.spt", ["LINESTRING (5e5 4e6, 5.1e5 4.001e6)"], "EPSG:32617")
    for output in "map.png", "map.tif", "map.jpg":
        ours = draw(source, "-ts 300 200", output=output)
        assert ours.cells.shape == (3, 200, 300) and ours.code == "32617"
        assert ours.transform[1] == pytest.approx(-ours.transform[5])
    draw(source, "-background transparent")
    bands = gdal.Info("map.tif", format="json")["bands"]
    assert [band["colorInterpretation"] for band in bands] == ["Red", "Green", "Blue", "Alpha"]


def test_a_large_picture_needs_little_memory():
    command = "gdal_gpu_map", "-overwrite", "-device", "cpu", "-wm", 64, assorted(), "map.tif"
    assert peak_megabytes(*command, "-ts", 6000, 5000) < peak_megabytes(*command, "-ts", 9, 9) + 100


def test_a_legend_shows_each_class_in_a_corner():
    flags = "-te 0 0 40 28 -ts 400 280 -by kind -color river=#0000ff -color road=#ff0000"
    plain, ours = draw(stripes(), flags).cells, draw("in.spt", f"{flags} -legend").cells
    assert_same_cells(ours[:, :, 120:], plain[:, :, 120:])
    colours = {bytes(pixel).hex() for pixel in ours[:, 210:, :120].reshape(3, -1).T}
    assert {"0000ff", "ff0000"} < colours and len(colours) > 30  # The rest are those of letters.


def test_an_empty_map_is_warned_of():
    assert "the map is empty" in draw(stripes(), "-te 100 100 110 110 -ts 9 9").messages


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-color grene", "'grene'"),
        ("-by kind -color raod=red", "no class or layer 'raod'. The map has river, road"),
        ("-by kind -ramp magma", "Give one of them"),
        ("-a kind", "use -by"),
        ("-a n -range 3 1", "MIN below MAX"),
        ("-width 300px", "limit of 256 pixels"),
        ("-fill 30", "from 0 to 1"),
        ("-port 80", "need -serve"),
        ("-style bad.json", "bad.json: a style has no 'colors'"),
        ("-style in.spt", "in.spt must be a JSON object"),
        ("-style none.json", "none.json: cannot read"),
        ("-legend --config SPT_FONT in.spt", "in.spt is no font"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_lost(flags, message):
    Path("bad.json").write_text('{"colors": "red"}')
    run("gdal_gpu_map", stripes(), "map.png", "-ts", 9, 9)
    before = Path("map.png").read_bytes()
    assert message in refusal("gdal_gpu_map", "-overwrite", *flags.split(), "in.spt", "map.png")
    assert Path("map.png").read_bytes() == before


def test_a_forgotten_output_is_not_the_last_source():
    before = stripes("b.gpkg").read_bytes()
    assert "add one" in refusal("gdal_gpu_map", "-overwrite", stripes(), "b.gpkg")
    assert Path("b.gpkg").read_bytes() == before


def test_python_draws_the_tools_picture():
    expected = draw(stripes(), f"{GRID} -by kind -color river=#0000ff -width road=3px").cells
    options = {"te": (0, 0, 40, 28), "ts": (40, 28), "by": "kind"}
    options |= {"color": {"river": "#0000ff"}, "width": {"road": "3px"}}
    picture = gdal_spt.draw_map("in.spt", **options)
    assert_same_cells(cells_of(picture._repr_png_()), expected)
    assert_same_cells(np.asarray(picture), np.moveaxis(expected, 0, -1))
    assert picture.raster.x[0] == 0.5
    assert gdal_spt.draw_map("in.spt", "map.png", **options) is None
    assert_same_cells(read_raster("map.png").cells, expected)
    with pytest.raises(gdal_spt.UsageError, match="grene"):
        gdal_spt.draw_map("in.spt", color="grene")


def test_python_draws_a_frame():
    geopandas = pytest.importorskip("geopandas")
    lines = geopandas.GeoSeries.from_wkt([f"LINESTRING (0 {y}, 40 {y})" for y in (23.5, 15.5)])
    frame = geopandas.GeoDataFrame({"n": [0.0, 10.0]}, geometry=lines)
    for values in "n", [0, 10]:
        picture = gdal_spt.draw_map(
            frame, a=values, ramp=["#ff0000", "#0000ff"], te=(0, 0, 40, 28), ts=(40, 28)
        )
        assert np.asarray(picture)[[4, 12], 20].tolist() == [[255, 0, 0], [0, 0, 255]]
