"""The rasters of zonal statistics. The library asks for an array's cells a tile at a time, so no
array is copied or loaded whole."""

import ctypes
import importlib
import itertools
import math
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_labelled, nodata_values, real_numbers, refuse_bands_last
from ._calls import Call, encoded, text_list, warn
from ._errors import UsageError
from ._geometries import on_host
from ._gpu_arrays import GpuArray, is_on_gpu
from ._library import library
from ._like import is_template, with_grid_last
from ._options import grid_name
from ._sources import dataset_handle

_Read = ctypes.CFUNCTYPE(c_int, *(c_int,) * 6, POINTER(c_double))
_CELLS_OF_A_READ = 512 * 512  # Enough to make light of the call, and few enough for the cache.


class RasterParts(ctypes.Structure):
    """Mirrors the struct in lib/api/zonal_api.cpp."""

    _fields_ = (
        ("name", c_char_p),
        ("dataset", c_void_p),
        ("read", _Read),
        ("band_names", POINTER(c_char_p)),
        ("block_width", c_int),
        ("block_height", c_int),
    )


def _labels_along(array: Any, dim: Any) -> list[str]:
    labels = array[dim].values
    if labels.dtype.kind == "M":
        exact = (unit for unit in ("D", "m", "s") if np.all(labels.astype(f"M8[{unit}]") == labels))
        return [str(label) for label in labels.astype(f"M8[{next(exact, 'us')}]")]
    return [f"{dim}_{label}" if labels.dtype.kind in "biuf" else str(label) for label in labels]


def _computed(values: Any) -> Any:
    if not hasattr(values, "dask"):
        return values
    # The library reads on all cores already. A cluster that the caller has set up is used.
    configured = importlib.import_module("dask.base").get_scheduler()
    return values.compute(scheduler=configured or "synchronous")


