"""Ranking by the first principal component."""

from bench.design.components import correlation_components, fit_on_z_scores
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings


@RANKERS.register("pca")
def pca(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first principal component of the z-scores."""
    components = correlation_components(criteria)
    first, notes = components.first()
    return fit_on_z_scores(criteria, components, components.scoring[:, first], first + 1, notes)
