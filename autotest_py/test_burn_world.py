"""World data on regional and torn maps, against each cell's centre taken back to the globe."""

import numpy as np
import pyproj
import pytest
from osgeo import gdal, ogr
from support import assert_same_cells, burn, rasterize, run, write_source

GEOS = "+proj=geos +h=35786023 +lon_0=-75 +sweep=x +datum=WGS84"
MAPS = {
    "north polar": ("EPSG:3413", (-6e6, -6e6, 6e6, 6e6)),
    "south polar": ("EPSG:3031", (-6e6, -6e6, 6e6, 6e6)),
    "equal-area conic": ("EPSG:5070", (-3e6, -1e6, 3e6, 4e6)),
    "conformal conic": ("EPSG:3347", (2e6, -1e6, 10e6, 7e6)),
    "UTM": ("EPSG:32651", (-1e6, 0, 2e6, 5e6)),
    "UTM south": ("EPSG:32721", (-1e6, 4e6, 2e6, 11e6)),
    "Pacific Mercator": ("EPSG:3832", (-20e6, -19e6, 20e6, 19e6)),
    "Pacific Equal Earth": ("EPSG:8859", (-18e6, -9e6, 18e6, 9e6)),
    "Pacific Mollweide": ("+proj=moll +lon_0=160 +datum=WGS84", (-19e6, -10e6, 19e6, 10e6)),
    "orthographic": ("+proj=ortho +lat_0=40 +lon_0=100 +R=6371000", (-7e6, -7e6, 7e6, 7e6)),
    "geostationary": (GEOS, (-6e6, -6e6, 6e6, 6e6)),
    "azimuthal": ("+proj=laea +lat_0=-30 +lon_0=-60 +datum=WGS84", (-13e6, -13e6, 13e6, 13e6)),
    "interrupted": ("+proj=igh +datum=WGS84", (-21e6, -9e6, 21e6, 9e6)),
    "0 to 360": ("EPSG:4326", (0, -90, 360, 90)),
}
STEP = 0.05  # Degrees, of the raster in which a longitude and latitude are looked up.


def box(west, south, east, north):
    corners = f"{west} {south},{east} {south},{east} {north},{west} {north},{west} {south}"
    shape = ogr.CreateGeometryFromWkt(f"POLYGON (({corners}))")
    shape.Segmentize(1)
    return shape


def grid(name):
    srs, extent = MAPS[name]
    return ["-t_srs", srs, "-te", *extent, "-ts", 200, 160]


@pytest.fixture(scope="module")
def world(data, tmp_path_factory):
    """Natural Earth's countries, numbered from 1, and GDAL's raster of them."""
    folder = tmp_path_factory.mktemp("world")
    source = ogr.Open(f"/vsizip/{data}/misc/naturalearth_lowres.zip")
    shapes = [feature.GetGeometryRef().Clone() for feature in source.GetLayer(0)]
    fields = {"n": (ogr.OFTInteger, range(1, len(shapes) + 1))}
    path = write_source(folder / "world.spt", shapes, "EPSG:4326", fields)
    flags = f"-a n -ot Byte -te -180 -90 180 90 -tr {STEP} {STEP}"
    return path, rasterize(path, flags, folder / "world.tif").band


def looked_up(raster, srs, countries):
    rows, columns = np.indices(raster.band.shape) + 0.5
    left, width, _, top, _, height = raster.transform
    x, y = left + columns * width, top + rows * height
    to_map = pyproj.Transformer.from_crs(4326, srs, always_xy=True)
    lon, lat = to_map.transform(x, y, direction="INVERSE")
    # Some inverses also answer for places that are not on the map.
    again = to_map.transform(lon, lat)
    on_globe = np.hypot(again[0] - x, again[1] - y) < width / 10
    lon, lat = np.where(on_globe, lon, 0), np.where(on_globe, lat, 0)
    row = np.minimum((90 - lat) / STEP, len(countries) - 1).astype(int)
    return np.where(on_globe, countries[row, ((lon + 180) % 360 / STEP).astype(int)], 0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", MAPS)
def test_countries(world, name, device):
    ours = burn(world[0], ["-a", "n", *grid(name)], device)
    expected = looked_up(ours, MAPS[name][0], world[1])
    assert np.count_nonzero(expected) > 2000 and ours.messages == ""
    assert np.mean(ours.band != expected) < 0.01


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["equal-area conic", "geostationary", "0 to 360"])
def test_countries_that_are_stored_projected(world, name):
    run("ogr2ogr", "-t_srs", "EPSG:4087", "flat.gpkg", world[0])
    ours = burn("flat.gpkg", ["-a", "n", *grid(name)])
    assert np.mean(ours.band != looked_up(ours, MAPS[name][0], world[1])) < 0.01


@pytest.mark.parametrize("mode", ["-a n -at", "-merge length", "-merge count"])
@pytest.mark.parametrize("name", ["geostationary", "Pacific Mercator", "0 to 360"])
def test_windows_and_blocks_change_nothing(world, name, mode, device):
    flags = [*mode.split(), *grid(name)]
    whole = burn(world[0], flags).band
    run("gdal_spt_merge", "-lco", "BLOCK_POINTS=50", "small.spt", world[0])
    part = burn("small.spt", [*flags, "-window", 3, 20, 110, 90], device).band
    assert_same_cells(part, whole[20:110, 3:113])


def test_features_clear_of_the_tear_keep_gdals_pixels(world):
    flags = ["-a", "n", *grid("equal-area conic")]
    ours = burn(world[0], flags)
    blank = gdal.Translate("theirs.tif", "ours.tif", options="-scale 0 255 0 0")
    del blank
    theirs = rasterize(world[0], ["-a", "n", "-where", "n IN (4, 5, 28)"], fresh=False).band
    assert theirs.any()
    assert_same_cells(np.where(np.isin(ours.band, (4, 5, 28)), ours.band, 0), theirs)


