"""Keyword options, and how each becomes the tools' flags."""

import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from ._calls import encoded
from ._crs import Crs, crs_text
from ._errors import UsageError
from ._like import grid_as_vrt, is_template, raster_grid_as_vrt

StrPath = str | os.PathLike[str]
Device = Literal["auto", "cpu", "gpu"]
MergeMode = (
    Literal["last", "first", "min", "max", "sum", "mean", "count", "length"]
    | Literal["coverage", "area", "spread", "largest"]
)
KeyValues = Mapping[str, object] | Sequence[str] | str


class JobOptions(TypedDict, total=False):
    """The flags that every job takes."""

    overwrite: bool
    threads: int | None
    q: bool


class RasterJobOptions(JobOptions, total=False):
    """The flags of every job that makes a raster."""

    of: str | None
    co: KeyValues | None
    device: Device
    timing: bool


class SourceOptions(TypedDict, total=False):
    """The flags of every job that reads vectors."""

    l: str | Sequence[str] | None  # noqa: E741
    where: str | None
    oo: KeyValues | None
    skipfailures: bool
    s_srs: Crs
    t_srs: Crs


class TableOptions(TypedDict, total=False):
    """The columns of a table in memory that hold its points."""

    x: str | None
    y: str | None


class GriddingOptions(RasterJobOptions, SourceOptions, total=False):
    """The flags of the jobs that put vectors on a grid."""

    sql: str | None
    dialect: str | None
    a: Any  # A field's name, or an array for a source in memory.
    use_z: bool
    a_srs: Crs
    wrapdateline: bool
    te: Sequence[float] | None
    te_srs: Crs
    tr: float | Sequence[float] | None
    ts: Sequence[int] | None
    tap: bool
    like: Any  # A path, an xarray.DataArray, an open raster or a GeoBox.
    ot: Any  # GDAL's name for a type, or a NumPy type.
    a_nodata: float | None
    b: int | Sequence[int] | None


class BurnOptions(GriddingOptions, TableOptions, total=False):
    """The flags of gdal_gpu_burn, without their dashes. `use_z` is -3d."""

    burn: float | Sequence[float] | None
    add: bool
    merge: MergeMode | None
    ground: bool
    validate: bool
    by: str | tuple[str, Sequence[object]] | None
    codes: bool
    at: bool
    width: float | str | None
    i: bool
    to: KeyValues | None
    window: Sequence[int] | None
    init: float | Sequence[float] | None
    update: bool
    wm: int | None
    optim: str | None


class MergeOptions(JobOptions, SourceOptions, TableOptions, total=False):
    """The flags of gdal_spt_merge, without their dashes."""

    nln: str | None
    select: str | Sequence[str] | None
    src_layer_field_name: str | None
    default_srs: Crs
    lco: KeyValues | None
    append: bool


def output_path(output: object, options: Mapping[str, Any]) -> bytes | None:
    """None for a raster in memory."""
    if output is None:
        return None
    if not (isinstance(output, str | os.PathLike) and os.fspath(output)):
        raise TypeError(f"The output must be a path, not {output!r}")
    if str(options.get("of")).upper() in ("MEM", "MEMORY"):
        raise UsageError("of='MEM' writes no file. For a raster in memory, leave out the output")
    return encoded(os.fspath(output))


def shareable_path(path: StrPath) -> str:
    """The same file from any working folder. Other names, such as URLs, stay as they are."""
    name = os.fspath(path)
    if archive := re.match(r"(/vsi(?:zip|tar|gzip)/)(?![/{]|vsi)(.*)", name):
        return archive[1] + os.path.join(os.getcwd(), archive[2])
    return os.path.abspath(name) if os.path.exists(name) else name


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
        raise TypeError(f"expected text or a number, not {value!r}")
    if isinstance(value, numbers.Integral):
        return str(value)
    return repr(float(value)).removesuffix(".0")  # 250.0 makes the same job as 250.


def _items(value: Any) -> list[Any]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _comma_list(value: Any) -> str:
    words = (_word(item).replace("\\", "\\\\").replace('"', '\\"') for item in _items(value))
    return ",".join(f'"{word}"' for word in words)


# Each of these gives the values for each time that the flag is to be written.
_Uses = list[list[str]]


