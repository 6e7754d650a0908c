"""The pixels do not depend on how the work is divided."""

import numpy as np
import pytest
import shapes
from osgeo import gdal, ogr
from support import (
    assert_same_cells,
    burn,
    peak_megabytes,
    rasterize_like,
    read_raster,
    run,
    timing,
    write_source,
)

MODES = [
    "-burn 7",
    "-a v",
    "-a v -add",
    "-a v -at",
    "-a v -at -add",
    "-3d",
    "-3d -at -add",
    *(f"-a v -merge {mode}" for mode in ("first", "min", "max", "mean", "count", "length")),
    "-by k -merge count",
    "-i -burn 1",
]
# Ten times finer than the shapes' lattice, so that segments are long and still meet pixel corners.
GRID = "-te 0 0 40 28 -ts 400 280"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    geometries = (
        shapes.many(shapes.polygon, 15, 1, z=True)
        + shapes.many(shapes.line, 400, 2, z=True)
        + shapes.many(shapes.mixed, 12, 3, z=True)
    )
    values = np.random.default_rng(4).normal(0, 100, len(geometries))
    fields = {
        "v": (ogr.OFTReal, values.tolist()),
        "k": (ogr.OFTInteger, [i % 3 for i in range(len(values))]),
    }
    return (
        write_source(folder / "whole.spt", geometries, None, fields, ["ENCODING=RAW"]),
        write_source(folder / "small_blocks.spt", geometries, None, fields, ["BLOCK_POINTS=50"]),
    )


@pytest.mark.parametrize("mode", MODES)
def test_devices_threads_sections_tiles_and_buffers(mode, sources, device):
    expected = burn(sources[0], f"{mode} {GRID} -threads 1").cells
    tiny = {
        "SPT_SECTION_BYTES": "3000",
        "SPT_MARKS": "2000",
        "SPT_GPU_RING_BYTES": "4096",
        "SPT_GPU_BATCH_BYTES": "20000",
        "SPT_GPU_QUEUE_SEGMENTS": "3",
    }
    for source, flags, env in [
        (sources[0], "-threads 2", {}),
        (sources[1], "-threads 5", tiny),
        (sources[1], "-threads 3 -wm 1", {}),
    ]:
        assert_same_cells(burn(source, f"{mode} {GRID} {flags}", device, env=env).cells, expected)


@pytest.mark.parametrize("mode", MODES)
def test_windows_put_together_equal_the_whole(mode, sources, device):
    whole = burn(sources[0], f"{mode} {GRID} -ot Float64")
    for x, y, width, height in [(0, 0, 400, 101), (0, 101, 133, 179), (133, 101, 267, 179)]:
        part = burn(
            sources[1], f"{mode} {GRID} -ot Float64 -window {x} {y} {width} {height}", device
        )
        expected = whole.cells[:, y : y + height, x : x + width]
        assert_same_cells(part.cells, expected)
        assert part.transform == pytest.approx((x / 10, 0.1, 0, 28 - y / 10, 0, -0.1))


@pytest.mark.parametrize(
    "mode",
    ["", "-t_srs EPSG:5070", "-a LENGTH", "-merge length", "-merge count -where MTFCC='S1400'"],
)
def test_a_nation_on_every_device(mode, nation, device):
    expected = burn(nation, f"{mode} -threads 1").cells
    assert_same_cells(
        burn(nation, f"{mode} -threads 4", device, env={"SPT_SECTION_BYTES": "300000"}).cells,
        expected,
    )


def test_proj_and_our_formulas_give_the_same_pixels(nation, device):
    through_proj = burn(nation, "", device, env={"SPT_NATIVE_PROJECTION": "NO"}).cells
    assert_same_cells(through_proj, burn(nation).cells)
    assert timing(nation, "-t_srs ESRI:54009")["transform"] == "proj"


def test_a_small_window_reads_only_its_own_blocks(nation):
    dataset = ogr.Open(str(nation))
    feature = dataset.GetLayer(0).GetFeature(100000)
    x, y = feature.GetGeometryRef().GetPoint_2D(0)
    window = timing(nation, f"-te {x - 0.1} {y - 0.1} {x + 0.1} {y + 0.1} -te_srs EPSG:4269")
    assert 0 < window["blocks"] <= timing(nation)["blocks"] / 10


@pytest.mark.parametrize("target", ["EPSG:26914", "ESRI:54009"])
def test_culling_keeps_segments_that_bend_out_of_their_box(target, device):
    """Seven degrees along 41 N is a chord in UTM, 6 km north of the parallel at its middle."""
    lines = [f"LINESTRING (-102.5 {41 + i / 10}, -95.5 {41 + i / 10})" for i in range(8)]
    source = write_source("s.spt", lines, "EPSG:4269", options=["BLOCK_POINTS=1"])
    whole = burn(source, f"-t_srs {target} -tr 200 200", device)
    middle = whole.band.shape[1] // 2
    for row in np.flatnonzero(whole.band[:, middle])[:2]:
        assert (
            burn(source, f"-t_srs {target} -tr 200 200 -window {middle} {row} 1 1", device).band[
                0, 0
            ]
            == 255
        )
    burn(source, f"-t_srs {target} -tr 200 200 -wm 1 -co BLOCKXSIZE=16 -co BLOCKYSIZE=16", device)
    assert_same_cells(
        read_raster("ours.tif").cells, rasterize_like(source, "-burn 255", "ours.tif").cells
    )


