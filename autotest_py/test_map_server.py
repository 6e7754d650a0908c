"""gdal_gpu_map -serve: its tiles, its limits and its page."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from map_support import HALF_WORLD, browser, cells_of, draw, serving, tile_at
from osgeo import gdal, ogr
from support import assert_same_cells, refusal, write_source

MARKUP = "<img src=x onerror=\"document.title='run'\">&amp; é"
STYLE = ["-by", "kind", "-color", "road=#ff0000", "-color", f"{MARKUP}=#0000ff", "-width", "5px"]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    features = [
        "LINESTRING (9.99 50, 10.01 50)",
        "LINESTRING (9.995 49.995, 9.995 50.005)",
        "POLYGON ((10.002 50.002, 10.006 50.002, 10.006 50.005, 10.002 50.005, 10.002 50.002))",
    ]
    fields = {
        "kind": (ogr.OFTString, [MARKUP, "road", "road"]),
        "n": (ogr.OFTInteger, [1, 2, None]),
    }
    return write_source(tmp_path_factory.mktemp("town") / "town.spt", features, "EPSG:4326", fields)


@pytest.fixture(scope="module")
def server(town):
    with serving(town, STYLE) as started:
        yield started


def mosaic(server, zoom, left, top, suffix=".png"):
    paths = [f"/tiles/{zoom}/{left + x}/{top + y}{suffix}" for y in (0, 1) for x in (0, 1)]
    with ThreadPoolExecutor(4) as pool:
        tiles = [cells_of(png) for png in pool.map(server.get, paths)]
    return np.block([tiles[:2], tiles[2:]])


def grid_of_mosaic(zoom, left, top):
    side = 2 * HALF_WORLD / 2**zoom
    west, north = left * side - HALF_WORLD, HALF_WORLD - top * side
    extent = west, north - 2 * side, west + 2 * side, north
    return ["-t_srs", "EPSG:3857", "-te", *extent, "-ts", 512, 512]


def first_vertex(source):
    dataset = gdal.OpenEx(str(source))
    feature = dataset.GetLayer(0).GetNextFeature()
    return feature.GetGeometryRef().GetPoint_2D(0)


@pytest.mark.parametrize(
    ("style", "resident_bytes"),
    [([], "1e12"), (["-by", "MTFCC", "-width", "2px"], "1e12"), (["-a", "LENGTH"], "3e6")],
)
def test_tiles_put_together_are_one_picture(nation, style, resident_bytes, device):
    with serving(nation, style, device, {"SPT_GPU_RESIDENT_BYTES": resident_bytes}) as server:
        for zoom in 2, 4, 9, 15:
            corner = tile_at(*first_vertex(nation), zoom)
            expected = draw(nation, style + grid_of_mosaic(zoom, *corner)).cells
            assert len(np.unique(expected)) > 20
            assert_same_cells(mosaic(server, zoom, *corner), expected)


def test_polygons_filters_and_hidden_classes_in_tiles(town, device):
    with serving(town, STYLE, device) as server:
        for zoom in 13, 14:
            corner = tile_at(9.995, 50.005, zoom)
            for query, where in ("", "1=1"), ("?hide=0", "kind='road'"), ("?filter=n%3D1", "n=1"):
                expected = draw(town, [*STYLE, "-where", where, *grid_of_mosaic(zoom, *corner)])
                assert_same_cells(mosaic(server, zoom, *corner, f".png{query}"), expected.cells)


def test_a_double_tile_has_lines_twice_as_wide(server, town):
    left, top = tile_at(10, 50, 14)
    expected = draw(town, [*STYLE, "-width", "10px", *grid_of_mosaic(15, 2 * left, 2 * top)])
    assert_same_cells(cells_of(server.get(f"/tiles/14/{left}/{top}@2x.png")), expected.cells)


def test_tilejson_and_features(server):
    about = server.json("/tilejson.json")
    assert about["tiles"] == [server.address + "tiles/{z}/{x}/{y}.png"]
    assert about["bounds"] == pytest.approx([9.99, 49.995, 10.01, 50.005], abs=0.001)
    assert server.json("/tilejson.json?filter=n%2B1%3D2")["tiles"][0].count("n%2B1") == 1

    def attributes(query):
        found = server.json(f"/features.json?zoom=15&{query}")["features"]
        return [feature["attributes"] for feature in found]

    assert attributes("lon=10.004&lat=50.0001") == [[["kind", MARKUP], ["n", "1"]]]
    assert attributes("lon=10.004&lat=50.003") == [[["kind", "road"], ["n"]]]
    assert attributes("lon=10.004&lat=50.001") == attributes("lon=10&lat=50&hide=0") == []


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/town.spt", 404, "no such page"),
        ("/../town.spt", 404, "no such page"),
        ("/tiles/21/0/0.png", 404, "up to 20"),
        ("/tiles/1/2/0.png", 404, "below 2^z"),
        ("/tiles/1/0/0@9x.png", 404, "@2x"),
        ("/tiles/0/0/0.png?hide=2", 400, "from 0 to 1"),
        ("/tiles/0/0/0.png?filter=knid%3D1", 400, "knid"),
        ("/tiles/0/0/0.png?filter=" + "(" * 900 + "n", 400, "SQL"),
        ("/tiles/0/0/0.png?filter=" + "x" * 2001, 400, "limit of 2000"),
        ("/features.json?lon=nan&lat=0&zoom=1", 400, "lon must be"),
    ],
    ids=lambda value: str(value)[:32],
)
def test_bad_requests_are_refused(server, path, status, message):
    answer = server.ask(path)
    assert answer[0] == status and message in answer[1].decode()


def test_only_its_own_host_and_get_are_served(server):
    assert urlsplit(server.address).hostname == "127.0.0.1"
    for host in "other.invalid", "localhost.other.invalid", "localhost:1@other.invalid", "":
        assert server.ask("/", Host=host)[0] == 403
    assert server.ask("/", Host="localhost:9000")[0] == 200
    assert server.ask("/", "POST")[0] == 405


def test_a_port_that_is_taken_is_named(server, town):
    port = urlsplit(server.address).port
    assert f"port {port}" in refusal("gdal_gpu_map", "-serve", "-port", port, town)


def test_thirty_clients_get_the_same_tiles(nation, device):
    corners = {zoom: tile_at(*first_vertex(nation), zoom) for zoom in range(5, 15)}
    paths = [
        f"/tiles/{zoom}/{x}/{y}.png?filter={quote(f'LENGTH > {least}')}"
        for zoom, (x, y) in corners.items()
        for least in range(6)
    ]
    with serving(nation) as server:
        expected = [server.get(path) for path in paths]
    with serving(nation, device=device) as server, ThreadPoolExecutor(30) as pool:
        assert list(pool.map(server.get, paths)) == expected


def test_dropped_requests_cost_little_and_ctrl_c_ends_it(nation):
    with serving(nation, "-threads 1 -width 40px") as server:

        def ticks():
            return int(Path(f"/proc/{server.process.pid}/stat").read_text().split()[13])

        for number in range(20):
            with closing(server.connect()) as connection:
                connection.request("GET", f"/tiles/0/0/0@2x.png?filter=LENGTH>{number}")
        server.get("/tiles/0/0/0@2x.png?filter=LENGTH>20")
        with_dropped = ticks()
        server.get("/tiles/0/0/0@2x.png?filter=LENGTH>21")
        assert with_dropped < 10 * (ticks() - with_dropped)
        with closing(server.connect()) as connection:
            connection.request("GET", "/tiles/0/0/0.png")
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(30) == 0


def test_the_page(server):
    def shown():
        page.settle()
        cells = cells_of(page.screenshot())[:3, :, :600].reshape(3, -1).T
        colours = {"red": (255, 0, 0), "blue": (0, 0, 255)}
        return {name for name, rgb in colours.items() if (cells == rgb).all(1).sum() > 200}

    with browser() as page:
        page.open(server.address)
        assert shown() == {"red", "blue"} and MARKUP in page.text_of("#legend")
        zoom = page.value("map.getZoom()")
        page.click_on(".leaflet-control-zoom-out")
        page.wait_for(f"location.hash.startsWith('#{zoom - 1}/50.0')")

        page.open(f"{server.address}#15/50/10")
        page.click(*page.value("[innerWidth / 2, innerHeight / 2]"))
        assert page.text_of(".leaflet-popup td") == MARKUP

        page.click_on("#legend input")
        assert shown() == {"red"}
        page.open(page.value("location.href"))
        assert shown() == {"red"} and page.value("location.hash").endswith("&hide=0")
        page.click_on("#legend input")

        page.enter("#filter", "n = 1")
        page.wait_for("location.hash.includes('filter')")
        assert shown() == {"blue"}
        page.enter("#filter", '"<b>" = 1')
        assert "<b>" in page.text_of("#message") and shown() == {"blue"}
        assert page.value("document.title") == "town.spt"

    assert [event for event in page.events if event["method"] == "Runtime.exceptionThrown"] == []
    sent = [event for event in page.events if event["method"] == "Network.requestWillBeSent"]
    urls = [event["params"]["request"]["url"] for event in sent]
    assert urls and all(url.startswith((server.address, "data:")) for url in urls)
