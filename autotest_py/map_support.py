"""Draws and serves maps, and drives a browser."""

import base64
import json
import math
import os
import shlex
import shutil
import signal
import subprocess
import time
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from osgeo import gdal
from support import burn_in_session, read_raster, run, words

HALF_WORLD = math.pi * 6378137


def draw(source, flags=(), device="cpu", output="map.tif", env=None):
    Path(output).unlink(missing_ok=True)
    arguments = [*words(flags), "-device", device, source, output]
    if device == "gpu":
        messages = burn_in_session(["map", *arguments], env or {})
    else:
        messages = run("gdal_gpu_map", *arguments, env=env).stderr
    raster = read_raster(output)
    raster.messages = messages
    return raster


def colour_at(raster, column, row):
    return bytes(raster.cells[:, row, column]).hex()


def cells_of(png):
    path = f"/vsimem/{uuid.uuid4().hex}.png"
    gdal.FileFromMemBuffer(path, png)
    cells = read_raster(path).cells
    gdal.Unlink(path)
    return cells


def tile_at(longitude, latitude, zoom):
    south = 0.5 - math.asinh(math.tan(math.radians(latitude))) / math.tau
    return int((longitude / 360 + 0.5) * 2**zoom), int(south * 2**zoom)


@dataclass
class Server:
    process: subprocess.Popen
    address: str

    def connect(self):
        return HTTPConnection(urlsplit(self.address).netloc, timeout=120)

    def ask(self, path, method="GET", **headers):
        """Returns the status and the body."""
        with closing(self.connect()) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

    def get(self, path):
        status, body = self.ask(path)
        assert status == 200, body
        return body

    def json(self, path):
        return json.loads(self.get(path))


@contextmanager
def serving(source, flags=(), device="cpu", env=None):
    wrapper = shlex.split(os.environ.get("SPT_GPU_WRAPPER", "")) if device == "gpu" else []
    command = ["gdal_gpu_map", "-serve", "-port", 0, "-device", device, *words(flags), source]
    # A sanitizer passes no signal on, so the server itself must tell its process id.
    telling = ["sh", "-c", 'echo $$; exec "$@"', "sh"]
    with subprocess.Popen(
        [*wrapper, *telling, *map(str, command)],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
    ) as process:
        pid = next(int(line) for line in process.stdout if line.strip().isdigit())
        try:
            line = next(line for line in process.stdout if "http://" in line)
            yield Server(process, next(word for word in line.split() if "://" in word))
        finally:
            if process.poll() is None:
                os.kill(pid, signal.SIGTERM)
        report = process.stdout.read()
    assert process.returncode == 0, report


class Page:
    """One tab of Chromium, through the DevTools protocol."""

    def __init__(self, process):
        self.process = process
        self.events = []
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "Chromium has ended"
                text += byte
            message = json.loads(text)
            if "id" in message:
                return message["result"]
            self.events.append(message)

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        return None if "exceptionDetails" in answer else answer["result"].get("value")

    def wait_for(self, script):
        deadline = time.monotonic() + 60
        while not (value := self.value(script)):
            assert time.monotonic() < deadline, script
            time.sleep(0.02)
        return value

    def settle(self):
        """Waits until all tiles have arrived, and have faded in."""
        self.wait_for(
            "tiles._url && !tiles.isLoading() && !map._animatingZoom &&"
            "[...document.querySelectorAll('.leaflet-tile')].every((t) => t.style.opacity == 1)"
        )

    def open(self, address):
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=address)
        self.settle()

    def text_of(self, selector):
        return self.wait_for(f"document.querySelector({selector!r}).textContent")

    def click(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click_on(self, selector):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def enter(self, selector, text):
        self.value(f"document.querySelector({selector!r}).select()")
        self.call("Input.insertText", text=text)
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", text="\r")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def browser(width=900, height=600):
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed")
    flags = "--headless --no-sandbox --disable-gpu --no-proxy-server --disable-dev-shm-usage"
    flags += " --disable-background-networking --user-data-dir=profile --remote-debugging-pipe"
    # It takes commands from descriptor 3, and answers on 4.
    script = f'exec "$0" {flags} --window-size={width},{height} 3<&0 4>&1 >/dev/null 2>&1'
    with subprocess.Popen(
        ["sh", "-c", script, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
