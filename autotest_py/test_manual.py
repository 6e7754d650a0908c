"""Runs the manual's examples, each page from top to bottom, and follows its links."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from sources import write_osm, write_overture
from support import read_raster, run
from zonal_support import read_table

ROOT = Path(__file__).parents[1]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"(?<!needs a cluster -->\n)^```{language}\n(.*?)^```", text, re.M | re.S)
    assert found
    return found


def run_python(script, *modules):
    for module in "xarray", *modules:
        pytest.importorskip(module)
    Path("example.py").write_text(script)
    return run(sys.executable, "example.py", env={"MPLBACKEND": "agg"}).stdout


@pytest.fixture(autouse=True)
def counties(data, in_own_folder):
    for path in data.glob("tiger/tl_2020_*_edges.zip"):
        shutil.copy(path, ".")


def test_python():
    output = run_python("\n".join(examples("python.md", "python")), "rioxarray", "geopandas")
    assert re.search(r"^\d+ km of lines\nus.tif exists", output)
    assert read_raster("streams.tif").cells.any()


def test_fill():
    run_python(*examples("gdal_gpu_fill.md", "python"))


def test_dask():
    run("gdal_spt_merge", "us.spt", "tl_2020_51063_edges.zip")
    outputs = [run_python(script, "distributed") for script in examples("dask.md", "python")]
    assert read_raster(outputs[-1].strip()).cells.max() == 255


def test_zonal():
    run_python(*examples("gdal_gpu_zonal.md", "python"), "shapely")


def test_map():
    run("gdal_spt_merge", "us.spt", "tl_2020_51063_edges.zip")
    Path("roads.json").write_text(*examples("gdal_gpu_map.md", "json"))
    run("bash", "-ec", "\n".join(examples("gdal_gpu_map.md", "sh")))
    run_python(*examples("gdal_gpu_map.md", "python"))
    assert read_raster("view.png").cells.std() > 5


def test_tutorial(data):
    tracts = shutil.copy(data / "tiger/tl_2020_51063_tract20.zip", ".")
    made_up = "SELECT COUNTYFP20, 3000 AS POP20 FROM tl_2020_51063_tract20"
    run("ogr2ogr", "-sql", made_up, "blocks.shp.zip", f"/vsizip/{tracts}")
    Path("blocks.shp.zip").rename("tl_2022_51_tabblock20.zip")
    run("bash", "-ec", "\n".join(examples("tutorial.md", "sh")))
    query = (
        "SELECT SUM(ST_Length(ST_Transform(geometry, 5070))) AS m FROM edges WHERE ROADFLG = 'Y'"
    )
    listing = run("ogrinfo", "-q", "-dialect", "SQLITE", "-sql", query, "us.spt").stdout
    assert read_raster("roads.tif").cells.sum() == pytest.approx(
        float(listing.split()[-1]), rel=1e-9
    )
    assert read_raster("people.tif").cells.sum() == pytest.approx(15000, rel=1e-12)
    assert read_table("people.csv").numbers("sum") == pytest.approx([3000] * 5, rel=0.03)
    run_python(*examples("tutorial.md", "python"), "matplotlib")
    assert Path("road-density.png").stat().st_size > 10000


def test_recipes_for_tables_and_openstreetmap():
    Path("cafes.csv").write_text("name,Longitude,Latitude,seats\na,10.5,45.5,10\nb,10.6,45.6,\n")
    Path(write_osm()).rename("city.osm")
    table, streets, _ = examples("recipes.md", "sh")
    run("bash", "-ec", table + streets)
    assert read_raster("seats.tif").cells.sum() == 10
    assert read_raster("streets.tif").cells.sum() > 1000


def test_recipe_for_geoparquet():
    Path(write_overture()).rename("places.parquet")
    run("bash", "-ec", examples("recipes.md", "sh")[2])
    assert read_raster("places.tif").cells.sum() == 12


def test_recipe_for_geopandas():
    run_python(examples("recipes.md", "python")[0], "geopandas", "pyogrio")
    assert read_raster("routes.tif").cells.any()


def test_recipe_for_training_chips():
    run(
        "gdal_gpu_burn",
        "-t_srs",
        "EPSG:3857",
        "-tr",
        30,
        30,
        "tl_2020_51063_edges.zip",
        "scene.tif",
    )
    assert run_python(examples("recipes.md", "python")[1]) == "(256, 256) 3\n"


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            slugs = {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings}
            assert anchor in slugs, f"{page.name}: {name}#{anchor}"
