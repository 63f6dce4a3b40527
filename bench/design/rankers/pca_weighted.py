"""Ranking by several principal components."""

from bench.design.components import correlation_components, fit_on_z_scores
from bench.design.rankers import ENOUGH, RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings


@RANKERS.register("pca-weighted")
def pca_weighted(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The principal components up to 85% of the variance, averaged by their eigenvalues."""
    components = correlation_components(criteria)
    used = components.count_for(ENOUGH)
    coefficients, notes = components.blend(used, components.eigenvalues[:used].sum())
    return fit_on_z_scores(criteria, components, coefficients, used, notes)
