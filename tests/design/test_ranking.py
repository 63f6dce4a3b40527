import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import spearmanr
from sklearn.decomposition import PCA, KernelPCA
from sklearn.preprocessing import minmax_scale

from bench.core.errors import InputError
from bench.core.jsontext import dumps
from bench.design.kernel_study import inverted_share
from bench.design.pareto import dense_ranks, pareto_front
from bench.design.rankers import RANKERS
from bench.design.ranking import rank_rows
from bench.design.ranking_exhibits import ranking_sections
from bench.design.settings import RankingSettings
from bench.learn.kernels import gaussian, scatter_ratio, similarity
from bench.learn.pca import standardize

METHODS = list(RANKERS.all())
shapes = st.tuples(st.integers(2, 9), st.integers(1, 6))
# Few distinct values make the hard cases: ties, duplicates, constant columns and repeated eigenvalues.
coarse = arrays(float, shapes, elements=st.integers(0, 3))
fine = st.builds(
    lambda shape, seed: np.random.default_rng(seed).normal(size=shape), shapes, st.integers(0, 999)
)
tables = coarse | fine


def ranked(values, replicates=None, **options):
    names = [f"r{row}" for row in range(len(values))]
    columns = [f"c{column}" for column in range(len(values[0]))]
    return rank_rows(names, columns, values, RankingSettings(**{"resamples": 0, **options}), replicates)


def by_row(ranking, field="rank"):
    return np.array([getattr(row, field) for row in sorted(ranking.rows, key=lambda row: row.index)])


def dominates(values):
    return (values[:, None] >= values).all(axis=2) & (values[:, None] > values).any(axis=2)


def correlated(rows, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))


@pytest.mark.acceptance
def test_table_4_has_its_eigenvalues_and_first_eigenvector():
    upper = [0.1417, 0.306, 0.2904, 0.062, 0.1884, 0.7726, 0.6933, 0.1476, 0.1348]
    upper += [0.6827, 0.0975, 0.1746, 0.0822, 0.2113, 0.0824]
    correlation = np.zeros((6, 6))
    correlation[np.triu_indices(6, 1)] = upper
    correlation += correlation.T + np.eye(6)
    white = np.linalg.qr(standardize(np.random.default_rng(0).normal(size=(121, 6))))[0]
    fit = ranked(white @ np.linalg.cholesky(correlation).T, method="pca").fit
    np.testing.assert_allclose(
        6 * fit.contributions, [2.6487, 1.0384, 0.9694, 0.8083, 0.3318, 0.2034], atol=1e-4
    )
    np.testing.assert_allclose(
        fit.loadings[:, 0], [0.2698, 0.5325, 0.5493, 0.5318, 0.1272, 0.2071], atol=1e-4
    )


@pytest.mark.acceptance
def test_the_grey_example():
    ranking = ranked([(100, 20, 5, 4), (150, 30, 4, 2), (120, 40, 8, 3)], method="grey-pca", costs=["c3"])
    np.testing.assert_allclose(4 * ranking.fit.contributions, [2.9958, 0.7056, 0.2433, 0.0553], atol=1e-4)
    np.testing.assert_allclose(ranking.scores, [0.1131, 0.8441, 1.1723], atol=1e-4)
    assert ranking.negative_loadings == ["c0", "c3"]
    assert [lag["column"] for lag in ranking.improvements] == ["c0", "c3"]


def test_linear_methods_agree_with_scikit_learn():
    values = correlated(40)
    reference = PCA().fit(standardize(values))
    scores = reference.transform(standardize(values)) * np.sign(reference.components_.sum(axis=1))
    used = np.searchsorted(reference.explained_variance_ratio_.cumsum(), 0.85) + 1
    assert used > 1
    np.testing.assert_allclose(ranked(values, method="pca").scores, scores[:, 0], atol=1e-9)
    np.testing.assert_allclose(ranked(values).scores, scores[:, 0], atol=1e-9)
    blended = np.average(scores[:, :used], axis=1, weights=reference.explained_variance_[:used])
    np.testing.assert_allclose(ranked(values, method="pca-weighted").scores, blended, atol=1e-9)


@pytest.mark.acceptance
@pytest.mark.parametrize("rows", [30, 400])
@pytest.mark.parametrize("kernel", ["polynomial", "gaussian", "sigmoid"])
def test_kernel_pca_agrees_with_scikit_learn(kernel, rows):
    values = correlated(rows)
    ranking = ranked(values, method=f"kpca-{kernel}")
    parameter = ranking.fit.parameter
    features, options = {
        "polynomial": lambda: (minmax_scale(values), {"kernel": "poly", "degree": parameter, "gamma": 1}),
        "gaussian": lambda: (standardize(values), {"kernel": "rbf", "gamma": 0.5 / parameter**2}),
        "sigmoid": lambda: (standardize(values), {"kernel": "sigmoid", "gamma": 1, "coef0": parameter}),
    }[kernel]()
    theirs = KernelPCA(1, eigen_solver="dense", **options).fit_transform(features)[:, 0]
    theirs *= np.sign(theirs @ standardize(values).mean(axis=1))
    np.testing.assert_allclose(ranking.scores, theirs, atol=1e-7 * np.ptp(theirs))


