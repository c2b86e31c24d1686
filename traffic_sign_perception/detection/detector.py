"""The first stage: finds signs, without naming them."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import cv2
import numpy as np

from ..core.arrays import Array, Image, sigmoid, softmax
from ..core.images import Picture, check_image, resize, sample
from ..core.results import MAX_CANDIDATES, Candidates
from ..core.settings import PRESETS, Settings
from ..core.vehicle import Camera, Mount, PictureMotion
from ..core.view import View
from ..geometry.boxes import iou, sizes, suppress
from ..geometry.clock import Clock
from ..geometry.egomotion import MotionEstimator
from ..geometry.upright import Upright, stated_view, upright
from ..models.fixed_shapes import Forward
from ..models.manifest import Preprocessing
from ..models.runtime import Runtime
from .leads import Find, Leads
from .windows import SLOW_S, STEP_PX, Region, Sweep, Window, vanishing_point

STRIDES = (8, 16, 32)
PADDING_GREY = 114
FIRST_BIN = -1  # a sign smaller than a cell may not hold the centre of the cell that finds it
_MIN_INPUT_PX = 64
_CELLS_PER_CANDIDATE = 10  # about this many cells answer for one sign
_GPU_ROW_PX = 512  # each new shape costs a GPU a session
_FINGERPRINT_PX = 48 * 27
_MIN_SIDE_PX = 2
_STRONG_SCORE = 0.3  # a bundle's limit leaves room for all from this score on, and as many again
_CLOSE_UP_PX, _CLOSE_UP_ZOOM = 110, 3.5  # in a still's input; how much smaller it is then searched
_REFINED_FROM_PX, _MAX_REFINED = 60, 8  # the same; how many of its large finds get a second look
_REFINED_PX, _REFINING_WINDOW_PX = 48, 96
_SAME_SIGN_IOU = 0.5  # a board and the disc on it overlap less
_CLOSE_BONUS = 0.3  # of two boxes on one sign, that from the closer look is the better

_log = logging.getLogger(__name__)


def _padded(side_px: int, step_px: int = STEP_PX) -> int:
    return max(side_px + -side_px % step_px, _MIN_INPUT_PX)


def side_by_side(bgr: Picture, windows: Sequence[Window], step_px: int = STEP_PX) -> Image:
    """The network's input: these windows of a frame, in a row that is a multiple of `step_px`."""
    height = _padded(max(window.height_px for window in windows))
    width = _padded(sum(window.width_px for window in windows), step_px)
    row = np.empty((height, width, 3), np.uint8)
    x = 0
    for (x1, y1, x2, y2), width_px, height_px in windows:
        resize(bgr[y1:y2, x1:x2], width_px, height_px, row[:height_px, x : x + width_px])
        row[height_px:, x : x + width_px] = PADDING_GREY
        x += width_px
    row[:, x:] = PADDING_GREY
    return row


def reduce_frame(bgr: Image, max_pixels: float) -> tuple[Image, Array]:
    """The network's input, and the source pixels per input pixel in x and y."""
    height, width = bgr.shape[:2]
    window = Window.whole((0, 0, width, height), max_pixels)
    return side_by_side(bgr, [window]), np.divide((width, height), window[1:])


