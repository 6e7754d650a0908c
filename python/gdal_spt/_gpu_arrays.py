"""Arrays of CuPy and PyTorch on the GPU. Neither package is imported unless the caller uses it."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ._errors import UsageError

_COMPLEX = "Coordinates must be real numbers, not complex ones"


def _is_tensor(values: object) -> bool:
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def is_on_gpu(values: Any) -> bool:
    if _is_tensor(values):
        return bool(values.is_cuda)
    return hasattr(values, "__cuda_array_interface__")


@dataclass(frozen=True)
class GpuArray:
    """Contiguous doubles."""

    values: Any
    stream: int  # The cudaStream_t in which their package works at present.
    synchronize: Callable[[], object]

    @staticmethod
    def of(values: Any) -> "GpuArray":
        """Copies, on the GPU, only values that have another type or layout."""
        if _is_tensor(values):
            torch = sys.modules["torch"]
            if values.is_complex():
                raise TypeError(_COMPLEX)
            stream = torch.cuda.current_stream(values.device)
            doubles = (values.detach() if values.requires_grad else values).double().contiguous()
            return GpuArray(doubles, stream.cuda_stream, stream.synchronize)
        try:
            cupy = importlib.import_module("cupy")
        except ImportError as error:
            raise UsageError(
                f"A {type(values).__name__} on the GPU is read through CuPy. Install that"
            ) from error
        array = values if isinstance(values, cupy.ndarray) else cupy.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError(_COMPLEX)
        with array.device:
            stream = cupy.cuda.get_current_stream()
            doubles = cupy.asarray(array, cupy.float64, order="C")
        return GpuArray(doubles, stream.ptr, stream.synchronize)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    @property
    def address(self) -> int:
        return int(self.values.__cuda_array_interface__["data"][0])

    def blank_copy(self) -> "GpuArray":
        if _is_tensor(self.values):
            return replace(self, values=self.values.new_empty(self.shape))
        with self.values.device:
            return replace(self, values=sys.modules["cupy"].empty_like(self.values))

    def note_change(self) -> None:
        """PyTorch may have kept the old values for a gradient, and must then refuse to use them."""
        if _is_tensor(self.values):
            sys.modules["torch"].autograd.graph.increment_version(self.values)
