import numpy as np
import pytest
from scipy.optimize import rosen

from bench.learn.pso import minimize


def bowl(point):
    return float(((point - [1, -2]) ** 2).sum())


def search(cost=bowl, seed=0, **options):
    return minimize(cost, [-5, -5], [5, 5], np.random.default_rng(seed), **options)


@pytest.mark.parametrize("seed", range(3))
def test_finds_the_bottom_of_rosenbrocks_valley(seed):
    best = search(rosen, seed, particles=20, iterations=200)
    assert best.position == pytest.approx([1, 1], abs=0.05)
    assert best.cost == rosen(best.position) == best.history[-1]
    assert list(best.history) == sorted(best.history, reverse=True)


def test_stays_in_the_box_and_finds_an_optimum_on_its_wall():
    seen = []
    best = search(lambda point: seen.append(point) or point.sum())
    assert np.abs(seen).max() <= 5 and best.position == pytest.approx([-5, -5])


def test_a_grid_evaluates_no_point_twice():
    seen = []
    best = search(lambda point: seen.append(tuple(point)) or bowl(point), resolution=0.5)
    assert best.position.tolist() == [1, -2]
    assert best.evaluations == len(seen) == len(set(seen)) < search().evaluations / 2


def test_stops_at_the_floor_or_when_it_stalls():
    assert search(lambda point: 0.0, floor=0).evaluations == 1
    assert len(search(lambda point: 1.0, patience=3).history) == 4


def test_nan_never_wins_and_a_seed_repeats():
    first, second = (search(lambda point: np.nan if point[0] < 0 else bowl(point)) for _ in range(2))
    assert first.cost < 0.1 and first.history == second.history
