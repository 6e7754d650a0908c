"""What `cmake --install --prefix` gives. tests/packages/check does the same for the packages."""

import os
import re
import shutil
from pathlib import Path

import gdal_spt
import pytest
from support import GDAL_VERSION, assert_same_cells, burn, read_raster, refusal, run

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after the installation, as packages are."""
    build = Path(shutil.which("gdal_gpu_burn")).parents[1]
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("the tools on PATH are not in a build folder")
    folder = tmp_path_factory.mktemp("installed")
    assert "GDAL_DRIVER_PATH=" in run("cmake", "--install", build, "--prefix", folder / "a").stdout
    return (folder / "a").rename(folder / "the prefix")


@pytest.fixture
def sample():
    run("spt_make_benchmark", "us.spt", "--points", 20000)
    return "us.spt"


def test_a_c_program_burns(prefix, sample):
    strict = "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Werror"
    run(
        "cmake",
        "-S",
        ROOT / "tests/packages/consumer",
        "-B",
        "b",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        strict,
    )
    run("cmake", "--build", "b")
    run("b/burn_example", sample, "c.tif", env={"GDAL_DRIVER_PATH": "disable"})
    assert_same_cells(
        read_raster("c.tif").cells, burn(sample, "-t_srs utm -tr 100 100 -merge length").cells
    )


def test_the_library_exports_its_header_and_nothing_else(prefix):
    listing = run(
        "nm", "-D", "--defined-only", "--extern-only", next(prefix.rglob("libgdal_spt.so.1"))
    ).stdout
    exported = set(re.findall(r" [^A] (\w+)", listing))
    declared = re.findall(
        r"^SPT_API .*?(SPT\w+)\(", (prefix / "include/gdal_spt.h").read_text(), re.M
    )
    assert exported == {
        *declared,
        "SPTPrivateZonal",
        *(f"SPTPrivateTable{end}" for end in ("", "Member", "OfMembers")),
    }


def test_the_plugins_work_there_and_the_driver_has_no_cuda(prefix, sample):
    driver = next(prefix.rglob("ogr_SPT.so"))
    assert b"libcuda" not in driver.read_bytes() and b"libgdal_spt" not in driver.read_bytes()
    env = {"GDAL_DRIVER_PATH": str(driver.parent)}
    assert "SPT" in run("ogrinfo", sample, env=env).stdout
    run("gdal_gpu_map", sample, "us.sptmap")
    assert "SPTMAP" in run("gdalinfo", "us.sptmap", env=env).stdout
    if GDAL_VERSION >= (3, 11):
        run("gdal", "vector", "gpu-burn", sample, "out.tif", env=env)
        assert_same_cells(read_raster("out.tif").cells, burn(sample).cells)


@pytest.mark.parametrize(
    "tool",
    [
        "gdal_gpu_burn",
        "gdal_gpu_change",
        "gdal_gpu_fill",
        "gdal_gpu_map",
        "gdal_gpu_zonal",
        "gdal_spt_merge",
        "spt_make_benchmark",
    ],
)
def test_the_manual_page_has_every_flag(prefix, tool):
    page = (prefix / f"share/man/man1/{tool}.1").read_text().replace("\\-", "-")
    flags = re.findall(r"^  (-\S+)", run(tool, "--help").stdout, re.M)
    assert flags and re.findall(r"^\.TP\n\\fB(\S+)\\fR.*\n[^.\s]", page, re.M) == flags


def test_the_recipe_has_this_version():
    assert (
        f"version: {gdal_spt.__version__}\n" in (ROOT / "packaging/conda/recipe.yaml").read_text()
    )


def test_a_plugin_for_another_gdal_says_so(sample):
    if not (folder := os.environ.get("SPT_OTHER_GDAL_PLUGINS")):
        pytest.skip("SPT_OTHER_GDAL_PLUGINS is not set")
    message = refusal("ogrinfo", sample, env={"GDAL_DRIVER_PATH": folder})
    assert re.search(r"SPT plugin was compiled against GDAL 3\.\d+", message)
