"""gdal_spt.transform on arrays that lie on the GPU, against the same call in host memory."""

import ctypes

import gdal_spt
import numpy as np
import pytest
from gdal_spt._calls import calling
from gdal_spt._library import library
from gdal_spt._transform import _transformer

pytestmark = pytest.mark.gpu


@pytest.fixture(params=["cupy", "torch"])
def package(request, gpu):
    return pytest.importorskip(request.param)


def to_gpu(package, values):
    return package.asarray(values, **({"device": "cuda"} if package.__name__ == "torch" else {}))


def to_host(values):
    return values.get() if hasattr(values, "get") else values.cpu().numpy()


def points(west, south, east, north, count=300001):
    random = np.random.default_rng(5)
    x, y = random.uniform(west, east, count), random.uniform(south, north, count)
    x[::1000], y[7::1000] = np.nan, np.inf
    return x, y


def assert_same(ours, theirs):
    assert np.array_equal([to_host(part) for part in ours], theirs, equal_nan=True)


@pytest.mark.parametrize("where", ["auto", "cpu"])
@pytest.mark.parametrize(
    ("source", "target", "box"),
    [
        (4326, 32617, (-100, -60, -60, 95)),
        (4269, 5070, (-125, 25, -67, 49)),
        (32617, 3857, (3e5, 1e6, 7e5, 6e6)),
        (4326, 27700, (-5, 50, 1, 58)),  # By charts, with many points between them.
        (4326, 8857, (-181, -91, 181, 91)),
        (4269, 26715, (-110, 25, -80, 50)),
        (4326, 4326, (-5, 50, 1, 58)),
    ],
)
def test_the_same_bits_as_in_host_memory(source, target, box, where, package):
    x, y = points(*box)
    given = to_gpu(package, x), to_gpu(package, y)
    ours = gdal_spt.transform(*given, source, target, where)
    assert type(ours[0]) is type(given[0])
    assert ours[0].device == given[0].device
    assert_same(ours, gdal_spt.transform(x, y, source, target))
    assert_same(given, (x, y))
    gdal_spt.transform(*given, source, target, where, inplace=True)
    assert_same(given, [to_host(part) for part in ours])


@pytest.mark.parametrize("index", [1, 262145, 4999999])
def test_one_point_where_proj_does_something_else(index, package):
    x, y = points(-100, 38, -98, 39, 5000000)
    x[index], y[index] = -157.8, 21.3
    ours = gdal_spt.transform(to_gpu(package, x), to_gpu(package, y), 4269, 3857)
    assert_same(ours, gdal_spt.transform(x, y, 4269, 3857))


def test_shapes_and_types(package):
    x, y = (part.reshape(3, 4).astype("f4") for part in points(-82, 30, -80, 40, 12))
    on_gpu = to_gpu(package, x), to_gpu(package, y)
    for part in (lambda a: a.T[::2]), (lambda a: a[1, 1]), (lambda a: a[:0]):
        ours = gdal_spt.transform(*map(part, on_gpu), 4326, 32617)
        assert_same(ours, gdal_spt.transform(part(x), part(y), 4326, 32617))
    with pytest.raises(gdal_spt.UsageError, match="shape"):
        gdal_spt.transform(on_gpu[0], on_gpu[1][1:], 4326, 32617)
    with pytest.raises(gdal_spt.UsageError, match="same memory"):
        gdal_spt.transform(on_gpu[0], y, 4326, 32617)
    with pytest.raises(TypeError, match="complex"):
        gdal_spt.transform(on_gpu[0] * 1j, on_gpu[1], 4326, 32617)


def test_it_waits_for_the_callers_stream(gpu):
    torch = pytest.importorskip("torch")
    x, y = (torch.zeros(1000, dtype=torch.float64, device="cuda") for _ in range(2))
    gdal_spt.transform(x, y, 4326, 32617)
    x -= 1  # Loading a kernel would wait for the GPU.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)  # Clock cycles.
        x -= 80
        east, _ = gdal_spt.transform(x, y, 4326, 32617)
    assert to_host(east) == pytest.approx(500000)


def test_a_gradient_cannot_use_what_was_overwritten(gpu):
    torch = pytest.importorskip("torch")
    x, y, weights = (torch.ones(9, dtype=torch.float64, device="cuda") for _ in range(3))
    loss = (weights.requires_grad_() * x).sum()
    gdal_spt.transform(x, y, 4326, 32631, inplace=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_host_memory_is_refused_before_a_kernel_meets_it(gpu):
    values = (ctypes.c_double * 4)()
    handle = _transformer(("-s_srs", "EPSG:4326", "-t_srs", "EPSG:32617")).handle
    with pytest.raises(gdal_spt.UsageError, match="not in the GPU's memory"), calling() as call:
        call.checked(library.SPTTransformOnGPU(handle, 4, *[values] * 4, None, *call.progress) == 0)
