"""gdal_spt.fill."""

import os
from typing import Any, Literal, Unpack, overload

import numpy as np

from ._band_labels import with_labels_of
from ._calls import Progress, calling, text_list
from ._errors import UsageError
from ._fill_arrays import ArraySource
from ._library import library
from ._like import is_template
from ._masks import take_open_mask
from ._options import GriddingOptions, StrPath, output_path, to_flags
from ._rasters import Layout, bands_of, read_cells, scaling_of
from ._sources import Input, dataset_handle, path_and_handle, vector_inputs


class FillOptions(GriddingOptions, total=False):
    """The flags of gdal_gpu_fill, without their dashes. `use_z` is -3d."""

    method: Literal["tension", "harmonic", "nearest"] | None
    tension: float | None
    tol: float | None
    md: float | None
    inner: bool
    max_hole: int | None
    srcnodata: float | None
    mask: Any
    weight: float | None


def _raster_source(source: Any) -> Input | ArraySource:
    if isinstance(source, str | os.PathLike):
        return str(os.fspath(source))
    if isinstance(source, np.ndarray) or (is_template(source) and hasattr(source, "dtype")):
        return ArraySource(source)
    if dataset_handle(source) is not None:
        return source
    raise TypeError(
        f"The source must be a path, a GDAL data set or an array, not {type(source).__name__}. "
        "For vector data, give a= or use_z=True"
    )


@overload
def fill(
    source: Any,
    output: None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[FillOptions],
) -> Any: ...


@overload
def fill(
    source: Any,
    output: StrPath,
    *,
    progress: Progress | None = None,
    **options: Unpack[FillOptions],
) -> None: ...


def fill(
    source: Any,
    output: StrPath | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[FillOptions],
) -> Any:
    """Fills a raster's voids, or turns contours into a surface, as gdal_gpu_fill does.

    Args:
        source: A raster: a path or GDAL URL, an `osgeo` data set, a DataArray, or a NumPy array
            whose last axes are rows and columns. An array's holes are NaN, masked, or the
            value of its `_FillValue`, `missing_value` or `nodata`.
            With `a` or `use_z`, vector data as `burn` takes it.
        output: The file to write. Without it the raster is returned: for an array, as one of the
            same kind and shape, and otherwise as a DataArray.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes, such as `method="harmonic"`,
            `inner=True`, `a="ELEV"` and `tr=30`. `mask` may also be a data set or an array, and
            is 0 or False at the cells to fill.

    Raises:
        UsageError, FileError, DeviceError: An existing output file is then as it was.
        Error: The solver did not converge. The message gives the residual.
    """
    path = output_path(output, options)
    chosen: dict[str, Any] = dict(options)
    with calling(progress) as call:
        mask = take_open_mask(call, chosen)
        field = options.get("a")
        if not (field is None or str(field) == "") or options.get("use_z") or options.get("3d"):
            given, *others = vector_inputs(call, source, chosen, FillOptions)
            if others:
                raise UsageError("A fill takes one source. Merge several with gdal_spt.merge")
        else:
            given = _raster_source(source)
        flags = text_list(to_flags(chosen, FillOptions))
        parsed = call.owned(library.SPTFillOptionsNew(flags), library.SPTFillOptionsFree)
        if mask is not None:
            call.checked(library.SPTFillOptionsSetMask(parsed, mask) == 0)
        named = (
            (None, given.open(call)) if isinstance(given, ArraySource) else path_and_handle(given)
        )
        result = library.SPTFill(path, *named, parsed, *call.progress)
        call.has_written = bool(result) and output is not None
        raster = call.owned(result, library.GDALClose)
        if output is not None:
            return None
        layout, cells = Layout.of(raster), read_cells(call, raster)
        if isinstance(given, ArraySource):
            return given.like_it(cells, layout.nodata, options.get("b"))
        array = layout.labelled(cells, options).assign_attrs(scaling_of(raster))
        return with_labels_of(bands_of(raster), array)
