"""A NumPy or xarray array as the raster to fill."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, encoded
from ._errors import UsageError
from ._library import declare, library
from ._like import _dimension, grid_as_vrt, is_template
from ._rasters import Layout

declare(
    {
        "GDALCreate": (c_void_p, c_void_p, c_char_p, *(c_int,) * 4, c_void_p),
        "GDALGetDriverByName": (c_void_p, c_char_p),
        "GDALOpen": (c_void_p, c_char_p, c_int),
        "GDALSetGeoTransform": (c_int, c_void_p, POINTER(c_double)),
        "GDALSetProjection": (c_int, c_void_p, c_char_p),
    }
)
_GF_WRITE = 1


class ArraySource:
    """Its holes are NaN, masked, or equal to a DataArray's _FillValue."""

    def __init__(self, array: Any) -> None:
        if array.ndim not in (2, 3) or array.size == 0 or array.dtype.kind not in "iuf":
            raise UsageError(
                "An array to fill needs real numbers in rows and columns, and may have bands. "
                f"This one has {array.dtype} in the shape {array.shape}"
            )
        self._given = array
        self._labelled = is_template(array)
        self._ordered = array
        if self._labelled:
            self._ordered = array.transpose(..., _dimension(array, "Y"), _dimension(array, "X"))

    def _cells(self) -> NDArray[Any]:
        values = self._ordered.values if self._labelled else self._ordered
        if values.dtype.kind in "iu" and np.any((values >= 2**53) | (values <= -(2**53))):
            raise UsageError("Values from 2**53 up cannot be kept exactly. Convert them to float64")
        kind = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
        cells = np.ma.filled(values.astype(kind, order="C"), np.nan)
        if self._labelled and (nodata := self._given.attrs.get("_FillValue")) is not None:
            cells[values == nodata] = np.nan
        return np.asarray(cells).reshape(-1, *cells.shape[-2:])

    def open(self, call: Call) -> int:
        """A copy in memory, which lasts as long as the call."""
        cells = self._cells()
        size = cells.shape[2], cells.shape[1]
        kind = library.GDALGetDataTypeByName(cells.dtype.name.encode())
        memory = library.GDALGetDriverByName(b"MEM")
        raster = call.owned(
            library.GDALCreate(memory, b"", *size, len(cells), kind, None), library.GDALClose
        )
        for number, plane in enumerate(cells, 1):
            band = library.GDALGetRasterBand(raster, number)
            status = library.GDALRasterIO(
                band, _GF_WRITE, 0, 0, *size, plane.ctypes.data, *size, kind, 0, 0
            )
            call.checked(status == 0)
        if self._labelled and self._given.coords:
            grid = library.GDALOpen(encoded(grid_as_vrt(self._given)), 0)
            layout = Layout.of(call.owned(grid, library.GDALClose))
            library.GDALSetGeoTransform(raster, (ctypes.c_double * 6)(*layout.geotransform))
            library.GDALSetProjection(raster, layout.wkt.encode())
        return raster

    def like_it(self, cells: NDArray[Any], nodata: float | None, bands: Any) -> Any:
        """The result with the source's own shape and labels. `bands` is the option b."""
        if self._given.ndim == 2:
            if len(cells) > 1:
                raise UsageError("The array has no bands to repeat. Leave out b")
            cells = cells[0]
        if not self._labelled:
            return cells
        template = self._ordered
        if bands is not None and template.ndim == 3:
            template = template[np.atleast_1d(bands) - 1]
        result = template.copy(data=cells).transpose(*self._given.dims)
        result.attrs.pop("_FillValue", None)
        # The stored type and fill value may no longer hold the cells.
        result.encoding = {k: v for k, v in result.encoding.items() if k == "grid_mapping"}
        if nodata is not None:
            result.attrs["_FillValue"] = cells.dtype.type(nodata)
        return result
