"""The settings of the data set and of the two classifiers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bench.core.settings import Settings, refusal
from bench.learn.knn import DISTANCES, Distance

Features = Literal["residual", "raw"]
Folding = Literal["unseen", "shuffled"]
Study = tuple[Features, Folding]

FOLDINGS = {"unseen": "unseen episodes", "shuffled": "shuffled samples"}
STUDIES: list[Study] = [
    ("residual", "unseen"),
    ("residual", "shuffled"),
    ("raw", "unseen"),
    ("raw", "shuffled"),
]
"""The first gives the headline figures, and the last is the paper's."""
MOST_SAMPLES = 5_000_000


def metric_name(method: str, features: Features, folding: Folding) -> str:
    """Such as ``knn_accuracy`` for the first study, and ``svm_accuracy_raw_shuffled`` for the last."""
    return f"{method}_accuracy" + "_raw" * (features == "raw") + "_shuffled" * (folding == "shuffled")


class DataSettings(Settings):
    """A class for each combination of joints, and episodes of each with a step on those joints' positions."""

    largest_faults: dict[str, Annotated[float, Field(gt=0, le=10)]] = Field(
        default={"shoulder": 0.02, "elbow": 0.02, "lift": 0.03}, min_length=2, max_length=6
    )
    """The joints that may fail, each with its largest step in rad or m."""
    faults_per_class: int = Field(default=10, ge=4, le=1000)
    """The episodes of each class. Their steps are spaced evenly up to the largest."""
    samples_per_fault: int = Field(default=900, ge=10)
    """The rows that each episode gives, from its step on."""

    @model_validator(mode="after")
    def _limit_size(self) -> Self:
        samples = (2 ** len(self.largest_faults) - 1) * self.faults_per_class * self.samples_per_fault
        if samples > MOST_SAMPLES:
            raise refusal(f"this makes {samples:,} samples; the limit is {MOST_SAMPLES:,}")
        return self


class KnnSettings(Settings):
    """The choices among which the inner split picks."""

    distances: list[Distance] = Field(default=list(DISTANCES), min_length=1)
    """The distances to try."""
    most_neighbours: int = Field(default=100, ge=1, le=1000)
    """Every k from 1 to this is tried."""
    search_rows: int = Field(default=1000, ge=50)
    """How many rows of the inner split's held-out part judge each choice."""


class SvmSettings(Settings):
    """The swarm that tunes C and γ, and how many rows the machine learns from."""

    particles: int = Field(default=8, ge=2, le=1000)
    """The size of the swarm."""
    iterations: int = Field(default=8, ge=1, le=1000)
    """The most moves that it makes. It stops after three without gain, or at a perfect score."""
    search_rows: int = Field(default=1000, ge=500, le=50_000)
    """The subsample of the training rows that the swarm splits, to fit and judge each particle."""
    fit_rows: int = Field(default=5000, ge=500, le=50_000)
    """The subsample of the training rows that the final machine learns from."""
