"""NumPy and xarray arrays as the inputs of gdal_spt.change."""

from ctypes import POINTER, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, encoded
from ._errors import UsageError
from ._library import declare, library
from ._like import _dimension, grid_as_vrt, is_template

_GF_WRITE = 1
_GDAL_TYPES = {"uint8": b"Byte", "uint16": b"UInt16", "int16": b"Int16", "float32": b"Float32"}

declare(
    {
        "GDALCreate": (c_void_p, c_void_p, c_char_p, *(c_int,) * 4, c_void_p),
        "GDALGetDriverByName": (c_void_p, c_char_p),
        "GDALOpen": (c_void_p, c_char_p, c_int),
        "GDALSetGeoTransform": (c_int, c_void_p, POINTER(c_double)),
        "GDALSetRasterNoDataValue": (c_int, c_void_p, c_double),
        "GDALSetSpatialRef": (c_int, c_void_p, c_void_p),
    }
)


def real_numbers(values: Any, name: str) -> NDArray[Any]:
    """Masked values become NaN."""
    if hasattr(values, "__cuda_array_interface__"):
        raise UsageError(f"{name} is on a GPU, and only host memory is read. Copy it there")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def _cells_of(array: Any, name: str) -> NDArray[Any]:
    if is_template(array):
        array = array.transpose(..., _dimension(array, "Y"), _dimension(array, "X"))
    elif not hasattr(array, "shape"):
        kind = type(array).__name__
        raise TypeError(f"{name} must be a path, a GDAL data set or an array, not {kind}")
    cells = real_numbers(array, name)
    if cells.ndim not in (2, 3) or cells.size == 0:
        raise UsageError(f"{name} has the shape {cells.shape}. Give bands, rows and columns")
    dtype = cells.dtype.name if cells.dtype.name in _GDAL_TYPES else "float64"
    return np.require(cells.reshape(-1, *cells.shape[-2:]), dtype, ["C", "ALIGNED"])


def copy_to_raster(call: Call, array: Any, name: str) -> int:
    """A data set in memory, which lasts as long as the call."""
    cells = _cells_of(array, name)
    size = cells.shape[2], cells.shape[1]
    kind = library.GDALGetDataTypeByName(_GDAL_TYPES.get(cells.dtype.name, b"Float64"))
    driver = call.checked(library.GDALGetDriverByName(b"MEM"))
    created = library.GDALCreate(driver, encoded(name), *size, len(cells), kind, None)
    raster = call.owned(created, library.GDALClose)
    nodata = array.attrs.get("_FillValue") if is_template(array) else None
    for number, plane in enumerate(cells, 1):
        band = library.GDALGetRasterBand(raster, number)
        address = plane.ctypes.data
        status = library.GDALRasterIO(band, _GF_WRITE, 0, 0, *size, address, *size, kind, 0, 0)
        call.checked(status == 0)
        if nodata is not None:
            library.GDALSetRasterNoDataValue(band, float(nodata))
    if is_template(array) and array.coords:
        grid = call.owned(library.GDALOpen(encoded(grid_as_vrt(array)), 0), library.GDALClose)
        geotransform = (c_double * 6)()
        library.GDALGetGeoTransform(grid, geotransform)
        library.GDALSetGeoTransform(raster, geotransform)
        library.GDALSetSpatialRef(raster, library.GDALGetSpatialRef(grid))
    return raster
