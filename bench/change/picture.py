"""Draws docs/taizhou-change.png, and prints how the result compares with the reference masks.

python bench/change/picture.py DATA docs/taizhou-change.png
"""

import sys
from pathlib import Path
from typing import Any

import gdal_spt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from osgeo import gdal
from PIL import Image


def cells_of(path: Path) -> NDArray[np.uint8]:
    return np.frombuffer(gdal.Open(str(path)).ReadRaster(), np.uint8).reshape(-1, 400, 400)


def false_colour(path: Path) -> Any:
    bands = cells_of(path)[[3, 2, 1]].transpose(1, 2, 0)
    low, high = np.percentile(bands, [1, 99], axis=(0, 1))
    return np.clip((bands - low) / (high - low), 0, 1)


def main(data: Path, output: Path) -> None:
    gdal.UseExceptions()
    scenes = sorted(data.glob("raster/taizhou_200*.tif"))
    changed, unchanged = (
        cells_of(data / f"raster/taizhou_{name}.tif")[0] > 0 for name in ("change", "unchanged")
    )
    runs: list[gdal_spt.ChangeOptions] = [{"iter": 1}, {"textbook": True}, {}]
    for options in runs:
        result = gdal_spt.change(scenes[0], scenes[1], **options)
        flags, chi2 = result.values[:2]
        area = np.searchsorted(np.sort(chi2[unchanged]), chi2[changed]).mean() / unchanged.sum()
        print(
            f"{options}: {result.iterations} iterations, ROC area {area:.4f}, found "
            f"{flags[changed].mean():.2%} of {changed.sum()}, false alarms "
            f"{flags[unchanged].mean():.2%} of {unchanged.sum()}"
        )
    mask = np.where(flags[..., None] > 0, [0.1, 0.1, 0.1], [0.95, 0.95, 0.95])
    panels = {"March 2000": false_colour(scenes[0]), "February 2003": false_colour(scenes[1])}
    figure = Figure((9.2, 3.45), dpi=100, layout="constrained")
    for axes, (title, image) in zip(
        figure.subplots(1, 3), (panels | {"change": mask}).items(), strict=True
    ):
        axes.imshow(image)
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(output)
    Image.open(output).convert("RGB").quantize(48).save(output, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
