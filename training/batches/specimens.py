"""Single signs with their surroundings, real or rendered, for the two models that read crops."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from traffic_sign_perception.classification.crops import cut, with_margin
from traffic_sign_perception.core.arrays import Array, Image
from traffic_sign_perception.core.images import resize
from traffic_sign_perception.geometry.boxes import sizes

from ..datasets.corpus import Corpus
from ..datasets.scenes import RENDERED, Mark, Scene
from ..synthesis import effects, weather
from ..synthesis.chance import log_uniform
from ..synthesis.faces import is_board
from .posts import put_up

_MAX_SIGN_PX = 80
_SYMMETRIC = (
    "priority_next_intersection priority_road give_way no_vehicles no_entry danger uneven_road "
    "traffic_signals ice_or_snow go_straight"
)
_MIRROR_IMAGES = {each: each for each in _SYMMETRIC.split()} | {
    f"{stem}_{side}": f"{stem}_{other}"
    for stem in ("bend", "turn", "keep", "straight_or")
    for side, other in (("left", "right"), ("right", "left"))
}


@dataclass(frozen=True)
class Specimen:
    bgr: Image
    box: Array
    class_id: str
    identity: str = RENDERED  # the same for all views of one physical sign
    plate: bool | None = None


def rendered(
    rng: Random,
    corpus: Corpus,
    class_id: str,
    held_out: bool,
    close: bool = False,
) -> Specimen:
    """A `close` sign is large and sharp, or sharpness would mark the classes that have photos."""
    least = 22 if is_board(class_id) else 15
    size = log_uniform(rng, *(48, 80) if close else (least, 64))
    side = round(size * 2.1)
    bgr = corpus.background(rng, side, held_out)
    if rng.random() < (0.2 if close else 0.12):
        bgr = weather.nightfall(bgr, rng)
    mark = put_up(bgr, rng, corpus, class_id, (side / 2, side / 2), size, held_out, 0.12)[0]
    bgr = effects.blur(bgr, rng, log_uniform(rng, 0.3, 0.8 if close else 0.5 + size / 55))
    return Specimen(bgr, mark.box, class_id, plate=mark.plate)


def real(scenes: list[Scene], room: float = 1.3) -> Iterator[tuple[Mark, Specimen]]:
    """Each labelled box of the scenes, cut out with room around it."""
    for scene in scenes:
        for mark in scene.marks:
            corners = np.clip(with_margin(mark.box, room), 0, scene.bgr.shape[1::-1] * 2)
            x1, y1, x2, y2 = corners.round().astype(int).tolist()
            scale = min(1.0, _MAX_SIGN_PX / sizes(mark.box).max())
            bgr = resize(
                scene.bgr[y1:y2, x1:x2], round((x2 - x1) * scale), round((y2 - y1) * scale)
            )
            box = (mark.box - (x1, y1, x1, y1)) * scale
            yield mark, Specimen(bgr, box, mark.class_id, scene.identity(mark), mark.plate)


def mirrored(specimen: Specimen, classes: Container[str]) -> Specimen:
    """Its mirror image, if that shows one of these classes; or else the specimen as it is."""
    class_id = _MIRROR_IMAGES.get(specimen.class_id, "")
    if class_id not in classes:
        return specimen
    (x1, y1, x2, y2), width = specimen.box, specimen.bgr.shape[1]
    box = np.array([width - x2, y1, width - x1, y2])
    return replace(specimen, bgr=cv2.flip(specimen.bgr, 1), box=box, class_id=class_id)


def misplaced(rng: Random, box: Array) -> Array:
    """The box with an error like the detector's."""
    spread = rng.choice([0.015, 0.03, 0.06])
    return box + np.tile(sizes(box), 2) * [rng.gauss(0, spread) for _ in range(4)]


def loosely_framed(rng: Random, box: Array) -> Array:
    """A window as a person's photo has it: the sign fills a part of it, anywhere."""
    spare = sizes(box) * rng.uniform(0.3, 1.3) * [rng.uniform(0.6, 1.4) for _ in range(2)]
    before = spare * [rng.triangular(), rng.random()]
    return box + np.concatenate([-before, spare - before])


def _askew(rng: Random, size: tuple[float, float]) -> Array:
    """A 3x3 map from a view to the window: squeezed along any axis, tilted and shifted."""
    along, tilt = rng.uniform(0, math.pi), np.clip(rng.gauss(0, 0.18), -0.42, 0.42)
    axis = np.array([math.cos(along), math.sin(along)])
    stretch = np.eye(2) + np.outer(axis, axis) * (1 / (1 - 0.6 * rng.random() ** 1.5) - 1)
    linear = stretch @ [[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]]
    if rng.random() < 0.5:  # cut tightly again
        linear = linear * np.linalg.norm(np.linalg.inv(linear), axis=1)
    middle = np.array(size) / 2
    shift = middle * (1 + np.array([rng.gauss(0, 0.1), rng.gauss(0, 0.1)])) - linear @ middle
    return np.vstack([np.column_stack([linear, shift]), [0, 0, 1]])


def view(
    rng: Random,
    bgr: Image,
    box: Array,
    window: Array,
    side_px: int,
    harsh: bool,
    askew: bool = False,
    sign_px: float = math.inf,
) -> Image:
    """The window as some camera might have seen it, with the sign at most `sign_px` in size.

    Faults strike at the photo's own resolution.
    """
    width, height = np.maximum(sizes(window), 4).tolist()
    if max(width, height) > 2 * side_px or (min(width, height) > 40 and rng.random() < 0.15):
        native = min(2 * side_px, rng.randint(24, round(max(width, height))))
        bgr, scale = cut(bgr, window[None], native)[0], native / np.array([width, height] * 2)
        box, window = (box - np.tile(window[:2], 2)) * scale, np.array([0, 0, native, native])
        width = height = native
    angle = rng.gauss(0, 9 if rng.random() < 0.2 else 3)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1.0)
    turn[1, 0] += (shear := rng.gauss(0, 0.04))
    turn[:, 2] += window[:2] - (0, shear * width / 2)
    if askew:
        turn = turn @ _askew(rng, (width, height))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = round(width), round(height)
    patch = cv2.warpAffine(bgr, turn, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    box = box - np.tile(window[:2], 2)
    if (shrink := sign_px / sizes(box).max()) < 1:
        size = max(4, round(width * shrink)), max(4, round(height * shrink))
        patch, box = cv2.resize(patch, size, interpolation=cv2.INTER_AREA), box * shrink
    patch = effects.photograph(patch, rng)
    if harsh:
        patch = effects.degrade(patch, rng, box)
    return resize(patch, side_px, side_px)