def test_the_similarity_kernel_is_not_positive_semi_definite():
    eigenvalues = np.linalg.eigvalsh(similarity(np.array([[1.0, 0], [0, 1], [1, 1]]), 60))
    np.testing.assert_allclose(eigenvalues, [-0.391, 1, 2.391], atol=1e-3)
    assert similarity(np.zeros((2, 2)), 60).tolist() == [[1, 1], [1, 1]]


def test_the_similarity_kernels_default_scaling_respects_dominance_where_z_scores_do_not():
    values = correlated(100)
    assert inverted_share(values, ranked(values, method="kpca-similarity").scores) < 0.01
    published = ranked(values, method="kpca-similarity", scaling="z-score", parameter=60)
    assert inverted_share(values, published.scores) > 0.15


@pytest.mark.parametrize("kernel", ["polynomial", "sigmoid"])
def test_the_swarm_finds_the_best_contribution_rate(kernel):
    values, method = correlated(40), f"kpca-{kernel}"
    grid = range(1, 31) if kernel == "polynomial" else np.linspace(-3, 3, 25).tolist()
    best = max(ranked(values, method=method, parameter=value).fit.contributions[0] for value in grid)
    assert ranked(values, method=method).fit.contributions[0] > best - 2e-3


def test_labelled_groups_tune_the_kernel_to_part_them():
    angle = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    values, inner, outer = np.vstack([0.2 * ring, 2 * ring]), np.arange(20), np.arange(20, 40)
    groups = ([f"r{row}" for row in inner], [f"r{row}" for row in outer])
    width = ranked(values, method="kpca-gaussian", groups=groups).fit.parameter
    ratios = [
        scatter_ratio(gaussian(standardize(values), each), inner, outer) for each in np.geomspace(0.3, 30)
    ]
    assert scatter_ratio(gaussian(standardize(values), width), inner, outer) < 1.01 * min(ratios)
    assert width < 2 < ranked(values, method="kpca-gaussian").fit.parameter


def test_the_scatter_ratio_of_a_linear_kernel_is_the_plain_one():
    first, second = correlated(6), correlated(9, seed=1) + 2
    both = np.vstack([first, second])
    within = 6 * first.var(axis=0).sum() + 9 * second.var(axis=0).sum()
    between = np.sum((first.mean(axis=0) - second.mean(axis=0)) ** 2)
    assert scatter_ratio(both @ both.T, np.arange(6), np.arange(6, 15)) == pytest.approx(within / between)


def test_the_papers_flow_takes_a_kernel_only_when_one_component_is_not_enough():
    assert ranked(correlated(30), method="pca-or-kpca").fit.parameter is not None
    assert ranked(correlated(30) + np.arange(30)[:, None], method="pca-or-kpca").fit.parameter is None


@pytest.mark.acceptance
def test_the_default_never_puts_a_dominated_row_above_its_dominator(size):
    @settings(max_examples=size(150, 3000))
    @given(tables, st.floats(0.01, 100), st.booleans())
    def holds(values, weight, is_cost):
        ranking = ranked(values, weights={"c0": weight}, costs=["c0"] * is_cost)
        benefits = values * np.r_[-1 if is_cost else 1, np.ones(values.shape[1] - 1)]
        place = np.argsort([row.index for row in ranking.rows])
        better, worse = np.nonzero(dominates(benefits))
        assert (place[better] < place[worse]).all()
        assert (by_row(ranking)[better] < by_row(ranking)[worse]).all()
        assert (by_row(ranking, "pareto") == ~dominates(benefits).any(axis=0)).all()

    holds()


@pytest.mark.acceptance
@pytest.mark.parametrize("method", METHODS)
def test_no_ranking_changes_with_row_order_column_order_or_units(method, size):
    @settings(max_examples=size(40, 1000))
    @given(tables, st.integers(0, 999))
    def holds(values, seed):
        rng = np.random.default_rng(seed)
        rows, columns = rng.permutation(len(values)), rng.permutation(values.shape[1])
        converted = (values + rng.uniform(-40, 273, len(columns))) * 10 ** rng.uniform(-6, 6, len(columns))
        ranks = by_row(ranked(values, method=method))
        assert by_row(ranked(converted[rows][:, columns], method=method)).tolist() == ranks[rows].tolist()

    holds()


@pytest.mark.parametrize("method", METHODS)
def test_a_table_too_large_to_tune_on_whole_is_as_indifferent_to_order(method):
    values = correlated(350).round(1)
    rows = np.random.default_rng(0).permutation(350)
    turned = ranked(25.4 * values[rows, ::-1], method=method)
    assert by_row(turned).tolist() == by_row(ranked(values, method=method))[rows].tolist()


