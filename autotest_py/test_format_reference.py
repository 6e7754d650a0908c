"""docs/format.md, as reference_reader.py understands it, against the driver and the fixtures."""

import struct
from pathlib import Path

import pytest
import reference_reader as reference
import sample_v1
from osgeo import ogr
from vectors import (
    Table,
    exact,
    fields_of,
    ids_of,
    layers_of,
    merge,
    open_vector,
    read,
    rows_of,
    translate,
    write_geojson,
)

FIXTURES = Path(__file__).resolve().parent / "fixtures" / "v1"
ENCODINGS = "PACKED", "RAW"


def as_wkb(feature):
    shape, dimensions = feature.type % 1000, feature.type // 1000
    axes = [0, 1] + [2] * (dimensions & 1) + [3] * (dimensions >> 1)

    def head(code, *counts):
        return struct.pack(f"<BI{len(counts)}I", 1, 1000 * dimensions + code, *counts)

    def coordinates(points):
        return b"".join(struct.pack("<d", point[axis]) for point in points for axis in axes)

    def member(parts):
        kind, points = parts[0]
        if kind == 0:
            return head(1) + coordinates(points or [[float("nan")] * 4])
        if kind == 1:
            return head(2, len(points)) + coordinates(points)
        rings = [struct.pack("<I", len(ring)) + coordinates(ring) for k, ring in parts if k != 4]
        return head(3, len(rings)) + b"".join(rings)

    runs = []
    for part in feature.parts:
        runs.append([*runs.pop(), part] if part[0] == 3 else [part])
    if shape == 0:
        return None
    if shape <= 3 and runs:
        return member(runs[0])
    return head(shape, len(runs)) + b"".join(map(member, runs))


def reference_rows(triple, layer):
    def value(v):
        return (*v[:5], v[6], v[5]) if isinstance(v, tuple) else exact(v)

    return [(as_wkb(f), *map(value, f.values)) for f in triple.features(layer)]


@pytest.fixture(params=[(e, age) for e in ENCODINGS for age in ("fixture", "fresh")], ids=str)
def sample(request):
    encoding, age = request.param
    if age == "fixture":
        return FIXTURES / f"{encoding.lower()}.spt", encoding
    return sample_v1.write("fresh.spt", encoding), encoding


def test_the_driver_reads_the_sample(sample):
    dataset = open_vector(sample[0], options=["VERIFY=FULL"])
    assert dataset.GetMetadata() == {"TITLE": "Version 1"}
    for layer, table in zip(layers_of(dataset), sample_v1.TABLES, strict=True):
        assert (layer.GetName(), layer.GetGeomType()) == (table.name, table.type)
        assert layer.GetMetadata() == {"ABOUT": table.name}
        assert [f[0] for f in fields_of(layer)] == list(table.fields)
        assert [f[1:3] for f in fields_of(layer)] == table.field_types()
        assert rows_of(layer) == table.expected()
        assert ids_of(layer) == (table.ids or list(range(len(table.rows))))
        srs = layer.GetSpatialRef()
        assert (srs and f"EPSG:{srs.GetAuthorityCode(None)}") == table.srs
    assert dataset.GetLayer("values").GetFIDColumn() == "key"
    assert dataset.GetLayer("shapes").GetGeometryColumn() == "shape"


def test_the_reference_reader_reads_the_sample(sample):
    triple = reference.Triple(sample[0])
    assert triple.metadata == {"": ["TITLE=Version 1"]}
    for layer, table in zip(triple.layers, sample_v1.TABLES, strict=True):
        assert (layer.name, layer.type) == (table.name, table.type)
        assert [(f.type, f.subtype) for f in layer.fields] == table.field_types()
        assert reference_rows(triple, layer) == table.expected()
        assert [f.id for f in triple.features(layer)] == (table.ids or list(range(len(table.rows))))
    values, shapes, streets = triple.layers
    assert (values.id_column, shapes.geometry_column) == ("key", "shape")
    assert (shapes.extent, shapes.z_range, shapes.gap) == ((-3, 9, 0, 9), (1, 6), (-2, 0))
    assert (shapes.kinds, streets.kinds, streets.axes) == (0b1111, 0b10, [2, 1])
    codec = reference.PACKED_POINTS if sample[1] == "PACKED" else reference.RAW_POINTS
    assert [block.chunks[0].codec for block in triple.blocks(streets)] == [codec] * 2


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["tiger/tl_2020_37143_edges.zip", "misc/storms_xyzm_feature.zip"])
def test_the_reference_reader_reads_real_data(data, name, encoding):
    merge("out.spt", data / name, "-lco", f"ENCODING={encoding}")
    triple = reference.Triple("out.spt")
    assert reference_rows(triple, triple.layers[0]) == read(f"/vsizip/{data / name}")


@pytest.mark.parametrize("name", ["d58ef29-packed", "d58ef29-raw", "zcta_virginia"])
def test_sets_of_a_released_version_open_whole(data, name):
    path = data / f"spt/{name}.spt"
    triple, dataset = reference.Triple(path), open_vector(path, options=["VERIFY=FULL"])
    for stored, layer in zip(triple.layers, layers_of(dataset), strict=True):
        assert rows_of(layer) == reference_rows(triple, stored) != []


def test_the_reference_reader_widens_as_the_driver_does():
    write_geojson("a.geojson", {"real": 1, "text": 2.5, "reals": [1], "list": ["a"], "gone": 1})
    write_geojson("b.geojson", {"real": 0.5, "text": "x", "reals": [0.5], "list": "y"})
    merge("out.spt", "a.geojson", "-nln", "all")
    merge("out.spt", "b.geojson", "-nln", "all", "-append")
    triple = reference.Triple("out.spt")
    assert [f.values for f in triple.features(triple.layers[0])] == [
        [1.0, "2.5", [1.0], '["a"]', 1],
        [0.5, "x", [0.5], "y", None],
    ]
    assert reference_rows(triple, triple.layers[0]) == read("out.spt")


@pytest.mark.parametrize(
    ("digits", "x", "y"), [(6, -80, 36), (7, 151, -33), (2, 500_000, 4_100_000)]
)
def test_packing_is_the_default_and_finds_the_grid(digits, x, y):
    points = (
        f"{x + i / 10**digits:.{digits}f} {y + 3 * i / 10**digits:.{digits}f}" for i in range(999)
    )
    source = Table("line", {}, [(f"LINESTRING ({','.join(points)})",)], ogr.wkbLineString)
    translate("out.spt", source.in_memory())
    triple = reference.Triple("out.spt")
    (block,) = triple.blocks(triple.layers[0])
    assert block.chunks[0].codec == reference.PACKED_POINTS
    assert struct.unpack_from("<Q", triple.bytes(block.chunks[0])) == (digits,)
    assert reference_rows(triple, triple.layers[0]) == source.expected()
