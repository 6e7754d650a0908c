"""Every vector format, in the burn and in the merge, against gdal_rasterize and ogr2ogr."""

import json
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from osgeo import gdal, ogr
from sources import sample, write_interleaved_gml, write_osm, write_overture
from support import (
    GDAL_VERSION,
    add_layer,
    assert_same_cells,
    burn,
    crs,
    read_raster,
    refusal,
    run,
    write_source,
)
from vectors import layers_of, merge, open_vector, read

GRID = "-te 10 45 11 46 -ts 40 40"
# These write to a server, to memory or through another program, or cannot be read back.
NOT_FILES = "AmigoCloud Carto Elasticsearch NGW GPSBabel MEM Memory PGDUMP PostgreSQL MySQL MSSQLSpatial GMLAS"
# Through an Arrow stream, ogr2ogr selects the wrong features by OGR_GEOM_AREA.
BY_FEATURE = ["--config", "OGR2OGR_USE_ARROW_API", "NO"]


def writable_drivers():
    for driver in map(gdal.GetDriver, range(gdal.GetDriverCount())):
        items = driver.GetMetadata()
        if {"DCAP_VECTOR", "DCAP_CREATE"} <= set(
            items
        ) and driver.ShortName not in NOT_FILES.split():
            yield driver.ShortName


def write_sample(driver):
    """With polygons and two layers if the format can give them back, and otherwise with less."""
    extension = (gdal.GetDriverByName(driver).GetMetadataItem("DMD_EXTENSIONS") or "x").split()[0]
    options = {"CSV": ["GEOMETRY=AS_WKT", "CREATE_CSVT=YES"]}.get(driver, [])
    kinds = {
        "POLYGON": "POLYGON (({x} {y},{far} {y},{far} {top},{x} {top},{x} {y}))",
        "LINESTRING": "LINESTRING ({x} {y},{far} {top})",
        "POINT": "POINT ({x} {top})",
    }
    for kind, shapes in kinds.items():
        for layers in ["first", "second"], ["first"]:
            folder = Path(f"{kind}{len(layers)}")
            folder.mkdir()
            path = f"{folder}/first.{extension}"
            flags = ["-f", driver, "-nlt", kind, *(w for o in options for w in ("-lco", o))]
            sample(shapes).FlushCache()
            written = run("ogr2ogr", *flags, path, "sample.gpkg", *layers, check=False)
            Path("sample.gpkg").unlink()
            listing = run("ogrinfo", "-al", "-q", path, check=False)
            if written.returncode == listing.returncode == 0 and f"{kind} " in listing.stdout:
                return path
    return None


SPECIAL = {"OSM": write_osm, "Overture": write_overture, "mixed GML": write_interleaved_gml}


def choices(path):
    """Flags that choose features and values, each with the layers that they apply to."""
    dataset = open_vector(path)
    drawn = [layer for layer in layers_of(dataset) if layer.GetGeomType() != ogr.wkbNone]
    names = [layer.GetName() for layer in drawn]
    fields = [field.name for field in drawn[0].schema]
    number = next((name for name in ("k", "name") if name in fields), None)
    yield ["-burn", "1"], [], names
    yield ["-burn", "1"], ["-sql", f'SELECT * FROM "{names[0]}"'], []
    is_sqlite = dataset.GetDriver().ShortName in ("GPKG", "SQLite")
    if not is_sqlite:
        yield ["-burn", "1"], ["-where", "OGR_GEOM_AREA > 0.006 OR FID = 3"], names[:1]
    if number:
        yield ["-a", number], [], names[:1]
        condition = "c = 'b'" if "c" in fields else "k > 8" if number == "k" else "name = '3'"
        yield ["-a", "v" if "v" in fields else number], ["-where", condition], names[:1]


def geometries(path):
    dataset = open_vector(path)
    layers = layers_of(dataset)
    return Counter(f.GetGeometryRef().ExportToIsoWkt() for x in layers for f in x if f.geometry())


