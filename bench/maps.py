"""Times gdal_gpu_map and -width. docs/performance.md explains each row.

The data is replicated from the counties given, or generated.
"""

import json
import math
import queue
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from burn import Bench
from cliffs import ONE_CORE
from harness import Command, has_gpu, make_parser, medians, run
from workloads import prepare

SCREEN = 1920, 1080
TILE_SIDE = 256
STREET_ZOOM = 17
BROWSER_CONNECTIONS = 6
ONE_CORE_POINTS = 60_000_000
QGIS_POINTS = 20_000_000
VIEWERS = Path(__file__).with_name("map_viewers.py")
STYLES: dict[str, Command] = {"plain": (), "-by": ("-by", "MTFCC")}

Place = tuple[float, float]  # Shares of the world's width and height, from its north-west corner.


def place_of(longitude: float, latitude: float) -> Place:
    return longitude / 360 + 0.5, 0.5 - math.asinh(math.tan(math.radians(latitude))) / math.tau


def screen_at(place: Place, zoom: int) -> list[str]:
    columns, rows = (
        range(
            max(int(share * 2**zoom - pixels / 2 / TILE_SIDE), 0),
            min(int(share * 2**zoom + pixels / 2 / TILE_SIDE) + 1, 2**zoom),
        )
        for share, pixels in zip(place, SCREEN, strict=True)
    )
    return [f"/tiles/{zoom}/{x}/{y}.png" for y in rows for x in columns]


class Browser:
    """Fetches as a browser does, over a few connections that stay open."""

    def __init__(self, port: int, connections: int = BROWSER_CONNECTIONS) -> None:
        self.idle: queue.SimpleQueue[HTTPConnection] = queue.SimpleQueue()
        for _ in range(connections):
            self.idle.put(HTTPConnection("127.0.0.1", port))
        self.pool = ThreadPoolExecutor(connections)

    def get(self, path: str) -> bytes:
        connection = self.idle.get()
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read()
        finally:
            self.idle.put(connection)
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {body!r}")
        return body

    def seconds_of_each(self, paths: Sequence[str]) -> list[float]:
        def seconds(path: str) -> float:
            began = time.perf_counter()
            self.get(path)
            return time.perf_counter() - began

        return list(self.pool.map(seconds, paths))

    def whole_view(self) -> tuple[Place, int]:
        west, south, east, north = json.loads(self.get("/tilejson.json"))["bounds"]
        (left, top), (right, bottom) = place_of(west, north), place_of(east, south)
        fit = min(SCREEN[0] / (right - left), SCREEN[1] / (bottom - top)) / TILE_SIDE
        return ((left + right) / 2, (top + bottom) / 2), int(math.log2(fit))

    def close(self) -> None:
        self.pool.shutdown()
        while not self.idle.empty():
            self.idle.get().close()


