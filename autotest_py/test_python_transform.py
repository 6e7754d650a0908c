"""gdal_spt.transform against pyproj."""

from concurrent.futures import ThreadPoolExecutor

import gdal_spt
import numpy as np
import pyproj
import pytest
from support import crs


def by_pyproj(x, y, source, target):
    return pyproj.Transformer.from_crs(source, target, always_xy=True).transform(x, y)


def points(west, south, east, north, count=300001):
    random = np.random.default_rng(5)
    return random.uniform(west, east, count), random.uniform(south, north, count)


@pytest.mark.parametrize(
    ("source", "target", "box"),
    [
        (4326, 32617, (-100, -60, -60, 80)),
        (4269, 5070, (-125, 25, -67, 49)),
        (32617, 3857, (3e5, 1e6, 7e5, 6e6)),
        (4326, 27700, (-5, 50, 1, 58)),  # A datum shift, which charts do.
        (4148, 2053, (28, -30, 30, -24)),  # Westings and southings.
    ],
)
def test_equals_pyproj(source, target, box, device):
    x, y = points(*box)
    ours = gdal_spt.transform(x, y, source, target, device)
    np.testing.assert_allclose(ours, by_pyproj(x, y, source, target), rtol=0, atol=5e-8)
    assert np.array_equal(ours, gdal_spt.transform(x, y, source, target, "cpu", threads=1))


def test_one_point_where_proj_does_something_else():
    """NAD83 equals WGS 84 in Kansas, but not in Hawaii."""
    x, y = points(-100, 38, -98, 39)
    x[1234], y[1234] = -157.8, 21.3
    ours = gdal_spt.transform(x, y, 4269, 3857)
    np.testing.assert_allclose(ours, by_pyproj(x, y, 4269, 3857), rtol=0, atol=5e-8)
    assert abs(ours[0][1234] - by_pyproj(-157.8, 21.3, 4326, 3857)[0]) > 0.1


def test_shapes_and_types():
    x, y = (part.reshape(3, 4) for part in points(-82, 30, -80, 40, 12))
    expected = np.array(gdal_spt.transform(x, y, "EPSG:4326", "EPSG:32617"))
    assert expected.shape == (2, 3, 4)
    given = x.T[::2], y.T[::2].astype(">f8"), pyproj.CRS(4326), crs("EPSG:32617")
    assert np.array_equal(gdal_spt.transform(*given), expected.transpose(0, 2, 1)[:, ::2])
    assert gdal_spt.transform(-81, 0, 4326, 32617) == pytest.approx((500000, 0), abs=1e-8)
    assert np.shape(gdal_spt.transform([], [], 4326, 32617)) == (2, 0)
    with pytest.raises(ValueError, match="shape"):
        gdal_spt.transform([1, 2], [1], 4326, 32617)
    with pytest.raises(ValueError, match="nowhere"):
        gdal_spt.transform(1, 2, 4326, "nowhere")


@pytest.mark.parametrize("target", [4326, 32617, 27700])
def test_bad_points_become_nan(target):
    x = np.ma.array([-3, np.nan, np.inf, -3], mask=[0, 0, 0, 1])
    assert (
        np.isnan(gdal_spt.transform(x, [52] * 4, 4326, target)).tolist()
        == [[False, True, True, True]] * 2
    )
    assert np.isnan(gdal_spt.transform([np.nan], [1], 4326, target)).all()


def test_the_one_finite_point_is_transformed():
    x = np.full(100000, np.nan)
    x[77] = -81
    assert gdal_spt.transform(x, np.zeros_like(x), 4326, 32617)[0][77] == pytest.approx(500000)


def test_threads_share_a_pair():
    x, y = points(-5, 50, 1, 58, 30000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: gdal_spt.transform(x, y, 4326, 29903), range(8)))
    for result in results:
        np.testing.assert_allclose(result, by_pyproj(x, y, 4326, 29903), rtol=0, atol=5e-8)


def test_in_place(device):
    both = np.array(points(-82, 30, -80, 40))
    expected = gdal_spt.transform(*both, 4326, 32617)
    gdal_spt.transform(*both, 4326, 32617, device, inplace=True)
    assert np.array_equal(both, expected)


def test_in_place_in_a_file():
    both = np.memmap("points", np.float64, "w+", shape=(2, 10))
    both[0] = -81
    gdal_spt.transform(*both, 4326, 32617, inplace=True)
    assert both[0] == pytest.approx(500000)


def test_what_cannot_be_overwritten_is_refused():
    x, y = points(-82, 30, -80, 40, 10)
    frozen = np.frombuffer(y.tobytes())
    for pair in (x[1:], x[:-1]), (x[::2], y[:5]), (x, y.astype("f4")), (x, frozen), (x, list(y)):
        with pytest.raises(gdal_spt.UsageError, match="inplace"):
            gdal_spt.transform(*pair, 4326, 32617, inplace=True)
    assert np.array_equal((x, y), points(-82, 30, -80, 40, 10))
