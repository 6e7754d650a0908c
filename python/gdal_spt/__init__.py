"""Burns, draws, merges and reprojects huge vector data, and summarises, fills and compares rasters.

Importing this package also gives GDAL the SPT driver, so that `osgeo.ogr` opens a triple whether or
not it finds the plugin.
"""

from ._burn import burn
from ._burner import Burner
from ._change import ChangeOptions, change
from ._errors import DeviceError, Error, FileError, SptWarning, UsageError
from ._fill import FillOptions, fill
from ._library import library
from ._map import MapOptions, Picture, draw_map
from ._merge import merge
from ._options import BurnOptions, MergeOptions
from ._rasterize import MergeAlg, rasterize
from ._streaming_cca import CCASolution, StreamingCCA
from ._tiles import burn_tiles
from ._transform import transform
from ._zonal import ZonalOptions, zonal

__version__: str = library.SPTVersion().decode()

__all__ = [
    "BurnOptions",
    "Burner",
    "CCASolution",
    "ChangeOptions",
    "DeviceError",
    "Error",
    "FileError",
    "FillOptions",
    "MapOptions",
    "MergeAlg",
    "MergeOptions",
    "Picture",
    "SptWarning",
    "StreamingCCA",
    "UsageError",
    "ZonalOptions",
    "burn",
    "burn_tiles",
    "change",
    "draw_map",
    "fill",
    "merge",
    "rasterize",
    "transform",
    "zonal",
]

library.SPTRegister()
