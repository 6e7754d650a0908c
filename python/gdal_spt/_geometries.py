"""Geometries in memory, as the flat arrays that lib/vector/table_arrays.h describes."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import real_numbers
from ._errors import UsageError
from ._gpu_arrays import GpuArray, is_on_gpu

# As GEOS numbers them.
TYPES = (
    "Point",
    "LineString",
    "LinearRing",
    "Polygon",
    "MultiPoint",
    "MultiLineString",
    "MultiPolygon",
    "GeometryCollection",
)
_MISSING, _POINT, _LINE, _RING, _POLYGON, _MULTI_POINT = range(-1, 5)
_MEMBER_TYPES = {"MultiPoint": "Point", "MultiLineString": "LineString", "MultiPolygon": "Polygon"}
_HAS_Z, _HAS_M = 1, 2


class Level(NamedTuple):
    types: Any
    points: Any
    members: Any
    ring_points: Any


@dataclass
class Geometries:
    count: int
    ordinates: list[NDArray[np.float64] | None]  # x, y, z and m, all with one stride.
    levels: list[Level] = field(default_factory=list)  # None if each feature is a point.
    dimensions: NDArray[np.uint8] | None = None


def on_host(values: Any) -> Any:
    if not is_on_gpu(values):
        return values
    return values.detach().cpu() if hasattr(values, "detach") else GpuArray.of(values).values.get()


def _coordinates(values: Any, name: str) -> NDArray[np.float64]:
    # pandas' own integers and floats can be missing.
    if hasattr(getattr(values, "dtype", None), "numpy_dtype") and values.dtype.kind in "iuf":
        values = values.to_numpy(float, na_value=np.nan)
    return np.require(real_numbers(on_host(values), name), float, ["C", "ALIGNED"])


def of_points(columns: Mapping[str, Any]) -> Geometries:
    """x, y and perhaps z, by their names in messages."""
    arrays = [_coordinates(values, name) for name, values in columns.items()]
    if len({array.shape for array in arrays}) > 1:
        shapes = (f"{name} has {array.shape}" for name, array in zip(columns, arrays, strict=True))
        raise UsageError(f"The coordinates differ in shape: {', '.join(shapes)}")
    return Geometries(arrays[0].size, [*(array.reshape(-1) for array in arrays), None, None][:4])


def _columns(points: NDArray[np.float64], has_z: bool, has_m: bool = False) -> list[Any]:
    return [
        points[:, 0],
        points[:, 1],
        points[:, 2] if has_z else None,
        points[:, -1] if has_m else None,
    ]


def of_ragged(kind: int, coordinates: Any, offsets: Iterable[Any]) -> Geometries:
    """What shapely.to_ragged_array() returns."""
    points = _coordinates(coordinates, "The coordinates of source")
    if points.ndim != 2 or points.shape[1] not in (2, 3, 4):
        raise UsageError(
            f"source has coordinates of the shape {points.shape}. Give a row for each point"
        )
    sizes: list[NDArray[np.int32]] = []  # From the innermost lists outwards.
    for given in offsets:
        starts = np.asarray(on_host(given))
        total = len(sizes[-1]) if sizes else len(points)
        is_list = starts.ndim == 1 and len(starts) > 0 and starts.dtype.kind in "iu"
        steps = np.diff(starts.astype(np.int64)) if is_list else starts
        if (
            not is_list
            or starts[0] != 0
            or starts[-1] != total
            or ((steps < 0) | (steps >= 2**31)).any()
        ):
            raise UsageError(
                f"source: offsets {len(sizes) + 1} must be integers that rise from 0 to {total}"
            )
        sizes.append(steps.astype(np.int32))
    depth = {0: 0, 1: 1, 3: 2, 4: 1, 5: 2, 6: 3}.get(kind)
    if depth != len(sizes):
        raise UsageError(f"source: {len(sizes)} arrays of offsets do not make a {TYPES[kind]}")

    def simple(member: int) -> Level:
        count = len(points) if member == _POINT else len(sizes[member == _POLYGON])
        zeros = np.zeros(count, np.int32)
        if member == _POLYGON:
            return Level(zeros + member, zeros, sizes[1], sizes[0])
        return Level(zeros + member, zeros + 1 if member == _POINT else sizes[0], zeros, ())

    levels = [simple(TYPES.index(_MEMBER_TYPES.get(TYPES[kind], TYPES[kind])))]
    if kind >= _MULTI_POINT:
        levels.insert(0, Level(np.full(len(sizes[-1]), kind), sizes[-1], sizes[-1], ()))
    ordinates = _columns(points, points.shape[1] > 2, points.shape[1] > 3)
    return Geometries(len(levels[0].types), ordinates, levels)


def are_shapely(items: NDArray[Any]) -> bool:
    """Whether shapely can read them all at once, which takes its version 2."""
    shapely = sys.modules.get("shapely")
    return hasattr(shapely, "is_valid_input") and bool(shapely.is_valid_input(items).all())  # type: ignore[union-attr]


def of_shapely(items: NDArray[Any]) -> Geometries:
    shapely = sys.modules["shapely"]
    dimensions = shapely.has_z(items).view(np.uint8)
    has_z = bool(dimensions.any())
    extras = {"include_z": has_z}
    if hasattr(shapely, "has_m") and shapely.geos_version >= (3, 12):
        measured = shapely.has_m(items)
        if measured.any():
            extras["include_m"] = True
            dimensions = dimensions | measured.view(np.uint8) * np.uint8(_HAS_M)
    points = shapely.get_coordinates(items, **extras)
    result = Geometries(len(items), _columns(points, has_z, len(extras) > 1), [], dimensions)
    # Only collections, and polygons with holes, are taken apart: that makes a copy of each piece.
    while len(items) or not result.levels:
        types = shapely.get_type_id(items)
        members = shapely.get_num_interior_rings(items)
        rings = ()
        if members.any():
            holed = members > 0
            members += holed
            rings = shapely.get_num_points(shapely.get_rings(items[holed]))
        result.levels.append(Level(types, shapely.get_num_coordinates(items), members, rings))
        multiple = types >= _MULTI_POINT
        items = items[multiple]
        if len(items):
            members[multiple] = shapely.get_num_geometries(items)
            items = shapely.get_parts(items)
    return result


def as_mapping(item: Any) -> Any:
    if getattr(item, "is_empty", False):  # shapely 1 has no geo interface for some of these.
        return {"type": item.geom_type, "coordinates": [], "geometries": []}
    return getattr(item, "__geo_interface__", item)


class GeoJsonReader:
    """Collects mappings in the form of GeoJSON, and objects with `__geo_interface__`."""

    def __init__(self) -> None:
        self._levels: list[Level] = [Level([], [], [], [])]
        self._paths: list[NDArray[np.float64]] = []
        self._dimensions: list[int] = []

    def add(self, item: Any) -> None:
        """Adds nothing if it raises."""
        rows: list[tuple[int, int, int, list[NDArray[np.float64]]]] = []
        if item is None:
            rows.append((0, _MISSING, 0, []))
        else:
            self._flatten(item, 0, rows)
        has_z = False
        for depth, kind, members, paths in rows:
            if depth == len(self._levels):
                self._levels.append(Level([], [], [], []))
            level = self._levels[depth]
            level.types.append(kind)
            level.points.append(len(paths[0]) if paths else 0)
            level.members.append(members)
            if kind == _POLYGON:
                level.ring_points.extend(map(len, paths))
            self._paths += paths
            has_z = has_z or any(path.shape[1] > 2 for path in paths)
        self._dimensions.append(_HAS_Z if has_z else 0)

    def _flatten(self, item: Any, depth: int, rows: list[Any]) -> None:
        shape = as_mapping(item)
        if shape["type"] not in TYPES:
            raise ValueError(f"{shape['type']!r} is no type of geometry")
        kind = TYPES.index(shape["type"])
        if kind >= _MULTI_POINT:
            member = _MEMBER_TYPES.get(shape["type"])
            members = (
                [{"type": member, "coordinates": each} for each in shape["coordinates"]]
                if member
                else shape["geometries"]
            )
            rows.append((depth, kind, len(members), []))
            for each in members:
                self._flatten(each, depth + 1, rows)
            return
        given = shape["coordinates"]
        lists = given if kind == _POLYGON else [[given] if kind == _POINT and len(given) else given]
        paths = [_path(points, kind in (_RING, _POLYGON)) for points in lists]
        rows.append((depth, kind, len(paths) if kind == _POLYGON else 0, paths))

    def finish(self) -> Geometries:
        has_z = any(self._dimensions)
        if has_z:
            self._paths = [np.pad(path, ((0, 0), (0, 3 - path.shape[1]))) for path in self._paths]
        points = np.concatenate(self._paths) if self._paths else np.empty((0, 2))
        dimensions = np.array(self._dimensions, np.uint8)
        return Geometries(len(dimensions), _columns(points, has_z), self._levels, dimensions)


def _path(points: Any, is_ring: bool) -> NDArray[np.float64]:
    if len(points) == 0:
        return np.empty((0, 2))
    try:
        path = np.array(points, float)
    except ValueError:  # Some points have a height, and others none.
        path = np.array([(x, y, *rest, 0)[:3] for x, y, *rest in points], float)
    if path.ndim != 2 or path.shape[1] < 2:
        raise ValueError("a point needs x and y")
    if is_ring and (path[0, 0] != path[-1, 0] or path[0, 1] != path[-1, 1]):
        path = np.concatenate([path, path[:1]])
    return path[:, :3]


def as_objects(items: Any) -> NDArray[Any]:
    """In one dimension. NumPy would take some geometries for sequences."""
    if hasattr(items, "__array__"):
        return np.asarray(items, object).reshape(-1)
    return np.fromiter(items, object)


def of_objects(items: NDArray[Any]) -> Geometries:
    """Geometries, features or None."""
    if are_shapely(items):
        return of_shapely(items)
    reader = GeoJsonReader()
    for row, item in enumerate(items):
        try:
            shape = as_mapping(item)
            is_feature = isinstance(shape, Mapping) and shape.get("type") == "Feature"
            is_nan = isinstance(shape, float) and shape != shape  # How pandas fills a gap.
            reader.add(None if is_nan else shape["geometry"] if is_feature else shape)
        except (TypeError, ValueError, LookupError) as error:
            raise TypeError(
                f"source: item {row} is no geometry, but {item!r:.80} ({error}). "
                "Give shapely geometries, GeoJSON mappings or None"
            ) from None
    return reader.finish()
