"""What differs between the models: network, batches, loss and validation."""

from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from traffic_sign_perception.core.arrays import Array
from traffic_sign_perception.core.errors import InputError
from traffic_sign_perception.core.results import Sign
from traffic_sign_perception.core.signs import UNNAMED
from traffic_sign_perception.detection.detector import decode, reduce_frame, select
from traffic_sign_perception.evaluation.scoring.precision import average_precision, mean_ap
from traffic_sign_perception.labels import FrameLabels, Label

from .batches import variation
from .batches.sign_crops import SignCrops, Validation
from .batches.tiles import Tiles
from .datasets.corpus import Corpus
from .datasets.scenes import Scene
from .engine import checkpoint
from .engine.detection_loss import detection_loss
from .engine.trainable import Runner, in_batches
from .networks.crop_net import CropNet
from .plate_tasks import PlateFinding, PlateReading
from .task import Task


class Detection(Task):
    name = "detector"

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self.spec = {"kind": "lnse_yolo"}
        self._tiles = Tiles(corpus)

    def batch(self, rng: Random, size: int) -> tuple[Array, ...]:
        return self._tiles.batch(rng, size)

    def varied(self, images: Tensor, *targets: Tensor) -> list[Tensor]:
        return variation.mirrored(variation.relit(images), *targets)

    def loss(self, outputs: list[Tensor], *targets: Tensor) -> Tensor:
        return detection_loss(outputs, *targets)

    @cached_property
    def validation(self) -> dict[str, list[Scene]]:
        """Whole frames, since attention takes in all that it is given."""
        real = self.corpus.scenes(True)
        return {"real": real, "rendered": self._tiles.rendered_scenes()} if real else {}

    def validate(self, run: Runner) -> dict[str, float]:
        return {
            f"{name}_ap50": 100 * mean_ap(average_precision(self._find(run, s) for s in scenes))[0]
            for name, scenes in self.validation.items()
        }

    def _find(self, run: Runner, scene: Scene) -> tuple[list[Sign], FrameLabels]:
        reduced, scale = reduce_frame(scene.bgr, self.config.detector_pixels)
        cells = decode(run(reduced[None]), self.config.min_candidate_score)
        boxes, scores = select(*cells, self.config)
        found = zip((boxes * np.tile(scale, 2)).tolist(), scores.tolist(), strict=True)
        labels = (Label("sign", each.box.tolist(), each.doubtful) for each in scene.signs)
        return [Sign("sign", score, box) for box, score in found], FrameLabels.of("", labels)

    def examples(self) -> list[Array]:
        rng, scenes = Random(0), self.corpus.scenes(False)
        frames = [self._tiles.furnish(rng, rng.choice(scenes), False).bgr for _ in range(40)]
        return [reduce_frame(bgr, self.config.detector_pixels)[0][None] for bgr in frames]


class Classification(Task):
    name = "classifier"

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        labels = corpus.recipe.labels
        self.spec = {"kind": "crop_net", "outputs": len(labels), "side_px": self.config.crop_px}
        self.notes = {"labels": list(labels)}
        self._crops = SignCrops(corpus)

    def start_from(self, path: Path) -> tuple[nn.Module, dict[str, Any]]:
        """A classifier with other labels keeps the kinds and digits that both have."""
        network, notes, _ = checkpoint.load(path)
        if not isinstance(network, CropNet) or notes["spec"]["side_px"] != self.config.crop_px:
            raise InputError(f"{path} does not fit the recipe's {self.name}")
        network.relabel(notes["settings"]["labels"], self.notes["labels"])
        return network, notes["spec"] | self.spec | {"by_digits": True}

    def build(self, spec: dict[str, Any]) -> nn.Module:
        network = checkpoint.build(spec)
        if isinstance(network, CropNet) and spec.get("by_digits"):
            network.relabel(self.notes["labels"], self.notes["labels"])
        return network

    def load(self, path: Path) -> tuple[nn.Module, dict[str, Any]]:
        """With one plain last layer, as the bundle has it."""
        network, spec = super().load(path)
        assert isinstance(network, CropNet)
        network.head[-1] = network.plain_head()
        return network, spec | {"by_digits": False}

    def batch(self, rng: Random, size: int) -> tuple[Array, ...]:
        return self._crops.batch(rng, size)

    def varied(self, images: Tensor, *targets: Tensor) -> list[Tensor]:
        return [variation.relit(variation.nudged(images)), *targets]

    def loss(self, outputs: list[Tensor], *targets: Tensor) -> Tensor:
        return functional.cross_entropy(outputs[0].float(), targets[0])

    @cached_property
    def validation(self) -> dict[str, Validation]:
        return self._crops.validation()

    def validate(self, run: Runner) -> dict[str, float]:
        figures = {}
        for name, crops in self.validation.items():
            logits = in_batches(run, crops.images)
            named = logits.shape[1] - len(UNNAMED)
            if name == "gtsrb" and crops.truth.max() < named:  # scored as `best_class_id` is
                logits = logits[:, :named]
            figures[f"{name}_accuracy"] = 100 * float(np.mean(logits.argmax(1) == crops.truth))
        return figures


TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Detection, Classification, PlateFinding, PlateReading)
}
