"""gdal_spt.StreamingCCA, against statsmodels."""

import copy

import numpy as np
import pytest
from change_support import statsmodels_correlations, weighted_cca
from gdal_spt import StreamingCCA, UsageError


def streams(count, p, q, seed=1):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(count, 3))
    return [factors @ random.normal(size=(3, n)) + random.normal(size=(count, n)) for n in (p, q)]


def fed(x, y, window=None, weights=None, **options):
    stream = StreamingCCA(x.shape[1], y.shape[1], window, **{"device": "cpu", **options})
    stream.update(x, y, weights)
    return stream


def assert_exact(stream, x, y):
    assert stream.correlations == pytest.approx(statsmodels_correlations(x, y), abs=1e-9)


def test_no_drift_after_a_million_updates(device):
    x, y = streams(1_003_000, 4, 6)
    x[:, 0] += np.linspace(0, 1e6, len(x))  # A mean wanders far, and the spread dies away.
    y *= np.geomspace(1e8, 1e-4, len(y))[:, None]
    stream = StreamingCCA(4, 6, 2048, device=device)
    for end in range(1000, len(x) + 1, 1000):
        stream.update(x[end - 1000 : end], y[end - 1000 : end])
        if end % 59_000 == 0:
            assert_exact(stream, x[end - 2048 : end], y[end - 2048 : end])
    assert (stream.samples, stream.solves) == (2048, 17)


def test_the_papers_size(device):
    x, y = streams(4700, 256, 512)
    stream = fed(x, y, 2048, device=device, threads=3)
    assert_exact(stream, x[-2048:], y[-2048:])
    if device == "gpu":
        assert (stream.solve().y_vectors == fed(x, y, 2048, threads=1).solve().y_vectors).all()


@pytest.mark.parametrize("spike", [1e5, 1e12, 1e200])
@pytest.mark.parametrize("place", [0, 7])
def test_a_spike_leaves_no_trace(spike, place, device):
    x, y = streams(60, 2, 3)
    x[place, 0] = spike
    assert_exact(fed(x, y, 50, device=device), x[10:], y[10:])


@pytest.mark.parametrize(("p", "q"), [(1, 1), (31, 32), (40, 24), (70, 59)])
def test_one_at_a_time_gives_the_same_bits(p, q, device):
    x, y = streams(500, p, q)
    stream = StreamingCCA(p, q, 210, device=device)
    for sample in zip(x, y, strict=True):
        stream.update(*sample)
    ours, whole = stream.solve(), fed(x, y, 210).solve()
    assert all((vars(ours)[name] == value).all() for name, value in vars(whole).items())
    u, v = (x[-210:] - ours.x_mean) @ ours.x_vectors.T, (y[-210:] - ours.y_mean) @ ours.y_vectors.T
    for a, b, expected in (u, u, 1), (v, v, 1), (u, v, ours.correlations):
        np.testing.assert_allclose(a.T @ b / 210, np.eye(ours.rank) * expected, atol=1e-10)
    assert (np.corrcoef(u.T, x[-210:].T)[: ours.rank, ours.rank :].sum(1) > 0).all()


@pytest.mark.parametrize("window", [None, 3000])
def test_weights_and_missing_samples(window, device):
    x, y = streams(10_000, 3, 2)
    weights = np.random.default_rng(2).random(len(x))
    x[0], weights[0] = 1e7, 1e-20
    x[::7, 1][1:], y[5::11, 0], weights[9::13] = np.nan, np.inf, 0
    stream = fed(x, np.ma.masked_invalid(y), window, weights, device=device)
    kept = np.isfinite(np.column_stack([x, y])).all(1) & (weights > 0)
    kept[: -(window or len(x))] = False
    expected = weighted_cca(x[kept], y[kept], weights[kept])[0]
    assert stream.correlations == pytest.approx(expected, abs=1e-11)
    assert stream.samples == kept.sum()


def test_the_rank_follows_the_window():
    x, y = streams(330, 3, 3)
    x[100:, 0] = 0.1
    y[:, 2] = y[:, 0] - 2 * y[:, 1]
    x[100:, 1] = x[100:, 2]
    stream = fed(x[:200], y[:200], 200)
    assert stream.solve().rank == 2
    stream.update(x[200:], y[200:])
    assert_exact(stream, x[130:, 2:], y[130:, :2])


