"""-codes against the bands of -by, and -a FID against the ids that OGR gives."""

import numpy as np
import pytest
import shapes
from osgeo import gdal, ogr
from support import assert_same_cells, burn, rasterize, refusal, run, write_source

NAMES = ["water", "a b", "é", "road"]


@pytest.fixture
def source():
    kinds = np.random.default_rng(1).integers(len(NAMES), size=60).tolist()
    fields = {
        "kind": (ogr.OFTString, [None, *(NAMES[kind] for kind in kinds[1:])]),
        "code": (ogr.OFTInteger, [None, *(kind + 1 for kind in kinds[1:])]),
        "row": (ogr.OFTInteger, range(60)),
    }
    return write_source("s.gpkg", shapes.many(shapes.mixed, 60, 2), "EPSG:32617", fields)


def flags(more):
    return ["-by", f"kind={','.join(NAMES)}", *f"{shapes.GRID} {more}".split()]


def test_the_last_feature_gives_the_code(source, device):
    theirs = rasterize(source, ["-a", "code", "-where", "code > 0", *shapes.GRID.split()])
    ours = burn(source, flags("-codes"), device)
    assert (ours.type, ours.nodata) == ("Byte", 0)
    assert_same_cells(ours.cells, theirs.cells)


@pytest.mark.parametrize("mode", ["-merge count", "-merge length", "-merge sum -a row"])
def test_a_cell_gets_the_class_that_has_most(mode, source, device):
    sums = burn(source, flags(mode + (" -burn 1" if "-a" not in mode else ""))).cells
    expected = np.where(sums.max(axis=0) > 0, sums.argmax(axis=0) + 1, 0)
    assert len(np.unique(expected)) > len(NAMES) - 1
    assert_same_cells(burn(source, flags(f"{mode} -codes"), device).band, expected)


@pytest.mark.parametrize(("output", "more"), [("o.tif", ""), ("o.tif", "-of COG"), ("o.png", "")])
def test_files_get_names_and_colours(output, more, source):
    ours = burn(source, flags(f"-codes {more}"), output=output)
    dataset = gdal.Open(output)
    dataset.GetGeoTransform()  # Only now does GDAL read a GeoTIFF's .aux.xml.
    band = dataset.GetRasterBand(1)
    assert band.GetCategoryNames() == ["", *NAMES]
    colours = [band.GetColorTable().GetColorEntry(i) for i in range(len(NAMES) + 1)]
    assert len(set(colours)) == len(colours)
    assert colours[0][3] == 0
    assert_same_cells(ours.cells, burn(source, flags("-codes")).cells)


def test_arrays_get_names(source):
    pytest.importorskip("xarray")
    import gdal_spt

    array = gdal_spt.burn(source, by=("kind", NAMES), codes=True, tr=1)
    assert array.dims == ("y", "x")
    assert array.attrs["class_names"] == NAMES
    assert array.attrs["flag_meanings"] == "water a_b é road"
    assert array.attrs["flag_values"].tolist() == [1, 2, 3, 4]


def test_more_classes_than_a_byte_holds():
    points = [f"POINT ({i}.5 0.5)" for i in range(300)]
    write_source("s.gpkg", points, fields={"n": (ogr.OFTInteger, range(0, 3000, 10))})
    ours = burn("s.gpkg", "-by n -codes -te 0 0 300 1 -tr 1 1")
    assert (ours.type, ours.band[0].tolist()) == ("UInt16", list(range(1, 301)))
    for more, cause in (
        ("-ot Byte", "too many for Byte"),
        ("-merge count", "limit of 256"),
        ("-a_nodata 7", "gives 7 to a class"),
        ("-a n", "leave out -burn, -3d and -a"),
    ):
        assert cause in refusal(
            "gdal_gpu_burn", "-by", "n", "-codes", *more.split(), "s.gpkg", "x.tif"
        )


@pytest.mark.parametrize("name", ["t.gpkg", "t.spt", "t.shp", "t.fgb", "t.geojson"])
def test_feature_ids(name):
    write_source(
        "s.gpkg", shapes.many(shapes.polygon, 9, 3), fields={"n": (ogr.OFTInteger, range(9))}
    )
    run(
        "ogr2ogr",
        name,
        "s.gpkg",
        "-where",
        "n <> 4",
        *([] if name == "t.shp" else ["-preserve_fid"]),
    )
    dataset = ogr.Open(name)
    features = list(dataset.GetLayer(0))
    ids = {"id": (ogr.OFTInteger, [feature.GetFID() for feature in features])}
    write_source("ids.gpkg", [feature.GetGeometryRef() for feature in features], fields=ids)
    theirs = rasterize("ids.gpkg", f"-a id -init -1 {shapes.GRID}")
    assert_same_cells(burn(name, f"-a FID -init -1 {shapes.GRID}").cells, theirs.cells)
