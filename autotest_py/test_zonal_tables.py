"""The tables that gdal_gpu_zonal writes, and what it refuses."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from exact_areas import box
from osgeo import gdal, ogr
from support import refusal, run, write_source
from zonal_support import read_table, write_raster, zonal

NAMES = ["01001", 'Doña "Ana", NM\nsecond line', None]


@pytest.fixture
def job():
    features = [box(2, 0, 3, 1), "MULTIPOLYGON (((0 0, 2 0, 2 1, 0 1, 0 0)))", box(7, 7, 8, 8)]
    fields = {"name": (ogr.OFTString, NAMES), "people": (ogr.OFTInteger64, [2**40, None, 3])}
    return (
        write_source("z.gpkg", features, "EPSG:4326", fields),
        write_raster("r.tif", [[1, 2, 0.1]], srs="EPSG:4326"),
    )


@pytest.mark.parametrize("extension", ["gpkg", "shp", "geojson", "fgb", "spt", "sqlite", "parquet"])
def test_formats_hold_fields_statistics_and_geometries(extension, job):
    if extension == "parquet" and not gdal.GetDriverByName("Parquet"):
        pytest.skip("this GDAL has no Parquet driver")
    table = zonal(*job, "-select name,people -stat mean", output=f"out.{extension}")
    assert table == {"name": NAMES, "people": [2**40, None, 3], "mean": [0.1, 1.5, None]}
    dataset = ogr.Open(f"out.{extension}")
    layer = dataset.GetLayer(0)
    assert layer.GetSpatialRef().IsGeographic()
    assert [feature.GetGeometryRef().Area() for feature in layer] == [1, 2, 1]
    assert not [name for name in os.listdir() if name.startswith(".")]


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_spreadsheets(extension, job):
    table = zonal(*job, "-select name -stat count", output=f"out.{extension}")
    assert (table["name"][0], table["count"]) == ("01001", [1, 2, 0])


def test_standard_output(job):
    assert run(
        "gdal_gpu_zonal", "-of", "CSV", "-stat", "count,sum", *job, "/vsistdout/"
    ).stdout.split() == ["count,sum", "1,0.1", "2,3", "0,"]


def test_too_many_columns_are_refused_at_once(job):
    raster = write_raster("days.tif", np.ones((600, 1, 1)), srs="EPSG:4326")
    assert "2400 columns" in refusal("gdal_gpu_zonal", job[0], raster, "out.gpkg")
    assert len(zonal(job[0], raster, output="out.fgb")) == 2400


def test_text_that_is_not_utf8_is_warned_of(job):
    zones = write_source(
        "l.shp",
        [box(0, 0, 1, 1)],
        "EPSG:4326",
        {"n": (ogr.OFTString, ["São"])},
        ["ENCODING=ISO-8859-1"],
    )
    Path("l.cpg").unlink()
    assert "-oo ENCODING" in run("gdal_gpu_zonal", "-select", "n", zones, job[1], "a.csv").stderr
    assert zonal(zones, job[1], "-select n -oo ENCODING=ISO-8859-1")["n"] == ["São"]


def test_a_csv_file_keeps_text_as_text(job):
    run("gdal_gpu_zonal", "-select", "name", "-stat", "sum", *job, "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [
            ["name", "sum"],
            [NAMES[0], "0.1"],
            [NAMES[1], "3"],
            ["", ""],
        ]
    texts = ["=1+1", "@SUM(A1)", "-12.5", "a=b"]
    zones = write_source(
        "f.gpkg", [box(0, 0, 1, 1)] * 4, "EPSG:4326", {"t": (ogr.OFTString, texts)}
    )
    table = zonal(zones, job[1], "-select t", output="f.csv")
    assert (
        table["t"] == ["'=1+1", "'@SUM(A1)", "-12.5", "a=b"] and "before 2 texts" in table.messages
    )
    assert zonal(zones, job[1], "-select t")["t"] == texts


def test_a_shapefile_replaces_all_the_files_of_the_old_one(job):
    write_source("out.shp", ["POINT (1 1)"], "EPSG:3857", options=["SPATIAL_INDEX=YES"])
    assert Path("out.qix").exists()
    run("gdal_gpu_zonal", "-overwrite", *job, "out.shp")
    dataset = ogr.Open("out.shp")
    assert dataset.GetLayer(0).GetSpatialRef().IsGeographic() and not Path("out.qix").exists()


def test_several_sources_follow_each_other(job):
    other = write_source(
        "more.shp", [box(0, 0, 50000, 50000)], "EPSG:3857", {"NAME": (ogr.OFTInteger, [5])}
    )
    run("gdal_gpu_zonal", "-select", "name", "-stat", "max", job[0], other, job[1], "out.gpkg")
    assert read_table("out.gpkg") == {"name": [*NAMES, "5"], "max": [0.1, 2, None, 1]}


def test_a_damaged_raster_leaves_the_old_table(job):
    write_raster("big.tif", np.ones((300, 300)), (0, 0.01, 0, 1, 0, -0.003), "EPSG:4326")
    os.truncate("big.tif", 200000)
    Path("out.csv").write_text("old")
    before = sorted(os.listdir())
    assert "big.tif" in refusal("gdal_gpu_zonal", "-overwrite", job[0], "big.tif", "out.csv")
    assert Path("out.csv").read_text() == "old" and sorted(os.listdir()) == before


def test_zones_that_all_miss_are_warned_of(job):
    write_raster("far.tif", [[1]], (100, 1, 0, 50, 0, -1), "EPSG:4326")
    assert "no zone has a cell of far.tif" in zonal(job[0], "far.tif").messages


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-stat average z.gpkg r.tif o.csv", "has no 'average'"),
        ("-stat q150 z.gpkg r.tif o.csv", "is no quantile"),
        ("-stat q0.5 z.gpkg r.tif o.csv", "a share or a percentage"),
        ("-stat weighted_mean z.gpkg r.tif o.csv", "needs -weights"),
        ("-weights r.tif z.gpkg r.tif o.csv", "needs a weighted statistic"),
        ("-stat weighted_mean -weights many.tif z.gpkg r.tif o.csv", "not on one grid"),
        ("-stat frac z.gpkg many.tif o.csv", "limit of 1024"),
        ("-select nothing z.gpkg r.tif o.csv", "Its fields are name, people"),
        ("-select name,NAME z.gpkg r.tif o.csv", "another column has that name"),
        ("-b 2 z.gpkg r.tif o.csv", "has 1 band"),
        ("z.gpkg r.tif", "zones, a raster and an output"),
        ("z.gpkg r.tif o.tif", "writes no table"),
        ("z.gpkg missing.tif o.csv", "missing.tif"),
        ("r.tif z.gpkg o.csv", "r.tif"),
        ("-overwrite z.gpkg r.tif z.gpkg", "also an input"),
    ],
)
def test_refusals(arguments, cause, job):
    write_raster(
        "many.tif", np.arange(1e4).reshape(100, 100), (0, 0.01, 0, 1, 0, -0.01), "EPSG:4326"
    )
    assert cause in refusal("gdal_gpu_zonal", *arguments.split())
    assert not Path("o.csv").exists()
