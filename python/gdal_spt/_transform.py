"""gdal_spt.transform."""

import functools
import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._calls import calling, text_list
from ._crs import Crs, crs_text
from ._errors import UsageError
from ._gpu_arrays import GpuArray, is_on_gpu
from ._library import library
from ._options import Device


class _Transformer:
    def __init__(self, flags: tuple[str, ...]) -> None:
        with calling() as call:
            self.handle: int = call.checked(library.SPTTransformerNew(text_list(flags)))
            # At exit, PROJ may have gone first.
            weakref.finalize(self, library.SPTTransformerFree, self.handle).atexit = False


# Looking up a pair of CRSs takes as long as transforming millions of points.
_transformer = functools.lru_cache(maxsize=32)(_Transformer)


def _doubles(values: ArrayLike) -> NDArray[np.float64]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError("Coordinates must be real numbers, not complex ones")
    return np.require(array, np.float64, ["C", "ALIGNED"])


def _can_be_overwritten(values: object) -> bool:
    return (
        isinstance(values, np.ndarray)
        and not isinstance(values, np.ma.MaskedArray)
        and values.dtype == np.float64
        and values.flags.carray
    )


def _require_same_shape(x: tuple[int, ...], y: tuple[int, ...]) -> None:
    if x != y:
        raise UsageError(f"x has the shape {x} but y has {y}. Give a y for each x")


def _require_in_place(usable: bool, x_address: int, y_address: int, count: int) -> None:
    if not usable or abs(x_address - y_address) < 8 * count:
        raise UsageError(
            "inplace=True needs two separate arrays of float64 that are writable and contiguous, "
            "without a mask or a gradient. Leave it out"
        )


def _in_host_memory(
    x: ArrayLike, y: ArrayLike, transformer: _Transformer, inplace: bool
) -> tuple[Any, Any]:
    xs, ys = _doubles(x), _doubles(y)
    _require_same_shape(xs.shape, ys.shape)
    if inplace:
        usable = _can_be_overwritten(x) and _can_be_overwritten(y)
        _require_in_place(usable, xs.ctypes.data, ys.ctypes.data, xs.size)
    out_x, out_y = (xs, ys) if inplace else (np.empty_like(xs), np.empty_like(ys))
    addresses = (array.ctypes.data for array in (xs, ys, out_x, out_y))
    with calling() as call:
        status = library.SPTTransform(transformer.handle, xs.size, *addresses, *call.progress)
        call.checked(status == 0)
    return (out_x, out_y) if xs.ndim else (float(out_x), float(out_y))


def _in_gpu_memory(
    x: object, y: object, transformer: _Transformer, inplace: bool
) -> tuple[Any, Any]:
    xs, ys = GpuArray.of(x), GpuArray.of(y)
    _require_same_shape(xs.shape, ys.shape)
    if xs.stream != ys.stream:
        ys.synchronize()
    if inplace:
        usable = xs.values is x and ys.values is y
        _require_in_place(usable, xs.address, ys.address, math.prod(xs.shape))
        xs.note_change()
        ys.note_change()
    out_x, out_y = (xs, ys) if inplace else (xs.blank_copy(), ys.blank_copy())
    addresses = (array.address for array in (xs, ys, out_x, out_y))
    with calling() as call:
        status = library.SPTTransformOnGPU(
            transformer.handle, math.prod(xs.shape), *addresses, xs.stream, *call.progress
        )
        call.checked(status == 0)
    return out_x.values, out_y.values


def transform(
    x: ArrayLike,
    y: ArrayLike,
    src_crs: Crs,
    dst_crs: Crs,
    device: Device = "auto",
    *,
    threads: int | None = None,
    inplace: bool = False,
) -> tuple[Any, Any]:
    """Transforms coordinates from one CRS to another, with PROJ's results.

    Args:
        x, y: Arrays of one shape, or numbers. x is the longitude or the easting in either CRS.
            Arrays of CuPy or PyTorch that are on the GPU are read where they are.
        src_crs, dst_crs: Text that PROJ knows, an EPSG number, or a CRS object.
        device: "auto" works where the points are. The others move them there and back.
        threads: By default, all cores.
        inplace: Overwrites x and y, which must be separate, contiguous arrays of float64. That
            saves the time that fresh memory takes. After an error their values are undefined.

    Returns:
        New x and y in double precision, of the same shape and in the same memory. A point that is
        masked, not finite or cannot be transformed is NaN in both.
    """
    flags = ["-s_srs", crs_text(src_crs), "-t_srs", crs_text(dst_crs), "-device", str(device)]
    if threads is not None:
        flags += ["-threads", str(threads)]
    if is_on_gpu(x) != is_on_gpu(y):
        raise UsageError("Only one of x and y is on the GPU. Put both in the same memory")
    work = _in_gpu_memory if is_on_gpu(x) else _in_host_memory
    return work(x, y, _transformer(tuple(flags)), inplace)
