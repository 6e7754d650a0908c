"""An xarray object, an open raster or a GeoBox as the grid of a burn."""

from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from ._crs import crs_of_array, crs_text, grid_mapping_of
from ._errors import UsageError

_NAMES = {
    "X": ("x", "lon", "longitude", "easting", "projection_x_coordinate"),
    "Y": ("y", "lat", "latitude", "northing", "projection_y_coordinate"),
}
_DEGREES_NORTH = "degree_north", "degree_n", "degreen"


def is_template(value: object) -> bool:
    return hasattr(value, "coords") and hasattr(value, "sizes")


def _dimension(template: Any, axis: str) -> str:
    for dim in template.sizes:
        attrs = template.coords[dim].attrs if dim in template.coords else {}
        names = {str(dim).lower(), attrs.get("standard_name")}
        if attrs.get("axis") == axis or names.intersection(_NAMES[axis]):
            if template.sizes[dim] == 0:
                raise UsageError(f"the array's {dim} is empty")
            return str(dim)
    raise UsageError(
        f"none of the dimensions {tuple(template.sizes)} is known as {axis}. "
        f"Rename one to {axis.lower()}"
    )


def with_grid_last(array: Any) -> Any:
    return array.transpose(..., _dimension(array, "Y"), _dimension(array, "X"))


def _is_in_degrees(array: Any, trusts_names: bool) -> bool:
    """Whether its rows are latitudes, as the CF conventions mark them or as they are named."""
    rows = _dimension(array, "Y")
    if rows not in array.coords:
        return False
    attrs = array.coords[rows].attrs
    if str(attrs.get("units")).lower().replace("degrees", "degree") in _DEGREES_NORTH:
        return True
    is_named = not {rows.lower(), attrs.get("standard_name")}.isdisjoint({"lat", "latitude"})
    return trusts_names and is_named and bool(np.abs(array.coords[rows].values).max() <= 90)


def _edge_and_step(array: Any, dim: str, stored: tuple[float, float] | None) -> tuple[float, float]:
    """The stored pair has the exact bits, but goes stale when an array is sliced."""
    if dim not in array.coords:
        if stored is None:
            raise UsageError(f"the array has no coordinates for {dim}, so it has no grid")
        return stored
    centres = np.asarray(array.coords[dim], float)
    places = np.arange(len(centres)) + 0.5
    candidates = [stored, (centres[0] - stored[1] / 2, stored[1])] if stored else []
    if len(centres) > 1:
        step = (centres[-1] - centres[0]) / (len(centres) - 1)
        candidates.append((centres[0] - step / 2, step))
    for edge, step in candidates:
        # In pixels. Coordinates that were stored in single precision stray by about this much.
        tolerance = 1e-2 if array.coords[dim].dtype == np.float32 else 1e-6
        if np.abs(edge + places * step - centres).max() <= tolerance * abs(step):
            return float(edge), float(step)
    raise UsageError(f"the array's {dim} is not evenly spaced, so it has no grid")


def grid_as_vrt(array: Any, trusts_names: bool = False) -> str:
    """A DataArray's grid and CRS, as a name that GDAL opens. Without a CRS, axes that are marked as
    longitude and latitude give it EPSG:4326. With `trusts_names`, so do ones that are so named."""
    if not is_template(array):
        raise TypeError(f"expected a path or a DataArray, not {type(array).__name__}")
    rows, columns = _dimension(array, "Y"), _dimension(array, "X")
    stored = [float(word) for word in grid_mapping_of(array).get("GeoTransform", "").split()]
    x0, dx = _edge_and_step(array, columns, (stored[0], stored[1]) if stored else None)
    y0, dy = _edge_and_step(array, rows, (stored[3], stored[5]) if stored else None)
    x_skew, y_skew = (stored[2], stored[4]) if stored else (0.0, 0.0)
    if (x_skew or y_skew) and "xc" in array.coords and "yc" in array.coords:
        # rioxarray gives a rotated raster these centres, which follow a slice.
        for name, origin, across, down in ("xc", x0, dx, x_skew), ("yc", y0, y_skew, dy):
            centres = array.coords[name].transpose(rows, columns).values
            ends = origin + np.add.outer(
                [0.5, len(centres) - 0.5] * np.array(down),
                [0.5, centres.shape[1] - 0.5] * np.array(across),
            )
            if np.abs(centres[[0, -1]][:, [0, -1]] - ends).max() > 1e-3 * np.hypot(across, down):
                raise UsageError(
                    "the rotated array has been sliced, so its grid is stale. "
                    "Slice it with rio.isel_window"
                )
    crs = crs_of_array(array) or ("EPSG:4326" if _is_in_degrees(array, trusts_names) else None)
    return _vrt(array.sizes[columns], array.sizes[rows], (x0, dx, x_skew, y0, y_skew, dy), crs)


def raster_grid_as_vrt(raster: Any) -> str:
    """The same for a data set of rasterio or osgeo, or a GeoBox of odc-geo."""
    if hasattr(raster, "GetGeoTransform"):
        size = raster.RasterXSize, raster.RasterYSize
        geotransform, crs = raster.GetGeoTransform(can_return_null=True), raster.GetSpatialRef()
    elif all(hasattr(raster, name) for name in ("width", "height", "transform", "crs")):
        size, crs = (raster.width, raster.height), raster.crs
        # rasterio gives the identity to a raster that has no geotransform.
        is_placed = crs or not raster.transform.is_identity
        geotransform = raster.transform.to_gdal() if is_placed else None
    else:
        raise TypeError(
            f"expected a path, a DataArray, an open raster or a GeoBox, not {type(raster).__name__}"
        )
    if geotransform is None:
        raise UsageError("the raster has no geotransform. Make one with gdalwarp")
    return _vrt(*size, geotransform, crs_text(crs) if crs else None)


def _vrt(width: int, height: int, geotransform: Sequence[float], crs: str | None) -> str:
    place = f"<SRS>{escape(crs)}</SRS>" if crs else ""
    numbers = ", ".join(repr(float(number)) for number in geotransform)
    return (
        f'<VRTDataset rasterXSize="{width:d}" rasterYSize="{height:d}">{place}'
        f'<GeoTransform>{numbers}</GeoTransform><VRTRasterBand dataType="Byte" band="1" />'
        "</VRTDataset>"
    )


def labelled_like(result: Any, template: Any, window: Sequence[int] | None) -> Any:
    """xarray matches coordinates by their bits, and would drop the cells whose centres we round
    differently. So the result gets the template's own."""
    starts = {"x": window[0], "y": window[1]} if window is not None else {"x": 0, "y": 0}
    names = {ours: _dimension(template, ours.upper()) for ours in starts}
    result = result.rename({ours: name for ours, name in names.items() if ours != name})
    for ours, name in names.items():
        if name in template.coords:
            part = slice(int(starts[ours]), int(starts[ours]) + result.sizes[name])
            result.coords[name] = template.coords[name].variable[part]
    return result
