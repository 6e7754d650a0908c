"""Makes the inputs of the burn's benchmarks, each once, in a working folder.

Run as a program, it writes one generated input: GDAL's bindings then stay out of the process that
measures, whose memory its children would inherit.
"""

import argparse
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Report, run, start

PAPER_POINTS = 747_302_971
SKEWED_SIDE = 32768
POLYGON_SIDE = 16384


@dataclass
class Workloads:
    folder: Path
    counties: list[Path]
    full_points: int

    def lines(self, points: int, encoding: str = "PACKED") -> Path:
        path = self.folder / f"lines_{points}_{encoding.lower()}.spt"
        if not path.exists():
            sources = ["--from", *self.counties] if self.counties else []
            flags = "-q", "--points", points, "--encoding", encoding
            made = run(["spt_make_benchmark", path, *flags, *sources])
            print(f"(made {path.name} in {made.seconds:.1f} s)", flush=True)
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


def write_generated(name: str, path: str) -> None:
    from osgeo import ogr

    ogr.UseExceptions()
    dataset: Any = ogr.GetDriverByName("SPT").CreateDataSource(path)
    layer = dataset.CreateLayer(name)
    for wkb in {"skewed": skewed_lines, "polygons": polygons}[name]():
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkb(wkb))
        layer.CreateFeature(feature)
    dataset.FlushCache()


if __name__ == "__main__":
    write_generated(*sys.argv[1:])
