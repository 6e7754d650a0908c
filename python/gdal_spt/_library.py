"""Loads libgdal_spt, and declares the functions of it and of its GDAL that the package calls.

ctypes releases the GIL during each call.
"""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

_NAME = "libgdal_spt.so.1"

ProgressFunction = ctypes.CFUNCTYPE(c_int, c_double, c_char_p, c_void_p)
ErrorHandler = ctypes.CFUNCTYPE(None, c_int, c_int, c_char_p)

_handle = c_void_p
_texts = POINTER(c_char_p)
_window = (c_int,) * 4
_progress = (ProgressFunction, c_void_p)

_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "SPTVersion": (c_char_p,),
    "SPTRegister": (None,),
    "SPTBurnOptionsNew": (_handle, _texts),
    "SPTBurnOptionsFree": (None, _handle),
    "SPTBurnOptionsAddSource": (c_int, _handle, c_char_p, _handle),
    "SPTBurn": (_handle, c_char_p, _handle, c_char_p, _handle, _handle, *_progress),
    "SPTBurnJobOpen": (_handle, c_char_p, _handle, _handle, *_progress),
    "SPTBurnJobClose": (None, _handle),
    "SPTBurnJobGetSize": (c_int, _handle, POINTER(c_int), POINTER(c_int)),
    "SPTBurnJobDescribe": (_handle, _handle),
    "SPTBurnJobSourceState": (c_char_p, _handle),
    "SPTBurnJobCanReach": (c_int, _handle, *_window),
    "SPTBurnJobRun": (_handle, _handle, c_char_p, *_window, *_progress),
    "SPTBurnSourceOpen": (_handle, c_char_p, _handle, _handle, *_progress),
    "SPTBurnSourceClose": (None, _handle),
    "SPTBurnSourcePlan": (_handle, _handle, _handle, *_progress),
    "SPTZonalOptionsNew": (_handle, _texts),
    "SPTZonalOptionsFree": (None, _handle),
    "SPTZonalOptionsAddSource": (c_int, _handle, c_char_p, _handle),
    "SPTPrivateZonal": (c_int, c_char_p, c_char_p, *(c_void_p,) * 4, *_progress),
    "SPTMapOptionsNew": (_handle, _texts),
    "SPTMapOptionsFree": (None, _handle),
    "SPTMapOptionsAddSource": (c_int, _handle, c_char_p, _handle),
    "SPTMap": (_handle, c_char_p, c_char_p, _handle, _handle, *_progress),
    "SPTMergeOptionsNew": (_handle, _texts),
    "SPTMergeOptionsFree": (None, _handle),
    "SPTMerge": (_handle, c_char_p, c_int, _texts, POINTER(_handle), _handle, *_progress),
    "SPTTransformerNew": (_handle, _texts),
    "SPTTransformerFree": (None, _handle),
    "SPTTransform": (c_int, _handle, c_size_t, *(c_void_p,) * 4, *_progress),
    "SPTTransformOnGPU": (c_int, _handle, c_size_t, *(c_void_p,) * 5, *_progress),
    "SPTFillOptionsNew": (_handle, _texts),
    "SPTFillOptionsFree": (None, _handle),
    "SPTFillOptionsSetMask": (c_int, _handle, _handle),
    "SPTFill": (_handle, c_char_p, c_char_p, _handle, _handle, *_progress),
    "SPTChangeOptionsNew": (_handle, _texts),
    "SPTChangeOptionsFree": (None, _handle),
    "SPTChangeOptionsSetMask": (c_int, _handle, _handle),
    "SPTChange": (_handle, c_char_p, *(c_char_p, _handle) * 2, _handle, _texts, *_progress),
    "SPTStreamingCCANew": (_handle, c_int, c_int, _texts),
    "SPTStreamingCCAFree": (None, _handle),
    "SPTStreamingCCAUpdate": (c_int, _handle, c_size_t, *(c_void_p,) * 3),
    "SPTStreamingCCASolve": (c_int, _handle, c_int, *(c_void_p,) * 4),
    "SPTStreamingCCASampleCount": (c_int64, _handle),
    "SPTStreamingCCASolveCount": (c_int64, _handle),
    "SPTPrivateTable": (_handle, c_void_p, POINTER(c_uint64), *_progress),
    "SPTPrivateTableMember": (c_uint64, _handle, c_int, c_void_p),
    "SPTPrivateTableOfMembers": (_handle, c_char_p, POINTER(c_void_p), POINTER(c_uint64)),
    "CPLPushErrorHandler": (None, ErrorHandler),
    "CPLPopErrorHandler": (None,),
    "CPLSetCurrentErrorHandlerCatchDebug": (None, c_int),
    "GDALAddBand": (c_int, _handle, c_int, _texts),
    "GDALClose": (None, _handle),
    "GDALCreate": (_handle, _handle, c_char_p, *(c_int,) * 4, _texts),
    "GDALCreateCopy": (_handle, _handle, c_char_p, _handle, c_int, *(c_void_p,) * 3),
    "GDALGetDataTypeByName": (c_int, c_char_p),
    "GDALGetDataTypeName": (c_char_p, c_int),
    "GDALGetDescription": (c_char_p, _handle),
    "GDALGetDriverByName": (_handle, c_char_p),
    "GDALGetGeoTransform": (c_int, _handle, POINTER(c_double)),
    "GDALGetInternalHandle": (c_void_p, _handle, c_char_p),
    "GDALGetMetadata": (_texts, _handle, c_char_p),
    "GDALGetRasterBand": (_handle, _handle, c_int),
    "GDALGetRasterCategoryNames": (_texts, _handle),
    "GDALGetRasterCount": (c_int, _handle),
    "GDALGetRasterDataType": (c_int, _handle),
    "GDALGetRasterNoDataValue": (c_double, _handle, POINTER(c_int)),
    "GDALGetRasterNoDataValueAsInt64": (c_int64, _handle, POINTER(c_int)),
    "GDALGetRasterNoDataValueAsUInt64": (c_uint64, _handle, POINTER(c_int)),
    "GDALGetRasterOffset": (c_double, _handle, POINTER(c_int)),
    "GDALGetRasterScale": (c_double, _handle, POINTER(c_int)),
    "GDALGetRasterUnitType": (c_char_p, _handle),
    "GDALGetRasterXSize": (c_int, _handle),
    "GDALGetRasterYSize": (c_int, _handle),
    "GDALGetSpatialRef": (_handle, _handle),
    "GDALOpen": (_handle, c_char_p, c_int),
    "GDALRasterIO": (c_int, _handle, c_int, *_window, c_void_p, *(c_int,) * 5),
    "GDALGetMetadataItem": (c_char_p, _handle, c_char_p, c_char_p),
    "GDALSetMetadataItem": (c_int, _handle, c_char_p, c_char_p, c_char_p),
    "GDALSetDescription": (None, _handle, c_char_p),
    "GDALSetGeoTransform": (c_int, _handle, POINTER(c_double)),
    "GDALSetRasterNoDataValue": (c_int, _handle, c_double),
    "GDALSetRasterOffset": (c_int, _handle, c_double),
    "GDALSetRasterScale": (c_int, _handle, c_double),
    "GDALSetSpatialRef": (c_int, _handle, _handle),
    "GDALVersionInfo": (c_char_p, c_char_p),
    "OSRExportToWktEx": (c_int, _handle, POINTER(c_char_p), _texts),
    "VSIFree": (None, c_void_p),
    "VSIGetMemFileBuffer": (c_void_p, c_char_p, POINTER(c_uint64), c_int),
    "VSIStatL": (c_int, c_char_p, c_void_p),
    "VSIUnlink": (c_int, c_char_p),
}


def _locate() -> str:
    """A wheel puts the library in lib/ of the prefix that holds this package, and so does a build.
    A system package leaves it to the loader."""
    for prefix in Path(__file__).parents[:5]:
        if (path := prefix / "lib" / _NAME).exists():
            return str(path)
    return _NAME


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(_locate())
    except OSError as error:
        raise ImportError(
            f"gdal_spt cannot load its library: {error}. If GDAL has been upgraded or removed, "
            "gdal-spt was built for another version of it. Build it again, with "
            "pip install --force-reinstall --no-cache-dir --no-deps"
        ) from error
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
