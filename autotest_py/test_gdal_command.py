"""The subcommands of `gdal vector` against `gdal vector rasterize`, and against the tools."""

from pathlib import Path

import pytest
from osgeo import gdal, ogr
from support import GDAL_VERSION, assert_same_cells, burn, read_raster, refusal, run, write_source
from zonal_support import read_table, zonal

pytestmark = pytest.mark.skipif(GDAL_VERSION < (3, 11), reason="the gdal program came with 3.11")

COMMAND = "gdal", "vector", "gpu-burn"


@pytest.fixture
def roads():
    shapes = [
        "LINESTRING Z (-80 37 1,-79.9 37.08 9)",
        "POLYGON ((-79.99 37.03,-79.92 37.01,-79.97 37.07,-79.99 37.03))",
    ]
    return write_source("roads.gpkg", shapes, "EPSG:4326", {"lanes": (ogr.OFTInteger, [2, 4])})


@pytest.mark.parametrize(
    "arguments",
    [
        "--burn 1,2 --size 50,40 --init 7 --ot Int16",
        "-a lanes --resolution 0.001,0.002 --tap --all-touched --nodata -1 -l roads",
        "--3d --extent=-80,37,-79.9,37.1 --size 30,30 --where lanes=2 -f GTiff --co TILED=YES",
    ],
)
def test_means_what_rasterize_means(roads, arguments):
    run(*COMMAND, *arguments.split(), roads, "ours.tif")
    run("gdal", "vector", "rasterize", *arguments.split(), roads, "theirs.tif")
    ours, theirs = read_raster("ours.tif"), read_raster("theirs.tif")
    assert_same_cells(ours.cells, theirs.cells)
    assert (ours.transform, ours.type) == (theirs.transform, theirs.type)
    assert ours.nodata == (-1 if "--nodata" in arguments else None)


def test_own_arguments(roads):
    arguments = "--dst-crs utm --resolution 50,50 --merge length --by lanes=4,2 --window 9,9,99,99 --device cpu -j 1"
    run(*COMMAND, *arguments.split(), "-i", roads, "-o", "new.tif")
    theirs = burn(roads, "-t_srs utm -tr 50 50 -merge length -by lanes=4,2 -window 9 9 99 99")
    assert theirs.cells.any()
    assert_same_cells(read_raster("new.tif").cells, theirs.cells)


def test_an_existing_output(roads):
    run(*COMMAND, "--burn", 1, "--size", "40,40", roads, "out.tif")
    old = Path("out.tif").read_bytes()
    assert "--overwrite" in refusal(*COMMAND, "--burn", 2, roads, "out.tif")
    assert "no field" in refusal(*COMMAND, "--overwrite", "-a", "nope", roads, "out.tif")
    assert "no field" in refusal(
        *COMMAND, "--overwrite", "--append=false", "-a", "x", roads, "out.tif"
    )
    assert "also an input" in refusal(*COMMAND, "--overwrite", roads, roads)
    assert Path("out.tif").read_bytes() == old and roads.exists()
    run(*COMMAND, "--update", "--burn", 2, roads, "out.tif")
    run(*COMMAND, "--add", "--burn", 3, "--where", "lanes = 4", roads, "out.tif")
    assert read_raster("out.tif").cells.max() == 5


def test_data_sets_in_and_out_from_python(roads):
    source = gdal.OpenEx(str(roads))
    with gdal.Run(
        "vector",
        "gpu-burn",
        input=source,
        output="",
        output_format="MEM",
        nodata=0,
        input_layer="roads",
    ) as command:
        assert command.Output().ReadRaster() == burn(roads).cells.tobytes()


def test_zonal_statistics(roads):
    burn(roads, "-a lanes -t_srs utm -tr 100 100")
    command = "gdal", "vector", "gpu-zonal", "--stat", "mean,q25", "--include-field", "lanes"
    run(*command, roads, "ours.tif", "new.gpkg")
    assert read_table("new.gpkg") == zonal(roads, "ours.tif", "-stat mean,q25 -select lanes")
    old = Path("new.gpkg").read_bytes()
    assert "exists" in refusal(*command, roads, "ours.tif", "new.gpkg")
    assert "missing.tif" in refusal(*command, "--overwrite", roads, "missing.tif", "new.gpkg")
    assert Path("new.gpkg").read_bytes() == old
    run(
        *command,
        "--overwrite",
        "--pixels",
        "centre",
        "--where",
        "lanes=4",
        roads,
        "ours.tif",
        "new.gpkg",
    )
    assert read_table("new.gpkg") == {"lanes": [4], "mean": [4], "quantile_25": [4]}
