"""Decides where to look for new signs in a drive.

A near sign can be anywhere, but is large: the whole frame is searched coarsely. A far sign is
small, but lies near the vanishing point, and stays there for long: small, fine windows take turns.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.results import Box
from ..core.vehicle import Mount, PictureMotion
from ..geometry.lens import MAX_BEARING_TAN, Lens

Region = tuple[int, int, int, int]
"""x1, y1, x2, y2 in whole source pixels."""

STEP_PX = 32
"""The sides of the detector's input are multiples of this."""
SLOW_S = 0.075
"""Frames this far apart leave no second chance, and each is searched as a still is."""

# The longest from a near sign's appearing to the second frame that shows it, which names it.
_SUDDEN_S = 0.14
# These two are multiples of the area that a still is reduced to.
_COARSE_AREA = 0.45
_FAR_AREA = 5.1  # if the whole frame were searched as finely as a far window is
_MAX_FAR_ZOOM = 1.25
_FAR_SIZE_PX = 320, 160
_FAR_WINDOWS = 2  # with each search of the whole frame
_BETWEEN_SIZE_PX = 256, 128  # of the far window in a frame between two such searches
_BETWEEN_S = 0.025  # at least, after the last far window
_CELL_PX = 16  # of a far window
_EDGE_PX = 2.0  # of the input; the box of a cut sign often ends a little short of the edge
_MAX_AGE_S = 3.0
# Where signs 80 to 100 m ahead lie around the vanishing point, in image widths: standard deviations
# across and down, which allow for bends, hills and its own error, and how far above it they are.
_SPREAD = 0.11, 0.04
_RISE = 0.012
_BLIND_SPREAD = 0.12, 0.075  # around the image's centre, until the vanishing point is known
_MISLED = 0.1  # the weight that it keeps afterwards, since the vanishing point may be wrong
_ELSEWHERE = 0.0004
_WRONG_MOUNT = 0.06  # image widths between its vanishing point and the one that the drive shows


class Window(NamedTuple):
    """A part of a frame, and the size that the detector sees it at."""

    box: Region
    width_px: int
    height_px: int

    @property
    def scale(self) -> float:
        """Source pixels to one of the detector's."""
        return (self.box[3] - self.box[1]) / self.height_px

    def to_source(self, box: Box, region: Region) -> tuple[Box, bool]:
        """A box on the detector's input in source pixels, and whether this window cuts it.

        The searched region's own edges do not count, since no other window shows more.
        """
        left, top, right, bottom = self.box
        across, down = (right - left) / self.width_px, (bottom - top) / self.height_px
        x1, x2 = (
            _clip(left + box[0] * across, left, right),
            _clip(left + box[2] * across, left, right),
        )
        y1, y2 = _clip(top + box[1] * down, top, bottom), _clip(top + box[3] * down, top, bottom)
        slack_px = _EDGE_PX * down
        cut = (
            (x1 < left + slack_px and left > region[0])
            or (y1 < top + slack_px and top > region[1])
            or (x2 > right - slack_px and right < region[2])
            or (y2 > bottom - slack_px and bottom < region[3])
        )
        return (x1, y1, x2, y2), cut

    @classmethod
    def whole(cls, region: Region, max_pixels: float) -> "Window":
        width, height = region[2] - region[0], region[3] - region[1]
        zoom = min(1.0, math.sqrt(max_pixels / (width * height)))
        return cls(region, max(1, round(width * zoom)), max(1, round(height * zoom)))

    @classmethod
    def squared(cls, box: Box, shown_px: int, side_px: int, region: Region) -> "Window":
        """Shows the box as a square of `shown_px` in one of `side_px`, cut to the region."""
        low, high = np.reshape(box, (2, 2))
        zoom, margin = shown_px / (high - low), (high - low) * (side_px / shown_px - 1) / 2
        low, high = np.clip([low - margin, high + margin], region[:2], region[2:]).round()
        x1, y1, x2, y2, width, height = map(round, (*low, *high, *(high - low) * zoom))
        return cls((x1, y1, x2, y2), min(width, side_px), min(height, side_px))

    @classmethod
    def around(
        cls, centre: complex, size_px: tuple[int, int], zoom: float, region: Region
    ) -> "Window":
        """Of this size on the detector's input, but moved and cut to lie within the region."""
        left, top, right, bottom = region
        width = min(round(size_px[0] / zoom), right - left)
        height = min(round(size_px[1] / zoom), bottom - top)
        x = min(max(round(centre.real - width / 2), left), right - width)
        y = min(max(round(centre.imag - height / 2), top), bottom - height)
        return cls(
            (x, y, x + width, y + height),
            size_px[0] if width < right - left else min(math.ceil(width * zoom), size_px[0]),
            size_px[1] if height < bottom - top else min(math.ceil(height * zoom), size_px[1]),
        )


def _clip(side: float, low: int, high: int) -> float:
    # Sixteenths of a pixel survive the trip through a centre and a size in a ROS message.
    return round(16 * (low if side < low else high if side > high else side)) / 16


