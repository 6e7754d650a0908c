"""Cuts a burn into windows, and burns any of them in any process."""

import hashlib
import numbers
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ._calls import Progress, calling, warn
from ._errors import FileError, SptWarning, UsageError
from ._jobs import Job, OpenSource, Window
from ._options import BurnOptions, to_flags
from ._rasters import Layout

Size = int | tuple[int, int] | Mapping[str, int]

# Dask takes about a millisecond and a kilobyte for each task.
_MOST_WINDOWS = 4_000_000
# None of these changes a pixel.
_RESOURCE_OPTIONS = ("device", "threads", "wm", "optim", "timing", "q", "overwrite")


def _warn_client(message: str) -> None:
    """A worker's own warnings would end in its log."""
    if distributed := sys.modules.get("distributed"):
        distributed.warn(message, SptWarning)
    else:
        warn(message)


class WindowBurner:
    """Travels to the workers. There the burn is planned once, for all threads, and its source stays
    open for as long as a task can need it."""

    def __init__(self, source: OpenSource, flags: list[str], state: str) -> None:
        self._source, self._flags, self._state = source, flags, state
        self._planning = threading.Lock()
        self._planned: Job | None = None

    def __reduce__(self) -> tuple[Callable[..., "WindowBurner"], tuple[object, ...]]:
        return WindowBurner, (self._source, self._flags, self._state)

    def _plan(self) -> Job:
        # The caller has had the warnings of planning.
        with calling(on_warning=lambda _: None) as call:
            call.quiet = True
            job = self._source.plan(call, self._flags)
            state = job.describe(call).state
        if state != self._state:
            raise FileError(
                f"{self._source.name} has changed since the burn was planned, or this worker sees "
                "other data or another PROJ. Start the burn again"
            )
        return job

    def _job(self) -> Job:
        with self._planning:
            self._planned = self._planned or self._plan()
            return self._planned

    def cells(self, window: Window) -> NDArray[Any]:
        job = self._job()
        with calling(on_warning=_warn_client) as call:
            return job.cells(call, window)[1]

    def write(self, window: Window, path: str) -> None:
        job = self._job()
        with calling(on_warning=_warn_client) as call:
            job.write(call, window, path)


@dataclass
class WindowPlan:
    layout: Layout
    vrt: str  # Of the whole raster, without sources.
    windows: dict[tuple[int, int], Window]  # By row and column.
    reached: set[tuple[int, int]]  # The rest hold only background.
    background: NDArray[Any] | None  # One pixel of each band, if any window is not reached.
    identity: str  # The same for two plans only if their windows have the same cells.
    burner: WindowBurner
    burner_key: str  # For Dask: it also covers the choice of resources.


def _rows_and_columns(size: Any) -> tuple[int, int]:
    if isinstance(size, Mapping) and set(size) == {"x", "y"}:
        size = size["y"], size["x"]
    sides = tuple(size) if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2 or not all(
        side is not True and isinstance(side, numbers.Integral) and int(side) > 0 for side in sides
    ):
        raise UsageError(f"A size must be a number of pixels, or rows and columns, not {size!r}")
    return int(sides[0]), int(sides[1])


def _cut(layout: Layout, height: int, width: int) -> dict[tuple[int, int], Window]:
    tops, lefts = range(0, layout.height, height), range(0, layout.width, width)
    if len(tops) * len(lefts) > _MOST_WINDOWS:
        raise UsageError(
            f"{layout.width} x {layout.height} pixels would make {len(tops) * len(lefts):,} "
            f"pieces, and the limit is {_MOST_WINDOWS:,}. Choose larger ones, or check tr's units"
        )
    return {
        (row, column): Window(x, y, min(width, layout.width - x), min(height, layout.height - y))
        for row, y in enumerate(tops)
        for column, x in enumerate(lefts)
    }


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def plan_windows(
    source: OpenSource, options: Mapping[str, Any], size: Size, progress: Progress | None = None
) -> WindowPlan:
    sides = _rows_and_columns(size)
    flags = to_flags(options, BurnOptions)
    source.require_portable()
    with calling(progress) as call:
        # Planning needs no GPU, and this machine may have none though the workers do.
        job = source.plan(call, [*flags, "-device", "cpu"])
        layout, vrt, state = job.describe(call)
        windows = _cut(layout, *sides)
        reached = {place for place, window in windows.items() if job.can_reach(call, window)}
        blank = next((window for place, window in windows.items() if place not in reached), None)
        background = None
        if blank is not None:
            background = job.cells(call, Window(blank.x, blank.y, 1, 1))[1].copy()
        if not reached:
            call.warnings.append("Nothing will be burned, because the extent misses all the data")
    meaning = {name: value for name, value in options.items() if name not in _RESOURCE_OPTIONS}
    identity = _digest(to_flags(meaning, BurnOptions), state, layout.wkt, sides)
    # Dask's threads are the parallelism, unless the options say otherwise.
    burner = WindowBurner(source.unread(), ["-threads", "1", *flags], state)
    key = f"gdal-spt-job-{_digest(identity, flags, source.name)}"
    return WindowPlan(layout, vrt, windows, reached, background, identity, burner, key)
