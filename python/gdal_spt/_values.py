"""Columns in memory, as the arrays that lib/vector/table_arrays.h describes."""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError
from ._geometries import on_host

INTEGER, REAL, TEXT, DATE_TIME, INTEGER64 = 0, 2, 4, 11, 12  # OGRFieldType.
PLAIN, BOOLEAN, INT16, FLOAT32 = range(4)  # OGRFieldSubType.


class Values(NamedTuple):
    name: str
    type: int
    subtype: int
    is_null: NDArray[np.bool_] | None
    words: NDArray[Any]
    text_starts: NDArray[np.int64] | None = None
    texts: bytes | None = None


def _number_types(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind == "f":
        return REAL, FLOAT32 if dtype.itemsize <= 4 else PLAIN
    for holder, subtype in (np.bool_, BOOLEAN), (np.int16, INT16), (np.int32, PLAIN):
        if np.can_cast(dtype, holder):
            return INTEGER, subtype
    return INTEGER64, PLAIN


def _of_numbers(name: str, numbers: NDArray[Any], is_null: Any) -> Values:
    if numbers.dtype == np.uint64 and len(numbers) and numbers.max() >= 2**63:
        raise UsageError(f"Column {name} exceeds 2^63 - 1, the limit of OGR. Make it a float")
    is_real = numbers.dtype.kind == "f"
    words = np.require(numbers, np.float64 if is_real else np.int64, ["C", "ALIGNED"])
    return Values(name, *_number_types(numbers.dtype), is_null, words)


def _of_series(name: str, series: Any) -> Values:
    is_null = np.ascontiguousarray(series.isna(), bool)
    present = series[~is_null] if is_null.any() else series
    if hasattr(present, "cat") and present.cat.categories.dtype.kind in "biufM":
        present = present.astype(present.cat.categories.dtype)
    present = present.infer_objects()
    dtype = getattr(present.dtype, "numpy_dtype", present.dtype)

    def with_gaps(values: NDArray[Any]) -> NDArray[Any]:
        if len(values) == len(is_null):
            return np.ascontiguousarray(values)
        spread = np.zeros(len(is_null), values.dtype)
        spread[~is_null] = values
        return spread

    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _of_numbers(name, with_gaps(present.to_numpy(dtype)), is_null)
    if dtype.kind == "M":
        is_utc = getattr(present.dtype, "tz", None) is not None
        times = (present.dt.tz_convert(None) if is_utc else present).to_numpy("datetime64[us]")
        return Values(name, DATE_TIME, is_utc, is_null, with_gaps(times.view(np.int64)))
    # Objects such as 1 and True are equal, but do not read the same.
    codes, distinct = (present.map(str) if present.dtype == object else present).factorize()
    texts = [str(value).encode(errors="replace") for value in distinct]
    starts = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    words = with_gaps(codes.astype(np.int64))
    return Values(name, TEXT, PLAIN, is_null, words, starts, b"".join(texts))


def values_of(name: str, given: Any) -> Values:
    """NaN, None and masked values are null."""
    if hasattr(given, "isna") and hasattr(given, "index") and given.ndim == 1:
        return _of_series(name, given)
    given = on_host(given)
    array = np.asarray(given).reshape(-1)
    if array.dtype.kind in "US" and isinstance(given, list | tuple):
        array = np.array(given, object).reshape(-1)  # NumPy makes text of a NaN beside text.
    mask = np.ma.getmaskarray(given).reshape(-1) if isinstance(given, np.ma.MaskedArray) else None
    if array.dtype.kind == "c":
        raise TypeError(f"Column {name} holds complex numbers. Give real ones")
    if array.dtype.kind not in "biuf":
        series = importlib.import_module("pandas").Series(array)
        return _of_series(name, series if mask is None else series.mask(mask))
    if array.dtype.kind == "f":
        mask = np.isnan(array) if mask is None else mask | np.isnan(array)
    return _of_numbers(name, array, None if mask is None else np.ascontiguousarray(mask))


def columns_to_burn(names: list[str], options: Mapping[str, Any]) -> list[int]:
    """The places of those that the options may name."""
    split = options.get("by")
    split_field = split.partition("=")[0] if isinstance(split, str) else split and split[0]
    width = options.get("width")
    width_field = width if isinstance(width, str) and not width[:1].isdigit() else None
    named = {str(name) for name in (options.get("a"), split_field, width_field) if name}
    folded = {name.lower() for name in named} - {"fid"}
    condition = (options.get("where") or "").lower()
    # If an option names no column, the library's error should list those that there are.
    needs_all = (
        options.get("sql") or condition.startswith("@") or folded - set(map(str.lower, names))
    )
    folded = {name.lower() for name in named}
    needed = [
        place
        for place, name in enumerate(map(str.lower, names))
        if needs_all or name in folded or name.replace('"', '""') in condition
    ]
    # OGR takes the first field that matches in any case, so an exact match must come first. Of
    # names that differ only in case, the others are needed only for a condition.
    exact = {name.lower() for name in named.intersection(names)}
    return sorted(
        (
            place
            for place in needed
            if names[place] in named or names[place].lower() not in exact or condition or needs_all
        ),
        key=lambda place: names[place] not in named,
    )


def columns_to_merge(names: list[str], options: Mapping[str, Any]) -> list[int]:
    chosen = options.get("select")
    if chosen is None or isinstance(chosen, str) or options.get("where"):
        return list(range(len(names)))
    folded = {str(name).lower() for name in chosen}
    return [place for place, name in enumerate(names) if name.lower() in folded]


def real_values(name: str, numbers: NDArray[np.float64]) -> Values:
    """Here NaN is a value like any other."""
    return Values(name, REAL, PLAIN, None, np.ascontiguousarray(numbers))
