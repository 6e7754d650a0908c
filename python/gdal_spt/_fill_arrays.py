"""A NumPy or xarray array as the raster to fill."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import NODATA_KEYS, as_real, cells_of, is_labelled, nodata_of, raster_of
from ._calls import Call
from ._errors import UsageError
from ._like import is_template, with_grid_last


class ArraySource:
    """Its holes are NaN, masked, or equal to a DataArray's _FillValue."""

    def __init__(self, array: Any) -> None:
        self._given = array

    def open(self, call: Call) -> int:
        """A copy in memory, which lasts as long as the call."""
        given = self._given
        values = cells_of(given, "The array")
        if given.dtype.kind in "iu" and np.any((values >= 2**53) | (values <= -(2**53))):
            raise UsageError("Values from 2**53 up cannot be kept exactly. Convert them to float64")
        return raster_of(call, as_real(values), "The array", given, nodata_of(given))

    def like_it(self, cells: NDArray[Any], nodata: float | None, bands: Any) -> Any:
        """The result with the source's own shape and labels. `bands` is the option b."""
        if self._given.ndim == 2:
            if len(cells) > 1:
                raise UsageError("The array has no bands to repeat. Leave out b")
            cells = cells[0]
        if isinstance(self._given, np.ma.MaskedArray):
            return np.ma.array(cells, mask=np.isnan(cells) | (cells == nodata))
        if not is_template(self._given):
            return cells
        template = with_grid_last(self._given) if is_labelled(self._given) else self._given
        if bands is not None and template.ndim == 3:
            template = template[np.atleast_1d(bands) - 1]
        result = template.copy(data=cells).transpose(*self._given.dims)
        result.attrs = {k: v for k, v in result.attrs.items() if k not in NODATA_KEYS}
        # The stored type and fill value may no longer hold the cells.
        result.encoding = {k: v for k, v in result.encoding.items() if k == "grid_mapping"}
        if nodata is not None:
            result.attrs["_FillValue"] = cells.dtype.type(nodata)
        return result
