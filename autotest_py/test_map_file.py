"""An .sptmap, as GDAL opens it."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapes
from faults import snapshot
from map_support import draw
from osgeo import gdal, ogr
from support import assert_same_cells, read_raster, refusal, run, write_source

GRID = "-te 0 0 40 28 -ts 1280 896"


def assorted(name="in.spt"):
    features = shapes.many(shapes.line, 40, 1) + shapes.many(shapes.polygon, 5, 1)
    return write_source(name, features, "EPSG:32617", {"k": (ogr.OFTInteger, [0, 1, 2] * 15)})


def write_map(source, flags="", path="in.sptmap"):
    run("gdal_gpu_map", *flags.split(), source, path)
    return path


def change(**members):
    path = Path("in.sptmap")
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


def view(dataset, window, size):
    cells = dataset.ReadRaster(*window, *size)
    return np.frombuffer(cells, np.uint8).reshape(-1, *size[::-1])


@pytest.mark.parametrize("name", ["in.spt", "in.gpkg"])
def test_each_request_is_drawn_at_its_own_scale(name, device):
    style = "-by k -where k<2 -background transparent"
    path = write_map(assorted(name), f"{GRID} {style}")
    dataset = gdal.OpenEx(path, open_options=[f"DEVICE={device}"])
    assert dataset.GetSpatialRef().GetAuthorityCode(None) == "32617"
    assert dataset.GetRasterBand(4).GetColorInterpretation() == gdal.GCI_AlphaBand
    whole = 0, 0, 1280, 896
    for window, size, extent in [
        (whole, (1280, 896), "0 0 40 28"),
        (whole, (80, 56), "0 0 40 28"),
        ((320, 256, 64, 32), (512, 256), "10 19 12 20"),
    ]:
        expected = draw(name, f"-te {extent} -ts {size[0]} {size[1]} {style}").cells
        assert_same_cells(view(dataset, window, size), expected)


def test_overviews_and_blocks_are_the_same_pictures():
    dataset = gdal.Open(write_map(assorted(), GRID))
    band = dataset.GetRasterBand(2)
    assert [band.GetOverview(i).XSize for i in range(band.GetOverviewCount())] == [640, 320, 160]
    expected = draw("in.spt", "-te 0 0 40 28 -ts 640 448").cells[1]
    assert band.GetOverview(0).ReadRaster() == expected.tobytes()
    block = np.frombuffer(band.GetOverview(0).ReadBlock(2, 1), np.uint8).reshape(256, 256)
    assert_same_cells(block[:192, :128], expected[256:, 512:])
    assert band.ReadRaster(buf_xsize=640, buf_ysize=448, buf_type=gdal.GDT_Float32) == (
        expected.astype("float32").tobytes()
    )


def test_a_map_moves_with_its_data_and_opening_it_writes_nothing():
    os.mkdir("a")
    write_map(assorted("a/in.gpkg"), path="a/in.sptmap")
    shutil.move("a", "b")
    before = snapshot("b")
    run("gdal_translate", "-outsize", 200, 0, "b/in.sptmap", "out.tif")
    assert len(np.unique(read_raster("out.tif").cells)) > 50
    run("gdalinfo", "-approx_stats", "b/in.sptmap")
    assert snapshot("b") == before
    with pytest.raises(RuntimeError, match="read-only"):
        gdal.Open("b/in.sptmap", gdal.GA_Update)


def test_the_default_grid_reaches_street_level(nation):
    dataset = gdal.Open(write_map(nation))
    assert 0.5 <= dataset.GetGeoTransform()[1] < 0.51 and dataset.RasterXSize > 5e6
    whole = 0, 0, dataset.RasterXSize, dataset.RasterYSize
    assert len(np.unique(view(dataset, whole, (300, 200)))) > 20


def test_a_file_of_version_1_opens():
    assorted()
    Path("in.sptmap").write_text(
        """{"sptmap": 1, "sources": ["in.spt"], "layers": ["in"], "where": "k > 0",
        "style": {"by": "k", "color": ["1=#ff0000"], "width": ["2px"]},
        "size": [80, 56], "geotransform": [0, 0.5, 0, 28, 0, -0.5], "crs": "EPSG:32617"}"""
    )
    expected = draw("in.spt", "-te 0 0 40 28 -ts 80 56 -where k>0 -style in.sptmap").cells
    assert_same_cells(read_raster("in.sptmap").cells[:3], expected)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"sptmap": 2}, "version 2"),
        ({"sql": "SELECT 1"}, 'no "sql"'),
        ({"sources": ["gone.spt"]}, "gone.spt is missing"),
        ({"sources": []}, "lists no"),
        ({"size": [0, 5]}, "each side"),
        ({"geotransform": [0, 1, 0, 0, 0, 1]}, "north up"),
        ({"crs": "in.gpkg"}, "is no CRS"),
        ({"style": {"fill": 7}}, "from 0 to 1"),
        ({"style": {"style": "other.json"}}, "no 'style'"),
        # SQLite has this function, and OGR's filters do not.
        ({"where": "sqlite_version() > ''"}, "sqlite_version"),
        ({"sources": ["in.vrt"]}, "in.vrt"),
    ],
)
def test_a_bad_or_foreign_file_is_refused(members, message):
    write_map(assorted("in.gpkg"), GRID)
    Path("in.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="in"><SrcDataSource>in.gpkg</SrcDataSource>'
        '<SrcSQL>SELECT * FROM "in"</SrcSQL></OGRVRTLayer></OGRVRTDataSource>'
    )
    change(**members)
    with pytest.raises(RuntimeError, match=message):
        gdal.Open("in.sptmap").ReadRaster(0, 0, 9, 9)


@pytest.mark.parametrize("flags", [["-sql", 'SELECT * FROM "in"'], ["-legend"]])
def test_what_a_file_cannot_keep_is_refused(flags):
    assert "cannot keep" in refusal("gdal_gpu_map", *flags, assorted(), "in.sptmap")
    assert not Path("in.sptmap").exists()
