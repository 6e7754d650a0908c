"""CRSs, command lines and outputs whose meaning GDAL decides, and the warnings about values."""

from pathlib import Path

import gdal_spt
import numpy as np
import pyproj
import pytest
from osgeo import gdal, ogr
from support import (
    assert_same_cells,
    burn,
    crs,
    rasterize,
    read_raster,
    refusal,
    run,
    timing,
    write_source,
)

SQUARES = ["POLYGON ((0 0,0 5,5 5,5 0,0 0))", "POLYGON ((6 6,6 9,9 9,9 6,6 6))"]
GRID = "-te 0 0 9 9 -tr 1 1"
WIDE = 2**53 + 1


@pytest.fixture
def squares():
    fields = {"k": (ogr.OFTInteger, [1, 300]), "wide": (ogr.OFTInteger64, [WIDE, 1])}
    return write_source("s.gpkg", SQUARES, "EPSG:32631", fields)


def update_both(source, flags, prepare):
    for name in "ours.tif", "theirs.tif":
        prepare(gdal.GetDriverByName("GTiff").Create(name, 100, 100, 1, gdal.GDT_Float64))
    said = run("gdal_gpu_burn", *flags.split(), source, "ours.tif").stderr
    theirs = rasterize(source, flags, fresh=False).band
    assert theirs.any()
    np.testing.assert_allclose(read_raster("ours.tif").band, theirs, rtol=1e-12)
    return said


def placed(srs, left, top, step):
    def prepare(raster):
        raster.SetSpatialRef(crs(srs))
        raster.SetGeoTransform((left, step, 0, top, 0, -step))

    return prepare


def test_heights_are_transformed():
    lines = ["LINESTRING Z (500000.5 4000000.5 1000, 500090.5 4000070.5 2000)"]
    source = write_source("s.gpkg", lines, "EPSG:26917+6360")
    update_both(source, "-3d", placed("EPSG:26917+5703", 500000, 4000100, 1))
    assert read_raster("ours.tif").band.max() == pytest.approx(609.6, abs=0.01)


def test_a_local_crs_is_used_as_it_is():
    source = write_source("s.gpkg", SQUARES, 'LOCAL_CS["site",UNIT["metre",1]]')
    assert "as they are" in update_both(source, "-burn 1", placed("EPSG:32631", 0, 10, 0.1))


def test_projected_features_into_an_image_with_rpcs():
    def term(i, sign=1):
        return " ".join(str(sign * (j == i)) for j in range(20))

    offsets = {"LINE": 49.5, "SAMP": 49.5, "LAT": 0, "LONG": -1.4887, "HEIGHT": 0}
    scales = {"LINE": 50, "SAMP": 50, "LAT": 1e-4, "LONG": 1e-4, "HEIGHT": 100}
    terms = {"LINE_NUM": term(2, -1), "LINE_DEN": term(0), "SAMP_NUM": term(1), "SAMP_DEN": term(0)}
    groups = {"OFF": offsets, "SCALE": scales, "COEFF": terms}
    rpcs = {f"{k}_{end}": str(v) for end, items in groups.items() for k, v in items.items()}
    source = write_source("s.gpkg", SQUARES, "EPSG:32631")
    assert update_both(source, "-burn 1", lambda raster: raster.SetMetadata(rpcs, "RPC")) == ""


@pytest.mark.parametrize("body", ["+R=6371229", "+R=1737400", "+a=3396190 +b=3376200"])
def test_other_bodies_get_a_map_in_metres(body):
    source = write_source("s.spt", ["LINESTRING (137 -4, 137.2 -4.5)"], f"+proj=longlat {body}")
    geodesic = pyproj.CRS(f"+proj=longlat {body}").get_geod().inv(137, -4, 137.2, -4.5)[2]
    assert burn(source, "-merge length").band.sum() == pytest.approx(geodesic, rel=2e-3)


def test_lon_wrap_and_epochs():
    wrapped = "+proj=longlat +datum=WGS84 +lon_wrap=180"
    assert gdal_spt.transform(260, 40, wrapped, 4326)[0] == pytest.approx(-100)
    assert gdal_spt.transform(-100, 40, 4326, wrapped)[0] == pytest.approx(260)
    dated = crs("EPSG:9000")
    dated.SetCoordinateEpoch(2030)
    expected = pyproj.Transformer.from_crs(9000, 7853, always_xy=True).transform(135, -25, 0, 2030)
    for given in dated, "EPSG:9000@2030":
        assert gdal_spt.transform(135, -25, given, 7853) == pytest.approx(expected[:2], abs=1e-6)


def test_arrays_carry_a_crs_and_nodata_as_for_rioxarray():
    xarray = pytest.importorskip("xarray")
    plane = xarray.DataArray(
        np.arange(36.0).reshape(6, 6), {"y": np.arange(6)[::-1], "x": range(6)}
    )
    mapping = {k: v for k, v in pyproj.CRS(32617).to_cf().items() if k != "crs_wkt"}
    source = write_source("s.spt", ["POLYGON ((-86 -1,-85 -1,-85 1,-86 1,-86 -1))"], "EPSG:4326")
    mapped = plane.assign_coords(grid=((), 0, mapping)).assign_attrs(grid_mapping="grid")
    for like in plane.assign_attrs(crs="EPSG:32617"), mapped, mapped.to_dataset(name="a"):
        assert gdal_spt.burn(source, burn=1, like=like).sum() == 36
    climate = xarray.Dataset(coords={"lat": np.arange(89.5, -90, -1), "lon": np.arange(0.5, 360)})
    assert gdal_spt.burn(source, burn=1, like=climate).sel(lon=274.5).sum() == 2
    plane[2, 2] = -9
    for attrs in {"fill_value": -9}, {"nodatavals": (-9,)}:
        assert gdal_spt.fill(plane.assign_attrs(attrs))[2, 2] == pytest.approx(14)


