"""Choosing a device, sharing a job between two, and losing the GPU."""

import os
import shutil
from pathlib import Path

import pytest
from support import assert_same_cells, burn, read_raster, refusal, run, timing

ALWAYS_START = {"SPT_GPU_START_SECONDS": "0"}


def test_gpu_without_one_is_an_error(nation, no_gpu):
    message = refusal("gdal_gpu_burn", "-device", "gpu", nation, "out.tif")
    assert "GPU cannot be used" in message
    assert "-device auto" in message
    assert not list(Path().iterdir())


def test_auto_without_a_gpu_says_so_and_finishes(nation, no_gpu):
    ours = burn(nation, "-threads 1 -merge length -tr 0.01 0.01", "auto", env=ALWAYS_START)
    assert "the CPU does the work" in ours.messages
    assert_same_cells(ours.cells, burn(nation, "-merge length -tr 0.01 0.01").cells)


def test_a_driver_that_is_too_old(nation):
    if "CPU-only" in run("gdal_gpu_burn", "--version").stdout:
        pytest.skip("this build has no CUDA")
    stand_in = Path(shutil.which("gdal_gpu_burn")).with_name("old_cuda_driver")
    folders = [str(stand_in), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    env = {**ALWAYS_START, "LD_LIBRARY_PATH": ":".join(folders)}
    message = refusal("gdal_gpu_burn", "-device", "gpu", nation, "out.tif", env=env)
    assert "supports CUDA 11.4" in message
    assert "Update the driver" in message
    assert not list(Path().iterdir())
    ours = burn(nation, "-threads 1 -merge length -tr 0.01 0.01", "auto", env=env)
    assert "supports CUDA 11.4" in ours.messages
    assert_same_cells(ours.cells, burn(nation, "-merge length -tr 0.01 0.01").cells)


def test_a_small_job_never_starts_cuda():
    run("spt_make_benchmark", "small.spt", "--points", 100000)
    loaded = run("gdal_gpu_burn", "small.spt", "out.tif", env={"LD_DEBUG": "libs"}).stderr
    assert "libgdal" in loaded
    assert "libcuda" not in loaded


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    """Long enough, on one thread, for CUDA to start in the middle of it."""
    path = tmp_path_factory.mktemp("long") / "us.spt"
    made = []

    def make():
        if not made:
            made.append(run("spt_make_benchmark", path, "--points", 300000000))
        return path

    return make


@pytest.mark.gpu
@pytest.mark.parametrize("mode", ["", "-a LENGTH", "-merge count"])
def test_both_devices_share_one_job(mode, gpu, long_job):
    assert timing(long_job(), f"{mode} -threads 1", env=ALWAYS_START)["device"] == "cpu+gpu"
    assert_same_cells(read_raster("ours.tif").cells, burn(long_job(), mode, output="cpu.tif").cells)


@pytest.mark.gpu
def test_the_gpu_runs_out_of_memory(gpu, long_job):
    """The first allocation that fails is made in the middle of a tile."""
    env = {**ALWAYS_START, "SPT_GPU_BATCH_BYTES": "1e13"}
    assert "out of memory" in refusal(
        "gdal_gpu_burn", "-device", "gpu", long_job(), "out.tif", env=env
    )
    ours = burn(long_job(), "-merge count -threads 1", "auto", env=env)
    assert "out of memory" in ours.messages
    assert_same_cells(ours.cells, burn(long_job(), "-merge count").cells)


@pytest.mark.gpu
def test_a_kernel_cannot_run(gpu, long_job):
    """CUDA is told to use only the PTX, and then forbidden to compile it."""
    env = {**ALWAYS_START, "CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    message = refusal("gdal_gpu_burn", "-device", "gpu", long_job(), "out.tif", env=env)
    assert "GPU cannot be used" in message
    assert not list(Path().iterdir())
    ours = burn(long_job(), "-merge count -threads 1", "auto", env=env)
    assert "the CPU does the work" in ours.messages
    assert_same_cells(ours.cells, burn(long_job(), "-merge count").cells)
