"""The second stage: reads each candidate from the full-resolution frame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Image, softmax
from ..core.errors import BundleError
from ..core.images import Picture, check_image, resize
from ..core.results import Candidates, Readings
from ..core.signs import UNNAMED, parse
from ..models.runtime import Runtime
from .crops import cut, with_margin
from .plates import PlateReader
from .poles import pole_contrast
from .scoring import join
from .settled import Settled

HYPOTHESES = 5
"""How many named classes keep their probability in a reading."""
_SURELY_NO_SIGN = 0.9  # from this probability on, what is under a candidate is no plate


class Classifier:
    def __init__(self, runtime: Runtime) -> None:
        manifest = runtime.bundle.manifest
        self._runtime = runtime
        self._join = manifest.calibration[runtime.precision].join
        self._config = manifest.preprocessing
        self._temperature = manifest.calibration[runtime.precision].temperature
        self._label_count = len(manifest.labels)
        self._model = runtime.model("classifier", threads=1)
        self._plates = PlateReader(runtime)
        self._is_limit = [parse(label).is_limit for label in manifest.labels]
        outputs = self._model(self.fit([np.zeros((1, 1, 3), np.uint8)]))[0].shape[1]
        self._shares: Array | None = None
        if manifest.outputs:
            self._shares = np.eye(self._label_count)[list(manifest.outputs)]
        if outputs != len(manifest.outputs or manifest.labels):
            raise BundleError(
                f"{runtime.bundle.folder} is damaged: its classifier has {outputs} outputs "
                f"for {self._label_count} labels"
            )
        self.reset()

    def reset(self) -> None:
        """The next frame starts a drive."""
        self._settled = Settled(self._label_count - len(UNNAMED))
        self._previous: Readings | None = None

    def classify(self, bgr: Picture, candidates: Candidates) -> Readings:
        """In a drive, a sign that is settled keeps its reading for some frames."""
        previous = self._previous
        if candidates.time_s is None:
            return self._classify(bgr, candidates)
        if not (
            previous
            and previous.candidates.time_s == candidates.time_s
            and np.array_equal(previous.candidates.boxes, candidates.boxes)
        ):
            previous = self._previous = self._classify(bgr, candidates)
        return previous

    def _classify(self, bgr: Picture, candidates: Candidates) -> Readings:
        probabilities = np.zeros((len(candidates), self._label_count))
        if not len(candidates):
            if candidates.time_s is not None:
                self._settled.forget()
            return Readings(candidates, probabilities, np.zeros(0))
        if candidates.view:
            upright = self._classify(candidates.view.picture(bgr), candidates.upright())
            return replace(upright, candidates=candidates)
        # A plate can come into view at any time, and costs little to look for.
        jobs: list[Callable[[], Any]] = [
            partial(self._name, bgr, candidates, probabilities),
            partial(self._plates.find, bgr, candidates.boxes),
        ]
        copied, below = self._runtime.share(jobs)
        below = np.where(probabilities[:, -1] < _SURELY_NO_SIGN, below.astype(float), -np.inf)
        limits = [self._is_limit[label] for label in probabilities.argmax(axis=1).tolist()]
        plate_scores, plate_logits = self._plates.read(bgr, candidates, below, limits)
        poles = tuple(
            pole_contrast(bgr, box) if is_limit else None
            for box, is_limit in zip(candidates.boxes.tolist(), limits, strict=True)
        )
        return Readings(candidates, probabilities, plate_scores, copied, poles, plate_logits)

    def _name(self, bgr: Picture, candidates: Candidates, probabilities: Array) -> tuple[int, ...]:
        """Fill in `probabilities`, and tell which rows are copies of earlier readings."""
        crops, time_s = self.cut(bgr, candidates.boxes), candidates.time_s
        copies = {} if time_s is None else self._settled.recall(candidates, time_s, crops)
        for index, reading in copies.items():
            probabilities[index] = reading
        if unread := [index for index in range(len(crops)) if index not in copies]:
            probabilities[unread] = readings = self.probabilities(self.logits(crops[unread]))
            if time_s is not None:
                joined = join(candidates.scores[unread], readings, self._join)
                for at, *rows in zip(unread, readings, joined, strict=True):
                    self._settled.remember(at, candidates.boxes[at], crops[at], *rows)
        return tuple(copies)

    def cut(self, bgr: Picture, boxes: Array) -> Array:
        """The model's inputs for these boxes of a frame."""
        return cut(bgr, with_margin(boxes, self._config.crop_margin), self._config.crop_px)

    def fit(self, crops: Sequence[Image]) -> Array:
        """The model's inputs for images that each show one sign."""
        for crop in crops:
            check_image(crop)
        side = self._config.crop_px
        return np.array([resize(crop, side, side) for crop in crops], np.uint8)

    def logits(self, inputs: Array) -> Array:
        """N x labels, before temperature scaling."""
        if not len(inputs):
            return np.zeros((0, self._label_count))
        threads = self._runtime.threads if self._runtime.provider == "cpu" else 1
        batches = np.array_split(inputs, min(threads, len(inputs)))
        parts = self._runtime.share([partial(self._model, batch) for batch in batches])
        logits = np.concatenate([outputs[0] for outputs in parts], dtype=np.float64)
        if self._shares is None:
            return logits
        return np.log(softmax(logits) @ self._shares + 1e-300)  # outputs that share a label add up

    def probabilities(self, logits: Array) -> Array:
        """N x labels, as in `Readings`."""
        probabilities = softmax(logits / self._temperature)
        named = probabilities[:, : -len(UNNAMED)]
        unlikely = np.argsort(-named, axis=1, kind="stable")[:, HYPOTHESES:]
        np.put_along_axis(named, unlikely, 0.0, axis=1)
        return probabilities
