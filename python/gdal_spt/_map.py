"""gdal_spt.draw_map."""

import ctypes
import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, Progress, calling, text_list
from ._crs import Crs
from ._library import library
from ._options import RasterJobOptions, SourceOptions, StrPath, TableOptions, output_path, to_flags
from ._rasters import Layout, read_cells
from ._sources import inputs_of, path_and_handle
from ._values import columns_to_burn

if TYPE_CHECKING:
    import xarray


class MapOptions(RasterJobOptions, SourceOptions, TableOptions, total=False):
    """The flags of gdal_gpu_map, without their dashes."""

    by: str | tuple[str, Sequence[object]] | None
    a: Any
    color: str | Mapping[Any, str] | Sequence[str] | None
    ramp: str | Sequence[str] | None
    range: Sequence[float] | None
    width: float | str | Mapping[Any, float | str] | Sequence[str] | None
    size: float | None
    fill: float | None
    outline: str | None
    background: str | None
    style: StrPath | Mapping[str, Any] | None
    legend: bool
    sql: str | None
    dialect: str | None
    a_srs: Crs
    wrapdateline: bool
    te: Sequence[float] | None
    te_srs: Crs
    tr: float | Sequence[float] | None
    ts: Sequence[int] | None
    tap: bool
    like: Any
    window: Sequence[int] | None
    wm: int | None


@dataclass(frozen=True, repr=False, eq=False)
class Picture:
    """A map in memory. A notebook shows it, and so does Matplotlib's `imshow`."""

    png: bytes
    raster: "xarray.DataArray"  # Red, green, blue and perhaps alpha, with the grid and the CRS.

    def __repr__(self) -> str:
        return f"<Picture of {self.raster.shape[2]} x {self.raster.shape[1]} pixels>"

    def _repr_png_(self) -> bytes:
        return self.png

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Rows, columns and colours."""
        return np.array(np.moveaxis(self.raster.values, 0, -1), dtype)


def _as_png(call: Call, dataset: int) -> bytes:
    path = f"/vsimem/{uuid.uuid4().hex}.png".encode()
    driver = call.checked(library.GDALGetDriverByName(b"PNG"))
    copy = library.GDALCreateCopy(driver, path, dataset, 0, None, None, None)
    library.GDALClose(call.checked(copy))
    library.VSIUnlink(path + b".aux.xml")
    size = ctypes.c_uint64()
    address = call.owned(library.VSIGetMemFileBuffer(path, size, 1), library.VSIFree)
    return ctypes.string_at(address, size.value)


def _class_name(value: Any) -> Any:
    """A whole number has one spelling, whatever its type."""
    is_number = isinstance(value, bool | float | np.bool_ | np.floating)
    return int(value) if is_number and float(value).is_integer() else value


def _columns_to_draw(names: list[str], options: Mapping[str, Any]) -> list[int]:
    """A style's file, or one of several widths, may name any column."""
    needs_all = options.get("style") or isinstance(options.get("width"), list | tuple)
    return list(range(len(names))) if needs_all else columns_to_burn(names, options)


@overload
def draw_map(
    source: Any,
    output: None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[MapOptions],
) -> Picture: ...


@overload
def draw_map(
    source: Any, output: StrPath, *, progress: Progress | None = None, **options: Unpack[MapOptions]
) -> None: ...


def draw_map(
    source: Any,
    output: StrPath | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[MapOptions],
) -> Picture | None:
    """Draws vector data as a map, as gdal_gpu_map does.

    Args:
        source: Any that `burn` takes.
        output: A picture or an .sptmap to write. Without it the picture is returned.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes. Sources and grids are chosen as for
            `burn`. The manual's page gdal_gpu_map has more.

    The style:
        by: A field whose values get a colour each, or that and a list of its values.
        a, ramp, range: A field of numbers, the ramp that colours it, and its (min, max). A ramp
            without a field colours by density.
        color: Such as "#ff8800", or a dictionary of them by class or layer.
        width: Of lines: metres, pixels as "2px", a field, or a dictionary by class or layer.
        size: The diameter of points, in pixels.
        fill, outline: The opacity of polygons, and the colour of their edges or "none".
        background: "dark", "light", "transparent" or a colour.
        style: A JSON file or a dictionary of these settings.
        legend: Draw one in a corner.

    Raises:
        UsageError, FileError, DeviceError: An existing output file is then as it was.
    """
    chosen: dict[str, Any] = dict(options)
    if isinstance(chosen.get("style"), Mapping):
        chosen = {**chosen.pop("style"), **chosen}
    for name in "color", "width":
        if isinstance(chosen.get(name), Mapping):
            chosen[name] = {_class_name(key): value for key, value in chosen[name].items()}
    if chosen.get("style") is not None:
        chosen["style"] = os.fspath(chosen["style"])
    to_flags({key: value for key, value in chosen.items() if key not in ("a", "like")}, MapOptions)
    path = output_path(output, chosen)
    with calling(progress) as call:
        inputs = inputs_of(call, source, chosen, _columns_to_draw)
        flags = text_list(to_flags(chosen, MapOptions))
        parsed = call.owned(library.SPTMapOptionsNew(flags), library.SPTMapOptionsFree)
        for each in inputs[1:]:
            call.checked(library.SPTMapOptionsAddSource(parsed, *path_and_handle(each)) == 0)
        result = library.SPTMap(path, *path_and_handle(inputs[0]), parsed, *call.progress)
        call.has_written = bool(result) and path is not None
        dataset = call.owned(result, library.GDALClose)
        if path is not None:
            return None
        layout, cells, png = Layout.of(dataset), read_cells(call, dataset), _as_png(call, dataset)
    return Picture(
        png, layout.labelled(cells, {"like": chosen.get("like"), "window": chosen.get("window")})
    )
