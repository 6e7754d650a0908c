"""Tells apart the kinds of source that are in memory, and makes a table of each."""

import enum
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ._calls import Call
from ._crs import crs_text
from ._errors import UsageError
from ._geometries import Geometries, as_objects, of_objects, of_points, of_ragged
from ._gpu_arrays import is_on_gpu
from ._table import LAYER_NAME, Table
from ._values import Values, values_of

VALUE_FIELD = "value"  # The second of each (geometry, value) pair.
ARRAY_FIELD = "a[]"  # An array that is given as the option a.

# Is given the names of a source's columns and the options, and returns the places of those to read.
Choose = Callable[[list[str], Mapping[str, Any]], list[int]]


class _Pairs(dict[str, Any]):
    """The one column of a source of (geometry, value) pairs."""


def _is_of_kind(value: object, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(value).__mro__)


def is_geometry(value: Any) -> bool:
    """Or a feature. A frame has a geo interface too."""
    if isinstance(value, Mapping):
        return isinstance(value.get("type"), str) and value["type"] != "FeatureCollection"
    return hasattr(type(value), "__geo_interface__") and not hasattr(value, "ndim")


def is_pair(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and (value[0] is None or is_geometry(value[0]))
        and not is_geometry(value[1])
    )


def is_ragged(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 3 and isinstance(value[0], enum.IntEnum)


def _holds_numbers(value: Any) -> bool:
    if isinstance(value, list | tuple | range):
        return len(value) == 0 or isinstance(value[0], numbers.Number)
    if is_on_gpu(value) or _is_of_kind(value, "Tensor"):
        return True
    if hasattr(value, "dtype"):
        return getattr(value.dtype, "kind", "f") in "biufc" and np.ndim(value) > 0
    return (
        hasattr(value, "__array__")
        and np.asarray(value).dtype.kind in "biuf"
        and np.ndim(value) == 1
    )


def are_coordinates(value: Any) -> bool:
    """Whether it is (x, y) or (x, y, z)."""
    if not isinstance(value, tuple | list) or len(value) not in (2, 3):
        return False
    return all(map(_holds_numbers, value))


def _refuse_points_as_rows(source: Any) -> None:
    # Two points of x and y look just like x and y of two points.
    are_lists = isinstance(source, list) or all(isinstance(each, tuple | list) for each in source)
    if are_lists and all(np.shape(each) in ((2,), (3,)) for each in source):
        raise UsageError(
            "source may be a list of points, or x and y. Give x and y as a tuple of NumPy arrays"
        )


def _named_columns(source: Any) -> dict[str, Any] | None:
    """Those of a DataFrame or a dictionary, without any of geometries."""
    if not (isinstance(source, Mapping) or _is_of_kind(source, "DataFrame")) or not hasattr(
        source, "items"
    ):
        return None
    columns: dict[str, Any] = {}
    for name, values in source.items():
        if getattr(getattr(values, "dtype", None), "name", "") != "geometry":
            columns.setdefault(str(name), values)
    return columns


def _properties_of(items: Any) -> dict[str, Any]:
    """The columns of GeoJSON's features."""
    if len(items) == 0 or not isinstance(items[0], Mapping) or "properties" not in items[0]:
        return {}
    rows = [(item.get("properties") if isinstance(item, Mapping) else None) or {} for item in items]
    names = dict.fromkeys(name for row in rows for name in row)
    return {str(name): as_objects(row.get(name) for row in rows) for name in names}


def _of_items(source: Any) -> tuple[Geometries, dict[str, Any]]:
    if isinstance(source, Mapping) and source.get("type") == "FeatureCollection":
        source = source["features"]
    if is_geometry(source) or (isinstance(source, tuple) and is_pair(source)):
        source = [source]
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise TypeError(
            "The source must be a path, an OGR data set, a GeoDataFrame, geometries, an Arrow "
            f"table or (x, y), not {type(source).__name__}"
        )
    items = as_objects(source)
    if len(items) == 0 or not is_pair(items[0]):
        return of_objects(items), _properties_of(items)
    for row, item in enumerate(items):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise TypeError(f"source: item {row} is no (geometry, value) pair, as the first is")
    shapes, values = zip(*items, strict=True)
    return of_objects(as_objects(shapes)), _Pairs({VALUE_FIELD: values})


def _take_apart(source: Any, coordinates: list[str]) -> tuple[Geometries, dict[str, Any], Any]:
    """Its geometries, its other columns and its CRS."""
    columns = _named_columns(source)
    if coordinates:
        if columns is None:
            raise UsageError(
                "x and y name the columns of a table. Give arrays as the source (x, y)"
            )
        for name in coordinates:
            if name not in columns:
                raise UsageError(
                    f"source has no column {name}. Its columns are {', '.join(columns)}"
                )
        return of_points({f"Column {name}": columns[name] for name in coordinates}), columns, None
    if _is_of_kind(source, "GeoDataFrame", "GeoSeries"):
        return of_objects(as_objects(source.geometry.array)), columns or {}, source.geometry.crs
    if columns is not None and not isinstance(source.get("type"), str):
        raise UsageError(
            "source has no geometries. For points, name two of its columns with x and y: "
            + ", ".join(columns)
        )
    if is_ragged(source):
        return of_ragged(*source), {}, None
    if are_coordinates(source):
        _refuse_points_as_rows(source)
        return of_points(dict(zip("xyz", source, strict=False))), {}, None
    if _holds_numbers(source) and np.size(source) > 0:
        raise TypeError("source holds numbers, not geometries. For points, give the tuple (x, y)")
    return *_of_items(source), getattr(source, "crs", None)


def _coordinate_names(options: Mapping[str, Any]) -> list[str]:
    names = [options[key] for key in "xy" if options.get(key) is not None]
    if len(names) == 1 or not all(isinstance(name, str) for name in names):
        raise UsageError("x and y must both be names of columns. Give arrays as the source (x, y)")
    return names


def _array_of_values(source: Any, options: dict[str, Any]) -> list[Values]:
    """Turns an array given as `a` into a column, and makes `options` name that."""
    given = options.get("a")
    if given is None or np.isscalar(given):
        return []
    are_indexed = _is_of_kind(source, "NDFrame") and _is_of_kind(given, "Series")
    if are_indexed and hasattr(given, "index") and not source.index.equals(given.index):
        raise UsageError("a has another index than the source. Reindex it, or give a.to_numpy()")
    if np.ndim(given) > 1 and are_coordinates(source) and np.shape(given) != np.shape(source[0]):
        raise UsageError(f"a has the shape {np.shape(given)}, but x has {np.shape(source[0])}")
    options["a"] = ARRAY_FIELD
    try:
        return [values_of(ARRAY_FIELD, given)]
    except (TypeError, ValueError) as error:
        raise type(error)(f"Option a: {error}") from None


def table_of(call: Call, source: Any, options: dict[str, Any], choose: Choose) -> Table:
    """It may set `a` in `options` to a column of the table."""
    coordinates = _coordinate_names(options)
    values = _array_of_values(source, options)
    threads = options.get("threads")

    def places(names: list[str]) -> list[int]:
        return choose(names, options | {"a": None} if values else options)

    is_pandas = _is_of_kind(source, "NDFrame")  # Its stream would need pyarrow, and copy it all.
    if hasattr(source, "__arrow_c_stream__") and not is_pandas:
        return Table.of_stream(
            call, "The Arrow table", source, coordinates, places, values, threads
        )
    geometries, columns, crs = _take_apart(source, coordinates)
    chooses_value = options.get("burn") is not None or any(map(options.get, ("a", "by", "use_z")))
    if isinstance(columns, _Pairs) and not chooses_value:
        options["a"] = VALUE_FIELD
    names = list(columns)
    values = values + [values_of(names[place], columns[names[place]]) for place in places(names)]
    for column in values:
        if len(column.words) != geometries.count:
            name = "a" if column.name == ARRAY_FIELD else f"Column {column.name}"
            raise UsageError(
                f"{name} has {len(column.words):,} values, "
                f"but source has {geometries.count:,} features"
            )
    name = "GeoDataFrame" if _is_of_kind(source, "GeoDataFrame", "GeoSeries") else "The source"
    return Table.of_arrays(call, name, geometries, values, crs_text(crs) if crs else None, threads)


def warn_of_missing(call: Call, table: Table) -> None:
    if table.missing:
        count = "1 feature has" if table.missing == 1 else f"{table.missing} features have"
        call.warnings.append(f"{table.name}, layer {LAYER_NAME}: {count} no geometry")