@pytest.mark.parametrize("driver", [*writable_drivers(), *SPECIAL])
def test_the_matrix(driver):
    path = SPECIAL[driver]() if driver in SPECIAL else write_sample(driver)
    if path is None:
        pytest.skip("ogr2ogr cannot write geometries in this format and read them back")
    extent = read(path, lambda layer: layer.GetExtent(can_return_null=True))
    is_in_metres = extent and extent[0] > 1000
    grid = ("-te 1113000 5621000 1225000 5781000 -ts 40 40" if is_in_metres else GRID).split()
    for values, choice, names in choices(path):
        layers = [word for name in names for word in ("-l", name)]
        Path("theirs.tif").unlink(missing_ok=True)
        # One layer at a time, as GDAL's tools must for a shared stream.
        for i, one in enumerate([["-l", name] for name in names] or [[]]):
            run("gdal_rasterize", *values, *choice, *one, *([] if i else grid), path, "theirs.tif")
        ours = burn(path, [*values, *choice, *layers, *grid])
        assert "ERROR" not in ours.messages
        assert_same_cells(ours.cells, read_raster("theirs.tif").cells)
        if "-sql" in choice or ("-a" in values and not choice):
            continue
        merge("-overwrite", "ours.spt", path, *choice, *layers)
        expected = Counter()
        for name in names:
            run("ogr2ogr", *BY_FEATURE, "theirs.spt", path, *choice, name)
            expected += geometries("theirs.spt")
        assert geometries("ours.spt") == expected
        assert choice or expected


def test_a_large_osm_file_is_whole():
    """Its driver gives up on a layer that is read while 100,000 features of others wait."""
    merge("out.spt", write_osm(220_000))
    dataset = open_vector("out.spt")
    counts = {layer.GetName(): layer.GetFeatureCount() for layer in layers_of(dataset)}
    assert (counts["points"], counts["lines"] + counts["multipolygons"]) == (220_000, 109_999)


@pytest.mark.parametrize("mode", ["INTERLEAVED_LAYERS", "SEQUENTIAL_LAYERS", "STANDARD"])
def test_mixed_gml_is_whole_in_any_mode(mode):
    flags = f"-burn 1 {GRID} -oo READ_MODE={mode} -where k>8"
    assert burn(write_interleaved_gml(), flags).band.sum() == 4


@pytest.mark.parametrize(
    "text",
    [
        "name,Longitude,Latitude,v\na,10.5,45.5,10\nb,10.5,45.5,\nc,10.5,45.5,20\n",
        "\ufeffLAT;LNG;v\r\n45,5;10,5;10\r\n45,5;10,5;\r\n 45,5 ;10,5;20\r\n",
        'decimalLatitude\tdecimalLongitude\tv\n"45.5"\t10.5\t10\n45.5\t1.05e1\t20\n45.5\t10.5\t\n',
    ],
)
def test_a_table_of_points(text):
    Path("p.csv").write_text(text)
    assert "EPSG:4326" in merge("p.spt", "p.csv").stderr
    assert [row[-1] for row in read("p.spt")].count(None) == 1
    sources = ["p.csv", "p.spt"]
    if gdal.GetDriverByName("Parquet"):
        run("ogr2ogr", "p.parquet", "p.csv")
        sources.append("p.parquet")
    for source in sources:
        ours = burn(source, "-a v -merge mean -te 10 45 11 46 -ts 1 1")
        assert (ours.band[0, 0], ours.code, "Warning" in ours.messages) == (15, "4326", False)


def test_rows_and_features_without_a_position_are_counted():
    Path("p.csv").write_text("lon,lat\n10.5,45.5\nn/a,45.5\n10.5,\n500000,4000000\n")
    assert "3 rows have no position" in burn("p.csv", GRID).messages
    assert "3 rows have no position" in merge("p.spt", "p.csv").stderr
    source = write_source("s.gpkg", ["POINT (10.5 45.5)", None], "EPSG:4326")
    assert "1 feature has no geometry" in burn(source, GRID).messages


def test_the_advice_for_other_columns_works():
    Path("p.csv").write_text("east,north\n10.5,45.5\n")
    run("ogr2ogr", "p.dbf", "p.csv")
    assert "X_POSSIBLE_NAMES" in refusal("gdal_gpu_burn", "p.csv", "out.tif")
    assert "AS lon" in refusal("gdal_gpu_burn", "p.dbf", "out.tif")
    query = "-sql", 'SELECT *, east AS lon, north AS lat FROM "p"'
    assert burn("p.dbf", [*query, *GRID.split()]).band.sum() == 255
    Path("two.csv").write_text("lon,lng,lat\n1,2,3\n")
    assert "both lon and lng" in refusal("gdal_gpu_burn", "two.csv", "out.tif")