@pytest.mark.parametrize("name", ["Pacific Mercator", "0 to 360"])
def test_a_cut_adds_no_length(name):
    source = write_source("s.spt", [box(-40, 0, 10, 10)], "EPSG:4326")
    centred = (
        "EPSG:3395 -te -2e7 -2e7 2e7 2e7" if "Mercator" in name else "EPSG:4326 -te -90 -9 90 19"
    )
    expected = burn(source, f"-merge length -t_srs {centred} -ts 200 160").band.sum()
    extent = ["-te", -21e6, -2e7, 21e6, 2e7] if "Mercator" in name else []
    ours = burn(source, ["-merge", "length", *grid(name), *extent])
    assert ours.band.sum() == pytest.approx(expected, rel=1e-5)


def test_longitudes_from_0_to_360_on_the_usual_grid(device):
    source = write_source("s.spt", [box(170, 0, 200, 10), "POINT (300.5 40.5)"], "EPSG:4326")
    ours = burn(source, "-burn 1 -merge last -te -180 -90 180 90 -tr 1 1", device)
    assert (ours.band[80:90, :20].sum(), ours.band[80:90, 350:].sum()) == (200, 100)
    assert (ours.band[49, 120], ours.band.sum(), ours.messages) == (1, 301, "")


def test_a_box_of_four_corners_keeps_its_side_of_the_globe():
    wide = "POLYGON ((-170 0, 170 0, 170 10, -170 10, -170 0))"
    ours = burn(
        write_source("s.spt", [wide], "EPSG:4326"), "-t_srs EPSG:4326 -te 0 0 360 10 -tr 1 1"
    )
    assert np.flatnonzero(ours.band[5] == 0).tolist() == list(range(170, 190))


def test_a_polar_cap_of_four_corners():
    cap = write_source("s.spt", ["POLYGON ((-180 80,180 80,180 90,-180 90,-180 80))"], "EPSG:4326")
    ours = burn(cap, "-burn 1 -t_srs EPSG:3413 -te -2e6 -2e6 2e6 2e6 -tr 1e4 1e4")
    radius = np.hypot(*pyproj.Proj("EPSG:3413")(0, 80)) / 1e4
    assert ours.band.sum() == pytest.approx(np.pi * radius**2, rel=2e-3)


def test_web_mercator_stops_at_its_square(world):
    ours = burn(world[0], "-t_srs EPSG:3857")
    bottom = ours.transform[3] + len(ours.band) * ours.transform[5]
    assert bottom == pytest.approx(-20037508, abs=ours.transform[1])
    assert ours.band[-2].mean() > 200


@pytest.mark.parametrize(
    ("shape", "srs", "extent", "is_affected"),
    [
        (box(-40, 0, -20, 10), "EPSG:3832", (0, 0, 1e6, 1e6), True),
        (box(-40, 0, -20, 10), "EPSG:3832", (0, 3e6, 1e6, 4e6), False),
        (box(190, 0, 200, 10), "EPSG:4326", (-175, 0, -165, 10), True),
        (box(190, 0, 200, 10), "EPSG:4326", (0, 0, 10, 10), False),
        ("LINESTRING (179 50, -179 50)", "EPSG:3857", (0, 6e6, 1e6, 7e6), True),
        ("LINESTRING (179 50, -179 50)", "EPSG:3857", (0, 0, 1e6, 1e6), False),
        (box(170, 0, 180 + 6e-14, 10), "EPSG:3857", (-21e6, 0, 21e6, 2e6), False),
    ],
)
def test_gdals_command_lines_keep_its_pixels_and_say_where_they_are_wrong(
    shape, srs, extent, is_affected
):
    source = write_source("s.spt", [shape], "EPSG:4326")
    left, bottom, right, top = extent
    for name in "ours.tif", "theirs.tif":
        place = "-a_srs", srs, "-a_ullr", left, top, right, bottom
        run("gdal_create", "-outsize", 50, 50, *place, name)
    said = run("gdal_gpu_burn", "-burn", 1, source, "ours.tif").stderr
    assert ("-wrapdateline" in said) == is_affected
    assert_same_cells(
        gdal.Open("ours.tif").ReadAsArray(), rasterize(source, "-burn 1", fresh=False).band
    )


@pytest.mark.parametrize("bottom", [-90, -85.06])
@pytest.mark.parametrize("name", ["equal-area conic", "Pacific Equal Earth", "south polar"])
@pytest.mark.parametrize("halves", [[(-170, -10)], [(-180, 0), (0, 180)]])
def test_a_ring_along_a_pole_stays_there(halves, name, bottom, device):
    shapes = []
    for west, east in halves:
        coast = [f"{x} -60" for x in range(east, west - 1, -1)]
        down = [f"{west} {y}" for y in range(-61, -85, -1)]
        up = [f"{east} {y}" for y in range(-84, -59)]
        ring = [*coast, *down, f"{west} {bottom}", f"{east} {bottom}", *up]
        shapes.append(f"POLYGON (({','.join(ring)}))")
    ours = burn(write_source("s.spt", shapes, "EPSG:4326"), ["-burn", 1, *grid(name)], device)
    globe = np.zeros((round(180 / STEP), round(360 / STEP)), np.uint8)
    for west, east in halves:
        rows = slice(round(150 / STEP), round((90 - bottom) / STEP))
        globe[rows, round((west + 180) / STEP) : round((east + 180) / STEP)] = 1
    with np.errstate(invalid="ignore"):
        assert np.mean(ours.band != looked_up(ours, MAPS[name][0], globe)) < 0.01
