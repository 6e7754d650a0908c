"""gdal_spt.rasterize, which stands in for rasterio.features.rasterize."""

import ctypes
import enum
import importlib
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import calling, text_list
from ._geometries import GeoJsonReader, Geometries, are_shapely, as_mapping, as_objects, of_shapely
from ._library import library
from ._sources import burn_options
from ._table import Table
from ._values import real_values

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_TYPES = (
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "float16",
    "float32",
    "float64",
)
# An older GDAL lacks int8 and float16, which are 0 here and are burned in a wider type.
_GDAL_TYPES = {
    name: library.GDALGetDataTypeByName(b"Byte" if name == "uint8" else name.encode())
    for name in _TYPES
}


class MergeAlg(enum.Enum):
    """As rasterio's, which serves too."""

    replace = "REPLACE"
    add = "ADD"


def _rasterios(name: str, otherwise: type) -> Any:
    """Its own error or warning, for code that catches or filters that."""
    try:
        return getattr(importlib.import_module("rasterio.errors"), name, otherwise)
    except ImportError:
        return otherwise


def _refuse(index: int, shape: Any, error: Exception, skip_invalid: bool) -> None:
    message = f"Invalid shape will not be rasterized: shapes[{index}] is {shape!r:.200} ({error})"
    if not skip_invalid:
        raise _rasterios("InvalidShapeError", ValueError)(message) from error
    warnings.warn(message, _rasterios("ShapeSkipWarning", UserWarning), stacklevel=4)


def _require_points(shape: Mapping[str, Any]) -> None:
    is_collection = shape["type"] == "GeometryCollection"
    members = shape.get("geometries" if is_collection else "coordinates")
    if members is None or len(members) == 0:
        raise ValueError("it is empty")
    for member in members if is_collection else ():
        _require_points(as_mapping(member))


def _valid_shapes(
    shapes: NDArray[Any], values: list[Any], skip_invalid: bool
) -> tuple[Geometries, NDArray[np.float64]]:
    numbers = np.array(values)
    if numbers.dtype.kind in "biuf" and numbers.ndim == 1 and are_shapely(shapes):
        geometries = of_shapely(shapes)
        # A collection is refused if any of its members is empty, so those are looked at one by one.
        if all(level.points.all() for level in geometries.levels):
            return geometries, numbers.astype(float)
    reader, kept = GeoJsonReader(), []
    for index, (given, value) in enumerate(zip(shapes, values, strict=True)):
        try:
            if isinstance(value, str | bytes):
                raise TypeError("its value must be a number")
            number = float(value)
            shape = as_mapping(given)
            _require_points(shape)
            reader.add(shape)
            kept.append(number)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            _refuse(index, given, error, skip_invalid)
    return reader.finish(), np.array(kept)


def _geotransform(transform: Any) -> tuple[float, ...]:
    a, b, c, d, e, f = tuple(transform)[:6]
    if not hasattr(transform, "to_gdal") and c == e == 0 and b > 0 > f:
        raise TypeError("transform is in GDAL's order. Give Affine.from_gdal(*transform)")
    return c, a, b, f, d, e


def _burn_into(
    cells: NDArray[Any],
    geotransform: tuple[float, ...],
    geometries: Geometries,
    values: NDArray[np.float64],
    flags: list[str],
) -> None:
    """GDAL sees the array's own memory as a raster."""
    layout = (cells.__array_interface__["data"][0], *cells.strides)
    settings = text_list(
        [
            f"{key}={n}"
            for key, n in zip(("DATAPOINTER", "LINEOFFSET", "PIXELOFFSET"), layout, strict=True)
        ]
    )
    with calling(on_warning=lambda _: None) as call:
        call.quiet = True
        table = Table.of_arrays(call, "shapes", geometries, [real_values("value", values)])
        driver = library.GDALGetDriverByName(b"MEM")
        made = library.GDALCreate(driver, b"out", *cells.shape[::-1], 0, 1, None)
        raster = call.owned(made, library.GDALClose)
        call.checked(library.GDALAddBand(raster, _GDAL_TYPES[cells.dtype.name], settings) == 0)
        library.GDALSetGeoTransform(raster, (ctypes.c_double * 6)(*geotransform))
        parsed = burn_options(call, ["-a", "value", *flags], [])
        call.checked(library.SPTBurn(None, raster, None, table.handle, parsed, *call.progress))