def test_correlations_of_one_and_zero():
    signs = np.array([[(-1.0) ** (n >> bit) for bit in range(4)] for n in range(16)])
    solution = fed(signs[:, :3], signs[:, [0, 3]] @ [[1, 1], [1, -1]]).solve()
    assert solution.correlations == pytest.approx([1, 0], abs=1e-15)


def test_a_solution_stands_until_the_threshold_is_passed():
    x, y = streams(3000, 2, 2)
    y[2000:] = streams(1000, 2, 2, seed=2)[1]
    stream = fed(x[:1000], y[:1000], 1000, threshold=0.25)
    last, solved_for, solves = stream.correlations, np.cov(x[:1000].T, y[:1000].T), 1
    for end in range(1020, 3001, 20):
        stream.update(x[end - 20 : end], y[end - 20 : end])
        rows = slice(end - 1000, end)
        now, spreads = np.cov(x[rows].T, y[rows].T), np.sqrt(solved_for.diagonal())
        if np.abs((now - solved_for) / np.outer(spreads, spreads)).max() > 0.25:
            assert_exact(stream, x[rows], y[rows])
            last, solved_for, solves = stream.correlations, now, solves + 1
        assert (stream.correlations == last).all() and stream.solves == solves
    assert 2 < solves < 20
    stream.solve(force=True)
    assert_exact(stream, x[-1000:], y[-1000:])


def test_sampling_is_seeded_and_exact_in_its_subspace():
    x, y = streams(600, 40, 60)
    exact = fed(x, y).correlations
    ours = fed(x, y, sample=12, seed=5).solve()
    assert ours.rank == 12 and (ours.correlations <= exact[:12] + 1e-12).all()
    assert (ours.correlations[:3] > 0.98 * exact[:3]).all()
    variates = x @ ours.x_vectors.T, y @ ours.y_vectors.T
    assert ours.correlations == pytest.approx(statsmodels_correlations(*variates), abs=1e-12)
    assert (fed(x, y, sample=12, seed=5).correlations == ours.correlations).all()
    assert (fed(x, y, sample=12, seed=6).correlations != ours.correlations).all()
    assert (fed(x, y, sample=60).correlations == exact).all()


def test_sampling_follows_the_squared_norms():
    signs = np.array([[(-1.0) ** (n >> bit) for bit in range(4)] for n in range(16)])
    x = signs[:, :2]
    y = x * [0.8, 0.4] + signs[:, 2:] * np.sqrt([0.36, 0.84])
    # Both the row and the column are the first with probability 0.8 * 0.8.
    firsts = [fed(x, y, sample=1, seed=seed).correlations[0] > 0.7 for seed in range(400)]
    assert np.mean(firsts) == pytest.approx(0.64, abs=0.07)


def test_wrong_use_changes_nothing():
    x, y = streams(20, 2, 3)
    stream = fed(x[:5], y[:5])
    wrong = {
        "5 valid samples, and needs 6": stream.solve,
        "Give a row of 2": lambda: stream.update(y, y),
        "Give a y for each x": lambda: stream.update(x, y[1:]),
        "Give one for each sample": lambda: stream.update(x, y, [1]),
        "Weight 1 is -1": lambda: stream.update(x[:2], y[:2], [1, -1]),
        "too large to square": fed(x * 1e200, y).solve,
        "from 1 to 8192 variables": lambda: StreamingCCA(0, 3),
        "too many": lambda: StreamingCCA(2**32 + 1, 3),
        "is too short": lambda: StreamingCCA(2, 3, 5),
        "Shorten -window": lambda: StreamingCCA(5000, 5000, 2**31 - 1),
        "-threshold needs": lambda: StreamingCCA(2, 3, threshold=-1),
    }
    for cause, work in wrong.items():
        with pytest.raises(UsageError, match=cause):
            work()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(stream)
    stream.update(x[5:], y[5:])
    assert_exact(stream, x, y)


def test_a_solution_that_stands_has_the_current_means():
    x, y = np.random.default_rng(1).normal(size=(2, 500, 3))
    stream = StreamingCCA(3, 3, 500, threshold=0.1)
    for shift in 0, 100:
        stream.update(x + shift, y)
        assert stream.solve().x_mean == pytest.approx(x.mean(0) + shift)
    assert stream.solves == 1