@contextmanager
def serving(source: Path, *flags: object) -> Iterator[tuple[int, int]]:
    """Gives the port and the process id."""
    command = ["gdal_gpu_map", "-q", "-serve", "-port", "0", *map(str, flags), str(source)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            yield urlsplit(address).port or 0, server.pid
        finally:
            server.terminate()


def streets_of(source: Path, count: int) -> list[Place]:
    output = run([sys.executable, VIEWERS, "vertices", source, count]).output
    return [place_of(*vertex) for vertex in json.loads(output)]


def tour_to(street: Place, first_zoom: int) -> Iterator[list[str]]:
    """At each zoom a screen, and then a pan of half a screen."""
    for zoom in range(first_zoom, STREET_ZOOM + 1):
        yield screen_at(street, zoom)
        yield screen_at((street[0] + SCREEN[0] / 2 / TILE_SIDE / 2**zoom, street[1]), zoom)


def visit(source: Path, street: Place, *flags: object) -> dict[str, float]:
    """Starts a server, and asks for the whole view and then for a tour, without a pause."""
    began = time.perf_counter()
    with serving(source, *flags) as (port, _), closing(Browser(port)) as browser:
        centre, zoom = browser.whole_view()
        seen = set(screen_at(centre, zoom))
        browser.seconds_of_each(sorted(seen))
        first_view = time.perf_counter() - began
        seconds = []
        for screen in tour_to(street, zoom + 1):
            seconds += browser.seconds_of_each([path for path in screen if path not in seen])
            seen.update(screen)
    return {
        "first view s": first_view,
        "tiles": len(seconds),
        "median ms": 1000 * statistics.median(seconds),
        "95% ms": 1000 * statistics.quantiles(seconds, n=20)[-1],
        "slowest ms": 1000 * max(seconds),
    }


def tour(bench: Bench) -> None:
    """Each repeat goes to another street."""
    streets = streets_of(bench.full, bench.repeats)
    for style, flags in STYLES.items():
        for device in dict.fromkeys(("auto", bench.gpu, "cpu")):
            visits = [visit(bench.full, street, *flags, "-device", device) for street in streets]
            figures = {key: statistics.median(each[key] for each in visits) for key in visits[0]}
            bench.report.add(f"web map, {style}, {device}", figures)


def map_file(bench: Bench, source: Path, *flags: object) -> Path:
    path = bench.data.folder / "view.sptmap"
    run(["gdal_gpu_map", "-q", "-overwrite", *flags, source, path])
    return path


def views(bench: Bench) -> None:
    for style, flags in STYLES.items():
        path = map_file(bench, bench.full, *flags)
        for device in dict.fromkeys((bench.gpu, "cpu")):
            figures = json.loads(run([sys.executable, VIEWERS, "gdal", path, device]).output)
            bench.report.add(f"1920 x 1080 through GDAL, {style}, {device}", figures)


def pictures(bench: Bench) -> None:
    picture = bench.data.folder / "out.png"
    for style, flags in STYLES.items():
        draw = "gdal_gpu_map", "-q", "-overwrite", *flags, bench.full, picture
        commands: dict[str, Command] = {
            device: [*draw, "-device", device] for device in ("auto", bench.gpu, "cpu")
        }
        bench.compare(f"picture, {style}", commands)


def lines(bench: Bench) -> None:
    """One core. datashader's time is for drawing alone, from arrays in memory."""
    source = bench.data.lines(ONE_CORE_POINTS)
    for crs, width in ("EPSG:4269", 1), ("utm", 1), ("utm", 3):
        flags = "-q", "-device", "cpu", "-t_srs", crs, "-width", f"{width}px"
        ours = *ONE_CORE, "gdal_gpu_map", *flags, source, bench.output
        figures = medians({"ours": bench.seconds_into_new_file(ours)}, bench.repeats)
        theirs = *ONE_CORE, sys.executable, VIEWERS, "datashader", source, bench.output, width
        bench.report.add(f"lines of {width} px, {crs}", figures | json.loads(run(theirs).output))


def width(bench: Bench) -> None:
    source = bench.data.lines(ONE_CORE_POINTS)
    for name, grid in {"1920 x 1080": (), "200 m": ("-t_srs", "utm", "-tr", 200, 200)}.items():
        burn = partial(bench.burn, source, "-device", "cpu", *grid)
        commands = {
            "plain": burn(),
            "3px": burn("-width", "3px"),
            "count": burn("-merge", "count"),
            "count, 3px": burn("-merge", "count", "-width", "3px"),
        }
        measures = {
            key: bench.seconds_into_new_file([*ONE_CORE, *command])
            for key, command in commands.items()
        }
        bench.report.add(f"-width, one core, {name}", medians(measures, bench.repeats))


def qgis(bench: Bench) -> None:
    """Needs Debian's python3-qgis, and a build for the GDAL that it uses."""
    path = map_file(bench, bench.data.lines(QGIS_POINTS))
    command = (
        "taskset",
        "-c",
        "0,1",
        sys.executable,
        VIEWERS,
        "qgis",
        path,
        path.with_suffix(".png"),
    )
    bench.report.add(
        "QGIS", medians({"seconds": lambda: float(run(command).output)}, bench.repeats)
    )


def crowd(bench: Bench) -> None:
    """Thirty clients wander for a minute, some with filters. Any error ends the benchmark."""
    clients, samples, seconds = 30, 6, 60
    streets = streets_of(bench.full, 200)
    queries = [""] * 12 + ["?hide=0", "?filter=LENGTH%3E100"]

    def wander(port: int, end: float, seed: int) -> int:
        chance, count = random.Random(seed), 0
        with closing(Browser(port, 1)) as browser:
            while time.perf_counter() < end:
                screen = screen_at(chance.choice(streets), chance.randint(6, STREET_ZOOM))
                browser.get(chance.choice(screen) + chance.choice(queries))
                count += 1
        return count

    with serving(bench.full, "-by", "MTFCC") as (port, pid), ThreadPoolExecutor(clients) as pool:
        counts = pool.map(partial(wander, port, time.perf_counter() + seconds), range(clients))
        megabytes = []
        for _ in range(samples):
            time.sleep(seconds / samples - 0.1)
            megabytes.append(int(run(["ps", "-o", "rss=", "-p", pid]).output) // 1024)
        bench.report.add("30 clients", {"tiles": sum(counts), "MB, every 10 s": megabytes})


def main() -> None:
    rows = {row.__name__: row for row in (tour, views, pictures, crowd, lines, width, qgis)}
    options, data, report = prepare(make_parser(__doc__, rows))
    bench = Bench(data, report, options.repeats, "gpu" if has_gpu() else "cpu")
    for name in options.rows:
        rows[name](bench)


if __name__ == "__main__":
    main()
