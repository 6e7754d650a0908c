"""Burns, merges and reprojects huge vector data, on a GPU or on all cores.

Importing this package also gives GDAL the SPT driver, so that `osgeo.ogr` opens a triple whether or
not it finds the plugin.
"""

from ._burn import burn
from ._errors import DeviceError, Error, FileError, SptWarning, UsageError
from ._fill import FillOptions, fill
from ._library import library
from ._merge import merge
from ._options import BurnOptions, MergeOptions
from ._tiles import burn_tiles
from ._transform import transform

__version__: str = library.SPTVersion().decode()

__all__ = [
    "BurnOptions",
    "DeviceError",
    "Error",
    "FileError",
    "FillOptions",
    "MergeOptions",
    "SptWarning",
    "UsageError",
    "burn",
    "burn_tiles",
    "fill",
    "merge",
    "transform",
]

library.SPTRegister()
