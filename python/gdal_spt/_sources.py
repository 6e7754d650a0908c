"""The things that a caller may give as a data set."""

import ctypes
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._calls import Call, encoded, text_list
from ._errors import UsageError
from ._library import library
from ._memory_sources import (
    Choose,
    are_coordinates,
    is_geometry,
    is_pair,
    is_ragged,
    table_of,
    warn_of_missing,
)
from ._options import to_flags
from ._table import Table
from ._values import columns_to_burn

Input = Any  # A path as text, a Table, or an osgeo data set.


def _address(function: Any) -> int | None:
    return ctypes.cast(function, ctypes.c_void_p).value


def dataset_handle(value: object) -> int | None:
    """The GDALDatasetH of an osgeo data set, and None for anything else."""
    kinds = {(kind.__module__, kind.__name__) for kind in type(value).__mro__}
    if ("osgeo.ogr", "Layer") in kinds:
        raise TypeError("Give the layer's data set instead, and the layer's name as l=")
    if not kinds & {("osgeo.gdal", "Dataset"), ("osgeo.ogr", "DataSource")}:
        return None
    bindings = sys.modules.get("osgeo._gdal") or sys.modules["osgeo._ogr"]
    theirs = ctypes.CDLL(bindings.__file__).GDALVersionInfo
    if _address(theirs) != _address(library.GDALVersionInfo):
        version = library.GDALVersionInfo(b"RELEASE_NAME").decode()
        raise UsageError(
            f"osgeo uses another copy of GDAL than gdal_spt's, which is {version}. Give a path "
            "instead, or build gdal-spt in this environment"
        )
    pointer = getattr(value, "this", None)
    if pointer is None:
        raise UsageError("The data set has been closed. Open it again")
    return int(pointer)


def path_and_handle(source: Input) -> tuple[bytes | None, int | None]:
    """As the C API takes it."""
    if isinstance(source, str):
        return encoded(source), None
    return None, source.handle if isinstance(source, Table) else dataset_handle(source)


def _each_source(given: Any) -> list[Any]:
    """A list of geometries is one source, and a list of anything else is several."""
    if isinstance(given, Iterator | set | frozenset) and not hasattr(given, "__arrow_c_stream__"):
        given = list(given)
    if not isinstance(given, list | tuple) or is_ragged(given) or are_coordinates(given):
        is_array = hasattr(given, "__array__") and getattr(given, "ndim", 0) == 1
        are_paths = is_array and len(given) and isinstance(next(iter(given)), str | os.PathLike)
        return list(given) if are_paths else [given]
    first = next((item for item in given if item is not None), None)
    return [given] if first is None or is_geometry(first) or is_pair(first) else list(given)


def inputs_of(call: Call, given: Any, options: dict[str, Any], choose: Choose) -> list[Input]:
    """What is in memory is copied into tables. That takes `x` and `y` out of `options`, and may set
    `a` to the name of a column."""
    sources = _each_source(given)
    has_array = options.get("a") is not None and not np.isscalar(options["a"])
    inputs = []
    for source in sources:
        is_stored = isinstance(source, str | os.PathLike) or dataset_handle(source) is not None
        if has_array and (is_stored or len(sources) > 1):
            raise TypeError("Option a: an array needs one source, in memory. Give a field's name")
        if is_stored:
            inputs.append(os.fspath(source) if isinstance(source, os.PathLike) else source)
        else:
            inputs.append(table_of(call, source, options, choose))
    has_columns = [options.pop(key, None) is not None for key in "xy"]
    if any(has_columns) and not any(isinstance(each, Table) for each in inputs):
        raise UsageError(
            "x and y name the columns of a table in memory. For a CSV file, give "
            "oo={'X_POSSIBLE_NAMES': ..., 'Y_POSSIBLE_NAMES': ...}"
        )
    return inputs


def vector_inputs(call: Call, given: Any, options: dict[str, Any], known: type) -> list[Input]:
    """The same for a job that puts vectors on a grid. `known` is the TypedDict of its options."""
    # A wrong option should not wait for the copying, or use up a stream.
    to_flags({key: value for key, value in options.items() if key not in ("a", "like")}, known)
    inputs = inputs_of(call, given, options, columns_to_burn)
    for each in inputs:
        if isinstance(each, Table):
            warn_of_missing(call, each)
    return inputs


def burn_options(call: Call, flags: list[str], inputs: list[Input]) -> int:
    """SPTBurnOptions that last as long as the call, with all of `inputs` but the first."""
    parsed = call.owned(library.SPTBurnOptionsNew(text_list(flags)), library.SPTBurnOptionsFree)
    for each in inputs[1:]:
        call.checked(library.SPTBurnOptionsAddSource(parsed, *path_and_handle(each)) == 0)
    return parsed
