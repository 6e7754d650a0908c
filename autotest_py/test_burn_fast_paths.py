"""Estimated pixels, runs and charts give the pixels of the plain ways."""

from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapes
from osgeo import ogr
from support import assert_same_cells, burn, rasterize_like, refusal, run, timing, write_source

EXACT = {"SPT_ESTIMATE": "NO"}
SIDE = 200  # Pixels.
# The longitude and latitude of the grid's corner, and the size of a pixel.
PLACES = {
    "EPSG:4326": (-3, 52, 2**-12),
    "EPSG:32615": (-120, 47, 30),
    "EPSG:5070": (-80, 27, 0.5),
    "EPSG:3413": (100, 86, 10),
    "EPSG:8857": (140, -35, 25),
    "EPSG:27700": (-3, 54, 7),
}


def beside_edges(target, digits):
    """Longitudes and latitudes on, and ever nearer to, the edges of pixels. Also the grid."""
    longitude, latitude, pixel = PLACES[target]
    to_map = pyproj.Transformer.from_crs(4326, target, always_xy=True)
    corner = np.floor(np.array(to_map.transform(longitude, latitude)) / pixel) * pixel
    random = np.random.default_rng(1)
    nudges = random.choice([-1, 0, 1], (6000, 2)) * 10 ** random.uniform(-9, -1, (6000, 2))
    wanted = corner + (random.integers(0, SIDE + 1, (6000, 2)) + nudges) * pixel
    # A datum shift does not quite undo its inverse, so the miss is taken off again.
    aim = wanted.copy()
    for _ in range(2):
        degrees = np.column_stack(to_map.transform(*aim.T, direction="INVERSE"))
        aim -= np.column_stack(to_map.transform(*degrees.T)) - wanted
    grid = "-t_srs", target, "-te", *corner, *(corner + SIDE * pixel), "-ts", SIDE, SIDE
    return degrees.round(digits).tolist() if digits else degrees.tolist(), grid


@pytest.mark.parametrize("digits", [None, 8, 9])
@pytest.mark.parametrize("target", PLACES)
def test_vertices_on_and_beside_the_edges_of_pixels(target, digits, device):
    degrees, grid = beside_edges(target, digits)
    points = write_source("p.spt", [f"POINT ({x!r} {y!r})" for x, y in degrees], "EPSG:4326")
    stubs = [f"LINESTRING ({x!r} {y!r},{x!r} {y!r})" for x, y in degrees]
    lines = write_source("l.spt", stubs, "EPSG:4326")

    for source, flags in (points, [*grid, "-merge", "count"]), (lines, grid):
        stages = timing(source, [*flags, "-device", "cpu"])
        assert stages["points_by_estimate"] == stages["points"] >= len(degrees)
        assert_same_cells(burn(source, flags, device).cells, burn(source, flags, env=EXACT).cells)