def decode(outputs: list[Array], min_score: float) -> tuple[Array, Array]:
    """Boxes in input pixels, and scores, of the cells that reach `min_score`.

    For each stride the network gives a map of score logits and a map of four distributions over
    the distance, in cells, from the cell's centre to each side of the box.
    """
    floor = math.log(min_score / (1 - min_score))
    cells, logits, sides = [], [], []
    for stride, score_map, side_map in zip(STRIDES, outputs[::2], outputs[1::2], strict=True):
        flat, columns = score_map.ravel(), score_map.shape[2]
        if len(found := (flat > floor).nonzero()[0]):
            cells += [(at % columns + 0.5, at // columns + 0.5, stride) for at in found.tolist()]
            logits.append(flat[found])
            sides.append(side_map.reshape(len(flat), 4, -1)[found])
    if not cells:
        return np.zeros((0, 4)), np.zeros(0)
    places, bins = np.array(cells), np.arange(sides[0].shape[-1]) + FIRST_BIN
    reach = softmax(np.concatenate(sides)) @ bins * (-1, -1, 1, 1)
    boxes = (places[:, [0, 1, 0, 1]] + reach) * places[:, 2:]
    return boxes, sigmoid(np.concatenate(logits, dtype=np.float64))


def select(boxes: Array, scores: Array, config: Preprocessing) -> tuple[Array, Array]:
    """One box per sign, best first: the mean of the cells that agree on it."""
    ranked = np.argsort(-scores, kind="stable")
    ranked = ranked[: _CELLS_PER_CANDIDATE * max(_count_strong(scores), config.max_candidates)]
    boxes, scores = boxes[ranked], scores[ranked]
    # OpenCV's quick suppression leaves few for ours, which also knows a sign's halves.
    rectangles = np.concatenate([boxes[:, :2], sizes(boxes)], axis=1).tolist()
    kept = np.array(cv2.dnn.NMSBoxes(rectangles, scores.tolist(), 0, config.max_iou), int).ravel()
    if len(kept) > 1:
        kept = kept[: 2 * max(_count_strong(scores[kept]), config.max_candidates)]
        kept = kept[suppress(boxes[kept], scores[kept], config.max_iou)]
        kept = kept[: _count_to_keep(scores[kept], config)]
    votes = (iou(boxes[kept], boxes) > 0.6) * scores
    return votes @ boxes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-12), scores[kept]


def _count_strong(scores: Array) -> int:
    return min(int(np.count_nonzero(scores >= _STRONG_SCORE)), MAX_CANDIDATES + 1)


def _count_to_keep(scores: Array, config: Preprocessing) -> int:
    if (strong := _count_strong(scores)) > MAX_CANDIDATES:
        _log.warning("A frame shows more than %d signs; the others are left out", MAX_CANDIDATES)
    return min(max(2 * strong, config.max_candidates), MAX_CANDIDATES)


class Detector:
    """Searches a still whole. In a drive it follows its finds, and spreads the search over time.

    `camera` and `mount`, if both are set, tell it from the first frame on where far signs lie.
    """

    def __init__(self, runtime: Runtime, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._runtime, self._config = runtime, runtime.bundle.manifest.preprocessing
        self._model = runtime.model("detector", threads=1)
        self.camera: Camera | None = None
        self.mount: Mount | None = None
        self.pixel_aspect = 1.0
        self.reset()

    @cached_property
    def _still_model(self) -> Forward:
        """A drive gives each thread a window. A still has only one, whose layers they share."""
        return self._runtime.model("detector") if self._runtime.threads > 1 else self._model

    def reset(self) -> None:
        """The next frame starts a drive."""
        self._clock = Clock()
        self._layout: object = None
        self._previous: tuple[tuple[int, bytes], Candidates] | None = None

    def detect(self, bgr: Picture, stamp_ns: int | None = None) -> Candidates:
        """In a still image or, with a stamp, in the next frame of a drive."""
        check_image(bgr)
        size = bgr.shape[1], bgr.shape[0]
        view = stated_view(size, self.camera, self.mount, self.pixel_aspect, self.settings)
        return self._detect_in(view, bgr, stamp_ns)

    def _detect_in(self, view: View, bgr: Picture, stamp_ns: int | None) -> Candidates:
        size = bgr.shape[1], bgr.shape[0]
        camera = upright(view, size, self.camera, self.mount, self.settings)
        found = self._detect_upright(view.picture(bgr), stamp_ns, camera)
        if not view:
            return found
        boxes = view.source_boxes(found.boxes, size)
        return replace(found, boxes=boxes, image_size=size, view=view)

    def _detect_upright(self, bgr: Picture, stamp_ns: int | None, camera: Upright) -> Candidates:
        size, region = camera.lens.image_size, camera.region_px
        effort = PRESETS[self.settings.preset]
        if stamp_ns is None:
            return _candidates(self._search_still(bgr, region, effort), size)
        frame = stamp_ns, sample(bgr, _FINGERPRINT_PX).tobytes()
        if self._previous and self._previous[0] == frame:
            return self._previous[1]  # by which the filter knows a repeated frame
        before_s = self._clock.time_s
        if self._clock.advance(stamp_ns, self.settings.max_frame_gap_s) or not self._previous:
            self._estimator, self._motion, self._layout = MotionEstimator(), PictureMotion(), None
        elapsed_s = self._clock.time_s - before_s
        if self._layout != (size, region, effort):
            self._layout, elapsed_s = (size, region, effort), math.inf
            self._sweep = Sweep(size, region, self._config.detector_pixels, effort)
            self._leads = Leads(size[0], region)
        self._previous = frame, self._follow(bgr, camera, elapsed_s)
        return self._previous[1]

    def _search_still(self, bgr: Picture, region: Region, effort: float) -> list[Find]:
        """A second, small look finds close-ups, which are larger than the network sees well."""
        whole = Window.whole(region, self._config.detector_pixels * effort)
        small = Window.whole(region, whole.width_px * whole.height_px / _CLOSE_UP_ZOOM**2)
        large = [
            find._replace(close=True)
            for find in self._look(bgr, [small], region, self._model)
            if _longer_px(find) / whole.scale >= _CLOSE_UP_PX
        ]
        finds = self._look(bgr, [whole], region, self._still_model)
        finds = self._merge([finds, large]) if large else finds
        big = (each for each in finds if _longer_px(each) / whole.scale >= _REFINED_FROM_PX)
        closer = {each: self._refine(bgr, each, region) for each in islice(big, _MAX_REFINED)}
        return self._merge([[closer.get(each, each) for each in finds]]) if closer else finds

    def _refine(self, bgr: Picture, find: Find, region: Region) -> Find:
        """A large sign's box is loose. Shown small and square, it gets a better one."""
        window = Window.squared(find.box, _REFINED_PX, _REFINING_WINDOW_PX, region)
        again = [each for each in self._look(bgr, [window], region, self._model) if not each.cut]
        fits = iou(np.array([find.box]), np.reshape([each.box for each in again], (-1, 4)))[0]
        best = again[fits.argmax()] if fits.max(initial=0) >= _SAME_SIGN_IOU else find
        return find._replace(box=best.box)

    def _follow(self, bgr: Picture, camera: Upright, elapsed_s: float) -> Candidates:
        lens, region, time_s = camera.lens, camera.region_px, self._clock.time_s
        aimed = self.mount or camera.mount.pitch_deg or camera.mount.yaw_deg
        thorough = elapsed_s > SLOW_S or self._leads.crowded
        ahead_px = vanishing_point(lens, camera.mount if aimed else None, self._motion)
        whole, far = self._sweep.plan(elapsed_s, ahead_px, thorough)
        close = self._leads.plan(elapsed_s, whole)

        def estimate_motion() -> list[Find]:
            self._motion = self._estimator.update(bgr, time_s, lens)
            return []

        look = partial(self._look, bgr, region=region, model=self._model)
        jobs: list[Callable[[], list[Find]]] = [partial(look, [w]) for w in (whole, *far) if w]
        jobs += [partial(look, close, close=True)] if close else []
        finds = self._merge(self._runtime.share([*jobs, estimate_motion]))
        finds = self._leads.update(finds, thorough)
        windows = np.array([(*w.box, w.scale) for w in (whole, *far, *close) if w]).reshape(-1, 5)
        return _candidates(finds, lens.image_size, windows, time_s, self._motion)

    def search(self, bgr: Image) -> tuple[Array, Array]:
        """Boxes and scores in all of an image that the network can take as it is."""
        return self._search(bgr, self._model)

    def _search(self, bgr: Image, model: Forward) -> tuple[Array, Array]:
        cells = decode(model(bgr[None]), self._config.min_candidate_score)
        return select(*cells, self._config) if len(cells[1]) else cells

    def _look(
        self,
        bgr: Picture,
        windows: Sequence[Window],
        region: Region,
        model: Forward,
        close: bool = False,
    ) -> list[Find]:
        """One forward pass over these windows."""
        step_px = _GPU_ROW_PX if close and self._runtime.provider != "cpu" else STEP_PX
        boxes, scores = self._search(side_by_side(bgr, windows, step_px), model)
        finds = []
        for (x1, y1, x2, y2), score in zip(boxes.tolist(), scores.tolist(), strict=True):
            for window in windows[:-1]:
                if x1 + x2 < 2 * window.width_px:
                    break
                x1, x2 = x1 - window.width_px, x2 - window.width_px
            else:
                window = windows[-1]
            box, cut = window.to_source((x1, y1, x2, y2), region)
            if min(box[2] - box[0], box[3] - box[1]) >= _MIN_SIDE_PX:
                finds.append(Find(box, score, window.scale, close, cut))
        return finds

    def _merge(self, passes: Sequence[list[Find]]) -> list[Find]:
        """One find for each sign, best first. A whole view of it beats any that is cut."""
        finds = [find for found in passes for find in found]
        if len(finds) < 2:
            return finds
        ranks = np.array([each.score + _CLOSE_BONUS * each.close - 2 * each.cut for each in finds])
        kept = suppress(np.array([each.box for each in finds]), ranks, self._config.max_iou)
        finds = sorted((finds[index] for index in kept.tolist()), key=lambda each: -each.score)
        return finds[: _count_to_keep(np.array([each.score for each in finds]), self._config)]


def _longer_px(find: Find) -> float:
    x1, y1, x2, y2 = find.box
    return max(x2 - x1, y2 - y1)


def _candidates(finds: Sequence[Find], size: tuple[int, int], *of_drive: Any) -> Candidates:
    boxes = np.array([each.box for each in finds]).reshape(-1, 4)
    scores = np.array([each.score for each in finds])
    return Candidates(boxes, scores, size, np.array([each.scale for each in finds]), *of_drive)
