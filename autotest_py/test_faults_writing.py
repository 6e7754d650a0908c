"""Kills, signals, failing writes and rivals. tests/format/commit_test.cpp adds power cuts."""

import contextlib
import ctypes
import itertools
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from faults import (
    BURN,
    GRID,
    MERGE,
    features,
    limit,
    paused,
    restore,
    run_failing,
    snapshot,
    write_lines,
)
from osgeo import gdal, ogr
from support import GDAL_VERSION, read_raster, refusal, run, write_source

STEPS = "pwrite,sync,rename"
SET = ["a.pnt", "a.prt", "a.spt"]


class Change:
    """A merge into out/a.spt, with the features before and after it."""

    def __init__(self, kind):
        os.mkdir("out")
        added = features(write_lines("new.spt", 5, shift=2))
        self.old = None if kind == "create" else features(write_lines("out/a.spt", 3))
        self.new = self.old + added if kind == "append" else added
        flags = [] if kind == "create" else [f"-{kind}"]
        self.command = *MERGE, *flags, "-nln", "a", "out/a.spt", "new.spt"
        self.files = snapshot("out")

    @staticmethod
    def present():
        return features("out/a.spt") if Path("out/a.spt").exists() else None


@pytest.fixture(params=["create", "append", "overwrite"])
def change(request):
    return Change(request.param)


def write_again():
    """The next writer, in this process because that is quicker."""
    exists = Path("out/a.spt").exists()
    gdal.VectorTranslate(
        "out/a.spt", "new.spt", accessMode="append" if exists else None, layerName="a", format="SPT"
    )


def test_a_merge_killed_at_any_step_leaves_the_old_set_or_the_new(change):
    outcomes = []
    for step in itertools.count():
        restore("out", change.files)
        with paused(change.command, STEPS, "out", step) as merge:
            if not merge.reached:
                break
            assert merge.finish(signal.SIGKILL)[0] == -signal.SIGKILL
        left = change.present()
        outcomes.append([change.old, change.new].index(left))
        write_again()
        assert features("out/a.spt", "VERIFY=FULL") == (left or []) + features("new.spt")
        assert sorted(os.listdir("out")) == SET
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}
    assert change.present() == change.new


def test_a_merge_that_fails_at_any_step_says_so_and_keeps_the_old_set(change):
    for step in itertools.count():
        restore("out", change.files)
        done = run_failing(change.command, STEPS, "out", step)
        if done is None:
            break
        assert done.returncode == 1 and "No space left" in done.stderr, (step, done.stderr)
        if "holds the new data" in done.stderr:
            assert change.present() == change.new
        else:
            assert snapshot("out") == change.files, step
    assert step > 5


@pytest.mark.parametrize("mode", ["-append", "-overwrite"])
def test_the_plugin_reports_a_failure_on_closing_and_keeps_the_old_set(mode):
    change = Change("append")
    command = "ogr2ogr", mode, "-nln", "a", "out/a.spt", "new.spt"
    done = run_failing(command, "sync", "out", 0)
    assert "No space left" in done.stderr
    assert snapshot("out") == change.files
    # Before 3.7, GDAL has no way to learn that closing failed.
    assert done.returncode != 0 or GDAL_VERSION < (3, 7)


# Our own tile writer takes these two.
TILED = "-co", "TILED=YES", "-co", "COMPRESS=DEFLATE", "-co", "ZLEVEL=1"
COG_WITH_OVERVIEWS = "-of", "COG", "-co", "BLOCKSIZE=128", "-ts", "300", "300"
FORMATS = pytest.mark.parametrize(
    "output",
    [
        ["a.tif"],
        ["-co", "COMPRESS=DEFLATE", "a.tif"],
        [*TILED, "a.tif"],
        [*TILED, "-of", "GTiff", "a.raster"],
        ["a.png"],
        ["-of", "COG", "a.tif"],
        [*COG_WITH_OVERVIEWS, "a.tif"],
        ["-of", "COG", "-co", "COMPRESS=LZW", "a.tif"],
        ["-of", "ENVI", "a.img"],
    ],
    ids=" ".join,
)