def _burn(
    out: NDArray[Any],
    geotransform: tuple[float, ...],
    shapes: tuple[Geometries, NDArray[np.float64]],
    all_touched: bool,
    merge_alg: Any,
) -> None:
    geometries, values = shapes
    adds = MergeAlg(getattr(merge_alg, "value", merge_alg)) is MergeAlg.add
    cells = np.ma.getdata(out[0] if out.ndim == 3 else out)
    if cells.ndim != 2 or not cells.flags.writeable:
        raise ValueError("out must be a writable array of rows and columns")
    is_integer = cells.dtype.kind != "f"
    if adds and is_integer:
        values = np.nan_to_num(np.floor(values + 0.5))  # GDAL rounds after each addition.
    flags = ["-at"] * bool(all_touched) + ["-add"] * adds
    is_usable = _GDAL_TYPES[cells.dtype.name] and cells.dtype.isnative and cells.flags.aligned
    if is_usable and min(cells.strides) > 0:
        return _burn_into(cells, geotransform, geometries, values, flags)
    copy = cells.astype(
        cells.dtype.name if _GDAL_TYPES[cells.dtype.name] else "i2" if is_integer else "f4",
        order="C",
    )
    _burn_into(copy, geotransform, geometries, values, flags)
    cells[...] = copy.clip(-128, 127) if cells.dtype == np.int8 else copy
    return None


def rasterize(
    shapes: Iterable[Any],
    out_shape: Any = None,
    fill: float = 0,
    nodata: float | None = None,
    masked: bool = False,
    out: Any = None,
    transform: Any = _IDENTITY,
    all_touched: bool = False,
    merge_alg: Any = MergeAlg.replace,
    default_value: float = 1,
    dtype: Any = None,
    skip_invalid: bool = True,
    dst_path: Any = None,
    dst_kwds: Mapping[str, Any] | None = None,
) -> Any:
    """Burns shapes into an array, with the arguments and the pixels of rasterio 1.5's function.

    Args:
        shapes: Geometries or (geometry, value) pairs. A geometry is shapely's, a GeoJSON mapping,
            or has `__geo_interface__`. A value of None stands for `fill`.
        out_shape: The rows and columns of a new array.
        fill: Its background.
        nodata: The value that `masked` hides, and a file's nodata value.
        masked: Return a masked array.
        out: An array to burn into, in place of a new one.
        transform: The Affine from columns and rows to the shapes' coordinates.
        all_touched: Burn every pixel that a shape touches.
        merge_alg: MergeAlg.replace or MergeAlg.add, ours or rasterio's.
        default_value: For a geometry that comes without one.
        dtype: Of a new array. Default: that of the values.
        skip_invalid: Warn of an empty or malformed shape, and do not raise.
        dst_path: A file to write, or a data set that rasterio has open for writing. This needs
            rasterio, and nothing is returned.
        dst_kwds: That file's profile.
    """
    if out is not None or dtype is not None:
        dtype = (np.dtype(dtype) if out is None else out.dtype).name
        if dtype not in _GDAL_TYPES:
            raise ValueError(f"The type {dtype} of out or dtype is not supported")
    items = list(shapes)
    if any(isinstance(item, tuple | list) for item in items):
        pairs = [
            item if isinstance(item, tuple | list) else (item, default_value) for item in items
        ]
        items, values = [shape for shape, _ in pairs], [fill if v is None else v for _, v in pairs]
    else:
        values = [default_value] * len(items)
    if dtype is None and items:
        dtype = np.array(values).dtype.name

    with ExitStack() as closing:
        file = None
        if dst_path is not None:
            file = dst_path
            if not hasattr(dst_path, "write_mask"):
                given = {"nodata": nodata, "dtype": dtype}
                profile = dict(dst_kwds or {}) | {k: v for k, v in given.items() if v is not None}
                rasterio = importlib.import_module("rasterio")
                file = closing.enter_context(rasterio.open(dst_path, "w", **profile))
            out = np.full(file.shape, file.nodata or 0, file.dtypes[0])
            if file.mode != "w":
                file.read(1, out=out)
        elif out is None:
            if out_shape is None or len(out_shape) != 2:
                raise ValueError("Give out, or an out_shape of rows and columns")
            out = np.zeros(out_shape, dtype)
            if type(fill) is not int or fill != 0:
                out.fill(fill)
        if min(out.shape) == 0:
            raise ValueError("The width and the height of out or out_shape must be above 0")
        geotransform = _geotransform(transform)
        if items:
            if out.dtype.name not in _GDAL_TYPES:
                raise ValueError(f"The values of shapes have the type {out.dtype}. Give a dtype")
            valid = _valid_shapes(as_objects(items), values, skip_invalid)
            _burn(
                out,
                file.transform.to_gdal() if file else geotransform,
                valid,
                all_touched,
                merge_alg,
            )
        if file is not None:
            file.write(out, 1)
            return None
    return (
        np.ma.masked_equal(out, nodata, copy=False) if masked and not hasattr(out, "mask") else out
    )