def write_point(path, coordinates, **members):
    shape = {"type": "Point", "coordinates": coordinates}
    point = {"type": "Feature", "properties": {}, "geometry": shape}
    Path(path).write_text(json.dumps({"type": "FeatureCollection", **members, "features": [point]}))
    return path


def test_an_error_that_gdal_gets_over_is_a_warning():
    unknown = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::29999"}}
    ours = burn(write_point("s.geojson", [10.5, 45.5], crs=unknown), f"-burn 1 {GRID}")
    assert ours.band.sum() == 1 and "Warning" in ours.messages and "ERROR" not in ours.messages


def test_the_merge_takes_heights_default_crss_and_layers():
    flat, high = write_point("a.geojson", [10, 45]), write_point("b.geojson", [11, 45, 3])
    write_source("c.gpkg", ["POINT (12 45)"])
    merge("-nln", "all", "-default_srs", "EPSG:4326", "all.spt", flat, high, "c.gpkg")
    assert len(read("all.spt")) == 3
    merge("-l", "b", "-default_srs", "EPSG:3857", "one.spt", flat, high)
    assert read("one.spt", lambda layer: layer.GetSpatialRef().IsGeographic())
    assert len(read("one.spt")) == 1
    assert "no input has that layer" in refusal("gdal_spt_merge", "-l", "z", "z.spt", flat)


@pytest.mark.parametrize("name", ["geographic", "Cartesian"])
def test_a_geopackages_undefined_crs_takes_the_default(name):
    write_source("c.gpkg", ["POINT (12 45)"])
    with closing(sqlite3.connect("c.gpkg")) as database, database:
        for table in "gpkg_contents", "gpkg_geometry_columns":
            database.execute(f"UPDATE {table} SET srs_id = ?", [0 if name == "geographic" else -1])
    merge("-default_srs", "EPSG:32631", "c.spt", "c.gpkg")
    assert read("c.spt", lambda layer: layer.GetSpatialRef().GetAuthorityCode(None)) == "32631"


def test_a_real_crs_that_pyproj_calls_undefined_is_kept():
    wkt = crs("+proj=tmerc +lon_0=7 +datum=WGS84").ExportToWkt().replace("unknown", "undefined", 1)
    assert wkt.startswith('PROJCS["undefined"')
    write_source("c.gpkg", ["POINT (12 45)"], wkt)
    merge("-default_srs", "EPSG:32631", "c.spt", "c.gpkg")
    assert read("c.spt", lambda layer: layer.GetSpatialRef().GetProjParm("central_meridian")) == 7


def test_a_thousand_layers_under_the_usual_limit_of_descriptors():
    dataset = ogr.GetDriverByName("SPT").CreateDataSource("many.spt")
    for i in range(1100):
        add_layer(dataset, f"l{i}", [f"POINT ({-90 + i / 1000} 40)"], "EPSG:4267")
    del dataset
    run("ogr2ogr", "-lco", "SPATIAL_INDEX=NO", "many.gpkg", "many.spt")
    run("sh", "-c", "ulimit -n 1024; gdal_gpu_burn -merge count -t_srs EPSG:5070 many.gpkg o.tif")
    assert read_raster("o.tif").band.sum() == 1100


@pytest.mark.parametrize("flags", ["-te 10 45 11 46 -ts 4 4", "-merge max -tr 0.25 0.25", ""])
def test_a_layer_that_declares_latitude_first(flags):
    """GML gives its points so with this option. A raster still has longitude across."""
    write_source("points.gpkg", ["POINT (10.1 45.9)", "POINT (10.6 45.3)"], "EPSG:4326")
    run("ogr2ogr", "-f", "GML", "-dsco", "FORMAT=GML3", "points.gml", "points.gpkg")
    plain = burn("points.gpkg", f"-burn 1 {flags}")
    turned = burn("points.gml", f"-burn 1 {flags} -oo INVERT_AXIS_ORDER_IF_LAT_LONG=NO")
    assert plain.cells.any()
    assert_same_cells(turned.cells, plain.cells)


