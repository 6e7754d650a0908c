"""A GeoDataFrame as plain columns, which lib/api/table_api.cpp makes a data set of."""

import ctypes
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import encoded
from ._errors import UsageError
from ._library import library

LAYER_NAME = "frame"

_INTEGER, _REAL, _TEXT, _BINARY, _DATE_TIME, _INTEGER64 = 0, 2, 4, 8, 11, 12  # OGRFieldType.
_PLAIN, _BOOLEAN, _INT16, _FLOAT32 = range(4)  # OGRFieldSubType.


class _NativeColumn(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("subtype", ctypes.c_int),
        ("is_null", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
        ("starts", ctypes.c_void_p),
    )


@dataclass
class _Column:
    name: str
    type: int
    subtype: int
    is_null: NDArray[Any]
    values: NDArray[Any]
    starts: NDArray[Any] | None = None

    def native(self) -> _NativeColumn:
        arrays = self.is_null, self.values, self.starts
        addresses = (None if array is None else array.ctypes.data for array in arrays)
        return _NativeColumn(encoded(self.name), self.type, self.subtype, *addresses)


def _bytes_column(name: str, kind: int, is_null: NDArray[Any], items: Iterable[bytes]) -> _Column:
    rows = list(items)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return _Column(name, kind, _PLAIN, is_null, np.frombuffer(b"".join(rows), np.uint8), starts)


def _number_types(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind == "f":
        return _REAL, _FLOAT32 if dtype.itemsize <= 4 else _PLAIN
    for holder, subtype in (np.bool_, _BOOLEAN), (np.int16, _INT16), (np.int32, _PLAIN):
        if np.can_cast(dtype, holder):
            return _INTEGER, subtype
    return _INTEGER64, _PLAIN


def _field(name: str, series: Any) -> _Column:
    is_null = np.ascontiguousarray(series.isna(), bool)
    present = series[~is_null]
    if hasattr(present, "cat"):
        present = present.astype(present.cat.categories.dtype)
    present = present.infer_objects()
    dtype = getattr(present.dtype, "numpy_dtype", present.dtype)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf":
        texts = (str(value).encode(errors="replace") + b"\0" for value in series)
        return _bytes_column(name, _DATE_TIME if dtype.kind == "M" else _TEXT, is_null, texts)
    if dtype == np.uint64 and len(present) and present.max() >= 2**63:
        raise UsageError(f"Column {name} exceeds 2^63 - 1, the limit of OGR. Make it a float")
    values = np.zeros(len(series), np.float64 if dtype.kind == "f" else np.int64)
    values[~is_null] = present.to_numpy(values.dtype)
    return _Column(name, *_number_types(dtype), is_null, values)


def _needed_columns(names: list[str], options: Mapping[str, Any]) -> list[int]:
    split = options.get("by")
    split_field = split.partition("=")[0] if isinstance(split, str) else split and split[0]
    named = {str(name) for name in (options.get("a"), split_field) if name}
    folded = {name.lower() for name in named}
    condition = (options.get("where") or "").lower()
    # If an option names no column, the library's error should list those that there are.
    needs_all = (
        options.get("sql") or condition.startswith("@") or folded - set(map(str.lower, names))
    )
    needed = [
        place
        for place, name in enumerate(map(str.lower, names))
        if needs_all or name in folded or name.replace('"', '""') in condition
    ]
    # OGR takes the first field that matches in any case, so an exact match must come first.
    return sorted(needed, key=lambda place: names[place] not in named)


class Table:
    """The geometries, and the columns that a burn's options may name."""

    def __init__(self, frame: Any, options: Mapping[str, Any]) -> None:
        geometries = frame.geometry
        is_null = np.ascontiguousarray(geometries.isna(), bool)
        shapes = (shape or b"" for shape in geometries.to_wkb().to_numpy(object, na_value=None))
        self.crs: str | None = geometries.crs.to_wkt() if geometries.crs else None
        self.columns = [_bytes_column(LAYER_NAME, _BINARY, is_null, shapes)]
        items = frame.items() if frame.ndim == 2 else []
        others = [(str(name), series) for name, series in items if series.dtype.name != "geometry"]
        needed = _needed_columns([name for name, _ in others], options)
        self.columns += [_field(*others[place]) for place in needed]

    def open(self) -> int | None:
        """A new data set, for the caller to close."""
        columns = (_NativeColumn * len(self.columns))(*(c.native() for c in self.columns))
        crs = None if self.crs is None else encoded(self.crs)
        rows = len(self.columns[0].is_null)
        handle: int | None = library.SPTPrivateTable(crs, rows, len(columns), columns)
        return handle
