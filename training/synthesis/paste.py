"""Puts a face into a photo: in perspective, lit, faded, on a pole, among its neighbours."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from traffic_sign_perception.core.arrays import Array, Image
from traffic_sign_perception.core.images import resize

from .chance import any_colour, log_uniform
from .faces import Face
from .sheet import Region

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_NIGHT_LEVEL = 30


@dataclass(frozen=True)
class Look:
    """The pose and light that the signs on one pole share."""

    pose: Array  # 2 x 2
    keystone: float
    light: Array  # 4 x 4, on premultiplied BGRA

    @classmethod
    def draw(cls, rng: Random, ambient: float) -> "Look":
        """`ambient` is the brightness of the surroundings, from 0 to 255."""
        turn = rng.uniform(0.25, 0.85) if rng.random() < 0.24 else rng.uniform(0.85, 1.03)
        roll = rng.gauss(0, 0.14 if rng.random() < 0.15 else 0.045)
        cos, sin = math.cos(roll), math.sin(roll)
        pose = np.array([[cos, -sin], [sin, cos]]) @ [[turn, 0], [rng.gauss(0, 0.05), 1]]
        white = min(1.08, max(0.14, (ambient + 40) / 190 * log_uniform(rng, 0.4, 2.2)))
        if ambient < _NIGHT_LEVEL and rng.random() < 0.5:  # in the headlights
            white = rng.uniform(0.5, 1.3)
        fade, saturation = rng.uniform(0, 0.55) ** 2 + 0.02, rng.uniform(0.55, 1.1)
        colour = saturation * np.eye(3) + (1 - saturation) / 3
        tint = np.array([[rng.uniform(0.9, 1.1)], [1], [rng.uniform(0.9, 1.1)]]) * white
        light = np.eye(4)
        light[:3, :3], light[:3, 3:] = colour * tint * (1 - fade), tint * fade
        return cls(pose, rng.gauss(0, 0.03), light)


def extent(face: Face, size_px: float) -> tuple[float, float]:
    """Width and height of a face whose longer side has this size."""
    height, width = face.bgra.shape[:2]
    return size_px * width / max(height, width), size_px * height / max(height, width)


def paste(
    canvas: Image, face: Face, centre: tuple[float, float], size_px: float, look: Look
) -> list[Array]:
    """Draw in place. Returns the sign's box, then its disc's if it has one; neither is clipped."""
    width, height = extent(face, size_px)
    bgra = face.bgra
    if bgra.shape[1] > 1.3 * width:
        bgra = resize(bgra, max(2, round(1.3 * width)), max(2, round(1.3 * height)))
    if not face.lit:
        bgra = cv2.transform(bgra, look.light)
    corners = (_CORNERS - 0.5) * (width, height)
    corners[:, 1] *= 1 + look.keystone * np.array([-1, 1, 1, -1])
    corners = corners @ look.pose.T + centre
    origin = np.floor(corners.min(axis=0)).astype(int) - 1
    size = np.ceil(corners.max(axis=0)).astype(int) + 1 - origin
    # OpenCV puts a pixel's centre on whole numbers; boxes put its edges there.
    source = (_CORNERS * bgra.shape[1::-1] - 0.5).astype(np.float32)
    target = (corners - origin - 0.5).astype(np.float32)
    patch = cv2.warpPerspective(bgra, cv2.getPerspectiveTransform(source, target), size.tolist())
    _blend(canvas, patch, *origin.tolist())
    x, y, w, h = cv2.boundingRect((patch[..., 3] > 80).view(np.uint8))

    def box_of(region: Region) -> Array:
        low, high = (np.reshape(region, (2, 2)) - 0.5) * (width, height)
        middle = (low + high) / 2 @ look.pose.T + centre
        radii = np.linalg.norm(look.pose * (high - low) / 2, axis=1)
        return np.concatenate([middle - radii, middle + radii])

    whole = (
        box_of(face.body)
        if face.body
        else np.array([x, y, x + w, y + h], float) + np.tile(origin, 2)
    )
    return [whole, box_of(face.inner)] if face.inner else [whole]


def _blend(canvas: Image, bgra: Array, left: int, top: int) -> None:
    x, y = max(left, 0), max(top, 0)
    view = canvas[y : max(top + bgra.shape[0], 0), x : max(left + bgra.shape[1], 0)]
    if view.size:
        part = bgra[y - top :, x - left :][: view.shape[0], : view.shape[1]]
        clear = cv2.cvtColor(255 - part[..., 3], cv2.COLOR_GRAY2BGR)
        colour = cv2.cvtColor(part, cv2.COLOR_BGRA2BGR)
        view[:] = cv2.add(cv2.multiply(view, clear, scale=1 / 255), colour)


def mount(canvas: Image, rng: Random, centre: tuple[float, float], size_px: float) -> None:
    """Draw what holds a sign: a pole, and now and then a backing board or a gantry's panel."""
    x, y = round(centre[0]), round(centre[1])
    if rng.random() < 0.75:
        top, bottom = y - round(size_px * rng.choice([0, 0, 2])), y + round(size_px * 4)
        thickness = max(1, round(size_px * rng.choice([0.08, 0.1, 0.12, 0.3])))
        shade = (rng.uniform(20, 200),) * 3
        cv2.line(
            canvas, (x, top), (x + round(rng.gauss(0, 0.1) * size_px), bottom), shade, thickness
        )
    if rng.random() < 0.12:
        reach = round(size_px * rng.uniform(0.55, 0.8))
        colour = rng.choice([(20, 20, 20), (20, 20, 20), (60, 215, 190), any_colour(rng)])
        cv2.rectangle(canvas, (x - reach, y - reach), (x + reach, y + reach), colour, -1)
