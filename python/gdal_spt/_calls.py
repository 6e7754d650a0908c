"""Calls into the library, with its errors as exceptions, its warnings as warnings, and signals."""

import ctypes
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from ._errors import DeviceError, Error, FileError, SptWarning, UsageError
from ._library import ErrorHandler, ProgressFunction, library

Progress = Callable[[float], object]

_CE_FAILURE = 3
_EXCEPTIONS: dict[int, type[Exception]] = {  # By CPLErrorNum.
    2: MemoryError,
    3: FileError,
    4: FileError,
    5: UsageError,
    6: DeviceError,
}
_SIGNALS = sorted(map(int, signal.valid_signals()))
# The public function makes an enum of each answer, which takes as long as a small burn.
_getsignal = sys.modules["_signal"].getsignal

logger = logging.getLogger("gdal_spt")


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise UsageError(f"{text!r} holds a NUL character. Remove it")
    return os.fsencode(text)


def text_list(texts: Sequence[str | None]) -> "ctypes.Array[ctypes.c_char_p]":
    """Ends in NULL."""
    items = [None if text is None else encoded(text) for text in texts]
    return (ctypes.c_char_p * (len(items) + 1))(*items)


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("gdal_spt.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SptWarning, stacklevel=level)


class Call:
    """The state of one or more library calls on this thread. Get one from `calling`."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress = (ProgressFunction(self._on_progress), None)
        self.warnings: list[str] = []
        self.quiet = False  # Whether notices are dropped.
        self.has_written = False
        self._user_progress = progress
        self._failures: list[tuple[int, str]] = []
        self._raised: BaseException | None = None
        self._deferred: list[Callable[[], object]] = []
        self._resources = ExitStack()

    @property
    def quiet_progress(self) -> tuple[Any, None]:
        """Like `progress`, for a first step, which does not count towards the whole."""
        return ProgressFunction(lambda _, notice, data: self._on_progress(0, notice, data)), None

    def checked(self, result: Any) -> Any:
        """Raises what the library has reported, unless `result` is true."""
        if self._raised:
            raise self._raised
        if result:
            return result
        number, message = self._failures.pop() if self._failures else (0, "GDAL gave no reason")
        raise _EXCEPTIONS.get(number, Error)(message)

    def owned(self, handle: int | None, free: Callable[[int], object]) -> int:
        """Like `checked`, and frees the handle when the call ends."""
        if handle:
            self._resources.callback(free, handle)
        return int(self.checked(handle))

    def guarded(self, function: Callable[..., object]) -> Callable[..., bool]:
        """For a callback on any thread. If it raises it returns False, and `checked` raises."""

        def call(*arguments: Any) -> bool:
            try:
                function(*arguments)
            except BaseException as error:
                self._raised = self._raised or error
            return self._raised is None

        return call

    def _on_message(self, level: int, number: int, text: bytes) -> None:
        message = text.decode(errors="replace")
        if level >= _CE_FAILURE:
            self._failures.append((number, message))
        else:
            self.warnings.append(message)

    def _on_progress(self, done: float, notice: bytes | None, _: object) -> bool:
        try:
            self._run_deferred()
            if notice and not self.quiet:
                logger.warning("%s", notice.decode(errors="replace"))
            if self._user_progress and not self._raised:
                self._user_progress(done)
        except BaseException as error:
            self._raised = self._raised or error
        return self._raised is None

    def _run_deferred(self) -> None:
        while self._deferred:
            self._deferred.pop(0)()

    def _defer_signals(self) -> None:
        """Python would run a handler on entering a callback, where ctypes swallows exceptions."""
        if threading.current_thread() is not threading.main_thread():
            return
        handlers = {n: h for n in _SIGNALS if callable(h := _getsignal(n))}

        def defer(number: int, frame: FrameType | None) -> None:
            self._deferred.append(lambda: handlers[number](number, frame))

        def restore(number: int) -> None:
            if signal.getsignal(number) is defer:  # Unless the handler has replaced itself.
                signal.signal(number, handlers[number])

        self._resources.callback(self._run_deferred)
        for number in handlers:
            self._resources.callback(restore, number)
            signal.signal(number, defer)


@contextmanager
def calling(
    progress: Progress | None = None, on_warning: Callable[[str], object] = warn
) -> Iterator[Call]:
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of the share that is done, not {progress!r}")
    call = Call(progress)
    handler = ErrorHandler(call._on_message)
    try:
        with call._resources:
            call._defer_signals()
            library.CPLPushErrorHandler(handler)
            library.CPLSetCurrentErrorHandlerCatchDebug(False)
            call._resources.callback(library.CPLPopErrorHandler)
            yield call
        # GDAL reports some failures that it has got over.
        for message in dict.fromkeys(call.warnings + [message for _, message in call._failures]):
            on_warning(message)
    except BaseException as error:
        if call.has_written:
            error.add_note("It was too late to stop: the output has been written.")
        raise
