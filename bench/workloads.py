"""Makes the inputs of the burn's benchmarks, each once, in a working folder.

Run as a program, it writes one generated input: GDAL's bindings then stay out of the process that
measures, whose memory its children would inherit.
"""

import argparse
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import Report, run, start

PAPER_POINTS = 747_302_971
SKEWED_SIDE = 32768
POLYGON_SIDE = 16384
DISC_SIDE = 4096
UNSORTED_SIZE = 8 * 8192, 6 * 8192
TARGETS = {
    "UTM": "utm",
    "Equal Earth": "EPSG:8857",
    "Mollweide": "ESRI:54009",
    "NAD27 UTM": "EPSG:26715",
}


@dataclass
class Workloads:
    folder: Path
    counties: list[Path]
    full_points: int
    real_polygons: Path | None = None
    countries: Path | None = None

    def lines(self, points: int, encoding: str = "PACKED") -> Path:
        path = self.folder / f"lines_{points}_{encoding.lower()}.spt"
        if not path.exists():
            sources = ["--from", *self.counties] if self.counties else []
            flags = "-q", "--points", points, "--encoding", encoding
            made = run(["spt_make_benchmark", path, *flags, *sources])
            print(f"(made {path.name} in {made.seconds:.1f} s)", flush=True)
        return path

    def polygons(self, points: int) -> Path:
        path = self.folder / f"polygons_{points}.spt"
        if not path.exists():
            flags = "-q", "--points", points, "--polygons", "--from", self.real_polygons
            run(["spt_make_benchmark", path, *flags])
        return path

    def converted(self, source: Path, suffix: str) -> Path:
        path = source.with_suffix(suffix)
        if not path.exists():
            run(["ogr2ogr", path, source])
        return path

    def generated(self, name: str) -> Path:
        path = self.folder / f"{name}.spt"
        if not path.exists():
            run([sys.executable, __file__, name, path])
        return path

    def terrain(self, zones: Path, width: int, height: int) -> Path:
        path = self.folder / f"terrain_{width}.tif"
        if not path.exists():
            run([sys.executable, __file__, "terrain", path, zones, width, height])
        return path

    def blank_raster_like(self, raster: Path) -> Path:
        """gdal_rasterize reprojects only into a raster that exists."""
        path = self.folder / "blank.tif"
        path.unlink(missing_ok=True)
        layout = "-co", "TILED=YES", "-co", "COMPRESS=DEFLATE", "-co", "ZLEVEL=1"
        run(["gdal_create", "-q", "-if", raster, *layout, path])
        return path