@FORMATS
def test_a_burn_on_a_full_disk_keeps_the_old_raster(output):
    write_lines("in.spt")
    command = *BURN, *GRID, "-overwrite", "in.spt", *output
    run(*command)
    before = snapshot()
    size = len(before[output[-1]])
    for room in (size // 2, size - 1):
        assert output[-1] in refusal(*command, preexec_fn=limit(resource.RLIMIT_FSIZE, room))
        assert snapshot() == before


@FORMATS
def test_a_burn_that_fails_at_any_step_keeps_the_old_raster(output):
    write_lines("in.spt")
    command = *BURN, *GRID, "-overwrite", "in.spt", *output
    run(*command)
    before = snapshot()
    for step in itertools.count():
        done = run_failing(command, "write,pwrite,pread,sync,rename", ".partial", step)
        if done is None:
            break
        assert done.returncode == 1 and snapshot() == before, (step, done.stderr)
    assert step > 2


@pytest.mark.parametrize("layout", ["COMPRESS=DEFLATE", "SPARSE_OK=YES"])
def test_an_update_on_a_full_disk_fails(layout):
    write_lines("in.spt")
    write_source("far.spt", ["POINT (999 999)"])
    run(*BURN, *GRID, "-co", layout, "far.spt", "a.tif")
    full = limit(resource.RLIMIT_FSIZE, os.path.getsize("a.tif"))
    assert "a.tif" in refusal(*BURN, "-burn", "1", "in.spt", "a.tif", preexec_fn=full)


def test_a_burn_without_room_for_its_temporary_file_says_where_that_is():
    write_lines("in.geojson", 20000)
    command = *BURN, *GRID, "-wm", "1", "in.geojson", "a.tif"  # So the spool outgrows its memory.
    assert "CPL_TMPDIR" in refusal(*command, preexec_fn=limit(resource.RLIMIT_FSIZE, 2000))
    assert os.listdir() == ["in.geojson"]


def test_a_burn_into_a_pipe_that_closes_fails_and_leaves_the_pipe():
    write_lines("in.spt")
    os.mkfifo("pipe.tif")
    os.mkdir("temporary")
    command = *BURN, "-burn", "1", "-ts", "500", "500", "in.spt", "pipe.tif"
    with paused((*command, "--config", "CPL_TMPDIR", "temporary"), "write", "temporary") as tool:
        reader = subprocess.Popen(["head", "-c", "1", "pipe.tif"], stdout=subprocess.DEVNULL)
        try:
            code, message = tool.finish()
        finally:
            reader.kill()
            reader.wait()
    assert code == 1 and "pipe.tif: cannot write" in message
    assert Path("pipe.tif").is_fifo() and os.listdir("temporary") == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_merge_and_changes_nothing(change, number):
    with paused(change.command, "pwrite", "out") as merge:
        assert merge.finish(number)[0] == -number
    assert snapshot("out") == change.files


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_stops_a_burn_and_keeps_the_old_raster(number):
    write_lines("in.spt")
    Path("a.tif").write_text("old")
    before = snapshot()
    command = *BURN, *GRID, "-overwrite", "in.spt", "a.tif"
    with paused(command, "write", "a.tif") as tool:
        assert tool.finish(number)[0] == -number
    assert Path("a.tif").read_text() == "old"
    assert number == signal.SIGKILL or snapshot() == before
    run(*command)
    assert snapshot().keys() == before.keys()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("layout", [TILED, COG_WITH_OVERVIEWS], ids=["GTiff", "COG"])
def test_a_signal_at_any_step_of_the_tile_writer_keeps_the_old_raster(layout, number):
    write_lines("in.spt")
    Path("a.tif").write_text("old")
    before = snapshot()
    command = *BURN, *GRID, *layout, "-overwrite", "in.spt", "a.tif"
    for step in itertools.count():
        with paused(command, "write,pwrite,pread", ".partial", step) as tool:
            if not tool.reached:
                break
            assert tool.finish(number)[0] == -number
        assert Path("a.tif").read_bytes() == b"old", step
        assert number == signal.SIGKILL or snapshot() == before
    assert step > 2 and snapshot().keys() == before.keys()
    assert read_raster("a.tif").band.any()


def test_two_signals_in_one_instant_count_as_one():
    """`timeout` sends two. One to the process and one to its thread are never joined."""
    write_lines("in.spt")
    before = snapshot()
    with paused((*BURN, *GRID, "in.spt", "a.tif"), "write", "a.tif") as tool:
        assert ctypes.CDLL(None).tgkill(tool.process.pid, tool.process.pid, signal.SIGTERM) == 0
        assert tool.finish(signal.SIGTERM)[0] == -signal.SIGTERM
    assert snapshot() == before


def test_a_later_signal_ends_a_tool_that_is_stuck():
    os.mkfifo("options")
    command = *BURN, "--optfile", "options", "in.spt", "a.tif"
    # The pipe opens once the tool has come to read it, which then never ends.
    with subprocess.Popen(command) as tool, Path("options").open("w"):
        for _ in range(100):
            tool.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                tool.wait(0.3)
        assert tool.returncode == -signal.SIGINT


def test_an_interrupted_update_leaves_each_pixel_old_or_new():
    write_lines("in.spt", 60, options=["BLOCK_POINTS=8"])
    grid = "-te", "0", "0", "64", "64", "-ts", "2048", "2048", "-ot", "Byte", "-co", "TILED=YES"
    run(*BURN, *grid, "-burn", "1", "in.spt", "a.tif")
    lines = read_raster("a.tif").band == 1
    command = *BURN, "-wm", "4", "-burn", "2", "in.spt", "a.tif"
    with paused(command, "write", "a.tif") as tool:
        assert tool.finish(signal.SIGINT)[0] == -signal.SIGINT
    cells = read_raster("a.tif").band
    assert set(cells[lines]) == {1, 2} and not cells[~lines].any()


def test_a_cancelled_copy_through_the_plugin_leaves_a_whole_set():
    """GDAL closes the output as usual, so the driver cannot tell and commits what it was given."""
    source = features(write_lines("in.geojson", 100))
    with contextlib.suppress(RuntimeError):
        gdal.VectorTranslate("a.spt", "in.geojson", callback=lambda done, *_: done < 0.5)
    copied = features("a.spt", "VERIFY=FULL") if Path("a.spt").exists() else []
    assert copied == source[: len(copied)]
    assert set(os.listdir()) <= {*SET, "in.geojson"}


@pytest.mark.parametrize("kind", ["append", "overwrite"])
def test_readers_finish_on_the_data_that_they_opened(kind):
    change = Change(kind)
    run(*BURN, *GRID, "out/a.spt", "expected.tif")
    dataset = ogr.Open("out/a.spt")
    with paused((*BURN, *GRID, "out/a.spt", "a.tif"), "mmap", "a.pnt") as tool:
        assert tool.reached
        run(*change.command)
        assert tool.finish() == (0, "")
    assert Path("a.tif").read_bytes() == Path("expected.tif").read_bytes()
    assert [f.GetGeometryRef().ExportToWkt() for f in dataset.GetLayer(0)] == change.old


def test_a_second_writer_is_refused(change):
    with paused(change.command, "sync", "out") as first:
        assert "another writer" in refusal(*MERGE, "-overwrite", "out/a.spt", "new.spt")
        plugin = run("ogr2ogr", "-append", "-nln", "a", "out/a.spt", "new.spt", check=False)
        assert plugin.returncode != 0 and "another writer" in plugin.stderr
        assert first.finish() == (0, "")
    assert change.present() == change.new and sorted(os.listdir("out")) == SET


def test_a_second_writer_is_refused_through_symbolic_links_too():
    change = Change("append")
    for name in SET:
        Path(name).symlink_to(Path("out", name))
    with paused(change.command, "sync", "out") as first:
        assert "another writer" in refusal(*MERGE, "-append", "a.spt", "new.spt")
        assert first.finish() == (0, "")
    assert change.present() == change.new


def test_a_second_burn_into_one_new_raster_is_refused():
    write_lines("in.spt")
    command = *BURN, *GRID, "in.spt", "a.tif"
    with paused(command, "write", "a.tif") as first:
        assert "another process is writing" in refusal(*command)
        assert first.finish() == (0, "")


@pytest.mark.parametrize(
    "command",
    [
        (*MERGE, "-overwrite", "in.spt", "./in.spt"),
        (*MERGE, "-append", "link.spt", "in.spt"),
        (*BURN, *GRID, "-overwrite", "-of", "GTiff", "in.spt", "./in.pnt"),
        (*BURN, *GRID, "-overwrite", "-of", "GTiff", "in.spt", "link.spt"),
        (*BURN, *GRID, "-overwrite", "in.gpkg", "in.gpkg"),
    ],
    ids=lambda command: " ".join(command[:1] + command[-2:]),
)
def test_an_output_that_is_an_input_is_refused(command):
    write_lines("in.spt")
    write_lines("in.gpkg")
    Path("link.spt").symlink_to("in.spt")
    before = snapshot()
    assert "also an input" in refusal(*command)
    assert snapshot() == before


def test_a_rasters_side_file_does_not_replace_the_crs_of_a_shapefile():
    write_lines("roads.shp", srs="EPSG:4326")
    before = snapshot()
    files = "-of", "EHdr", "roads.shp", "roads.bil"
    assert "roads.prj" in refusal(*BURN, "-t_srs", "EPSG:3857", *files)
    assert snapshot() == before
    run(*BURN, *GRID, *files)
    assert Path("roads.prj").read_bytes() == before["roads.prj"]
