"""gdal_spt.burn."""

import ctypes
import os
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._burner import Burner
from ._calls import Progress, calling
from ._errors import UsageError
from ._library import library
from ._options import BurnOptions, StrPath, output_path, to_flags
from ._rasters import take_cells
from ._sources import burn_options, dataset_handle, path_and_handle, vector_inputs
from ._windows import Size

if TYPE_CHECKING:
    import xarray


def _refuse_existing(path: bytes, options: BurnOptions) -> None:
    # With gdal_rasterize's options the tool changes an existing file unasked, as that does.
    status = ctypes.create_string_buffer(1024)  # More than any struct stat.
    is_asked = options.get("overwrite") or options.get("update")
    if not is_asked and library.VSIStatL(path, status) == 0:
        raise UsageError(
            f"{os.fsdecode(path)} exists. "
            "Give overwrite=True to replace it, or update=True to burn into it"
        )


@overload
def burn(
    source: Any,
    output: None = None,
    *,
    chunks: Size | None = None,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> "xarray.DataArray": ...


@overload
def burn(
    source: Any,
    output: StrPath | Any,
    *,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> None: ...


def burn(
    source: Any,
    output: Any = None,
    *,
    chunks: Size | None = None,
    progress: Progress | None = None,
    **options: Unpack[BurnOptions],
) -> "xarray.DataArray | None":
    """Reprojects vector data and burns it into a raster, as gdal_gpu_burn does.

    Args:
        source: A path or GDAL URL, an `osgeo` data set, a GeoDataFrame, shapely or GeoJSON
            geometries, (geometry, value) pairs, anything with `__arrow_c_stream__`, the arrays
            (x, y), a table with `x` and `y`, or a list of several such sources.
        output: The file to write, or an `osgeo` raster to update. Without it the raster is
            returned, with the dimensions y and x, after band if there are several or `by` is given.
        chunks: The side of a chunk in pixels, or its rows and columns. The result is then a lazy
            Dask array, of which each chunk is burned on its own.
        progress: Called with the share that is done, from 0 to 1. If it raises, the work stops.
        **options: The tool's flags without their dashes. The manual's page gdal_gpu_burn has more.

    Choosing features:
        l: The layers. Default: all.
        where: An SQL condition.
        sql, dialect: A query, and its dialect.
        x, y: The columns that hold the points of a table in memory.
        s_srs: The source's CRS, in place of its own.
        oo: Open options.
        skipfailures: Go on after read errors.

    Values:
        burn: A constant, or one for each band. Default: 255.
        a: A field, "FID", or an array with a value for each feature of a source in memory.
        use_z: Burn Z.
        merge: "last", "first", "min", "max", "sum", "mean", "count", "length", "coverage", "area",
            "spread" or "largest".
        ground: Measure lengths and areas on the ellipsoid, and not on the map.
        validate: Check every polygon with GEOS before measuring it.
        add: Add as gdal_rasterize does.
        by: A field, or a field and a list of its values. Each value gets a band.
        codes: With `by`, make one band that numbers the values from 1.
        at: Burn every pixel that is touched.
        width: That of lines and points: metres, pixels as "3px", or a field of metres.
        i: Burn what lies outside the polygons.

    The grid:
        like: That of a raster's path, a DataArray, an open raster or a GeoBox.
        t_srs: The CRS to reproject to, or "utm".
        a_srs: A CRS that only labels the raster.
        te, te_srs: The extent as (xmin, ymin, xmax, ymax), and its CRS.
        tr, tap: The pixel size, and whether the extent is aligned to it.
        ts: The width and the height. Default: what fits 1920 x 1080.
        window: Only this part of the grid, as (x, y, width, height).
        wrapdateline: Take segments the short way over the antimeridian.
        to: GDAL's transformer options.

    The raster:
        ot: Its type, by GDAL's name or NumPy's.
        a_nodata, init: Its nodata value, and its background.
        of, co: The file's format, and its creation options.
        overwrite, update: What to do with a file that exists.
        b: The bands to update.

    Resources:
        device: "auto", "cpu" or "gpu".
        threads: Default: all cores.
        wm: The working memory in MB. Default: 2048.
        timing, q: Log the time of each stage, or log no notices.
        optim: Accepted and ignored.

    Raises:
        UsageError, FileError, DeviceError: An existing output file is then as it was, unless it was
            being updated.
    """
    if chunks is not None:
        if output is not None:
            raise UsageError("Give either output or chunks. To write tiles, use burn_tiles")
        return Burner(source, progress=progress, **options).burn(chunks=chunks)

    is_path = isinstance(output, str | os.PathLike)
    output_handle = None if output is None or is_path else dataset_handle(output)
    if output is not None and not (os.fspath(output) if is_path else output_handle):
        raise TypeError(f"The output must be a path or a GDAL data set, not {output!r}")
    if path := output_path(output if is_path else None, options):
        _refuse_existing(path, options)
    chosen: dict[str, Any] = dict(options)
    with calling(progress) as call:
        inputs = vector_inputs(call, source, chosen, BurnOptions)
        parsed = burn_options(call, to_flags(chosen, BurnOptions), inputs)
        result = library.SPTBurn(
            path, output_handle, *path_and_handle(inputs[0]), parsed, *call.progress
        )
        if output is not None:
            call.has_written = bool(result)
            call.checked(result) if output_handle else call.owned(result, library.GDALClose)
            return None
        layout, cells = take_cells(call, result)
    return layout.labelled(cells, chosen)
