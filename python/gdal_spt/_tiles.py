"""gdal_spt.burn_tiles."""

import itertools
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ._calls import Progress, calling
from ._chunks import require_dask
from ._errors import Error, FileError, UsageError
from ._jobs import OpenSource, Window
from ._options import BurnOptions, StrPath, to_flags
from ._tile_folder import TileFolder, tile_name
from ._windows import Size, WindowBurner, WindowPlan, plan_windows


def _creation_options(options: BurnOptions) -> list[str]:
    """The COG driver's own defaults, LZW and cubic overviews, take three times as long."""
    given = to_flags({"co": options.get("co")}, BurnOptions)[1::2]
    keys = {option.partition("=")[0].upper() for option in given}
    if "COMPRESS" not in keys:
        given += ["COMPRESS=DEFLATE"] if "LEVEL" in keys else ["COMPRESS=DEFLATE", "LEVEL=1"]
    return given if "RESAMPLING" in keys else [*given, "RESAMPLING=AVERAGE"]


def _write_tile(burner: WindowBurner, folder: TileFolder, name: str, window: Window) -> None:
    folder.publish(name, lambda path: burner.write(window, str(path)))


def _try_a_pixel(burner: WindowBurner) -> None:
    with tempfile.TemporaryDirectory() as folder:
        burner.write(Window(0, 0, 1, 1), f"{folder}/pixel.tif")


def _needed_tiles(plan: WindowPlan) -> dict[str, Window]:
    """A VRT shows nodata, or else zero, where it has no tile."""
    blank = plan.background
    skips_blank = blank is None or np.array_equal(
        blank, np.full_like(blank, plan.layout.nodata or 0), equal_nan=True
    )
    return {
        tile_name(*place): window
        for place, window in plan.windows.items()
        if place in plan.reached or not skips_blank
    }


@contextmanager
def _reporting(progress: Progress | bool, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the number of finished tiles."""
    on_terminal = progress is True and sys.stderr.isatty()
    pause = 0.1 if on_terminal else 10  # Seconds. A log gets a line for each report.
    shown_at = -float("inf")

    def report(done: int) -> None:
        nonlocal shown_at
        if callable(progress):
            progress(done / total if total else 1.0)
        elif progress and (done == total or time.monotonic() >= shown_at + pause):
            shown_at = time.monotonic()
            line = f"{done} of {total} tiles"
            print(f"\r{line}" if on_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if on_terminal:
            print(file=sys.stderr)


def _current_client() -> Any:
    try:
        return sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


def _compute(
    plan: WindowPlan,
    tasks: Sequence[Callable[[WindowBurner], None]],
    on_finished: Callable[[], None],
) -> None:
    # Dask must not take a tile for done because it remembers an earlier call.
    label = f"gdal-spt-tile-{uuid.uuid4().hex}"
    graph: dict[Any, Any] = {(label, n): (task, plan.burner_key) for n, task in enumerate(tasks)}
    keys = list(graph)
    graph[plan.burner_key] = plan.burner
    if client := _current_client():
        from distributed import as_completed

        futures = client.get(graph, keys, sync=False)
        try:
            for future in as_completed(futures, loop=client.loop):
                if future.status != "finished":
                    future.result()
                on_finished()
        except BaseException:
            client.cancel(futures)
            raise
    else:
        import dask.system
        import dask.threaded

        def after_task(key: object, *_: object) -> None:
            if isinstance(key, tuple):
                on_finished()

        # Unlike Dask's shared pool, this one waits for the tiles in hand when a task fails.
        threads = dask.config.get("num_workers", None) or dask.system.CPU_COUNT
        with ThreadPoolExecutor(threads) as pool:
            dask.threaded.get(
                graph, keys, pool=pool, callbacks=[(None, None, None, after_task, None)]
            )


def _write_tiles(
    plan: WindowPlan,
    folder: TileFolder,
    tiles: dict[str, Window],
    finished: set[str],
    progress: Progress | bool,
) -> None:
    tasks = [
        partial(_write_tile, folder=folder, name=name, window=window)
        for name, window in tiles.items()
        if name not in finished
    ]
    counter = itertools.count(len(tiles) - len(tasks))
    with _reporting(progress, len(tiles)) as report:
        report(next(counter))
        if tasks:
            _compute(plan, tasks, lambda: report(next(counter)))
    if missing := tiles.keys() - set(os.listdir(folder.path)):
        raise FileError(
            f"{folder.path} lacks {min(missing)}, which a worker has written. Give a folder that "
            "all machines share"
        )


def burn_tiles(
    source: Any,
    folder: StrPath,
    *,
    tile_size: Size = 8192,
    progress: Progress | bool = True,
    **options: Unpack[BurnOptions],
) -> Path:
    """Burns a raster of any size as Cloud Optimized GeoTIFF tiles, and a VRT over them.

    The tiles are burned on the current `dask.distributed` client, or without one on this machine's
    cores. Each appears whole or not at all. Calling this again skips those that are finished.

    Args:
        source: As for `burn`, but no open data set. Every worker must be able to open a path.
        folder: A folder that every worker can write to.
        tile_size: The side of a tile in pixels, or its rows and columns.
        progress: Whether to count the tiles on standard error; or a function of the share that is
            done.
        **options: As for `burn`. `co` goes to the COG driver, and `overwrite=True` deletes the
            tiles that are there.

    Returns:
        The VRT.

    Raises:
        UsageError: The folder holds tiles of another job.
    """
    require_dask()
    if os.fspath(folder).startswith("/vsi") or "://" in os.fspath(folder):
        raise UsageError(
            f"{folder}: tiles need a file system that can rename. Copy them there later"
        )
    if str(options.get("of") or "COG").upper() != "COG":
        raise UsageError("Tiles are always COG. Leave out of=")
    chosen: dict[str, Any] = dict(options)
    with calling() as call:
        opened = OpenSource.of(call, source, chosen)
    plan = plan_windows(opened, chosen | {"of": "COG", "co": _creation_options(options)}, tile_size)
    tiles = _needed_tiles(plan)
    target = TileFolder(Path(folder).absolute(), plan.identity)
    if overwrite := options.get("overwrite", False):
        if target.would_delete(options.get("like")):
            raise UsageError(f"{options['like']} would be deleted. Give a copy of it as like")
        # The old tiles go only when a worker has shown that it can make a new one.
        _compute(plan, [_try_a_pixel], lambda: None)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else opened.name
    flags = to_flags(chosen, BurnOptions)
    description: dict[str, object] = {"source": name, "options": flags, "tile_size": str(tile_size)}
    try:
        finished = target.claim(description, overwrite)
        _write_tiles(
            plan, target, tiles, finished, not options.get("q") if progress is True else progress
        )
        return target.finish(plan.vrt, tiles.items())
    except OSError as error:
        if isinstance(error, Error):
            raise
        raise FileError(f"{folder}: cannot write the tiles: {error}") from error