@pytest.mark.parametrize(
    "flags",
    [f"-a k -init 10 20 30 {GRID}", f"-burn 1 2 -init 7 8 9 {GRID}", "-burn 1 -outsize 7 9"],
)
def test_flags_mean_what_they_mean_to_gdal(squares, flags):
    assert_same_cells(burn(squares, flags).cells, rasterize(squares, flags).cells)


def test_comments_in_a_file_of_sql(squares):
    Path("q.sql").write_text("-- it's a test\nSELECT * FROM s -- all\r\nWHERE k = 1 AND '--' != ''")
    assert burn(squares, f"-burn 1 -sql @q.sql {GRID}").band.sum() == 25


@pytest.mark.parametrize(
    "flags", ["-a wide -of COG", f"-burn {WIDE} -ot Int64", f"-burn {WIDE} -merge sum -ot UInt64"]
)
def test_64_bit_integers_are_exact(squares, flags):
    ours = burn(squares, f"{flags} {GRID}")
    assert (int(ours.band[8, 0]), ours.messages) == (WIDE, "")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-a wide", f"such as {WIDE}"),
        (f"-burn {WIDE}", f"value {WIDE}"),
        ("-a wide -merge sum", "do not fit"),
        ("-burn 300 -ot Byte", "300 becomes 255"),
        ("-burn 1 -init -1 -ot Byte", "-1 becomes 0"),
        ("-burn 1e39 -ot Float32", "becomes inf"),
        ("-a k -add -ot Byte", "do not fit"),
        ("-burn -1 -merge sum -ot Byte", "do not fit"),
        ("-by k=1,7", "no feature has k = 7,"),
        ("-3d", "has no Z"),
    ],
)
def test_values_that_do_not_arrive_are_warned_of(squares, flags, cause):
    assert cause in burn(squares, f"{flags} {GRID}").messages


def test_configuration(squares):
    Path("gdalrc").write_text("[configoptions]\nGDAL_NUM_THREADS=3\n")
    env = {"GDAL_CONFIG_FILE": "gdalrc"}
    assert timing(squares, env=env)["threads"] == 3
    assert timing(squares, "--config GDAL_NUM_THREADS 5", env)["threads"] == 5
    assert timing(squares, "-threads 1", env)["threads"] == 1


def test_replacing_an_output_takes_all_its_files(squares):
    tool = "gdal_gpu_burn", "-overwrite", "-ot", "Byte"
    run(*tool, "-burn", 1, *GRID.split(), "-co", "WORLDFILE=YES", squares, "m.png")
    run(*tool, "-burn", 1, "-te", -9, -9, 9, 9, "-tr", 2, 2, squares, "m.png")
    assert read_raster("m.png").transform == (-9, 2, 0, 9, 0, -2) and not Path("m.wld").exists()
    for value in 1, 2:
        run(*tool, "-burn", value, *GRID.split(), "-of", "Zarr", squares, "z.zarr")
    assert read_raster("z.zarr").band.max() == 2 and not list(Path().glob(".*"))
    Path("mine").mkdir()
    assert "is a folder" in refusal(*tool, "-of", "Zarr", squares, "mine")


@pytest.mark.parametrize("mode", ["-a k", "-merge length"])
def test_overviews_suit_the_mode(squares, mode):
    base = burn(squares, f"{mode} -ot Float32 -te -1 -1 10 10 -ts 1100 1100 -of COG").band
    raster = gdal.Open("ours.tif")
    overview = raster.GetRasterBand(1).GetOverview(0).ReadAsArray()
    assert overview.min() == 0 and overview.mean() == pytest.approx(base.mean(), rel=0.02)
    assert mode != "-a k" or set(np.unique(overview)) == {0, 1, 300}


def test_the_summary_of_an_empty_raster(squares):
    done = run("gdal_gpu_burn", "-te", 0, 6, 1, 7, squares, "out.tif")
    assert "nothing was burned" in done.stderr and "burned nothing" in done.stdout


@pytest.mark.parametrize("flags", ["", "-at", "-te 0 12 12 0"])
@pytest.mark.parametrize("kind", ["MULTIPOLYGON", "GEOMETRYCOLLECTION"])
def test_overlapping_parts_count_once(kind, flags, device):
    """GDAL fills each part on its own, so its plain burn of one feature is their union."""
    random = np.random.default_rng(15)

    def ring(x, y, size):
        corners = [(x, y), (x + size, y), (x + size, y + size), (x, y + size), (x, y)]
        return f"({','.join(f'{a} {b}' for a, b in corners[:: random.choice([1, -1])])})"

    features = []
    for _ in range(6):
        members = [
            f"({ring(x, y, 5)},{ring(x + 1, y + 1, 2.5)})"
            for x, y in random.integers(-2, 20, (4, 2)) / 2
        ]
        prefix = "POLYGON " if kind == "GEOMETRYCOLLECTION" else ""
        features.append(f"{kind} ({','.join(prefix + m for m in [*members, members[0]])})")
    source = write_source("s.gpkg", features)
    grid = f"-burn 1 -te 0 0 12 12 -ts 12 12 {flags}"
    expected = sum(burn(source, f"{grid} -where fid={i + 1}").band for i in range(6))
    assert_same_cells(burn(source, f"{grid} -merge count", device).band, expected)
