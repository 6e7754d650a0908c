"""GDAL's rasters as NumPy and xarray arrays, and back."""

import ctypes
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, text_list
from ._errors import UsageError
from ._library import library
from ._like import is_template, labelled_like

if TYPE_CHECKING:
    import xarray

_GF_READ = 0
# Where lower case is not enough to make NumPy's name of GDAL's. It has no complex integers.
_NUMPY_TYPES = {
    "Byte": "uint8",
    "CInt16": "complex64",
    "CInt32": "complex128",
    "CFloat16": "complex64",
    "CFloat32": "complex64",
    "CFloat64": "complex128",
}
_READ_AS = {"complex64": b"CFloat32", "complex128": b"CFloat64"}


def _wkt_of(dataset: int) -> str:
    if not (crs := library.GDALGetSpatialRef(dataset)):
        return ""
    text = ctypes.c_char_p()
    library.OSRExportToWktEx(crs, ctypes.byref(text), text_list(["FORMAT=WKT2_2019"]))
    wkt = (text.value or b"").decode(errors="replace")
    library.VSIFree(text)
    return wkt


def _dtype_of(band: int) -> str:
    name: str = library.GDALGetDataTypeName(library.GDALGetRasterDataType(band)).decode()
    return _NUMPY_TYPES.get(name, name.lower())


def _nodata_of(band: int) -> float | None:
    suffix = {"int64": "AsInt64", "uint64": "AsUInt64"}.get(_dtype_of(band), "")
    present = ctypes.c_int()
    value: float = getattr(library, f"GDALGetRasterNoDataValue{suffix}")(band, present)
    if not present:
        return None
    if (dtype := np.dtype(_dtype_of(band))).kind in "iu":
        limits = np.iinfo(dtype)
        if not limits.min <= value <= limits.max or value != int(value):
            raise UsageError(f"a_nodata={value:g} is no value of {dtype}. Change it, or ot")
    return value


def _classes_of(band: int) -> tuple[str, ...]:
    names = library.GDALGetRasterCategoryNames(band)
    listed = itertools.takewhile(lambda name: name is not None, names) if names else ()
    return tuple(name.decode(errors="replace") for name in listed)[1:]


def bands_of(dataset: int) -> list[int]:
    numbers = range(1, library.GDALGetRasterCount(dataset) + 1)
    return [library.GDALGetRasterBand(dataset, number) for number in numbers]


def _data_array(
    cells: Any, axes: Mapping[str, tuple[Any, dict[str, str]]], grid_mapping: dict[str, str]
) -> "xarray.DataArray":
    """`axes` have their labels and attributes. xarray's usual constructor copies and checks these
    several times over, which takes longer than a chip's burn."""
    import pandas  # These take longer to import than most burns do.
    import xarray
    from xarray.indexes import PandasIndex

    coords: dict[Any, Any] = {
        "spatial_ref": xarray.Variable((), np.array(0), grid_mapping, fastpath=True)
    }
    indexes: dict[Any, Any] = {}
    for name, (labels, attrs) in axes.items():
        indexes[name] = PandasIndex(pandas.Index(labels, name=name, copy=False), name, labels.dtype)
        coords |= indexes[name].create_variables()
        coords[name].attrs = attrs
    variable = xarray.Variable(("band", "y", "x")[-cells.ndim :], cells, fastpath=True)
    return xarray.DataArray(variable, coords, indexes=indexes, fastpath=True)


