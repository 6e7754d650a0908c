"""CRSs as callers give them, and as xarray objects carry them."""

import importlib
import numbers
from collections.abc import Mapping
from typing import Any

from ._errors import UsageError

# Text that PROJ knows, an EPSG number, or a CRS object of pyproj, rasterio or osgeo.osr.
Crs = Any


def crs_text(crs: Crs) -> str:
    if isinstance(crs, str):
        return crs
    if isinstance(crs, numbers.Integral):
        return f"EPSG:{crs}"
    if hasattr(crs, "ExportToWkt"):
        epoch = crs.GetCoordinateEpoch()  # WKT has no place for it.
        return str(crs.ExportToWkt(["FORMAT=WKT2_2019"])) + (f"@{epoch!r}" if epoch else "")
    if hasattr(crs, "to_wkt"):
        return str(crs.to_wkt())
    raise TypeError(f"{crs!r} is no CRS. Give text such as 'EPSG:4326', a number or a CRS object")


def grid_mapping_of(array: Any) -> Mapping[str, Any]:
    """The attributes of its grid mapping, in the terms of the CF conventions. A Dataset has that of
    its first variable with one."""
    for item in array, *getattr(array, "data_vars", {}).values():
        name = item.encoding.get("grid_mapping", item.attrs.get("grid_mapping", "spatial_ref"))
        # A Dataset that was opened without decode_coords has it among its variables.
        for variables in array.coords, getattr(array, "data_vars", {}):
            if name in variables:
                return dict(variables[name].attrs)
    return {}


def crs_of_array(array: Any) -> str | None:
    """It is sought where rioxarray seeks it, and in the same order."""
    mapping = grid_mapping_of(array)
    if wkt := mapping.get("crs_wkt", mapping.get("spatial_ref")):
        return str(wkt)
    if "grid_mapping_name" in mapping:
        try:
            return crs_text(importlib.import_module("pyproj").CRS.from_cf(mapping))
        except (ImportError, RuntimeError) as error:
            raise UsageError(
                f"pyproj cannot make a CRS of the array's grid mapping: {error}. "
                "Give the mapping a crs_wkt"
            ) from error
    for item in array, *getattr(array, "data_vars", {}).values():
        if item.attrs.get("crs") is not None:
            return crs_text(item.attrs["crs"])
    # rio.set_crs() keeps it in the accessor alone.
    crs = array.rio.crs if hasattr(array, "rio") else None
    return crs_text(crs) if crs else None