def test_one_huge_feature(device):
    angles = np.linspace(0, 2 * np.pi, 300001)
    ring = (
        np.column_stack([np.cos(angles), np.sin(angles)]) * (10 + 3 * np.sin(400 * angles))[:, None]
    )
    ring[-1] = ring[0]
    wkb = (
        np.array([1], "u1").tobytes() + np.array([3, 1, len(ring)], "u4").tobytes() + ring.tobytes()
    )
    source = write_source("s.spt", [ogr.CreateGeometryFromWkb(wkb)])
    tiny = {
        "SPT_SECTION_BYTES": "1000",
        "SPT_GPU_BATCH_BYTES": "1000",
        "SPT_GPU_RING_BYTES": "65536",
    }
    ours = burn(source, "-burn 1 -tr 0.05 0.05", device, env=tiny)
    assert_same_cells(ours.cells, rasterize_like(source, "-burn 1", "ours.tif").cells)


@pytest.mark.parametrize("queue", ["32768", "700"])
def test_long_segments_across_a_large_raster(queue, device):
    """Thousands meet in one place, and the others graze every corner of the GPU's squares."""
    random = np.random.default_rng(6)
    angles = random.uniform(0, np.pi, 2500)
    spokes = np.column_stack([np.cos(angles), np.sin(angles)]) * 150
    ends = [(700 - spoke, 700 + spoke) for spoke in spokes]
    for corner in 512 * random.integers((1, 0), (9, 7), (300, 2)):
        near, run = corner + random.uniform(-2, 2, 2), random.normal(0, 1500, 2)
        ends.append((near - run, near + run * random.uniform(0, 1)))
    ends += [((-1e5, 5), (1e5, 3000)), ((4000, -1e5), (4001, 1e5))]
    source = write_source("s.spt", [f"LINESTRING ({a} {-b}, {c} {-d})" for (a, b), (c, d) in ends])
    flags = "-burn 1 -ot Byte -te 0 -3001 4099 0 -ts 4099 3001"
    ours = burn(source, flags, device, env={"SPT_GPU_QUEUE_SEGMENTS": queue})
    assert_same_cells(ours.cells, rasterize_like(source, "-burn 1", "ours.tif").cells)


def test_wide_blocks_get_large_tiles():
    flags = "-te 0 0 20000 20000 -ts 20000 20000 -wm 4096"
    assert timing(write_source("a.spt", ["LINESTRING (5 5, 9 9)"]), flags)["tiles"] == 9
    assert timing(write_source("b.spt", ["LINESTRING (5 5, 19999 19999)"]), flags)["tiles"] == 1


@pytest.mark.parametrize(("width", "height"), [(30000, 80000), (70000, 70000)])
def test_last_row_of_a_huge_raster(width, height, device):
    source = write_source(
        "s.spt",
        [
            f"LINESTRING (0.5 0.5, {width - 0.5} 0.5)",
            f"LINESTRING (0.5 {height - 0.5}, {width - 0.5} 0.5)",
        ],
    )
    grid = "-te", 0, 0, width, height, "-ts", width, height
    peak = peak_megabytes("gdal_gpu_burn", *grid, "-wm", 512, "-device", device, source, "big.tif")
    dataset = gdal.Open("big.tif")
    assert set(dataset.ReadRaster(0, height - 1, width, 1)) == {255}
    assert set(dataset.ReadRaster(0, height - 2, width - 3, 1)) == {0}
    assert dataset.ReadRaster(0, 0, 3, 1) == bytes([255, 0, 0])
    assert peak < 512 + peak_megabytes("gdal_gpu_burn", "-device", device, source, "small.tif")


@pytest.mark.parametrize("extension", ["spt", "shp"])
def test_peak_memory_is_flat(extension):
    peaks = []
    for name, points in ("small", 500000), ("large", 5000000):
        run("spt_make_benchmark", f"{name}.spt", "--points", points, "--encoding", "RAW")
        if extension == "shp":
            run("ogr2ogr", "-select", "", f"{name}.shp", f"{name}.spt")
        flags = "-device", "cpu", "-threads", 2, "-wm", 32
        peaks.append(peak_megabytes("gdal_gpu_burn", *flags, f"{name}.{extension}", f"{name}.tif"))
    assert peaks[1] - peaks[0] < 40  # The larger input has 72 MB more of points.


def test_a_source_without_an_index_is_read_once_for_all_tiles():
    """A pipe can be read only once."""
    features = "".join(
        f'{{"type":"Feature","properties":{{}},"geometry":{{"type":"LineString","coordinates":[[0,{i}],[40,{40 - i}]]}}}}\n'
        for i in range(40)
    )
    flags = "-te 0 0 40 40 -ts 3000 3000 -wm 1 -timing"
    done = run("gdal_gpu_burn", *flags.split(), "/vsistdin/", "piped.tif", input=features)
    assert '"tiles": 1,' not in done.stdout
    source = write_source("s.spt", [f"LINESTRING (0 {i}, 40 {40 - i})" for i in range(40)])
    assert_same_cells(
        read_raster("piped.tif").cells, burn(source, "-te 0 0 40 40 -ts 3000 3000").cells
    )
