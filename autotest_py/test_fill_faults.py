"""What gdal_gpu_fill refuses, and that it then leaves everything as it was."""

import re
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from faults import limit, paused, snapshot
from fill_reference import fill, hills, write_raster
from osgeo import ogr
from support import refusal, write_source


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    cells = hills(60, 60)
    cells[:50, 5:55] = np.nan
    write_raster("in.tif", cells)
    write_raster("empty.tif", np.full((9, 9), np.nan))
    write_raster("flipped.tif", np.ones((60, 60)), transform=(0, 1, 0, -60, 0, 1))
    write_raster("complex.tif", np.ones((2, 2), "complex64"))
    write_raster("huge.tif", np.array([[2**53 + 1, 0]]))
    write_source("in.spt", ["LINESTRING (0 0,9 9)"], fields={"h": (ogr.OFTReal, [3])})
    Path("cut.tif").write_bytes(Path("in.tif").read_bytes()[:9000])
    Path("old.tif").write_text("old")


def refused(line, **options):
    before = snapshot()
    message = refusal("gdal_gpu_fill", *line.split(), **options)
    assert snapshot() == before
    return message


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("in.tif old.tif", "old.tif exists. Add -overwrite"),
        ("-overwrite in.tif ./in.tif", "the output is also an input"),
        ("-overwrite -mask empty.tif empty.tif empty.tif", "the output is also an input"),
        ("-overwrite -a h -like in.tif in.spt in.tif", "the output is also an input"),
        ("-overwrite empty.tif old.tif", "empty.tif, band 1 has no known cells"),
        ("-overwrite -tol 1e-30 in.tif old.tif", r"in.tif, band 1.*no convergence.*residual is \d"),
        ("cut.tif out.tif", "cut.tif, band 1: cannot read"),
        ("none.tif out.tif", "none.tif: cannot open it"),
        ("complex.tif out.tif", "is complex"),
        ("huge.tif out.tif", "2.53.*-ot Float64"),
        ("in.spt out.tif", "is vector data.*-a FIELD"),
        ("-b 2 in.tif out.tif", "no band 2"),
        ("-b 1.5 in.tif out.tif", "band numbers"),
        (
            "-mask empty.tif in.tif out.tif",
            "empty.tif: -mask must be on the source's grid.*60 x 60",
        ),
        ("-mask flipped.tif in.tif out.tif", "flipped.tif: -mask must be on.*pixels apart"),
        ("-a h in.tif out.tif", "in.tif is a raster.*leave out -a"),
        ("in.tif out.png", "PNG cannot hold Float64.*-ot"),
        ("-a h -weight 0 in.spt out.tif", "-weight needs a number from"),
        ("-inner -ot Byte in.tif out.tif", "-a_nodata"),
        ("-a_nodata -1 -ot Byte in.tif out.tif", "no value of Byte"),
        ("-ot CFloat32 in.tif out.tif", "complex"),
        ("-tension 2 in.tif out.tif", "from 0 to 1"),
        ("-tension 0.5 -method harmonic in.tif out.tif", "has no -tension"),
        ("-tol 0 in.tif out.tif", "above zero"),
        ("-tr 1 1 in.tif out.tif", "-tr is for vector data"),
        ("-a h -inner in.spt out.tif", "-inner is for a raster"),
        ("-a h -3d in.spt out.tif", "Give either -a or -3d"),
        ("-a z in.spt out.tif", "no field z"),
        ("-3d -tr 1 1 in.spt out.tif", "no feature on the grid has Z.*-a"),
        ("-a h -te 20 20 30 30 -tr 1 1 in.spt out.tif", "nothing to fill from"),
        ("-a h -tr 1e-6 1e-6 in.spt out.tif", r"9000001 x 9000001 cells needs [\d.]+ GB"),
    ],
)
def test_refusals(line, expected):
    assert re.search(expected, refused(line))


def test_a_problem_that_cannot_fit_says_what_it_needs():
    line = "-device cpu -threads 1 -a h -te 0 0 9 9 -ts 6000 6000 in.spt out.tif"
    message = refused(line, preexec_fn=limit(resource.RLIMIT_AS, 3 << 30))
    assert re.search(r"6000 x 6000 cells needs 5\.\d+ GB but this machine has 3\.\d+ GB", message)


def test_a_full_disk():
    line = "-overwrite in.tif old.tif"
    assert "old.tif" in refused(line, preexec_fn=limit(resource.RLIMIT_FSIZE, 5000))


def test_ctrl_c():
    before = snapshot()
    with paused(
        ["gdal_gpu_fill", "-overwrite", "in.tif", "old.tif"], "write,pwrite,fwrite", ".partial"
    ) as tool:
        assert tool.reached
        assert tool.finish(signal.SIGINT)[0] == -signal.SIGINT
    assert snapshot() == before


def test_without_a_gpu(no_gpu):
    assert "The GPU cannot be used" in refused("-device gpu in.tif out.tif")
    ours = fill("in.spt", "-a h -te 0 0 9 9 -ts 330 330 -threads 1", "auto")
    assert "the CPU does the work" in ours.messages and (ours.band == 3).all()


@pytest.mark.gpu
def test_a_problem_that_is_too_large_for_the_gpu(gpu):
    message = refused("-device gpu -a h -te 0 0 9 9 -ts 40000 40000 in.spt out.tif")
    assert re.search(r"the \d{6} MiB that the problem needs|needs [\d.]+ GB", message)


@pytest.mark.gpu
def test_a_kernel_cannot_run(gpu, monkeypatch):
    """CUDA is told to use only the PTX, and then forbidden to compile it."""
    monkeypatch.setenv("CUDA_FORCE_PTX_JIT", "1")
    monkeypatch.setenv("CUDA_DISABLE_PTX_JIT", "1")
    assert "The GPU cannot be used" in refused("-device gpu in.tif out.tif")
    ours = fill("in.spt", "-a h -te 0 0 9 9 -ts 330 330 -threads 1", "auto")
    assert "the CPU does the work" in ours.messages and (ours.band == 3).all()
