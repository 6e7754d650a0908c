"""The option `mask` of a fill or a change detection."""

import os
from typing import Any

import numpy as np

from ._arrays import cells_of, raster_of
from ._calls import Call
from ._errors import UsageError
from ._sources import dataset_handle


def take_open_mask(call: Call, options: dict[str, Any]) -> int | None:
    """Removes a mask that is no path from the options, and returns it as a data set."""
    if isinstance(options.get("mask"), str | os.PathLike | None):
        return None
    mask = options.pop("mask")
    if handle := dataset_handle(mask):
        return handle
    cells = cells_of(mask, "mask")
    if len(cells) > 1:
        raise UsageError(f"mask has the shape {mask.shape}. Give only rows and columns")
    return raster_of(call, (np.nan_to_num(cells) != 0).view(np.uint8), "mask", mask)
