"""gdal_spt.burn."""

import ctypes
import os
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._calls import Progress, calling, text_list
from ._chunks import lazy_cells
from ._errors import UsageError
from ._library import library
from ._options import BurnOptions, StrPath, output_path, to_flags
from ._rasters import Layout, read_cells
from ._sources import burn_source, dataset_handle, path_and_handle
from ._windows import Size, plan_windows

if TYPE_CHECKING:
    import xarray


def _refuse_existing(path: bytes, options: BurnOptions) -> None:
    # With gdal_rasterize's options the tool changes an existing file unasked, as that does.
    status = ctypes.create_string_buffer(1024)  # More than any struct stat.
    is_asked = options.get("overwrite") or options.get("update")
    if not is_asked and library.VSIStatL(path, status) == 0:
        raise UsageError(
            f"{os.fsdecode(path)} exists. "
            "Give overwrite=True to replace it, or update=True to burn into it"
        )


@overload
def burn(
    source: Any,
    output: None = None,
    *,
    chunks: Size | None = None,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> "xarray.DataArray": ...


@overload
def burn(
    source: Any,
    output: StrPath | Any,
    *,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> None: ...


def burn(
    source: Any,
    output: Any = None,
    *,
    chunks: Size | None = None,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> "xarray.DataArray | None":
    """Reprojects vector data and burns it into a raster, as gdal_gpu_burn does.

    Args:
        source: A path or GDAL URL, an `osgeo` data set, or a GeoDataFrame.
        output: The file to write, or an `osgeo` raster to update. Without it the raster is
            returned, with the dimensions y and x, after band if there are several or `by` is given.
        chunks: The side of a chunk in pixels, or its rows and columns. The result is then a lazy
            Dask array, of which each chunk is burned on its own.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes, such as `t_srs="utm"`, `tr=(30, 30)`,
            `merge="length"` and `at=True`.

    Raises:
        UsageError, FileError, DeviceError: An existing output file is then as it was, unless it was
            being updated.
    """
    flags = to_flags(options, BurnOptions)
    if chunks is not None:
        if output is not None:
            raise UsageError("Give either output or chunks. To write tiles, use burn_tiles")
        plan = plan_windows(source, options, chunks, progress)
        return plan.layout.labelled(lazy_cells(plan), options)

    is_path = isinstance(output, str | os.PathLike)
    output_handle = None if output is None or is_path else dataset_handle(output)
    if output is not None and not (os.fspath(output) if is_path else output_handle):
        raise TypeError(f"The output must be a path or a GDAL data set, not {output!r}")
    if path := output_path(output if is_path else None, options):
        _refuse_existing(path, options)
    given = burn_source(source, options)
    with calling(progress) as call:
        parsed = call.owned(library.SPTBurnOptionsNew(text_list(flags)), library.SPTBurnOptionsFree)
        result = library.SPTBurn(
            path, output_handle, *path_and_handle(call, given), parsed, *call.progress
        )
        call.has_written = bool(result) and output is not None
        raster = call.checked(result) if output_handle else call.owned(result, library.GDALClose)
        if output is not None:
            return None
        layout, cells = Layout.of(raster), read_cells(call, raster)
    return layout.labelled(cells, options)
