"""The things that a caller may give as a data set."""

import ctypes
import os
import sys
from collections.abc import Mapping
from typing import Any

from ._calls import Call, encoded
from ._errors import UsageError
from ._library import library
from ._table import Table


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


def path_and_handle(call: Call, source: str | int | Table) -> tuple[bytes | None, int | None]:
    """As the C API takes a source. A table stays open as long as the call."""
    if isinstance(source, str):
        return encoded(source), None
    return None, source if isinstance(source, int) else call.owned(source.open(), library.GDALClose)


def burn_source(source: Any, options: Mapping[str, Any]) -> str | int | Table:
    """A path, a data set's handle, or a table."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)  # type: ignore[no-any-return, unused-ignore]
    if (handle := dataset_handle(source)) is not None:
        return handle
    if any(kind.__name__ in ("GeoDataFrame", "GeoSeries") for kind in type(source).__mro__):
        return Table(source, options)
    raise TypeError(
        f"The source must be a path, an OGR data set or a GeoDataFrame, not {type(source).__name__}"
    )
