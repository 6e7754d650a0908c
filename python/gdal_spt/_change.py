"""gdal_spt.change."""

import ctypes
import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._arrays import cells_of, is_labelled, nodata_of, raster_of
from ._calls import Call, Progress, calling, encoded, text_list
from ._library import library
from ._like import labelled_like
from ._masks import take_open_mask
from ._options import RasterJobOptions, StrPath, output_path, to_flags
from ._rasters import Layout, read_cells
from ._sources import dataset_handle

if TYPE_CHECKING:
    import xarray


class ChangeOptions(RasterJobOptions, total=False):
    """The flags of gdal_gpu_change, without their dashes."""

    alpha: float | None
    min_patch: int | None
    b: int | Sequence[int] | None
    b_before: int | Sequence[int] | None
    b_after: int | Sequence[int] | None
    mask: Any
    iter: int | None
    textbook: bool
    slide: int | None
    report: StrPath | None
    normalize: StrPath | None
    wm: int | None


def _path_and_handle(call: Call, raster: Any, name: str) -> tuple[bytes | None, int | None]:
    if isinstance(raster, str | os.PathLike):
        return encoded(os.fspath(raster)), None
    if handle := dataset_handle(raster):
        return None, handle
    return None, raster_of(call, cells_of(raster, name), name, raster, nodata_of(raster))


def _labelled(layout: Layout, cells: Any, before: Any, report: str) -> "xarray.DataArray":
    # The bands are labelled as those of a burn with -by are: by their names.
    array = layout.labelled(cells, {"by": "band"})
    if is_labelled(before):
        array = labelled_like(array, before, None)
        array.encoding["grid_mapping"] = "spatial_ref"
    parsed = json.loads(report)
    array.attrs |= {k: parsed[k] for k in ("correlations", "rank", "iterations") if k in parsed}
    array.attrs["report"] = report  # As text, which netCDF can store.
    return array


@overload
def change(
    before: Any,
    after: Any,
    output: None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[ChangeOptions],
) -> "xarray.DataArray": ...


@overload
def change(
    before: Any,
    after: Any,
    output: StrPath,
    *,
    progress: Progress | None = None,
    **options: Unpack[ChangeOptions],
) -> dict[str, Any]: ...


def change(
    before: Any,
    after: Any,
    output: StrPath | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[ChangeOptions],
) -> "xarray.DataArray | dict[str, Any]":
    """Finds what changed between two rasters on one grid, as gdal_gpu_change does.

    Args:
        before, after: Paths, `osgeo` data sets, DataArrays, or NumPy arrays of bands, rows and
            columns. NaN, masked cells and a DataArray's `_FillValue` are nodata.
        output: The file to write.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes, such as `alpha=0.001` and `slide=2000`.
            `mask` may also be a data set or an array, and is 0 or False at the pixels to leave out.

    Returns:
        With `output`, the report. Without it, the raster, whose bands are labelled `change`,
        `chi2`, `p_no_change`, `mad_1` and so on. Its attributes hold the report as JSON text,
        its `rank` and `iterations`, and without `slide` its `correlations`.

    Raises:
        UsageError, FileError, DeviceError: Existing outputs are then as they were.
    """
    chosen: dict[str, Any] = dict(options)
    path = output_path(output, options)
    with calling(progress) as call:
        mask = take_open_mask(call, chosen)
        flags = to_flags(chosen, ChangeOptions)
        parsed = call.owned(
            library.SPTChangeOptionsNew(text_list(flags)), library.SPTChangeOptionsFree
        )
        if mask is not None:
            call.checked(library.SPTChangeOptionsSetMask(parsed, mask) == 0)
        text = ctypes.c_char_p()
        result = library.SPTChange(
            path,
            *_path_and_handle(call, before, "before"),
            *_path_and_handle(call, after, "after"),
            parsed,
            ctypes.byref(text),
            *call.progress,
        )
        report = (text.value or b"").decode()
        library.VSIFree(text)
        call.has_written = bool(result) and path is not None
        raster = call.owned(result, library.GDALClose)
        if path is not None:
            return dict(json.loads(report))
        layout, cells = Layout.of(raster), read_cells(call, raster)
    return _labelled(layout, cells, before, report)
