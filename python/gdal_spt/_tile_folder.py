"""The folder of burn_tiles: whose it is, which tiles are finished, and the VRT over them."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from xml.etree import ElementTree

from ._errors import UsageError
from ._jobs import Window

_MANIFEST = "job.json"
_UNFINISHED = ".partial"
_MOSAIC = "mosaic.vrt"
_OURS = re.compile(r"(r\d+_c\d+\.tif|mosaic\.vrt)(\.aux\.xml|\.ovr)?")


def tile_name(row: int, column: int) -> str:
    return f"r{row:04}_c{column:04}.tif"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class TileFolder:
    def __init__(self, path: Path, identity: str) -> None:
        self.path = path
        self._identity = identity
        self._staging = path / _UNFINISHED / identity

    def would_delete(self, name: object) -> bool:
        if not isinstance(name, str | os.PathLike):
            return False
        file = Path(os.path.realpath(name))
        return file.parent == self.path.resolve() and _OURS.fullmatch(file.name) is not None

    def publish(self, name: str, write: Callable[[Path], object]) -> Path:
        """A file under its final name counts as finished, so it is synced before it gets there.
        Each attempt has its own place: a worker that was given up for dead may still be writing."""
        attempt = self._staging / uuid.uuid4().hex
        attempt.mkdir()
        try:
            write(attempt / name)
            for file in sorted(attempt.iterdir(), key=lambda file: file.name == name):
                _sync(file)
                file.replace(self.path / file.name)
        finally:
            shutil.rmtree(attempt, ignore_errors=True)
        return self.path / name

    def _owner(self) -> object:
        try:
            return json.loads((self.path / _MANIFEST).read_bytes())["job"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _finished(self) -> set[str]:
        return {name for name in os.listdir(self.path) if _OURS.fullmatch(name)}

    def _refuse_unless_free(self, overwrite: bool) -> None:
        owner = self._owner()
        is_foreign = owner is None and (self.path / _MANIFEST).exists()
        if is_foreign or (owner != self._identity and self._finished() and not overwrite):
            raise UsageError(
                f"{self.path} holds files of another job: its source, options or tile size differ, "
                f"or the source has changed. See {_MANIFEST} there. Choose another folder"
                + ("" if is_foreign else ", or give overwrite=True to delete its tiles")
            )

    def claim(self, description: dict[str, object], overwrite: bool) -> set[str]:
        """Returns the names of the files that this job has finished."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._refuse_unless_free(overwrite)
        self._staging.mkdir(parents=True, exist_ok=True)
        if self._owner() == self._identity and not overwrite:
            return self._finished()
        # Tasks of a cancelled job run on. Without their staging folder they cannot deliver.
        for other in set(self._staging.parent.iterdir()) - {self._staging}:
            shutil.rmtree(other.rename(other.with_name(uuid.uuid4().hex)), ignore_errors=True)
        # Any that has just delivered makes this a refusal after all.
        self._refuse_unless_free(overwrite)
        for name in sorted(self._finished()):  # The mosaic goes first.
            (self.path / name).unlink()
        _sync(self.path)
        text = json.dumps({"job": self._identity, **description}, indent=1) + "\n"
        self.publish(_MANIFEST, lambda path: path.write_text(text))
        _sync(self.path)
        return set()

    def finish(self, empty_vrt: str, tiles: Iterable[tuple[str, Window]]) -> Path:
        """Writes the mosaic, without opening a tile."""
        root = ElementTree.fromstring(empty_vrt)
        for name, window in tiles:
            size = {"xSize": str(window.width), "ySize": str(window.height)}
            for band in root.iter("VRTRasterBand"):
                source = ElementTree.SubElement(band, "SimpleSource")
                ElementTree.SubElement(source, "SourceFilename", relativeToVRT="1").text = name
                ElementTree.SubElement(source, "SourceBand").text = band.get("band")
                ElementTree.SubElement(source, "SrcRect", size, xOff="0", yOff="0")
                place = {"xOff": str(window.x), "yOff": str(window.y)}
                ElementTree.SubElement(source, "DstRect", size | place)
        ElementTree.indent(root)
        text = ElementTree.tostring(root, encoding="unicode") + "\n"
        mosaic = self.publish(_MOSAIC, lambda path: path.write_text(text, "utf-8"))
        shutil.rmtree(self._staging.parent, ignore_errors=True)
        return mosaic
