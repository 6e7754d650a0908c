"""Features in memory, which the library copies once into a triple in memory."""

import ctypes
import importlib
import itertools
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_uint64, c_void_p
from typing import Any

import numpy as np

from ._calls import Call, calling, encoded
from ._geometries import Geometries
from ._library import library
from ._values import BOOLEAN, REAL, TEXT, Values

LAYER_NAME = "frame"
_MEMBERS = 3

_Choose = ctypes.CFUNCTYPE(None, c_int64, ctypes.POINTER(c_char_p), ctypes.POINTER(c_uint8))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ValueArray(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("subtype", c_int32),
        ("is_null", c_void_p),
        ("words", c_void_p),
        ("text_starts", c_void_p),
        ("texts", c_char_p),
    )

    def for_pandas(self, rows: int) -> Any:
        """A copy of a column of numbers or texts that the library has filled in."""

        def copied(address: int | None, count: int, dtype: Any) -> Any:
            size = count * np.dtype(dtype).itemsize
            return np.frombuffer(ctypes.string_at(address or 0, size), dtype).copy()

        is_null = (
            copied(self.is_null, rows, np.uint8) != 0 if self.is_null else np.zeros(rows, bool)
        )
        if self.type == TEXT:
            starts = copied(self.text_starts, rows - int(is_null.sum()) + 1, np.int64).tolist()
            address = c_void_p.from_buffer(self, ValueArray.texts.offset).value
            texts = ctypes.string_at(address or 0, starts[-1])
            pieces = [texts[a:b].decode(errors="replace") for a, b in itertools.pairwise(starts)]
            values = np.full(rows, None, object)
            values[~is_null] = np.array(pieces, object)
            return values
        if self.type == REAL:
            return np.where(is_null, np.nan, copied(self.words, rows, np.float64))
        words = copied(self.words, rows, np.int64)
        words = words != 0 if self.subtype == BOOLEAN else words
        if not is_null.any():
            return words
        arrays = importlib.import_module("pandas").arrays
        return (arrays.BooleanArray if words.dtype == bool else arrays.IntegerArray)(words, is_null)


class _TableParts(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("layer_name", c_char_p),
        ("crs", c_char_p),
        ("threads", c_int64),
        ("rows", c_int64),
        ("level_count", c_int64),
        ("levels", c_void_p),
        ("dimensions", c_void_p),
        ("ordinates", c_void_p * 4),
        ("step", c_int64),
        ("value_count", c_int64),
        ("values", ctypes.POINTER(ValueArray)),
        ("stream", c_void_p),
        ("x", c_char_p),
        ("y", c_char_p),
        ("choose", _Choose),
    )


def _address(array: Any) -> int | None:
    return None if array is None else int(array.__array_interface__["data"][0])


def _parts(name: str, values: Sequence[Values], threads: Any) -> _TableParts:
    arrays = (ValueArray * len(values))()
    for place, column in enumerate(values):
        addresses = map(_address, (column.is_null, column.words, column.text_starts))
        arrays[place] = ValueArray(
            encoded(column.name), column.type, column.subtype, *addresses, column.texts
        )
    parts = _TableParts(encoded(name), encoded(LAYER_NAME), value_count=len(values), values=arrays)
    parts.threads = threads if isinstance(threads, int) else 0
    return parts


class Table:
    """It can be pickled, and lasts until nothing refers to it."""

    def __init__(self, name: str, handle: int, missing: int = 0) -> None:
        self.name, self.handle = name, handle
        self.missing = missing  # The number of rows without a geometry.
        weakref.finalize(self, library.GDALClose, handle)

    @staticmethod
    def _make(call: Call, name: str, parts: _TableParts) -> "Table":
        missing = c_uint64()
        handle = library.SPTPrivateTable(ctypes.byref(parts), missing, *call.quiet_progress)
        table = Table(name, handle, missing.value) if handle else None
        call.checked(table)
        assert table
        return table

    @staticmethod
    def of_arrays(
        call: Call,
        name: str,
        geometries: Geometries,
        values: Sequence[Values],
        crs: str | None = None,
        threads: Any = None,
    ) -> "Table":
        """Each of `values` has a row for each geometry."""
        parts = _parts(name, values, threads)
        levels = [
            np.ascontiguousarray(each, np.int32) for level in geometries.levels for each in level
        ]
        addresses = (c_void_p * len(levels))(*map(_address, levels))
        parts.crs = None if crs is None else encoded(crs)
        parts.rows = geometries.count
        parts.level_count, parts.levels = len(geometries.levels), ctypes.addressof(addresses)
        parts.dimensions = _address(geometries.dimensions)
        parts.ordinates[:] = [_address(array) for array in geometries.ordinates]
        x = geometries.ordinates[0]
        assert x is not None
        parts.step = x.strides[0] // x.itemsize
        return Table._make(call, name, parts)

    @staticmethod
    def of_stream(
        call: Call,
        name: str,
        producer: Any,
        coordinates: Sequence[str],
        choose: Callable[[list[str]], list[int]],
        values: Sequence[Values],
        threads: Any = None,
    ) -> "Table":
        """`coordinates` are empty, or name the columns of x and y. `choose` is given the names of
        the other columns, and returns the places of those to read."""

        def flag(count: int, names: Any, is_wanted: Any) -> None:
            for place in choose([names[i].decode(errors="replace") for i in range(count)]):
                is_wanted[place] = 1

        parts = _parts(name, values, threads)
        parts.rows = len(values[0].words) if values else 0
        parts.x, parts.y = map(encoded, coordinates) if coordinates else (None, None)
        parts.choose = _Choose(flag)
        capsule = producer.__arrow_c_stream__()
        parts.stream = _capsule_pointer(capsule, b"arrow_array_stream")
        return Table._make(call, name, parts)

    def __reduce__(self) -> tuple[Any, ...]:
        members = []
        for member in range(_MEMBERS):
            members.append(
                np.empty(library.SPTPrivateTableMember(self.handle, member, None), np.uint8)
            )
            library.SPTPrivateTableMember(self.handle, member, _address(members[-1]))
        return _restored, (self.name, members)


def _restored(name: str, members: list[Any]) -> Table:
    addresses = (c_void_p * _MEMBERS)(*map(_address, members))
    sizes = (c_uint64 * _MEMBERS)(*map(len, members))
    with calling() as call:
        handle = library.SPTPrivateTableOfMembers(encoded(name), addresses, sizes)
        return Table(name, call.checked(handle))