@pytest.mark.acceptance
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("values", "ranks"),
    [
        ([[1, 7, 1], [3, 7, 3], [2, 7, 2]], [3, 1, 2]),
        ([[1, 1], [3, 3], [3, 3], [2, 2]], [4, 1, 1, 3]),
        ([[1, 1], [2, 2]], [2, 1]),
        ([[1, 2], [2, 1]], [1, 1]),
        ([[1] * 9, [2] * 6 + [0] * 3], [2, 1]),
        ([[5, 0], [5, 0]], [1, 1]),
        ([[5, 1]], [1]),
        ([[-1e308, 1e-300], [1e308, 2e-300]], [2, 1]),
    ],
    ids=["constant", "duplicates", "two", "trade-off", "wide", "identical", "one", "extreme"],
)
def test_awkward_tables(method, values, ranks):
    ranking = ranked(values, method=method, resamples=3)
    assert by_row(ranking).tolist() == ranks
    assert by_row(ranking, "wins").sum() == pytest.approx(1)
    assert ranking_sections(ranking)
    assert '"score": null' not in dumps(ranking.document())


def test_a_constant_column_is_named_and_changes_nothing():
    values = correlated(8)
    padded = ranked(np.column_stack([values, 0.3 + 1e-16 * np.arange(8)]))
    np.testing.assert_allclose(padded.scores, ranked(values).scores)
    assert "same value: c4" in padded.notes[0]


@pytest.mark.parametrize("method", ["default", "grey-pca", "kpca-gaussian"])
def test_a_heavy_weight_decides_and_zero_leaves_a_column_out(method):
    values = correlated(12)
    assert ranked(values, method=method, weights={"c1": 1e4}).rows[0].index == values[:, 1].argmax()
    without = ranked(values, method=method, weights={"C3": 0})
    np.testing.assert_allclose(without.scores, ranked(values[:, :3], method=method).scores)


def test_resampling_shares_wins_between_rivals_and_gives_none_to_the_dominated():
    wins = by_row(ranked([[9, 1], [1, 9], [0, 0]], resamples=1000), "wins")
    np.testing.assert_allclose(wins, [0.5, 0.5, 0], atol=0.06)


def test_rows_tie_within_their_own_error_but_not_within_one_that_they_share():
    rng = np.random.default_rng(0)
    own = standardize(rng.normal(size=(8, 4)))[..., None]
    truth = np.array([[10.0], [9.99], [9.0], [5.0]])
    assert by_row(ranked(truth, truth + 0.1 * own, resamples=200)).tolist() == [1, 1, 3, 4]
    assert by_row(ranked(truth, truth + own[:, :1], resamples=200)).tolist() == [1, 2, 3, 4]


def test_methods_are_compared_and_a_dominated_winner_is_called_out():
    values = np.array([[9, 9, 0], [9, 9, 1], [0, 0, 9], [1, 2, 8], [5, 4, 4]])
    ranking = ranked(values, method="pca")
    assert ranking.rows[0].name == "r0"
    assert any("Use the default method" in note for note in ranking.notes)
    default = next(opinion for opinion in ranking.opinions if opinion.method == "default")
    assert ranking.table.names[default.first] == "r1"
    assert default.agreement == pytest.approx(spearmanr(ranking.scores, ranked(values).scores).statistic)


@pytest.mark.parametrize("trade_off", [False, True])
def test_the_pareto_front_over_many_chunks(trade_off):
    values = np.random.default_rng(0).integers(40, size=(2500, 3))
    if trade_off:
        values[:, 2] = values[:, 2] // 30 - values[:, 0] - values[:, 1]
    assert (pareto_front(dense_ranks(values)) == ~dominates(values).any(axis=0)).all()


@pytest.mark.acceptance
def test_the_default_ranks_100_000_rows_in_linear_memory():
    peaks = []
    for rows in (10_000, 100_000):
        values = np.random.default_rng(0).random((rows, 6))
        tracemalloc.start()
        ranking = ranked(values, resamples=200)
        assert len(ranking.document()["ranking"]) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < min(12 * peaks[0], 150e6)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (5001, {"method": "kpca-gaussian"}, "at most 5,000 rows"),
        (5, {"costs": ["c9"]}, "costs: unknown column 'c9'"),
        (5, {"weights": {f"c{column}": 0 for column in range(4)}}, "every column has the weight 0"),
        (5, {"method": "kpca-polynomial", "parameter": 2.5}, "whole number"),
        (5, {"method": "kpca-polynomial", "parameter": 5000}, "overflows"),
        (5, {"method": "kpca-gaussian", "parameter": 0}, "above 0"),
        (5, {"groups": (["r0"], ["nobody"])}, "no row is named 'nobody'"),
        (5, {"groups": (["r0"], ["r0"])}, "share none"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(InputError, match=message):
        ranked(correlated(rows), **options)
