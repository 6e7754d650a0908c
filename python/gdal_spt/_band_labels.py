"""The names and wavelengths of bands, between DataArrays and GDAL. They are labelled as rioxarray
labels them."""

from typing import Any

import numpy as np

from ._calls import encoded
from ._library import library
from ._like import with_grid_last


def label_bands(bands: list[int], array: Any) -> None:
    """`array` is a DataArray that has a grid."""
    labels = array[with_grid_last(array).dims[0]].values if array.ndim == 3 else np.array([0])
    names = labels if labels.dtype.kind in "UO" else np.ravel(array.attrs.get("long_name", []))
    # Selecting bands leaves long_name as it was.
    if labels.dtype.kind in "iu" and labels.min() >= 1 and labels.max() <= len(names):
        names = names[labels - 1]
    if len(names) == len(bands):
        for band, name in zip(bands, names, strict=True):
            library.GDALSetDescription(band, encoded(str(name)))
    waves = array.coords.get("wavelength")
    if waves is None or waves.size != len(bands):
        return
    units = waves.attrs.get("units", array.attrs.get("wavelength_units"))
    for band, wave in zip(bands, np.ravel(waves), strict=True):
        library.GDALSetMetadataItem(band, b"wavelength", encoded(str(wave)), None)
        if units is not None:
            library.GDALSetMetadataItem(band, b"wavelength_units", encoded(str(units)), None)


def with_labels_of(bands: list[int], array: Any) -> Any:
    names = tuple(library.GDALGetDescription(band).decode(errors="replace") for band in bands)
    if any(names):
        array.attrs["long_name"] = names if len(names) > 1 else names[0]
    own_units = library.GDALGetMetadataItem(bands[0], b"wavelength_units", None)
    for key, domain, units in (
        (b"wavelength", None, own_units),
        (b"CENTRAL_WAVELENGTH_UM", b"IMAGERY", b"um"),
    ):
        try:
            waves = [float(library.GDALGetMetadataItem(band, key, domain)) for band in bands]
        except (TypeError, ValueError):
            continue  # Some band has no such number.
        attrs = {"units": units.decode(errors="replace")} if units else {}
        labels = ("band", waves, attrs) if "band" in array.dims else ((), waves[0], attrs)
        return array.assign_coords(wavelength=labels)
    return array
