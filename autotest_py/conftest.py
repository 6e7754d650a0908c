"""The tools are found on PATH and the plugin through GDAL_DRIVER_PATH; ./dev test sets both."""

import functools
import os
from pathlib import Path

import pytest
from osgeo import gdal, ogr, osr
from support import run

gdal.UseExceptions()
ogr.UseExceptions()
osr.UseExceptions()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if item.get_closest_marker("gpu"):
                item.add_marker(pytest.mark.xdist_group("gpu"))


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    folder = os.environ.get("SPT_TEST_DATA")
    if not folder:
        pytest.skip("SPT_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def nation(tmp_path_factory):
    path = tmp_path_factory.mktemp("nation") / "us.spt"
    run("spt_make_benchmark", path, "--points", 4000000)
    return path


@functools.cache
def why_no_gpu():
    probe = run(
        "spt_project_points",
        "EPSG:4326",
        "EPSG:32631",
        "gpu",
        "/dev/null",
        "/dev/null",
        check=False,
    )
    return probe.stderr.strip() if probe.returncode != 0 else None


@pytest.fixture
def gpu():
    """Skips without a GPU, or fails if SPT_REQUIRE_GPU=1."""
    if reason := why_no_gpu():
        if os.environ.get("SPT_REQUIRE_GPU") == "1":
            pytest.fail(f"SPT_REQUIRE_GPU=1, but there is no usable GPU: {reason}")
        pytest.skip(f"no usable GPU: {reason}")


@pytest.fixture
def no_gpu(monkeypatch):
    """Hides any GPU from the tools."""
    why_no_gpu()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
