"""The benchmark set has the size, the shape and the packing of the real thing."""

from pathlib import Path

import pytest
from osgeo import ogr
from support import refusal, run, write_source


def line_sizes(path):
    dataset = ogr.Open(path)
    return [feature.GetGeometryRef().GetPointCount() for feature in dataset.GetLayer(0)]


@pytest.mark.parametrize("points", [2, 3, 1001, 250007])
def test_exact_size_and_no_line_of_one_point(points):
    run("spt_make_benchmark", "b.spt", "--points", points, "--encoding", "RAW")
    sizes = line_sizes("b.spt")
    assert sum(sizes) == points
    assert min(sizes) >= 2
    assert Path("b.pnt").stat().st_size == 48 + 16 * points


@pytest.mark.parametrize("names", [[], ["2020_51063"], ["2020_51063", "2019_36047", "2020_37143"]])
def test_shape_of_the_set(names, request):
    sources = [request.getfixturevalue("data") / f"tiger/tl_{name}_edges.zip" for name in names]
    run(
        "spt_make_benchmark", "b.spt", "--points", 6000000, *(["--from", *sources] if names else [])
    )
    dataset = ogr.Open("b.spt")
    layer = dataset.GetLayer(0)
    west, east, south, north = layer.GetExtent()
    assert 6000000 / layer.GetFeatureCount() == pytest.approx(10.8, abs=0.4)
    assert -125 < west < -115 < -80 < east < -66
    assert 24 < south < 33 < 45 < north < 50
    assert [field.name for field in layer.schema] == ["MTFCC", "LENGTH"]
    if names:
        # A copy that lost TIGER's residuals would pack unfairly well, and one off its grid badly.
        assert 3.2 < Path("b.pnt").stat().st_size / 6000000 < 3.8


def test_an_existing_output_is_refused():
    run("spt_make_benchmark", "b.spt", "--points", 100)
    assert "--overwrite" in refusal("spt_make_benchmark", "b.spt", "--points", 200)
    assert sum(line_sizes("b.spt")) == 100


def test_polygons_are_copied_whole():
    holed = "POLYGON ((0 0,1 0,1 1,0 1,0 0),(0.25 0.25,0.25 0.5,0.5 0.5,0.25 0.25))"
    source = write_source("s.gpkg", [holed, "LINESTRING (0 0,1 1)"], "EPSG:4269")
    run("spt_make_benchmark", "b.spt", "--points", 85, "--polygons", "--from", source)
    dataset = ogr.Open("b.spt")
    areas = [feature.GetGeometryRef().GetArea() for feature in dataset.GetLayer(0)]
    assert areas == pytest.approx([1 - 1 / 32] * 10)
    assert "--from" in refusal("spt_make_benchmark", "c.spt", "--points", 9, "--polygons")
