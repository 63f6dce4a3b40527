"""The choices in training an inverse-kinematics solver."""

from typing import Literal

from pydantic import Field

from bench.core.settings import Settings


class IkSettings(Settings):
    """How ANFIS learns an arm. The paper's recipe is `inputs: cartesian` with `trainer: hybrid`."""

    branch: str | None = None
    """Use only this branch. By default, each target gets the first branch that reaches it."""
    inputs: Literal["polar", "cartesian"] = "polar"
    """What the networks see: distances and angles about the arm's axes, or the target as it is."""
    trainer: Literal["lm", "hybrid"] = "lm"
    """Levenberg–Marquardt with variable projection, or the paper's hybrid learning."""
    rules: int = Field(default=49, ge=1, le=400)
    """The most rules for one joint on one branch."""
    samples: int = Field(default=2000, ge=100, le=20_000)
    """Training poses for each branch."""
    epochs: int | None = Field(default=None, ge=0, le=1000)
    """The most updates of the memberships. Default: 12 for `lm`, 50 for `hybrid`."""
