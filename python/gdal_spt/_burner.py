"""gdal_spt.Burner."""

import os
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._calls import Progress, calling
from ._chunks import lazy_cells
from ._crs import crs_text
from ._errors import UsageError
from ._jobs import OpenSource
from ._like import is_template
from ._options import BurnOptions, StrPath, grid_name, output_path, to_flags
from ._windows import Size, plan_windows

if TYPE_CHECKING:
    import xarray

_CHOOSE_FEATURES = frozenset(("l", "where", "sql", "dialect", "oo", "s_srs", "a", "by", "x", "y"))
_GRID = "te", "te_srs", "tr", "ts", "tap", "t_srs", "a_srs"
# An option of one burn sets aside these of the Burner's, with which it cannot stand.
_SETS_ASIDE = {
    **dict.fromkeys(_GRID, ("like",)),
    "like": _GRID,
    "te": ("like", "te_srs"),
    "tr": ("like", "ts"),
    "ts": ("like", "tr", "tap"),
    "t_srs": ("like", "a_srs"),
    "a_srs": ("like", "t_srs"),
}


def _portable(name: str, value: Any) -> Any:
    """Open rasters and osgeo's CRSs cannot be pickled."""
    if value is not None and name == "like" and not is_template(value):
        return grid_name(value)
    return crs_text(value) if value is not None and name.endswith("_srs") else value


class Burner:
    """Opens and indexes a source once, and then burns any grid or window of it.

    Any number of threads may call `burn` at once. It can be pickled, for a PyTorch DataLoader or
    for Dask: what was in memory travels with it, and a path is opened again.

    Args:
        source: Any that `gdal_spt.burn` takes.
        progress: Called with the share of the source that has been read.
        **options: Those of `gdal_spt.burn`. `l`, `where`, `sql`, `dialect`, `oo`, `s_srs`, `a`,
            `by`, `x` and `y` are fixed here. The others are defaults for each burn.
    """

    def __init__(
        self, source: Any, *, progress: Progress | None = None, **options: Unpack[BurnOptions]
    ) -> None:
        chosen: dict[str, Any] = dict(options)
        with calling(progress) as call:
            self._source = OpenSource.of(call, source, chosen)
        self._options = {name: _portable(name, value) for name, value in chosen.items()}

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        if fixed := sorted(_CHOOSE_FEATURES.intersection(options)):
            raise UsageError(
                f"Option {fixed[0]} is fixed when a Burner is made. Make another with it"
            )
        given = [name for name, value in options.items() if value is not None]
        aside = {other for name in given for other in _SETS_ASIDE.get(name, ())}
        return {name: value for name, value in self._options.items() if name not in aside} | options

    @overload
    def burn(
        self,
        output: None = None,
        *,
        chunks: Size | None = None,
        progress: Progress | None = None,
        **options: Unpack[BurnOptions],
    ) -> "xarray.DataArray": ...

    @overload
    def burn(
        self, output: StrPath, *, progress: Progress | None = None, **options: Unpack[BurnOptions]
    ) -> None: ...

    def burn(
        self,
        output: StrPath | None = None,
        *,
        chunks: Size | None = None,
        progress: Progress | None = None,
        **options: Unpack[BurnOptions],
    ) -> "xarray.DataArray | None":
        """Gives what `gdal_spt.burn` does for the Burner's options and these together.

        `output` is a new file, and a GeoTIFF unless `of` names another format. A grid that no
        feature reaches is no cause for a warning here.
        """
        chosen = self._with_defaults(dict(options))
        if chunks is not None:
            if output is not None:
                raise UsageError("Give either output or chunks. To write tiles, use burn_tiles")
            plan = plan_windows(self._source, chosen, chunks, progress)
            return plan.layout.labelled(lazy_cells(plan), chosen)
        path = output_path(output, chosen)
        with calling(progress) as call:
            job = self._source.plan(call, to_flags(chosen, BurnOptions))
            if path is not None:
                job.write(call, job.whole(), os.fsdecode(path))
                return None
            layout, cells = job.cells(call, job.whole())
        return layout.labelled(cells, chosen)
