"""gdal_spt.merge."""

import sys
from pathlib import Path

import gdal_spt
import pytest
from osgeo import gdal, ogr
from support import run, write_source


@pytest.fixture
def inputs():
    fields = lambda *names: {"name": (ogr.OFTString, names), "a,b": (ogr.OFTInteger, [1, 2])}  # noqa: E731
    points = ["POINT (1 2)", "POINT (3 4)"]
    return [
        write_source("one.gpkg", points, "EPSG:4326", fields("p", "q")),
        write_source("two.geojson", points, "EPSG:4326", fields("r", "s")),
    ]


def rows(path):
    dataset = ogr.Open(path)
    return {layer.GetName(): [tuple(f.items().values()) for f in layer] for layer in dataset}


def test_paths_and_data_sets(inputs):
    shares = []
    gdal_spt.merge(
        "all.spt", iter(inputs), nln="all", select=["a,b", "name"], progress=shares.append
    )
    assert rows("all.spt") == {"all": [(1, "p"), (2, "q"), (1, "r"), (2, "s")]}
    assert shares[-1] == 1
    gdal_spt.merge("all.spt", inputs[0], overwrite=True, lco={"ENCODING": "RAW"})
    gdal_spt.merge(Path("all.spt"), ogr.Open(str(inputs[1])), append=True, where="name = 's'")
    assert rows("all.spt") == {"one": [("p", 1), ("q", 2)], "two": [("s", 2)]}


def test_failures(inputs):
    with pytest.raises(gdal_spt.FileError, match=r"no\.shp"):
        gdal_spt.merge("all.spt", [*inputs, "no.shp"])
    with pytest.raises(gdal_spt.UsageError, match="at least one input"):
        gdal_spt.merge("all.spt", [])
    with pytest.raises(gdal_spt.UsageError, match="nope"):
        gdal_spt.merge("all.spt", inputs[1], where="nope = 1")
    with pytest.raises(TypeError, match="not int"):
        gdal_spt.merge("all.spt", [7])
    assert not list(Path().glob("all*"))
    with pytest.warns(gdal_spt.SptWarning, match=r"Skipped .*no\.shp"):
        gdal_spt.merge("all.spt", [*inputs, "no.shp"], skipfailures=True)
    assert len(rows("all.spt")) == 2


def test_readers_have_the_calling_threads_options():
    write_source("a.shp", ["POINT (1 2)"], fields={"name": (ogr.OFTString, ["é"])})
    gdal.SetThreadLocalConfigOption("SHAPE_ENCODING", "CP1251")
    try:
        gdal_spt.merge("all.spt", "a.shp")
    finally:
        gdal.SetThreadLocalConfigOption("SHAPE_ENCODING", None)
    assert rows("all.spt") == {"a": [("é".encode("latin-1").decode("cp1251"),)]}


def test_the_library_and_the_plugin_share_locks_in_memory(inputs):
    """GDAL has loaded the plugin first, so the process holds two copies of the driver."""
    script = f"""if True:
        from osgeo import ogr
        ogr.UseExceptions()
        writer = ogr.GetDriverByName("SPT").CreateDataSource("/vsimem/a.spt")
        writer.CreateLayer("first")
        import gdal_spt, pytest
        with pytest.raises(gdal_spt.FileError, match="another writer"):
            gdal_spt.merge("/vsimem/a.spt", "{inputs[0]}", overwrite=True)
        del writer
        gdal_spt.merge("/vsimem/a.spt", "{inputs[0]}", overwrite=True)
    """
    run(sys.executable, "-c", script)
