"""Finds the supplementary plates under signs, and reads those that are near enough."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, sigmoid, softmax
from ..core.errors import BundleError
from ..core.images import Picture
from ..core.plates import (
    KIND_OUTPUTS,
    KINDS,
    NUMBER_OUTPUTS,
    NUMBERS,
    OUTPUTS,
    READER_PX,
    UNREAD,
    Plates,
)
from ..core.results import Candidates
from ..models.manifest import PLATE_READER
from ..models.runtime import Runtime
from .crops import cut, plate_windows, reading_windows

MIN_READ_PX = 24
"""The height of a sign from which its plates are read."""
_WORTH_READING = 0.1  # the finder's score
_READ_PER_FRAME = 2  # of a drive: the signs on both sides of the road
_SURE_KIND, _SURE_NUMBER = 0.9, 0.95
_SURE_OF_ALL = 0.95


class PlateReader:
    def __init__(self, runtime: Runtime) -> None:
        bundle = runtime.bundle
        self._finder_px = bundle.manifest.preprocessing.plate_px
        self._finder = runtime.model("plate", threads=1)
        self._reader = None
        if PLATE_READER in bundle.manifest.models:
            self._reader = runtime.model(PLATE_READER, threads=1)
            if self._reader(np.zeros((1, READER_PX, READER_PX, 3), np.uint8))[0].size != OUTPUTS:
                raise BundleError(f"{bundle.folder} is damaged: its plate reader has other outputs")

    def find(self, bgr: Picture, boxes: Array) -> Array:
        """The log odds that a plate hangs under each box."""
        return self._finder(cut(bgr, plate_windows(boxes), self._finder_px))[0][:, 0]

    def read(
        self, bgr: Picture, candidates: Candidates, logits: Array, limits: Sequence[bool]
    ) -> tuple[Array, tuple[Array | None, ...]]:
        """`plate_scores` and `plate_logits` of `Readings`, from the `logits` of `find`.

        In a drive, only the largest few are read, and `limits` before the others.
        """
        boxes, scores = candidates.boxes, sigmoid(logits)
        if not self._reader or scores.max() < _WORTH_READING:
            return scores, ()
        windows, heights = reading_windows(boxes), boxes[:, 3] - boxes[:, 1]
        # What the frame's edge hides could turn the meaning of the rest round.
        whole = (boxes[:, 0] > 0) & (boxes[:, 2] < bgr.shape[1]) & (windows[:, 3] <= len(bgr))
        near = np.flatnonzero(whole & (heights >= MIN_READ_PX) & (scores >= _WORTH_READING))
        chosen = sorted(near.tolist(), key=lambda index: (not limits[index], -heights[index]))
        if candidates.time_s is not None:
            del chosen[_READ_PER_FRAME:]
        if not chosen:
            return scores, ()
        outputs = self._reader(cut(bgr, windows[chosen], READER_PX))[0].astype(np.float64)
        # A missed plate gives a wrong limit, so the reader may add a plate, and never deny one.
        scores[chosen] = np.maximum(scores[chosen], sigmoid((logits[chosen] + outputs[:, 0]) / 2))
        return scores, tuple(map(dict(zip(chosen, outputs, strict=True)).get, range(len(boxes))))


def decode(logits: Array | None) -> Plates:
    """What is sure in the reader's outputs. `unread` is added unless that is surely all."""
    if logits is None:
        return Plates()
    scores = sigmoid(logits[KIND_OUTPUTS])
    sure = scores >= _SURE_KIND
    kinds = {kind for kind, present in zip(KINDS, sure, strict=True) if present}
    if not kinds or np.where(sure, scores, 1 - scores).prod() < _SURE_OF_ALL:
        kinds.add(UNREAD)
    numbers = []
    for values, outputs in zip(NUMBERS, NUMBER_OUTPUTS, strict=True):
        choices = softmax(logits[outputs])[1:]
        numbers.append(values[choices.argmax()] if choices.max() >= _SURE_NUMBER else None)
    metres, tonnes, start, end = numbers
    return Plates(
        frozenset(kinds),
        metres if ("distance" in kinds) != ("length" in kinds) else None,
        tonnes if "weight" in kinds else None,
        (start, end) if "hours" in kinds and start is not None and end is not None else None,
    )
