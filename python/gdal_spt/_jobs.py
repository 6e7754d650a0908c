"""The C API's sources and jobs, which any number of threads may share."""

import ctypes
import threading
import weakref
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ._calls import Call, encoded
from ._errors import UsageError
from ._library import library
from ._options import BurnOptions, shareable_path, to_flags
from ._rasters import Layout, take_cells
from ._sources import Input, burn_options, path_and_handle, vector_inputs
from ._table import Table


class Window(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Description(NamedTuple):
    layout: Layout
    vrt: str  # Of the whole raster, without sources.
    state: str  # Differs between two jobs if their features or their grids may.


def _close(function: Any, handle: int, inputs: list[Input]) -> None:
    """`inputs` are only kept until now."""
    function(handle)


class Job:
    def __init__(self, call: Call, handle: int | None, inputs: list[Input]) -> None:
        if handle:
            weakref.finalize(self, _close, library.SPTBurnJobClose, handle, inputs)
        self._handle: int = call.checked(handle)

    def whole(self) -> Window:
        width, height = ctypes.c_int(), ctypes.c_int()
        library.SPTBurnJobGetSize(self._handle, width, height)
        return Window(0, 0, width.value, height.value)

    def describe(self, call: Call) -> Description:
        described = call.owned(library.SPTBurnJobDescribe(self._handle), library.GDALClose)
        layout = Layout.of(described)
        vrt = library.GDALGetMetadata(described, b"xml:VRT")[0].decode(errors="replace")
        features: bytes = library.SPTBurnJobSourceState(self._handle)
        grid = layout.width, layout.height, layout.geotransform
        return Description(layout, vrt, repr((features, grid, layout.dtype, layout.band_names)))

    def can_reach(self, call: Call, window: Window) -> bool:
        answer: int = library.SPTBurnJobCanReach(self._handle, *window)
        call.checked(answer >= 0)
        return answer == 1

    def cells(self, call: Call, window: Window) -> tuple[Layout, NDArray[Any]]:
        return take_cells(call, library.SPTBurnJobRun(self._handle, None, *window, *call.progress))

    def write(self, call: Call, window: Window, path: str) -> None:
        result = library.SPTBurnJobRun(self._handle, encoded(path), *window, *call.progress)
        call.has_written = bool(result)
        call.owned(result, library.GDALClose)


class OpenSource:
    """It is pickled as its paths and its tables, and read again where it is next used."""

    def __init__(self, inputs: list[Input], flags: list[str]) -> None:
        self._inputs, self._flags = inputs, flags
        self._opening = threading.Lock()
        self._handle: int | None = None

    @staticmethod
    def of(call: Call, source: Any, options: dict[str, Any]) -> "OpenSource":
        """`options` change as in vector_inputs()."""
        inputs = vector_inputs(call, source, options, BurnOptions)
        inputs = [shareable_path(each) if isinstance(each, str) else each for each in inputs]
        opened = OpenSource(inputs, to_flags(options, BurnOptions))
        opened._open(call)
        return opened

    @property
    def name(self) -> str:
        return ", ".join(each if isinstance(each, str) else "The source" for each in self._inputs)

    def require_portable(self) -> None:
        if not all(isinstance(each, str | Table) for each in self._inputs):
            raise UsageError(
                "An open data set cannot travel to Dask's workers or other processes. "
                "Give its path instead"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        self.require_portable()
        return OpenSource, (self._inputs, self._flags)

    def unread(self) -> "OpenSource":
        """One that reads its files when it is first used, and holds no memory until then."""
        are_files = all(isinstance(each, str) for each in self._inputs)
        return OpenSource(self._inputs, self._flags) if are_files else self

    def _open(self, call: Call) -> int:
        with self._opening:
            if self._handle is None:
                parsed = burn_options(call, self._flags, self._inputs)
                first = path_and_handle(self._inputs[0])
                handle = library.SPTBurnSourceOpen(*first, parsed, *call.progress)
                if handle:
                    weakref.finalize(self, _close, library.SPTBurnSourceClose, handle, self._inputs)
                self._handle = call.checked(handle)
        return self._handle

    def plan(self, call: Call, flags: list[str]) -> Job:
        source = self._handle or self._open(call)
        parsed = burn_options(call, flags, [])
        return Job(
            call, library.SPTBurnSourcePlan(source, parsed, *call.quiet_progress), self._inputs
        )