def vanishing_point(
    lens: Lens, mount: Mount | None, motion: PictureMotion
) -> tuple[float, float] | None:
    """By calibration and mount, unless they are missing or the drive shows them to be wrong."""
    if not (mount and lens.calibrated):
        return motion.travel_px
    right, down, ahead = mount.rotation[0].tolist()
    if math.hypot(right, down) > MAX_BEARING_TAN * abs(ahead):  # it looks sideways
        return motion.travel_px
    point, seen = lens.to_pixel(complex(right, down) / ahead), motion.travel_px
    return seen if seen and math.dist(point, seen) > _WRONG_MOUNT * lens.image_size[0] else point


class Sweep:
    """The search of one drive. `effort` is 1 at the default preset."""

    def __init__(
        self, image_size: tuple[int, int], region: Region, still_pixels: float, effort: float
    ) -> None:
        self._image_width, self._region = image_size[0], region
        self._still = Window.whole(region, still_pixels * effort)
        self._coarse = _without_padding(Window.whole(region, still_pixels * effort * _COARSE_AREA))
        self._zoom = min(math.sqrt(_FAR_AREA * still_pixels / math.prod(image_size)), _MAX_FAR_ZOOM)
        self._far_windows = round(_FAR_WINDOWS * math.sqrt(effort))
        self._between_s = _BETWEEN_S / effort
        self._since_whole_s = self._since_far_s = 0.0
        # A grid over the region holds how long ago each place was searched finely.
        self._cell_px = _CELL_PX / self._zoom
        self._xs, self._ys = (
            np.arange(start, end, self._cell_px, dtype=np.float32) + np.float32(self._cell_px / 2)
            for start, end in (region[::2], region[1::2])
        )
        self._ages_s = np.full((len(self._ys), len(self._xs)), 0.5, np.float32)
        self._blind = self._around((image_size[0] / 2, image_size[1] / 2), _BLIND_SPREAD)

    def plan(
        self, elapsed_s: float, ahead_px: tuple[float, float] | None, thorough: bool
    ) -> tuple[Window | None, list[Window]]:
        """For the next frame: the window on the whole region if that is due, and the far ones.

        `ahead_px` is the vanishing point, if it is known.
        """
        self._since_whole_s += elapsed_s
        self._since_far_s += elapsed_s
        # As many far windows as a second thread has time for, beside the whole or the close ones.
        if thorough or self._since_whole_s + 2 * elapsed_s > _SUDDEN_S:
            whole, self._since_whole_s = self._still if thorough else self._coarse, 0.0
            sizes_px = [_FAR_SIZE_PX] * self._far_windows
        elif self._since_far_s >= self._between_s:
            whole, sizes_px = None, [_BETWEEN_SIZE_PX]
        else:
            return None, []
        self._ages_s += self._since_far_s
        self._since_far_s, likelihood = 0.0, self._likelihood(ahead_px)
        return whole, [self._most_overdue(likelihood, size_px) for size_px in sizes_px]

    def _likelihood(self, ahead_px: tuple[float, float] | None) -> Array:
        if not ahead_px:
            return self._blind
        return self._around(ahead_px, _SPREAD) + np.float32(_MISLED) * self._blind

    def _around(self, point: tuple[float, float], spread: tuple[float, float]) -> Array:
        width = self._image_width
        # Student's tails, not Gauss's: a tight bend puts signs far out.
        columns = (1 + ((self._xs - point[0]) / (spread[0] * width)) ** 2 / 5) ** -3
        rows = (1 + ((self._ys - point[1] + _RISE * width) / (spread[1] * width)) ** 2 / 5) ** -3
        return rows[:, None] * columns + np.float32(_ELSEWHERE)

    def _most_overdue(self, likelihood: Array, size_px: tuple[int, int]) -> Window:
        """Weighing by the square of the age gives the least mean delay for a number of windows."""
        ages_s = np.minimum(self._ages_s, _MAX_AGE_S, out=self._ages_s)
        # A window's rim is not counted, since it cuts the signs that lie there.
        columns, rows = (side // _CELL_PX - 1 for side in size_px)
        gains = cv2.boxFilter(
            likelihood * ages_s * ages_s, -1, (columns, rows), borderType=cv2.BORDER_CONSTANT
        )
        row, column = divmod(int(gains.argmax()), gains.shape[1])
        top, left = max(row - rows // 2, 0), max(column - columns // 2, 0)
        ages_s[top : row + rows // 2 + 1, left : column + columns // 2 + 1] = 0
        centre = complex(self._xs[column], self._ys[row])
        return Window.around(centre, size_px, self._zoom, self._region)


def _without_padding(window: Window) -> Window:
    """Squeezed a little where that saves a row or column of cells."""
    width, height = (
        side - side % STEP_PX if side % STEP_PX < 0.04 * side else side for side in window[1:]
    )
    return Window(window.box, width, height)