def prepare(
    parser: argparse.ArgumentParser, points: int = PAPER_POINTS
) -> tuple[argparse.Namespace, Workloads, Report]:
    """Reads the command line of a benchmark of these inputs, which take 18 GB at full size."""
    parser.add_argument("--from", dest="counties", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument("--points", type=int, default=points, help="of the full set")
    given = parser.parse_args()
    origin = f"replicated from {len(given.counties)} real files" if given.counties else "generated"
    report = start(given, data=origin, points=given.points)
    return given, Workloads(given.folder, given.counties, given.points), report


def skewed_lines() -> list[bytes]:
    """10 million vertices a few pixels apart; one segment in a thousand crosses the raster."""
    import numpy as np

    random = np.random.default_rng(1)
    lines = random.uniform(0, SKEWED_SIDE, (10000, 1, 2)) + random.normal(
        0, 2, (10000, 1001, 2)
    ).cumsum(axis=1)
    for line in lines:
        jump, axis = random.integers(1, 1001), random.integers(2)
        line[:, axis] += 200 - line[0, axis]
        line[jump:, axis] += SKEWED_SIDE - 400
        line[jump:, 1 - axis] += random.uniform(0, SKEWED_SIDE) - line[jump, 1 - axis]
    return [struct.pack("<BII", 1, 2, 1001) + line.round(2).tobytes() for line in lines]


def polygons() -> list[bytes]:
    """10,000 ragged polygons of 1,000 vertices, which cover the raster about once."""
    import numpy as np

    random = np.random.default_rng(2)
    angles = np.linspace(0, 2 * np.pi, 1000)
    result = []
    for _ in range(10000):
        ripples = sum(np.sin(k * angles + random.uniform(0, 7)) / k for k in (3, 7, 19, 61))
        radius = random.uniform(40, 130) * (1 + 0.5 * ripples)
        ring = random.uniform(0, POLYGON_SIDE, 2) + radius[:, None] * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
        ring[-1] = ring[0]
        result.append(struct.pack("<BIII", 1, 3, 1, 1000) + ring.round(3).tobytes())
    return result


def discs() -> list[bytes]:
    """1,000 discs of 65 vertices, each up to half as wide as the raster."""
    import numpy as np

    random = np.random.default_rng(3)
    angles = np.arange(65) % 64 * np.pi / 32
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = (
        random.uniform(0, DISC_SIDE, 2) + random.uniform(1 / 8, 1 / 4) * DISC_SIDE * circle
        for _ in range(1000)
    )
    return [struct.pack("<BIII", 1, 3, 1, 65) + ring.round(3).tobytes() for ring in rings]


def short_lines() -> list[bytes]:
    """200,000 lines of 11 vertices, in no order."""
    import numpy as np

    random = np.random.default_rng(4)
    steps = random.normal(0, 1, (200_000, 11, 2)).cumsum(axis=1)
    lines = random.uniform((0, 0), (1920, 1080), (200_000, 1, 2)) + steps
    return [struct.pack("<BII", 1, 2, 11) + line.round(2).tobytes() for line in lines]


def points(in_order: bool) -> list[bytes]:
    """4 million, spread evenly. In order, each run of 16,384 lies in one small square."""
    import numpy as np

    spots = np.random.default_rng(5).uniform((0, 0), UNSORTED_SIZE, (4_000_000, 2)).round(2)
    if in_order:
        spots = spots[np.lexsort((spots[:, 0], spots[:, 1] // 4096))]
    return [struct.pack("<BI", 1, 1) + spot.tobytes() for spot in spots]


GENERATORS: dict[str, Callable[[], list[bytes]]] = {
    "skewed": skewed_lines,
    "polygons": polygons,
    "discs": discs,
    "classes": short_lines,
    "unsorted": partial(points, False),
    "sorted": partial(points, True),
}


def write_generated(name: str, path: str) -> None:
    from osgeo import ogr

    ogr.UseExceptions()
    dataset: Any = ogr.GetDriverByName("SPT").CreateDataSource(path)
    layer = dataset.CreateLayer(name)
    layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
    for number, wkb in enumerate(GENERATORS[name]()):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetField(0, number % 256)
        feature.SetGeometry(ogr.CreateGeometryFromWkb(wkb))
        layer.CreateFeature(feature)
    dataset.FlushCache()


def write_terrain(path: str, zones: str, width: str, height: str) -> None:
    """Waves and noise over the extent of the zones, in compressed tiles of Float32."""
    import numpy as np
    from osgeo import gdal, ogr

    gdal.UseExceptions()
    columns, rows = int(width), int(height)
    source: Any = ogr.Open(zones)
    west, east, south, north = source.GetLayer(0).GetExtent()
    layout = [
        "TILED=YES",
        "COMPRESS=DEFLATE",
        "ZLEVEL=1",
        "NUM_THREADS=ALL_CPUS",
        "BIGTIFF=IF_SAFER",
    ]
    raster = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 1, gdal.GDT_Float32, layout)
    raster.SetGeoTransform((west, (east - west) / columns, 0, north, 0, (south - north) / rows))
    raster.SetSpatialRef(source.GetLayer(0).GetSpatialRef())
    waves = 300 * np.sin(np.arange(columns) / 90) + np.random.default_rng(6).normal(
        0, 2, (256, columns)
    )
    for top in range(0, rows, 256):
        count = min(256, rows - top)
        cells = waves[:count] + 1000 + 400 * np.cos(np.arange(top, top + count) / 70)[:, None]
        raster.WriteRaster(0, top, columns, count, cells.round(1).astype("float32").tobytes())
    raster.FlushCache()


if __name__ == "__main__":
    if sys.argv[1] == "terrain":
        write_terrain(*sys.argv[2:])
    else:
        write_generated(*sys.argv[1:])
