"""What gdal_gpu_change refuses, and what it leaves when it fails."""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from change_support import GRID, command, detect, gaussian_pair, read_report, write_scene
from faults import limit, paused, snapshot
from osgeo import gdal
from support import read_raster, refusal, run

ALL_OUTPUTS = "-overwrite -threads 1 -device cpu -report r.json -normalize n.tif"


@pytest.fixture(autouse=True)
def pair(in_own_folder):
    before, after = (cells.astype("uint8") for cells in gaussian_pair(50, 60))
    write_scene("before.tif", before)
    write_scene("after.tif", after)
    return before, after


def refused_without_a_trace(*arguments, **options):
    files = snapshot()
    message = refusal(*arguments, **options)
    assert snapshot() == files
    return message


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({}, {"grid": (500300, *GRID[1:])}, "10 pixels apart"),
        ({}, {"srs": "EPSG:26917"}, "their CRSs are EPSG:32617"),
        ({"srs": "+proj=utm +zone=17 +ellps=GRS80 +units=m"}, {}, "their CRSs"),
        ({"grid": (500000, 30, 1, 4000000, 1, -30)}, {}, "pixels apart"),
        ({}, {"width": 50}, "60 x 50 and 50 x 50 pixels"),
    ],
)
def test_another_grid_is_refused_with_the_command_that_mends_it(pair, first, second, cause):
    second = dict(second)
    width = second.pop("width", 60)
    write_scene("before.tif", pair[0], **first)
    write_scene("it's later.tif", pair[1][:, :, :width], **second)
    message = refused_without_a_trace(*command(after="it's later.tif"))
    assert cause in message and "gdalwarp" in message
    run("bash", "-ec", message.splitlines()[-1])
    run(*command("-report r.json", after="it's later_aligned.tif"))
    report = read_report("r.json")
    assert report["rank"] == 3
    if width == 50 or "grid" in second:
        assert report["valid_pixels"] == 2500  # What it does not cover is no data, and not zero.


def test_rounding_in_the_grid_is_no_difference(pair):
    write_scene("after.tif", pair[1], grid=(500000.001, *GRID[1:]))
    assert detect("before.tif", "after.tif").transform == GRID


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (command("-alpha 0"), "-alpha needs a probability"),
        (command("-alpha 1"), "-alpha needs a probability"),
        (command("-iter 0"), "-iter needs a whole number"),
        (command("-slide -5"), "-slide needs a whole number"),
        (command()[:-1], "Give two rasters and an output"),
        (command(after="none.tif"), "none.tif: cannot open it as a raster"),
        (command("-overwrite", output="./after.tif"), "the output is also an input"),
        (command("-overwrite -normalize after.tif"), "the output is also an input"),
        (command("-overwrite -report before.tif"), "the output is also an input"),
        (command("-normalize ./change.tif"), "named for two outputs"),
        (command("-of ENVI -normalize change.dat"), "could share side files"),
        (command("-normalize -overwrite"), "-normalize needs a file name"),
        (command("-report no/r.json"), "no/r.json: cannot write in"),
        (command(output="change.png"), "PNG cannot hold Float32"),
    ],
)
def test_wrong_arguments(arguments, cause):
    assert cause in refused_without_a_trace(*arguments)


@pytest.mark.parametrize("name", ["change.tif", "r.json", "n.tif"])
def test_an_existing_output_needs_overwrite(name):
    Path(name).write_text("old")
    flags = ALL_OUTPUTS.removeprefix("-overwrite")
    assert f"{name} exists. Add -overwrite" in refused_without_a_trace(*command(flags))
    run(*command(ALL_OUTPUTS))
    assert Path(name).read_bytes() != b"old"


def test_a_source_of_a_vrt_is_an_input():
    run("gdal_translate", "-q", "after.tif", "after.vrt")
    message = refused_without_a_trace(*command("-overwrite", after="after.vrt", output="after.tif"))
    assert "also an input" in message


def test_wrong_data(pair):
    def refused(cells, flags="", nodata=None):
        write_scene("after.tif", cells, nodata)
        return refused_without_a_trace(*command(flags))

    few = np.zeros_like(pair[1])
    few[:, 3, :6] = pair[1][:, 3, :6]
    assert "too few valid pixels in common: 6, where their bands need 7" in refused(few, nodata=0)
    assert "at most 6 in a window" in refused(few, "-slide 10", nodata=0)
    assert "in common: 0," in refused(few * 0, nodata=0)
    assert "after.tif: every band is constant" in refused(few * 0 + 120)
    assert "have 3 and 2 bands" in refused(pair[1][:2], "-normalize n.tif")
    assert "too large to square" in refused(pair[1] * 1e200)
    assert "the limit is 1024" in refused(np.zeros((1025, 50, 60), "uint8"))
    run("gdal_translate", "-q", "-ot", "CFloat32", "before.tif", "after.tif")
    assert "holds complex numbers" in refused_without_a_trace(*command())


def test_undeclared_nodata_is_pointed_out(pair):
    write_scene("after.tif", np.where(pair[1] > 150, -3.4e38, pair[1]).astype("float32"))
    assert "after.tif has values beyond 1e30" in run(*command("-textbook")).stderr
    assert "values far from all others" in run(*command("-overwrite")).stderr


def test_a_truncated_input_is_named():
    os.truncate("after.tif", 5000)
    assert "after.tif: cannot read rows" in refused_without_a_trace(*command(ALL_OUTPUTS))


def test_a_window_with_too_few_pixels_takes_its_neighbours_fit(pair):
    pair[1][:, :20, 1:] = pair[1][:, 1:20] = 0
    write_scene("after.tif", pair[1], 0)
    assert "in 1 of 4 windows" in run(*command("-slide 20")).stderr
    assert np.isfinite(read_raster("change.tif").cells[:, 0, 0]).all()


def test_control_points_are_kept():
    points = [gdal.GCP(x, y, 0, x, y) for x, y in ((0, 0), (60, 0), (0, 50))]
    for name in "before", "after":
        gdal.Translate(f"{name}.vrt", f"{name}.tif", GCPs=points, outputSRS="EPSG:4326")
    run(*command("", "before.vrt", "after.vrt"))
    assert gdal.Open("change.tif").GetGCPCount() == 3


def test_a_full_disk_leaves_the_old_outputs():
    run(*command(f"{ALL_OUTPUTS} -iter 1"))
    for size in 100, 20000:
        full = limit(resource.RLIMIT_FSIZE, size)
        said = refused_without_a_trace(*command(ALL_OUTPUTS), preexec_fn=full)
        assert "change.tif: cannot write" in said or "n.tif: cannot write" in said


def test_ctrl_c_leaves_the_old_outputs():
    run(*command(f"{ALL_OUTPUTS} -iter 1"))
    files = snapshot()
    with paused(command(ALL_OUTPUTS), "write", "r.json") as process:
        assert process.reached
        assert "another process is writing" in refusal(*command(ALL_OUTPUTS))
        assert process.finish(signal.SIGINT)[0] == -signal.SIGINT
    assert snapshot() == files


def test_without_a_gpu(no_gpu):
    assert "The GPU cannot be used" in refused_without_a_trace(*command("-device gpu"))
    done = run(*command("--config SPT_GPU_START_SECONDS 0"))
    assert "The GPU is not used" in done.stderr and "on the CPU" in done.stdout


@pytest.mark.gpu
def test_auto_takes_the_gpu_only_for_a_large_job(gpu):
    assert "on the CPU" in run(*command()).stdout
    assert "on the GPU" in run(*command("-overwrite --config SPT_GPU_START_SECONDS 0")).stdout