def _switch(value: Any) -> _Uses:
    if not isinstance(value, numbers.Integral | np.bool_):
        raise TypeError(f"expected True or False, not {value!r}")
    return [[]] if value else []


def _one(value: Any) -> _Uses:
    return [[_word(value)]]


def _each(value: Any) -> _Uses:
    if not (items := _items(value)):
        raise UsageError("the list is empty. Leave the option out, or give a value")
    return [[_word(item)] for item in items]


def _exactly(count: int) -> Callable[[Any], _Uses]:
    def convert(value: Any) -> _Uses:
        if len(items := _items(value)) != count:
            raise UsageError(f"expected {count} numbers, not {value!r}")
        return [[_word(item) for item in items]]

    return convert


def _resolution(value: Any) -> _Uses:
    return _exactly(2)((value, value) if isinstance(value, numbers.Real) else value)


def _key_values(value: Any) -> _Uses:
    if not isinstance(value, Mapping):
        return [[_word(item)] for item in _items(value)]
    return [
        [f"{key}={('YES' if item else 'NO') if isinstance(item, bool) else item}"]
        for key, item in value.items()
    ]


def _crs(value: Any) -> _Uses:
    return [[crs_text(value)]]


def _selection(value: Any) -> _Uses:
    return [[value if isinstance(value, str) else _comma_list(value)]]


def _band_split(value: Any) -> _Uses:
    if isinstance(value, str):
        return [[value]]
    if (
        len(pair := _items(value)) != 2
        or isinstance(pair[1], str)
        or not isinstance(pair[1], Collection)
    ):
        raise TypeError(f"expected a field, or a field and a list of its values, not {value!r}")
    values = [int(item) if isinstance(item, bool | np.bool_) else item for item in pair[1]]
    return [[f"{_word(pair[0])}={_comma_list(values)}"]]


def _path(value: Any) -> _Uses:
    return [[os.fspath(value)]]


def _text_or_file(value: Any) -> _Uses:
    text = _word(value)
    return [[f"@{shareable_path(text[1:])}" if text.startswith("@") else text]]


def grid_name(like: Any) -> str:
    """A name under which GDAL opens the grid of `like`."""
    if isinstance(like, str | os.PathLike):
        return shareable_path(like)
    return grid_as_vrt(like, trusts_names=True) if is_template(like) else raster_grid_as_vrt(like)


def _like(value: Any) -> _Uses:
    return [[grid_name(value)]]


def _data_type(value: Any) -> _Uses:
    name = value if isinstance(value, str) else np.dtype(value).name
    return [[{"uint8": "Byte", "complex64": "CFloat32", "complex128": "CFloat64"}.get(name, name)]]


_CONVERTERS: dict[str, Callable[[Any], _Uses]] = {
    **dict.fromkeys(("l", "burn", "init", "b", "b_before", "b_after"), _each),
    **dict.fromkeys(("oo", "to", "co", "lco", "dsco", "color", "width"), _key_values),
    **dict.fromkeys(("t_srs", "s_srs", "a_srs", "te_srs", "default_srs"), _crs),
    **dict.fromkeys(("where", "sql"), _text_or_file),
    **dict.fromkeys(("mask", "report", "normalize"), _path),
    "te": _exactly(4),
    "window": _exactly(4),
    **dict.fromkeys(("ts", "range"), _exactly(2)),
    "tr": _resolution,
    **dict.fromkeys(("select", "stat", "ramp"), _selection),
    "by": _band_split,
    "like": _like,
    "ot": _data_type,
}


def to_flags(options: Mapping[str, object], known: type) -> list[str]:
    """`known` is the TypedDict of the options. Their order does not matter."""
    kinds = known.__annotations__
    words: list[str] = []
    for given, value in sorted(options.items()):
        name = "use_z" if given == "3d" else given
        if name not in kinds:
            names = ", ".join(sorted(kinds))
            raise TypeError(f"There is no option {given!r}. The options are {names}")
        if value is None:
            continue
        convert = _switch if kinds[name] is bool else _CONVERTERS.get(name, _one)
        try:
            for values in convert(value):
                words += ["-3d" if name == "use_z" else f"-{name}", *values]
        except (TypeError, UsageError) as error:
            raise type(error)(f"Option {given}: {error}") from None
    return words
