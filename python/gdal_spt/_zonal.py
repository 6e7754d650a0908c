"""gdal_spt.zonal."""

import ctypes
import importlib
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np

from ._calls import Progress, calling, text_list
from ._crs import Crs
from ._errors import UsageError
from ._library import library
from ._memory_sources import ARRAY_FIELD
from ._options import Device, JobOptions, KeyValues, StrPath, TableOptions, output_path, to_flags
from ._sources import inputs_of, path_and_handle
from ._table import ValueArray
from ._values import columns_to_burn
from ._zonal_rasters import RasterParts, aligned_weights, band_count_of, raster_parts

if TYPE_CHECKING:
    import pandas

_TakeColumn = ctypes.CFUNCTYPE(None, ctypes.POINTER(ValueArray), ctypes.c_int64)


class ZonalOptions(JobOptions, TableOptions, total=False):
    """The flags of gdal_gpu_zonal, without their dashes."""

    stat: str | Sequence[str] | None
    weights: Any
    like: Any
    pixels: Literal["exact", "centre", "center", "touched"] | None
    b: int | Sequence[int] | None
    ground: bool
    validate: bool
    wrapdateline: bool
    select: str | Sequence[str] | None
    l: str | Sequence[str] | None  # noqa: E741
    where: str | None
    sql: str | None
    dialect: str | None
    oo: KeyValues | None
    skipfailures: bool
    s_srs: Crs
    of: str | None
    nln: str | None
    dsco: KeyValues | None
    lco: KeyValues | None
    device: Device
    wm: int | None
    timing: bool


def _selected(options: Mapping[str, Any]) -> list[str]:
    given = options.get("select")
    if isinstance(given, str):
        return [name.strip().strip('"') for name in given.split(",")]
    return [] if given is None else [str(name) for name in given]


def _columns_of_zones(names: list[str], options: Mapping[str, Any]) -> list[int]:
    places = columns_to_burn(names, options)
    for name in _selected(options):
        places = columns_to_burn(names, {"a": name}) + places
    return list(dict.fromkeys(places))


@overload
def zonal(
    zones: Any,
    raster: Any,
    output: None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[ZonalOptions],
) -> "pandas.DataFrame": ...


@overload
def zonal(
    zones: Any,
    raster: Any,
    output: StrPath,
    *,
    progress: Progress | None = None,
    **options: Unpack[ZonalOptions],
) -> None: ...


def zonal(
    zones: Any,
    raster: Any,
    output: StrPath | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[ZonalOptions],
) -> "pandas.DataFrame | None":
    """Summarises a raster in each zone, as gdal_gpu_zonal does.

    Args:
        zones: Any source that `burn` takes. They are reprojected to the raster.
        raster: A path, an `osgeo` data set, a DataArray, or with `like` an array of NumPy, Dask,
            CuPy or PyTorch. Any dimensions before rows and columns are bands. NaN, masked cells
            and a DataArray's `_FillValue` are nodata.
        output: A file to write the table to, in place of returning it.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes. The manual's page gdal_gpu_zonal has more.

    Statistics:
        stat: Such as ["mean", "median", "q90", "frac"]. Default: count, mean, min and max.
        weights: A second raster on the same grid, for "weighted_mean" and its like.
        like: The grid of an array that has none, as for `burn`.
        pixels: "exact", "centre" or "touched".
        b: The bands, from 1. Default: all.
        ground: Weigh cells by their area on the ellipsoid.
        validate: Check every polygon with GEOS first.
        select: The zones' fields to copy into the table.

    Returns:
        Without `output`, a row for each zone, in their order, with NaN for null. The rows of a
        pandas source keep their index.

    Raises:
        UsageError, FileError, DeviceError: An existing output file is then as it was.
    """
    chosen: dict[str, Any] = dict(options)
    weights, like = chosen.pop("weights", None), chosen.pop("like", None)
    if weights is not None:
        is_path = isinstance(weights, str | os.PathLike)
        chosen["weights"] = os.fspath(weights) if is_path else "weights"
    to_flags(chosen, ZonalOptions)  # A wrong option should not wait for the copying.
    path = output_path(output, chosen)
    has_index = path is None and hasattr(zones, "iloc") and not chosen.get("sql")
    if has_index and chosen.get("where"):
        chosen["a"] = np.arange(len(zones))
    columns: dict[str, Any] = {}

    def take(column: Any, rows: int) -> None:
        columns[column.contents.name.decode(errors="replace")] = column.contents.for_pandas(rows)

    with calling(progress) as call:
        bands = [] if chosen.get("b") is None else np.atleast_1d(chosen["b"]).tolist()
        parts = [raster_parts(call, raster, "raster", like, bands), RasterParts()]
        if like is not None and not band_count_of(raster):
            raise UsageError("like is the grid of an array, and raster has its own. Leave it out")
        if weights is not None:
            weights = aligned_weights(weights, raster)
            weight_bands = bands if band_count_of(weights) > 1 else []
            grid = raster if like is None else like
            parts[1] = raster_parts(call, weights, "weights", grid, weight_bands)
        inputs = inputs_of(call, zones, chosen, _columns_of_zones)
        if chosen.pop("a", None) == ARRAY_FIELD:
            chosen["select"] = [*_selected(chosen), ARRAY_FIELD]
        flags = text_list(to_flags(chosen, ZonalOptions))
        parsed = call.owned(library.SPTZonalOptionsNew(flags), library.SPTZonalOptionsFree)
        for each in inputs[1:]:
            call.checked(library.SPTZonalOptionsAddSource(parsed, *path_and_handle(each)) == 0)
        status = library.SPTPrivateZonal(
            path,
            *path_and_handle(inputs[0]),
            (RasterParts * 2)(*parts),
            parsed,
            _TakeColumn(call.guarded(take)),
            *call.progress,
        )
        call.has_written = status == 0 and path is not None
        call.checked(status == 0)
    if path is not None:
        return None
    rows = columns.pop(ARRAY_FIELD, slice(None))
    index = zones.index[rows] if has_index else None
    return importlib.import_module("pandas").DataFrame(columns, index, copy=False)
