"""Writes small sources in the shapes that GDAL's own writers do not give."""

import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from support import add_layer


def sample(shapes):
    dataset = gdal.GetDriverByName("GPKG").Create("sample.gpkg", 0, 0, 0, gdal.GDT_Unknown)
    for layer, name in enumerate(("first", "second")):
        corners = [(10.01 + 0.07 * i, 45.11 + 0.4 * layer, 0.03 + 0.02 * i) for i in range(12)]
        wkts = [shapes.format(x=x, y=y, far=x + 0.055, top=y + size) for x, y, size in corners]
        fields = {
            "k": (ogr.OFTInteger, range(1, 13)),
            "v": (ogr.OFTReal, [None, *np.arange(11) + 0.5]),
            "c": (ogr.OFTString, "abc" * 4),
        }
        add_layer(dataset, name, wkts, "EPSG:4326", fields)
    return dataset


def write_osm(nodes=12):
    tag = '<tag k="{}" v="{}"/>'.format
    lines = ['<osm version="0.6">']
    for i in range(1, nodes + 1):
        place = f'lat="{45.01 + i % 13 / 14:.7f}" lon="{10.01 + i % 97 / 100:.7f}"'
        lines.append(f'<node id="{i}" {place}>{tag("name", i % 7)}</node>')
    for i in range(1, nodes - 2, 2):
        area = i % 4 == 1
        refs = "".join(f'<nd ref="{n}"/>' for n in ((i, i + 1, i + 3, i) if area else (i, i + 1)))
        kind = tag("landuse", "grass") if area else tag("highway", "path")
        lines.append(f'<way id="{i}">{refs}{kind}{tag("name", i % 7)}</way>')
    Path("s.osm").write_text("\n".join([*lines, "</osm>"]))
    return "s.osm"


def write_overture():
    """The geometry comes first, and then structs, maps and lists."""
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    if not gdal.GetDriverByName("Parquet"):
        pytest.skip("this GDAL has no Parquet driver")
    dataset = sample("POINT ({x} {top})")
    features = list(dataset.GetLayer(0))
    shapes = [feature.GetGeometryRef() for feature in features]
    sides = {"xmin": "GetX", "xmax": "GetX", "ymin": "GetY", "ymax": "GetY"}
    columns = {
        "geometry": [bytes(shape.ExportToIsoWkb(ogr.wkbNDR)) for shape in shapes],
        "bbox": [{side: getattr(shape, get)() for side, get in sides.items()} for shape in shapes],
        "names": [{"primary": "a", "rules": [{"value": "b"}]}] * 12,
        "tags": arrow.array([[("a", "b")]] * 12, arrow.map_(arrow.string(), arrow.string())),
        "sources": [[{"dataset": "a"}]] * 12,
        **{name: [feature[name] for feature in features] for name in "kvc"},
    }
    covering = {"bbox": {side: ["bbox", side] for side in sides}}
    column = {"encoding": "WKB", "geometry_types": ["Point"], "covering": covering}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    table = arrow.table(columns).replace_schema_metadata({"geo": json.dumps(geo)})
    parquet.write_table(table, "s.parquet", row_group_size=5)
    return "s.parquet"


def write_interleaved_gml():
    member = (
        "<gml:featureMember><ogr:{0}><ogr:geometryProperty><gml:Point><gml:coordinates>{1},45.51"
        "</gml:coordinates></gml:Point></ogr:geometryProperty><ogr:k>{2}</ogr:k></ogr:{0}>"
        "</gml:featureMember>"
    )
    members = "".join(member.format("ab"[i % 2], 10.01 + i / 14, i) for i in range(13))
    spaces = 'xmlns:ogr="http://ogr.maptools.org/" xmlns:gml="http://www.opengis.net/gml"'
    Path("s.gml").write_text(f"<ogr:FeatureCollection {spaces}>{members}</ogr:FeatureCollection>")
    return "s.gml"