class _ArrayCells:
    """Every index of the dimensions before rows and columns is a band."""

    def __init__(self, array: Any, name: str) -> None:
        if len(array.shape) < 2 or 0 in array.shape:
            shape = tuple(array.shape)
            raise UsageError(
                f"{name} has the shape {shape}. Give rows and columns, after any bands"
            )
        refuse_bands_last(array, name)
        self.name = name
        self.array = with_grid_last(array) if is_labelled(array) else array
        self.bands = list(np.ndindex(*self.array.shape[:-2]))
        self.names = self._band_names()
        # xarray keeps these attributes through a comparison, whose result they do not describe.
        attrs = array.attrs if is_template(array) and array.dtype != bool else {}
        count = len(self.bands)
        self._scales = self._for_each_band(attrs.get("scales", attrs.get("scale_factor", 1)))
        self._offsets = self._for_each_band(attrs.get("offsets", attrs.get("add_offset", 0)))
        self._nodata = nodata_values(array) if attrs else []
        if attrs and array.dtype.kind == "f" and (any(self._scales != 1) or any(self._offsets)):
            warn(
                f"{name} holds real numbers, and its attributes scale them. If they have been "
                "scaled already, delete scale_factor and add_offset from its attrs"
            )
        self._numbers = list(range(count))
        # Other threads would not wait for the caller's stream.
        is_lazy = is_template(array) and not array.variable._in_memory
        if not is_lazy and is_on_gpu(corner := self._part((0,) * (array.ndim - 1) + (slice(1),))):
            GpuArray.of(corner).synchronize()

    def _for_each_band(self, given: Any) -> NDArray[Any]:
        """rioxarray lists a value for each band of the file, whichever the array still has."""
        values = np.atleast_1d(given)
        if len(values) == 1:
            return np.broadcast_to(values, len(self.bands))
        numbers = np.atleast_1d(self.array.coords.get("band", np.arange(len(values)) + 1))
        if len(numbers) != len(self.bands) or not np.isin(numbers - 1, range(len(values))).all():
            raise UsageError(
                f"{self.name} has scales for other bands. Apply them, and delete the attribute"
            )
        return np.asarray(values[numbers.astype(int) - 1])

    def _band_names(self) -> list[str]:
        array = self.array
        if is_labelled(array) and all(dim in array.coords for dim in array.dims[:-2]):
            labels = [_labels_along(array, dim) for dim in array.dims[:-2]]
            names = ["_".join(parts) for parts in itertools.product(*labels)]
            if len(set(names)) == len(names):
                return names
        return [f"band_{number + 1}" for number in range(len(self.bands))]

    def choose(self, numbers: list[int]) -> None:
        if wrong := [number for number in numbers if not 1 <= number <= len(self.bands)]:
            raise UsageError(
                f"{self.name} has bands 1 to {len(self.bands)}, so b cannot be {wrong[0]}"
            )
        self._numbers = [number - 1 for number in numbers]
        self.names = [self.names[number] for number in self._numbers]

    def block(self) -> tuple[int, int]:
        """The width and the height of what is best read at once."""
        if chunks := getattr(self.array, "chunks", None):
            return int(np.max(chunks[-1])), int(np.max(chunks[-2]))
        stored = getattr(self.array, "encoding", {}).get("preferred_chunks", {})
        side = max(math.isqrt(_CELLS_OF_A_READ // len(self._numbers)), 32)
        if not stored:
            return side, side
        rows, columns = self.array.dims[-2:]
        return int(np.max(stored.get(columns, side))), int(np.max(stored.get(rows, side)))

    def _part(self, index: tuple[Any, ...]) -> Any:
        return self.array.variable[index].data if is_template(self.array) else self.array[index]

    def read(self, rows: slice, columns: slice, first: int, out: NDArray[np.float64]) -> None:
        def series_of(place: int) -> tuple[Any, int]:
            band = self.bands[self._numbers[first + place]]
            return band[:-1], sum(band[-1:]) - place

        # Bands that follow each other in the last of their dimensions are read together.
        for _, group in itertools.groupby(range(len(out)), series_of):
            places = list(group)
            band = self.bands[self._numbers[first + places[0]]]
            index = (*band[:-1], slice(band[-1], band[-1] + len(places))) if band else ()
            part = _computed(self._part((*index, rows, columns)))
            cells = out[places[0] : places[-1] + 1]
            np.copyto(cells, real_numbers(on_host(part), self.name))
            stored_as = np.float32 if "float32" in str(part.dtype) else np.float64
            for nodata in self._nodata:
                cells[cells == stored_as(nodata)] = np.nan
        for cells, number in zip(out, self._numbers[first:], strict=False):
            if self._scales[number] != 1 or self._offsets[number] != 0:
                cells *= self._scales[number]
                cells += self._offsets[number]


def _grid_of(call: Call, cells: _ArrayCells, like: Any) -> int:
    if is_labelled(cells.array):
        like = cells.array
    elif like is None:
        raise UsageError(
            f"{cells.name} is an array without a grid. Give a DataArray with x and y, or give "
            "like= a path, a DataArray, an open raster or a GeoBox"
        )
    grid = call.owned(library.GDALOpen(encoded(grid_name(like)), 0), library.GDALClose)
    size = library.GDALGetRasterYSize(grid), library.GDALGetRasterXSize(grid)
    if (shape := tuple(cells.array.shape[-2:])) != size:
        raise UsageError(f"{cells.name} has {shape} rows and columns, but its grid has {size}")
    return grid


def aligned_weights(weights: Any, raster: Any) -> Any:
    """Gives an array of weights the order of dimensions that a DataArray has."""
    if not is_labelled(raster) or not hasattr(weights, "ndim"):
        return weights
    if weights.ndim == 1:
        raise UsageError(
            "weights must have rows and columns. To weigh cells by their area, give ground=True"
        )
    ordered = with_grid_last(raster).dims
    if not is_template(weights):
        dims = [dim for dim in raster.dims if weights.ndim == raster.ndim or dim in ordered[-2:]]
        if weights.ndim != len(dims):
            return weights
        is_masked = isinstance(weights, np.ma.MaskedArray)
        axes = [dims.index(dim) for dim in ordered if dim in dims]
        if axes == sorted(axes):
            return weights
        return (
            weights.permute(axes)
            if hasattr(weights, "permute") and not is_masked
            else weights.transpose(axes)
        )
    shared = [dim for dim in ordered[:-2] if weights.sizes.get(dim, 1) > 1]
    for dim in shared:
        if not np.array_equal(weights[dim], raster[dim]):
            raise UsageError(f"weights and raster differ along {dim}. Align them with reindex_like")
    return weights.transpose(*shared, ...)


def band_count_of(raster: Any) -> int:
    """Of an array, and 0 for anything else."""
    if not hasattr(raster, "shape"):
        return 0
    return math.prod((with_grid_last(raster) if is_labelled(raster) else raster).shape[:-2])


def raster_parts(call: Call, raster: Any, name: str, like: Any, bands: list[int]) -> RasterParts:
    """`like` is the grid of an array that has none, and `bands` are those to take of an array."""
    if isinstance(raster, str | os.PathLike):
        return RasterParts(encoded(os.fspath(raster)))
    if handle := dataset_handle(raster):
        return RasterParts(encoded(name), handle)
    if not all(hasattr(raster, each) for each in ("shape", "ndim", "__getitem__")):
        raise TypeError(
            f"{name} must be a path, an osgeo data set, a DataArray or an array, "
            f"not {type(raster).__name__}. Of an xarray Dataset give one variable, and of "
            "rasterio's data set its name"
        )
    cells = _ArrayCells(raster, name)
    if bands:
        cells.choose(bands)

    def read(*arguments: Any) -> None:
        left, top, right, bottom, first, count, address = arguments
        out = np.ctypeslib.as_array(address, (count, bottom - top, right - left))
        cells.read(slice(top, bottom), slice(left, right), first, out)

    grid = _grid_of(call, cells, like)
    callback = _Read(call.guarded(read))
    return RasterParts(encoded(name), grid, callback, text_list(cells.names), *cells.block())
