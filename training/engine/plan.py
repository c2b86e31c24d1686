"""How one model is trained: the part of a recipe that the loop reads."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from traffic_sign_perception.models.manifest import Share

from .entries import Entries, ShareBelowOne

_WARM_UP_STEPS = 100
_PLATEAU_FACTOR = 0.1


@dataclass(frozen=True, kw_only=True)
class Phase(Entries):
    """A stretch of training with a fresh optimiser. It is validated after each epoch, or once."""

    lr: Annotated[float, Field(gt=0, lt=1)]
    steps: NonNegativeInt = 0
    epochs: NonNegativeInt = 0
    max_minutes: NonNegativeFloat = 0.0  # the schedule follows the clock if the steps take longer
    name: str = ""  # the task sees it, and may choose its loss by it
    schedule: Literal["linear", "cosine", "constant", "plateau"] = "linear"
    final_lr_share: Share = 0.01
    plateau_epochs: PositiveInt = 3  # with no better `best`, before `plateau` lowers the rate
    freeze: tuple[str, ...] = ()  # modules that keep their weights and BatchNorm statistics
    best: str = ""  # a validation figure: the phase ends with the weights of its best epoch
    patience: NonNegativeInt = 0  # epochs without a better `best`, after which the phase stops
    sparsity: NonNegativeFloat = 0.0  # an L1 pull on the BatchNorm scales, which prepares pruning
    prune: ShareBelowOne = 0.0  # the share of channels to remove first
    prune_to: dict[Literal["parameters", "gflops"], PositiveFloat] = field(default_factory=dict)
    channel_step: PositiveInt = 8  # int8 kernels work on blocks of channels, so pruning does too

    def __post_init__(self) -> None:
        if bool(self.steps) == bool(self.epochs):
            raise ValueError("a phase needs a number of steps or of epochs")
        if (self.patience or self.schedule == "plateau") and not self.best:
            raise ValueError("patience and the plateau schedule need `best`, the figure to watch")
        if self.max_minutes and self.epochs:
            raise ValueError("max_minutes needs a phase that is counted in steps")
        if self.best and not self.epochs:
            raise ValueError("`best` needs a phase that is counted in epochs")

    def learning_rate(self, step: int, steps: int, plateaus: int = 0, at: int = 0) -> float:
        """`linear` and `cosine` warm up, then fall to `final_lr_share`; `at` is the `position`."""
        if self.schedule == "constant":
            return self.lr
        if self.schedule == "plateau":
            return self.lr * max(_PLATEAU_FACTOR**plateaus, self.final_lr_share)
        warm_up = min(1.0, (step + 1) / min(_WARM_UP_STEPS, steps / 10 + 1))
        step = max(step, at)
        fallen = (
            step if self.schedule == "linear" else steps * math.sin(step / steps * math.pi / 2) ** 2
        )
        return self.lr * warm_up * (1 - (1 - self.final_lr_share) * fallen / steps)

    def position(self, step: int, steps: int, seconds: float) -> int:
        """The step of the schedule, which is further on than `step` if time is short."""
        by_clock = int(steps * seconds / 60 / self.max_minutes) if self.max_minutes else 0
        return min(max(step, by_clock), steps - 1)

    def merit(self, figures: Mapping[str, float]) -> float:
        """The `best` figure, signed so that more is better: less, if its name ends in `loss`."""
        return -figures[self.best] if self.best.endswith("loss") else figures[self.best]


@dataclass(frozen=True)
class Plan(Entries):
    batch: PositiveInt  # of all processes together
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)]
    network: dict[str, Any] = field(default_factory=dict)  # the network's keyword arguments
    weight_decay: NonNegativeFloat = 0.05
    optimiser: Literal["muon", "adamw", "adam", "sgd"] = "muon"
    reuse: PositiveInt = 1  # steps for each new batch; the others vary a recent one, on the device

    @model_validator(mode="before")
    @classmethod
    def _with_decay(cls, entries: Any) -> Any:
        """Adam and SGD add the decay to the gradient, where the usual 0.05 would swamp it."""
        coupled = isinstance(entries, dict) and entries.get("optimiser") in ("adam", "sgd")
        return {"weight_decay": 0.0, **entries} if coupled else entries
