"""What a classifier study's recipe may say."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from traffic_sign_perception.core.validation import validated
from traffic_sign_perception.models.manifest import Share

from ...engine.entries import Entries, ShareBelowOne, merged
from ...engine.plan import Plan
from ..study import Corruption, Entrant, Record, Study, require

FIRST_STAGE_LOSSES = {"contrastive", "linear"}
_WATCHED = ("loss", "accuracy", "macro_f1")


@dataclass(frozen=True)
class Splitting(Entries):
    by: Literal["sign", "photo"] = "sign"  # `photo` puts a sign on both sides, as the papers do
    validation: Share = 0.1
    validation_by: Literal["photo"] | None = None  # so that all of the other signs are trained on
    test: Share = 0.0  # with neither this nor folds, the official test part
    folds: NonNegativeInt = 0

    def __post_init__(self) -> None:
        require(0 < self.validation < 1 - self.test, "the split's shares leave a part empty")
        require(self.folds != 1 and not (self.folds and self.test), "give test, or 2+ folds")


@dataclass(frozen=True)
class Augmentation(Entries):
    """Each is drawn evenly between minus and plus its value."""

    rotation_deg: NonNegativeFloat = 0.0
    shift: ShareBelowOne = 0.0
    zoom: ShareBelowOne = 0.0
    stretch: ShareBelowOne = 0.0
    brightness: ShareBelowOne = 0.0
    contrast: ShareBelowOne = 0.0
    saturation: ShareBelowOne = 0.0


@dataclass(frozen=True)
class Objective(Entries):
    """The part of a phase that is not the loop's.

    `contrastive` and `linear` are first stages, each with a head that is dropped afterwards.
    """

    loss: Literal["cross_entropy", "distillation", "contrastive", "linear"] = "cross_entropy"
    temperature: PositiveFloat = 1.0
    hard_weight: Share = 0.35  # of the labels in distillation, beside the teacher
    zeros_from: ShareBelowOne = 0.0  # the share of each dense layer's weights that is zero
    zeros_to: ShareBelowOne = 0.0  # reached on the cubic schedule
    mask_every_steps: PositiveInt = 100

    def __post_init__(self) -> None:
        require(self.zeros_from <= self.zeros_to, "zeros_from must not be above zeros_to")


@dataclass(frozen=True, kw_only=True)
class Classifier(Entrant):
    phases: tuple[str, ...]
    network: dict[str, Any] = field(default_factory=dict)  # laid over the study's
    plan: dict[str, Any] = field(default_factory=dict)  # likewise
    teacher: str = ""  # a model above it
    augmented: bool = True

    @property
    def parents(self) -> dict[str, str]:
        return super().parents | ({"teacher": self.teacher} if self.teacher else {})


@dataclass(frozen=True, kw_only=True)
class Protocol(Study):
    record_file = "run.json"

    models: Mapping[str, Classifier]
    phases: dict[str, dict[str, Any]]  # by name: the entries of a `Phase` and of an `Objective`
    plan: dict[str, Any]
    split: Splitting  # the same for every seed
    augmentation: Augmentation = field(default_factory=Augmentation)
    network: dict[str, Any] = field(default_factory=dict)  # the arguments of `EncoderNet`
    title: str = "Classifier study"
    crops: str = "."  # under --data: GTSRB, ArTS, or a folder per class
    side_px: Annotated[int, Field(ge=16, le=1024)] = 32
    centre_crop_px: NonNegativeInt = 0  # cut first; a smaller picture is padded with black
    corruptions: list[Corruption] = field(default_factory=list)
    corrupted_crops: NonNegativeInt = 0  # of the test crops; 0 is all
    gtsdb: str = ""  # under --data: its test signs are scored too
    gtsdb_margin: NonNegativeFloat = 0.0
    grad_cam_crops: NonNegativeInt = 0  # how many test crops are explained
    int8: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, model in self.models.items():
            losses = {objective.loss for objective in self.plan_of(name)[1].values()}
            taught, first_stages = "distillation" in losses, len(losses & FIRST_STAGE_LOSSES)
            require(taught == bool(model.teacher), f"{name}: distillation and teacher go together")
            require(first_stages <= 1, f"{name} can have only one first stage")
            fresh = first_stages or model.network
            require(not (model.start and fresh), f"{name} takes its network from {model.start}")

    @property
    def folds(self) -> int:
        return self.split.folds

    def timed(self, record: Record) -> dict[str, tuple[str, Sequence[int]]]:
        precisions = ("float", "int8")[: 1 + self.int8] if record["costs"] else ()
        return {each: (f"{each}.onnx", (1, self.side_px, self.side_px, 3)) for each in precisions}

    def network_of(self, model: str) -> dict[str, Any]:
        own = self.models[model]
        return self.network_of(own.start) if own.start else merged(self.network, own.network)

    def plan_of(self, model: str) -> tuple[Plan, dict[str, Objective]]:
        phases, objectives = [], {}
        for name in self.models[model].phases:
            require(name in self.phases, f"{model} names the phase {name}, which is not defined")
            entries = dict(self.phases[name])
            own = {key: entries.pop(key) for key in asdict(Objective()) if key in entries}
            objectives[name] = validated(Objective, own, f"the phase {name}")
            require(entries.get("best", "") in ("", *_WATCHED), f"best must be one of {_WATCHED}")
            phases.append({**entries, "name": name})
        plan = {**merged(self.plan, self.models[model].plan), "phases": phases}
        return validated(Plan, plan, f"the plan of {model}"), objectives
