"""gdal_spt.merge."""

import ctypes
import os
from typing import Any, Unpack

from ._calls import Progress, calling, encoded, text_list
from ._library import library
from ._options import MergeOptions, StrPath, to_flags
from ._sources import inputs_of, path_and_handle
from ._values import columns_to_merge


def merge(
    output: StrPath,
    inputs: Any,
    *,
    progress: Progress | None = None,
    **options: Unpack[MergeOptions],
) -> None:
    """Merges vector data into one SPT data set, as gdal_spt_merge does.

    Args:
        output: The .spt to write.
        inputs: Paths of files, zip archives and folders, `osgeo` data sets, and any source in
            memory that `burn` takes; or just one. One in memory makes the layer "frame".
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes, such as `append=True`,
            `select=["MTFCC"]` and `lco={"SORT": "HILBERT"}`.

    Raises:
        UsageError, FileError: The output is then as it was.
    """
    to_flags(options, MergeOptions)  # A wrong option should not wait for the copying.
    chosen: dict[str, Any] = dict(options)
    with calling(progress) as call:
        is_empty = isinstance(inputs, list | tuple) and not inputs
        items = [] if is_empty else inputs_of(call, inputs, chosen, columns_to_merge)
        named = [path_and_handle(item) for item in items]
        chosen.pop("a", None)  # A burn would take the values of pairs.
        flags = to_flags(chosen, MergeOptions)
        parsed = call.owned(
            library.SPTMergeOptionsNew(text_list(flags)), library.SPTMergeOptionsFree
        )
        merged = library.SPTMerge(
            encoded(os.fspath(output)),
            len(items),
            (ctypes.c_char_p * len(items))(*(path for path, _ in named)),
            (ctypes.c_void_p * len(items))(*(handle for _, handle in named)),
            parsed,
            *call.progress,
        )
        call.has_written = bool(merged)
        call.owned(merged, library.GDALClose)