def write_zip(path, *files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.write(file)
    return path


def test_layers_of_one_name_in_a_zip():
    for folder, x in ("a", 10.2), ("b", 10.8):
        Path(folder).mkdir()
        write_source(f"{folder}/pts.shp", [f"POINT ({x} 45.5)"], "EPSG:4326")
    write_source("b/other.shp", ["POINT (10.5 45.5)"], "EPSG:4326")
    source = write_zip("s.zip", *Path().glob("[ab]/*"))
    assert burn(source, f"-l pts -burn 1 {GRID}").band.sum() == 2
    assert burn(source, ["-sql", "SELECT * FROM other", *GRID.split()]).band.sum() == 255
    assert "b/pts.shp" in refusal("gdal_gpu_burn", "-sql", "SELECT * FROM pts", source, "o.tif")


def test_a_table_of_points_in_a_zip_with_other_files():
    Path("p.csv").write_text("lon,lat\n10.2,45.5\n")
    source = write_zip("s.zip", "p.csv", write_point("q.geojson", [10.8, 45.5]))
    assert burn(source, f"-merge count {GRID}").band.sum() == 2


def test_a_csv_that_would_be_misread():
    Path("all.csv").write_text("lon,lat,v\n10,35,45,95,7\n")
    assert "more cells" in refusal("gdal_gpu_burn", "all.csv", "o.tif")
    assert "more cells" in refusal("gdal_spt_merge", "o.spt", "all.csv")
    Path("one.csv").write_text("name,lon,lat\nA,10.5,45.5\nB,1,10.5,45.5\n")
    assert "row 2 has more cells" in burn("one.csv", GRID).messages
    Path("marks.csv").write_text("lon;lat;v\n10,5;45,5;1.200\n10,5;45,5;7,5\n")
    said = burn("marks.csv", f"-a v -merge sum {GRID}").messages
    assert "the point in 1.200" in said and "with a decimal point" in said
    Path("clean.csv").write_text('lon,lat,v\n10.500,45.5,"1,200",\n')
    assert "Warning" not in burn("clean.csv", GRID).messages
    assert "AUTODETECT_TYPE" in refusal("gdal_gpu_burn", "-where", "v > 2", "clean.csv", "o.tif")
    # GDAL 3.6 refuses a CSV whose first row has one cell.
    for title in ["Survey,2020", *["Survey"] * (GDAL_VERSION >= (3, 13))]:
        Path("title.csv").write_text(f"{title}\nlon,lat\n10.5,45.5\n")
        assert "merged as a table" in merge("-overwrite", "t.spt", "title.csv").stderr


@pytest.fixture
def frame():
    if not gdal.GetDriverByName("Parquet"):
        pytest.skip("this GDAL has no Parquet driver")
    geopandas = pytest.importorskip("geopandas")
    points = geopandas.points_from_xy([10.2, 10.8], [45.5, 45.5], crs=4326)
    return geopandas.GeoDataFrame({"kind": ["oak", "elm"], "v": [1, 2]}, geometry=points)


def test_the_merge_keeps_the_columns_of_partitions(frame):
    for kind, rows in frame.groupby("kind"):
        Path(f"in/trees/kind={kind}").mkdir(parents=True)
        rows.drop(columns="kind").to_parquet(f"in/trees/kind={kind}/part.parquet")
    for folder in "in", "in/trees":
        merge("-overwrite", "t.spt", folder)
        ours = burn("t.spt", ["-a", "v", "-where", "kind = 'elm'", *GRID.split()])
        assert ours.band.sum() == 2


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_durations_and_categories_of_pandas(frame, form):
    frame = frame.assign(kind=frame.kind.astype("category"), wait=frame.v.astype("timedelta64[s]"))
    getattr(frame, f"to_{form}")(f"s.{form}")
    assert burn(f"s.{form}", f"-a v {GRID}").band.sum() == 3


def test_a_notice_lists_the_codes_of_categories(frame):
    frame.assign(kind=frame.kind.astype("category")).to_parquet("s.parquet")
    ours = burn("s.parquet", f"-by kind {GRID}")
    assert ours.cells.sum() == 2 * 255 and "0 for elm, 1 for oak" in ours.messages
