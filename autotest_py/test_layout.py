"""The rules of docs/architecture.md on which folder may use which."""

import re
import shutil
from pathlib import Path

import pytest
from support import run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("core", r"(cuda|driver|lib|apps)/|(gdal|ogr|cpl|cuda)\w*\.h|proj\.h"),
        ("cuda/runtime", r"(core|cuda)/(burn|change|fill|project|source)/"),
        ("driver", r"(cuda|apps)/|lib/(?!gdal/guard\.h)"),
        ("lib", r"(apps|python)/"),
    ],
)
def test_includes_point_one_way(folder, forbidden):
    files = [f for f in (ROOT / folder).rglob("*") if f.suffix in (".h", ".cpp", ".cu", ".cuh")]
    assert files
    assert [f for f in files if re.search(f'#include ["<]({forbidden})', f.read_text())] == []


@pytest.mark.parametrize(
    ("tool", "own", "others"),
    [
        ("gdal_gpu_burn", "burn", ["change", "fill"]),
        ("gdal_gpu_map", "burn", ["change", "fill"]),
        ("gdal_gpu_change", "change", ["burn", "fill"]),
        ("gdal_gpu_fill", "fill", ["burn", "change"]),
    ],
)
def test_a_tool_links_no_other_job(tool, own, others):
    symbols = run("nm", "--demangle", shutil.which(tool)).stdout
    # Without CUDA, one file stands in for every job's kernels, and its parameters name their types.
    namespaces = set(re.findall(r"^\w+ \w spt::(\w+)::", symbols, re.M))
    assert namespaces & {own, *others} == {own}
