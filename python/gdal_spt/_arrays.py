"""NumPy and xarray arrays as inputs."""

from ctypes import c_double
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._band_labels import label_bands
from ._calls import Call, encoded
from ._errors import UsageError
from ._library import library
from ._like import grid_as_vrt, is_template, with_grid_last
from ._rasters import bands_of

NODATA_KEYS = "_FillValue", "missing_value", "fill_value", "nodata", "nodatavals"
_GF_WRITE = 1
# Other types are copied as doubles.
_GDAL_TYPES = {"uint8": b"Byte", "uint16": b"UInt16", "int16": b"Int16", "float32": b"Float32"}


def is_labelled(array: Any) -> bool:
    """Whether it is a DataArray that has more than xarray's default names."""
    return is_template(array) and array.dims != tuple(f"dim_{i}" for i in range(array.ndim))


def as_real(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in single precision if that holds its type, and else in double."""
    return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)


def real_numbers(values: Any, name: str) -> NDArray[Any]:
    """Masked values become NaN."""
    if hasattr(values, "__cuda_array_interface__"):
        raise UsageError(f"{name} is on a GPU, and only host memory is read. Copy it there")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.float32("nan"), as_real(array))
    return array


def refuse_bands_last(array: Any, name: str) -> None:
    if is_labelled(array) or len(array.shape) != 3:
        return
    first, second, last = array.shape
    if (last <= 4 and first > 32) or (last <= 16 and min(first, second) >= 64):
        raise UsageError(
            f"{name} has the shape {array.shape}, which seems to end in its bands. "
            "Put them first, with numpy.moveaxis(array, -1, 0)"
        )


def nodata_values(array: Any) -> list[Any]:
    attrs = array.attrs if is_template(array) else {}
    return [v for key in NODATA_KEYS for v in np.ravel(attrs.get(key)) if v is not None]


def cells_of(array: Any, name: str) -> NDArray[Any]:
    """Bands, rows and columns. Masked cells become NaN, as do all nodata values but the first."""
    is_array = hasattr(array, "__array__") or hasattr(array, "__cuda_array_interface__")
    if not is_array or not hasattr(array, "shape"):  # An xarray.Dataset has none.
        kind = type(array).__name__
        raise TypeError(f"{name} must be a path, a GDAL data set or an array, not {kind}")
    if len(array.shape) not in (2, 3) or 0 in array.shape:
        raise UsageError(
            f"{name} has the shape {array.shape}. Give rows and columns, after any bands"
        )
    refuse_bands_last(array, name)
    cells = real_numbers(with_grid_last(array) if is_labelled(array) else array, name)
    if others := [value for value in nodata_values(array) if value != nodata_of(array)]:
        cells = as_real(cells)
        cells[np.isin(cells, np.array(others, cells.dtype))] = np.nan
    return cells.reshape(-1, *cells.shape[-2:])


def nodata_of(array: Any) -> Any:
    return next(iter(nodata_values(array)), None)


def raster_of(call: Call, cells: NDArray[Any], name: str, labels: Any, nodata: Any = None) -> int:
    """A copy in memory, which lasts as long as the call. If `labels` is a DataArray, it has that
    one's grid."""
    dtype = cells.dtype.name if cells.dtype.name in _GDAL_TYPES else "float64"
    size = cells.shape[2], cells.shape[1]
    kind = library.GDALGetDataTypeByName(_GDAL_TYPES.get(dtype, b"Float64"))
    driver = call.checked(library.GDALGetDriverByName(b"MEM"))
    created = library.GDALCreate(driver, encoded(name), *size, len(cells), kind, None)
    raster = call.owned(created, library.GDALClose)
    for number, given in enumerate(cells, 1):
        band = library.GDALGetRasterBand(raster, number)
        plane = np.require(given, dtype, ["C", "ALIGNED"])
        address = plane.ctypes.data
        status = library.GDALRasterIO(band, _GF_WRITE, 0, 0, *size, address, *size, kind, 0, 0)
        call.checked(status == 0)
        if nodata is not None:
            library.GDALSetRasterNoDataValue(band, float(nodata))
        if is_template(labels):
            library.GDALSetRasterScale(band, float(labels.attrs.get("scale_factor", 1)))
            library.GDALSetRasterOffset(band, float(labels.attrs.get("add_offset", 0)))
    if is_labelled(labels):
        label_bands(bands_of(raster), labels)
    if is_labelled(labels) and labels.coords:
        vrt = grid_as_vrt(labels)
        grid = call.owned(library.GDALOpen(encoded(vrt), 0), library.GDALClose)
        geotransform = (c_double * 6)()
        library.GDALGetGeoTransform(grid, geotransform)
        library.GDALSetGeoTransform(raster, geotransform)
        library.GDALSetSpatialRef(raster, library.GDALGetSpatialRef(grid))
    return raster
