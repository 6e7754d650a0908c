"""gdal_spt.StreamingCCA."""

import operator
import weakref
from ctypes import c_int
from dataclasses import dataclass
from typing import NoReturn, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import real_numbers
from ._calls import calling, text_list
from ._errors import UsageError
from ._library import library
from ._options import Device, to_flags

Doubles: TypeAlias = NDArray[np.float64]


class _Flags(TypedDict):
    threshold: float
    sample: int | None
    seed: int
    device: Device
    threads: int | None


@dataclass(frozen=True, eq=False)
class CCASolution:
    """`(x - x_mean) @ x_vectors.T` gives the canonical variates of x, and likewise for y."""

    __module__ = "gdal_spt"

    correlations: Doubles  # Descending.
    x_vectors: Doubles  # A row for each correlation.
    y_vectors: Doubles
    x_mean: Doubles
    y_mean: Doubles

    @property
    def rank(self) -> int:
        return len(self.correlations)


def _doubles(values: ArrayLike, name: str) -> Doubles:
    return np.require(real_numbers(values, name), np.float64, ["C", "ALIGNED"])


def _rows(values: ArrayLike, columns: int, name: str) -> Doubles:
    array = _doubles(values, name)
    if array.ndim > 2 or (array.shape[-1:] != (columns,) and (columns > 1 or array.ndim == 2)):
        raise UsageError(
            f"{name} has the shape {array.shape}. Give a row of {columns} for each sample"
        )
    return array.reshape(-1, columns)


class StreamingCCA:
    """Canonical correlation of two streams of samples, over a sliding window.

    Args:
        p, q: The numbers of variables in x and in y.
        window: The number of latest samples that count. By default all do.
        threshold: A solution stands until some covariance has moved by more than this, in units of
            the two standard deviations. At 0, every update outdates it.
        sample: Solve within the subspaces of this many sampled rows and columns of the correlations
            between x and y. That is faster, and never overstates. By default the solve is exact.
        seed: Decides which are sampled.
        device: "auto" takes a GPU, if there is one, for 256 variables or more.
        threads: By default, all cores.
    """

    __module__ = "gdal_spt"

    def __init__(
        self,
        p: int,
        q: int,
        window: int | None = None,
        *,
        threshold: float = 0.0,
        sample: int | None = None,
        seed: int = 0,
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        self._p, self._q = operator.index(p), operator.index(q)
        if (c_int(self._p).value, c_int(self._q).value) != (p, q):
            raise UsageError(f"{p} and {q} variables are too many")
        given = _Flags(
            threshold=threshold, sample=sample, seed=seed, device=device, threads=threads
        )
        # to_flags would take this one for the burn's -window.
        length = [] if window is None else ["-window", str(operator.index(window))]
        flags = text_list(to_flags(given, _Flags) + length)
        with calling() as call:
            self._handle: int = call.checked(library.SPTStreamingCCANew(self._p, self._q, flags))
            # At exit, CUDA may have gone first.
            weakref.finalize(self, library.SPTStreamingCCAFree, self._handle).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("A StreamingCCA cannot be copied or pickled. What solve() returns can")

    def update(self, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Adds one sample, or a row for each of many, and removes those that leave the window.

        A sample with a value that is masked or not finite takes its place, but weighs nothing.
        """
        xs, ys = _rows(x, self._p, "x"), _rows(y, self._q, "y")
        if len(xs) != len(ys):
            raise UsageError(f"x has {len(xs)} samples but y has {len(ys)}. Give a y for each x")
        ws = None if weights is None else _doubles(weights, "weights")
        if ws is not None and (ws.ndim > 1 or ws.size != len(xs)):
            raise UsageError(f"weights has the shape {ws.shape}. Give one for each sample")
        addresses = (None if array is None else array.ctypes.data for array in (xs, ys, ws))
        with calling() as call:
            call.checked(library.SPTStreamingCCAUpdate(self._handle, len(xs), *addresses) == 0)

    def solve(self, *, force: bool = False) -> CCASolution:
        """The latest solution, after solving again if `threshold` is passed or `force` is set."""
        p, q = self._p, self._q
        most = min(p, q)
        arrays = np.empty(most), np.empty((most, p)), np.empty((most, q)), np.empty(p + q)
        addresses = (array.ctypes.data for array in arrays)
        with calling() as call:
            rank = library.SPTStreamingCCASolve(self._handle, bool(force), *addresses)
            call.checked(rank >= 0)
        correlations, a, b, means = arrays
        return CCASolution(correlations[:rank], a[:rank], b[:rank], means[:p], means[p:])

    @property
    def correlations(self) -> Doubles:
        """Short for `solve().correlations`."""
        return self.solve().correlations

    @property
    def samples(self) -> int:
        """The number of samples in the window that weigh anything."""
        return self._count("SPTStreamingCCASampleCount")

    @property
    def solves(self) -> int:
        """How often the eigenproblem has been solved."""
        return self._count("SPTStreamingCCASolveCount")

    def _count(self, function: str) -> int:
        with calling() as call:
            count: int = getattr(library, function)(self._handle)
            call.checked(count >= 0)
        return count
