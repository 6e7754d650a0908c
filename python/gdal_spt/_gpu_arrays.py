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
    empty_like: Callable[[Any], Any]

    @staticmethod
    def of(values: Any) -> "GpuArray":
        """Copies, on the GPU, only values that have another type or layout."""
        if _is_tensor(values):
            torch = sys.modules["torch"]
            if values.is_complex():
                raise TypeError(_COMPLEX)
            stream = torch.cuda.current_stream(values.device)
            doubles = values.detach().to(torch.float64).contiguous()
            return GpuArray(doubles, stream.cuda_stream, stream.synchronize, torch.empty_like)
        try:
            cupy = importlib.import_module("cupy")
        except ImportError as error:
            raise UsageError(
                f"A {type(values).__name__} on the GPU is read through CuPy. Install that"
            ) from error
        array = cupy.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError(_COMPLEX)
        stream = cupy.cuda.get_current_stream()
        doubles = cupy.asarray(array, cupy.float64, order="C")
        return GpuArray(doubles, stream.ptr, stream.synchronize, cupy.empty_like)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    @property
    def address(self) -> int:
        return int(self.values.__cuda_array_interface__["data"][0])

    def blank_copy(self) -> "GpuArray":
        return replace(self, values=self.empty_like(self.values))