@pytest.mark.parametrize("mode", ["", "-merge count", "-3d"])
def test_a_small_window_of_lines_beside_the_edges_of_pixels(mode, device):
    """The estimates of segments that pass clear of it are not settled."""
    degrees, grid = beside_edges("EPSG:8857", None)
    paths = [",".join(f"{x!r} {y!r} {x}" for x, y in degrees[i : i + 3]) for i in range(0, 6000, 3)]
    lines = write_source("l.spt", [f"LINESTRING Z ({path})" for path in paths], "EPSG:4326")
    whole = burn(lines, [*grid, *mode.split()], env=EXACT).band
    for left, top in (0, 0), (SIDE // 2, SIDE // 3), (SIDE - 40, 7):
        ours = burn(lines, [*grid, *mode.split(), "-window", left, top, 40, 30], device)
        assert_same_cells(ours.band, whole[top : top + 30, left : left + 40])


@pytest.mark.parametrize("encoding", ["RAW", "PACKED"])
@pytest.mark.parametrize("mode", ["", "-where k=1", "-a k", "-3d", "-merge count", "-by k"])
def test_estimates_of_lines_of_every_length(mode, encoding, device):
    """Some have one point, and some leap over many pixels or leave the grid."""
    random = np.random.default_rng(2)
    lines = []
    for size in random.integers(1 if mode == "" else 2, 9, 900):
        steps = random.normal(0, 10 ** random.uniform(-5, -2), (size, 2)).cumsum(axis=0)
        path = (random.uniform((-93, 40), (-92.8, 40.2)) + steps).round(6)
        lines.append(f"LINESTRING Z ({','.join(f'{x} {y} {x * y}' for x, y in path)})")
    fields = {"k": (ogr.OFTInteger, random.integers(0, 3, len(lines)).tolist())}
    source = write_source("s.spt", lines, "EPSG:4269", fields, [f"ENCODING={encoding}"])
    flags = f"{mode} -t_srs utm -te -92.97 40.03 -92.83 40.17 -te_srs EPSG:4269 -ts 700 900"
    assert timing(source, f"{flags} -device cpu")["points_by_estimate"] > 1000
    assert_same_cells(burn(source, flags, device).cells, burn(source, flags, env=EXACT).cells)


def test_a_vertex_that_is_no_number_among_estimated_ones(device):
    line = ogr.Geometry(ogr.wkbLineString)
    for i in range(3000):
        line.AddPoint_2D(np.nan if i == 1500 else i / 30, 50 + 40 * np.sin(i / 100))
    source = write_source("s.spt", [line])
    flags = "-te 0 0 100 100 -ts 300 300"
    ours, exact = burn(source, flags, device), burn(source, flags, env=EXACT)
    assert_same_cells(ours.cells, exact.cells)
    assert (
        "1 vertex" in exact.messages and exact.messages.removeprefix("Warning 1: ") in ours.messages
    )


@pytest.mark.parametrize("target", ["EPSG:8857", "ESRI:54009", "EPSG:26715"])
def test_charts_give_gdals_pixels(target, nation, device):
    flags = f"-t_srs {target}"
    stages = timing(nation, f"{flags} -device cpu")
    assert stages["points_by_estimate"] + stages["points_by_charts"] > 0.7 * stages["points"]
    ours = burn(nation, flags, device)
    assert_same_cells(ours.cells, rasterize_like(nation, "-burn 255", "ours.tif").cells)
    lengths = f"{flags} -merge length"
    assert_same_cells(burn(nation, f"{lengths} -wm 8", device).cells, burn(nation, lengths).cells)


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    geometries = shapes.many(shapes.polygon, 40, 1, z=True) + shapes.many(
        shapes.mixed, 60, 3, z=True
    )
    values = np.random.default_rng(4).normal(0, 100, len(geometries))
    values[[5, 17, 30]] = np.nan, np.inf, -np.inf
    fields = {
        "v": (ogr.OFTReal, values.tolist()),
        "k": (ogr.OFTInteger, [i % 3 for i in range(len(values))]),
    }
    path = tmp_path_factory.mktemp("mixture") / "s.spt"
    return write_source(path, geometries, None, fields, ["BLOCK_POINTS=100"])


@pytest.mark.parametrize(
    "mode",
    [
        "-burn 7",
        "-a v -at",
        "-a v -add -init 0.5",
        "-3d -at -add",
        "-3d",
        *(f"-a v -merge {mode}" for mode in ("first", "min", "max", "mean", "sum", "length")),
        "-by k -merge count",
        "-by k -a k -ot Int16",
    ],
)
def test_runs_give_the_cells_of_canvases(mode, mixture):
    flags = f"{mode} -te 0 0 40 28 -ts 600 420"
    expected = burn(mixture, flags, env={"SPT_BINNING": "NO"}).cells
    for more, env in [
        ("-threads 1", {}),
        ("-threads 16", {"SPT_BINNING": "YES"}),
        ("-threads 3 -wm 1", {"SPT_BINNING": "YES", "SPT_RUN_BYTES": "20000"}),
    ]:
        assert_same_cells(burn(mixture, f"{flags} {more}", env=env).cells, expected)


@pytest.mark.parametrize("mode", ["-add", "-merge min", "-merge first"])
def test_runs_onto_an_existing_raster(mode, mixture):
    results = []
    for binning in "NO", "YES":
        burn(mixture, "-a k -at -te 0 0 40 28 -ts 300 210")
        flags = "-update", "-a", "k", *mode.split(), "--config", "SPT_BINNING", binning
        run("gdal_gpu_burn", *flags, mixture, "ours.tif")
        results.append(Path("ours.tif").read_bytes())
    assert results[0] == results[1]


def test_one_block_of_polygons_is_shared_among_threads():
    discs = [ogr.CreateGeometryFromWkt(f"POINT ({i * 9} {i * 7})").Buffer(300) for i in range(99)]
    source = write_source("s.spt", discs, fields={"k": (ogr.OFTInteger, range(99))})
    flags = "-a k -add -te 0 0 1000 1000 -ts 1000 1000"
    ours = burn(source, f"{flags} -threads 4")
    assert_same_cells(ours.cells, rasterize_like(source, "-a k -add", "ours.tif").cells)
    assert (
        timing(source, f"{flags} -threads 4")["points"]
        == timing(source, f"{flags} -threads 1")["points"]
    )


def test_scattered_points_are_read_once():
    spots = np.random.default_rng(5).uniform(0, 3000, (5000, 2))
    source = write_source(
        "s.spt", [f"POINT ({x} {y})" for x, y in spots], options=["BLOCK_POINTS=500"]
    )
    stages = timing(source, "-te 0 0 3000 3000 -ts 3000 3000 -wm 2 -device cpu")
    assert stages["tiles"] > 10 and stages["blocks"] == 10


@pytest.mark.parametrize("threads", [1, 8])
def test_the_points_of_rejected_blocks_are_not_read(threads):
    lines = [f"LINESTRING ({i} 0,{i} 9)" for i in range(10)]
    fields = {"k": (ogr.OFTInteger, range(10))}
    write_source("s.spt", lines, None, fields, ["BLOCK_POINTS=2", "ENCODING=RAW"])
    damaged = bytearray(Path("s.pnt").read_bytes())
    damaged[-1] ^= 1
    Path("s.pnt").write_bytes(damaged)
    assert "checksum" in refusal("gdal_gpu_burn", "s.spt", "all.tif")
    assert burn("s.spt", f"-where k<9 -te 0 0 10 9 -tr 1 1 -threads {threads}").band[:, :9].all()
