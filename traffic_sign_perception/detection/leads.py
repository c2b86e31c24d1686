"""Follows what the detector has found, with a small window on each in the next frame.

A window shows its lead at the size that the detector is best at. So a far sign gets a better box
and a surer score than the search gave it, and most clutter is dropped before anything reads it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.results import Box
from .windows import STEP_PX, Region, Window

FIRM_SCORE = 0.3
"""From this score on, a find is followed."""
_MIN_READABLE_PX = 9.0  # a smaller sign is left until the search comes by again
_LOST_S = 0.25  # as long as the tracker takes a missed sign to be still in sight
_MAX_FIRM = 16
_MAX_HUNCHES = 3  # the weak finds that get a closer look in one frame
# Nearly all weak finds are clutter. A far sign is searched for again before it is near, so a small
# one needs this score, and gets the narrowest window.
_FAR_PX, _MIN_FAR_SCORE = 24.0, 0.15
_SHOWN_PX = 35  # a lead's size on the detector's input
_UNSURE_PX = 27  # the same, while its place is unsure
_MAX_ZOOM = 3.5
_WINDOW_PX = 64, 128  # the height and least width, and the greatest width
_MAX_GROWTH = 1.2  # from frame to frame
# How far from its expected place a lead may be: image widths a second for steering and bumps, and
# its own sizes for the approach. The first of each pair holds until its speed is known.
_SWEEP = 0.25, 0.08
_REACH_SIZES = 0.8, 0.3


class Find(NamedTuple):
    """A box from one window, in source pixels."""

    box: Box
    score: float
    scale: float  # its window's
    close: bool  # found in a lead's window
    cut: bool  # by an edge of its window that is not the searched region's


@dataclass(slots=True)
class _Lead:
    centre: complex
    size_px: float
    score: float
    velocity: complex | None = None  # pixels a second
    followed_s: float = 0.0
    unseen_s: float = 0.0
    # In the frame that is being searched.
    expected: complex = 0j
    slack_px: float = 0.0

    @property
    def is_far_hunch(self) -> bool:
        return self.score < FIRM_SCORE and self.size_px < _FAR_PX

    def advance(self, elapsed_s: float, image_width: int) -> None:
        self.unseen_s += elapsed_s
        self.expected = self.centre + (self.velocity or 0) * self.unseen_s
        known = self.velocity is not None
        sweep_px = _SWEEP[known] * image_width * min(self.unseen_s, 0.1)
        self.slack_px = sweep_px + _REACH_SIZES[known] * self.size_px

    def follow(self, before: "_Lead") -> None:
        velocity = (self.centre - before.centre) / before.unseen_s
        if before.velocity is not None:  # boxes jitter
            velocity += 0.3 * (before.velocity - velocity)
        # A sign that is approached speeds up with the square of its size.
        self.velocity = velocity * min(max(self.size_px / before.size_px, 1), _MAX_GROWTH) ** 2
        self.score = max(self.score, 0.8 * before.score)
        self.followed_s = before.followed_s + before.unseen_s


class Leads:
    def __init__(self, image_width: int, region: Region) -> None:
        self._image_width, self._region = image_width, region
        self._leads: list[_Lead] = []

    @property
    def crowded(self) -> bool:
        """Whether there are more signs in sight than can have a window each."""
        return sum(lead.score >= FIRM_SCORE for lead in self._leads) > _MAX_FIRM

    def plan(self, elapsed_s: float, whole: Window | None) -> list[Window]:
        """Windows of one height for the next frame, on the leads that `whole` shows too poorly."""
        firm: list[Window] = []
        hunches: list[Window] = []
        for lead in self._leads:
            lead.advance(elapsed_s, self._image_width)
            unsure = lead.velocity is None or lead.unseen_s > elapsed_s
            zoom = min((_UNSURE_PX if unsure else _SHOWN_PX) / lead.size_px, _MAX_ZOOM)
            windows, most = (
                (firm, _MAX_FIRM) if lead.score >= FIRM_SCORE else (hunches, _MAX_HUNCHES)
            )
            shown = whole and zoom * whole.scale < 1.1
            if len(windows) < most and not shown and _holds(self._region, lead.expected):
                widest_px = _WINDOW_PX[0 if lead.is_far_hunch else 1]
                steps = round((lead.size_px + 2 * lead.slack_px) * zoom / STEP_PX)
                size_px = min(max(steps * STEP_PX, _WINDOW_PX[0]), widest_px), _WINDOW_PX[0]
                windows.append(Window.around(lead.expected, size_px, zoom, self._region))
        return firm + hunches

    def update(self, finds: Sequence[Find], thorough: bool) -> list[Find]:
        """Take a frame's finds, best first, and give those that are worth reading.

        A weak one gets a closer look first, unless it is near and the search is `thorough`.
        """
        earlier, self._leads, readable = self._leads, [], []
        for find in finds:
            (x1, y1, x2, y2), score, _, close, cut = find
            lead = _Lead(complex(x1 + x2, y1 + y2) / 2, max(x2 - x1, y2 - y1), score)
            if before := _take(earlier, lead):
                lead.follow(before)
            if not cut and lead.size_px < _MIN_READABLE_PX:
                continue
            if lead.is_far_hunch and lead.score < _MIN_FAR_SCORE:
                continue
            if lead.score >= FIRM_SCORE or not close:
                self._leads.append(lead)
            urgent = thorough and not close and not lead.is_far_hunch
            if not cut and (lead.score >= FIRM_SCORE or urgent):
                readable.append(find)
        # What was seen only briefly was most likely clutter.
        self._leads += [
            lead
            for lead in earlier
            if lead.score >= FIRM_SCORE and lead.unseen_s < min(lead.followed_s, _LOST_S)
        ]
        return readable


def _take(earlier: list[_Lead], found: _Lead) -> _Lead | None:
    """Remove and return the earlier lead that this one continues."""
    best, least = None, 1.0
    for index, lead in enumerate(earlier):
        off = abs(lead.expected - found.centre) / (2 * lead.slack_px)
        if off < least and (misfit := off + abs(math.log(found.size_px / lead.size_px))) < least:
            best, least = index, misfit
    return None if best is None else earlier.pop(best)


def _holds(region: Region, point: complex) -> bool:
    return region[0] <= point.real <= region[2] and region[1] <= point.imag <= region[3]