@dataclass(frozen=True)
class Layout:
    """Everything of a raster but its cells."""

    width: int
    height: int
    geotransform: tuple[float, ...]
    wkt: str
    dtype: str
    nodata: float | None
    band_names: tuple[str, ...]
    classes: tuple[str, ...] = ()  # What the cells 1, 2 and so on stand for.
    unit: str = ""

    @staticmethod
    def of(dataset: int) -> "Layout":
        geotransform = (ctypes.c_double * 6)()
        library.GDALGetGeoTransform(dataset, geotransform)
        bands = bands_of(dataset)
        return Layout(
            library.GDALGetRasterXSize(dataset),
            library.GDALGetRasterYSize(dataset),
            tuple(geotransform),
            _wkt_of(dataset),
            _dtype_of(bands[0]),
            _nodata_of(bands[0]),
            tuple(library.GDALGetDescription(band).decode(errors="replace") for band in bands),
            _classes_of(bands[0]),
            library.GDALGetRasterUnitType(bands[0]).decode(errors="replace"),
        )

    def labelled(self, cells: Any, options: Mapping[str, Any]) -> "xarray.DataArray":
        """`cells` has bands, rows and columns. The labels follow the CF conventions, as rioxarray's
        do."""
        x0, dx, x_skew, y0, y_skew, dy = self.geotransform
        place = {"GeoTransform": " ".join(map(repr, self.geotransform))}
        if self.wkt:
            place |= {"crs_wkt": self.wkt, "spatial_ref": self.wkt}
        axes: dict[str, tuple[Any, dict[str, str]]] = {}
        if x_skew == y_skew == 0:
            axes["x"] = x0 + np.arange(0.5, self.width) * dx, {"axis": "X"}
            axes["y"] = y0 + np.arange(0.5, self.height) * dy, {"axis": "Y"}
        if (split := options.get("by")) is not None and not self.classes:
            axes["band"] = (
                np.array(list(self.band_names if isinstance(split, str) else split[1])),
                {},
            )
        elif len(self.band_names) > 1:
            axes["band"] = np.arange(1, len(self.band_names) + 1), {}
        array = _data_array(cells if "band" in axes else cells[0], axes, place)
        if self.nodata is not None:
            array.attrs["_FillValue"] = np.dtype(self.dtype).type(self.nodata)
        if self.unit:
            array.attrs["units"] = self.unit
        if self.classes:
            array.attrs["class_names"] = list(self.classes)
            array.attrs["flag_values"] = np.arange(1, len(self.classes) + 1).astype(self.dtype)
            array.attrs["flag_meanings"] = " ".join(
                "_".join(name.split()) or "_" for name in self.classes
            )
        if is_template(options.get("like")):
            array = labelled_like(array, options["like"], options.get("window"))
        array.encoding["grid_mapping"] = "spatial_ref"
        return array


def scaling_of(dataset: int) -> dict[str, Any]:
    """The CF attributes for the bands' scale and offset, or rioxarray's where those differ."""
    scales = tuple(library.GDALGetRasterScale(band, None) for band in bands_of(dataset))
    offsets = tuple(library.GDALGetRasterOffset(band, None) for band in bands_of(dataset))
    pairs = set(zip(scales, offsets, strict=True))
    if len(pairs) > 1:
        return {"scales": scales, "offsets": offsets}
    return {} if pairs == {(1, 0)} else {"scale_factor": scales[0], "add_offset": offsets[0]}


def read_cells(call: Call, dataset: int) -> NDArray[Any]:
    """Bands, rows and columns."""
    bands = bands_of(dataset)
    size = library.GDALGetRasterXSize(dataset), library.GDALGetRasterYSize(dataset)
    dtype = _dtype_of(bands[0])
    kind = library.GDALGetRasterDataType(bands[0])
    if dtype in _READ_AS:
        kind = library.GDALGetDataTypeByName(_READ_AS[dtype])
    cells = np.empty((len(bands), size[1], size[0]), dtype)
    for band, plane in zip(bands, cells, strict=True):
        status = library.GDALRasterIO(
            band, _GF_READ, 0, 0, *size, plane.ctypes.data, *size, kind, 0, 0
        )
        call.checked(status == 0)
    return cells


class _CellOwner:
    """A raster in memory, which is closed when no array shows its cells any more."""

    def __init__(self, dataset: int) -> None:
        self.dataset = dataset
        self.__array_interface__: dict[str, Any] = {}

    def __del__(self, close: Any = library.GDALClose) -> None:
        close(self.dataset)


def take_cells(call: Call, dataset: int | None) -> tuple[Layout, NDArray[Any]]:
    """Takes over a new raster in memory. Its bands, rows and columns are not copied if NumPy
    can use them as they lie."""
    owner = _CellOwner(dataset) if dataset else None
    call.checked(owner)
    assert owner
    layout = Layout.of(owner.dataset)
    bands = len(layout.band_names)
    starts = [
        library.GDALGetInternalHandle(owner.dataset, b"MEMORY%d" % (n + 1)) for n in range(bands)
    ]
    step = layout.height * layout.width * np.dtype(layout.dtype).itemsize
    # GDAL 3.6 allocates each band apart.
    if layout.dtype in _READ_AS or starts != [starts[0] + n * step for n in range(bands)]:
        return layout, read_cells(call, owner.dataset)
    owner.__array_interface__ = {
        "version": 3,
        "shape": (bands, layout.height, layout.width),
        "typestr": np.dtype(layout.dtype).str,
        "data": (starts[0], False),
    }
    return layout, np.asarray(owner)
