"""All that is known of one physical sign."""

import math

from ..classification.scoring import MIN_PLATE_SCORE, MIN_SIGN_SCORE, Judge, Verdict
from ..core.signs import UNKNOWN, parse
from ..geometry.odometer import Pose
from .approach import Approach
from .evidence import MIN_FRAMES, Evidence
from .geometry import Geometry
from .motion import Motion
from .sightings import Sighting

FRESH_S = 0.25
"""A sign that was seen this lately is still in sight, and was only missed."""
BOARD_PER_DISC = 1.6
"""How much larger a zone board is than the disc on it."""
_OUTLINE_JUMP = BOARD_PER_DISC**0.5
_SURE_BOARD_SCORE = 0.8
_BOARD_REPEAT_S = 1.0
_MIN_UNNAMED_FRAMES = 3  # what looks half like a sign for two frames is often a chance alignment
_MIN_NAMED_PX = 10.0  # smaller digits can be misread surely, in frame after frame
_BETTER_VIEW = 1.3  # this much larger, a view that gives no name overrules an earlier name
_POOR_QUALITY = 0.02  # of a view that is cut, covered or loose
_DISC_QUALITY = 0.1  # of a view that shows only the disc on a board


class Track:
    def __init__(self, sighting: Sighting, time_s: float) -> None:
        self.track_id: int | None = None  # given when it is first published
        self.first_seen_s = self.seen_s = time_s
        self.unsearched_s = 0.0  # of the time since then, in which nothing looked for it
        self.sighting = sighting
        self.motion = Motion(sighting, time_s)
        self.approach = Approach()
        self.evidence = Evidence(sighting)
        self.geometry = Geometry()
        self.verdict: Verdict | None = None
        self.named: Verdict | None = None
        """The last verdict with a name. It outlasts the poor views as the sign goes from sight."""
        self._named_at_px = 0.0
        self._strong_frames = 0
        self._has_been_board = False
        self._sure_board_s = -math.inf

    @property
    def confirmed(self) -> bool:
        return self._strong_frames >= MIN_FRAMES

    def may_swap_outline(self, sighting: Sighting, time_s: float) -> bool:
        """From frame to frame the detector may find a board, or only the sign that is on it."""
        return (
            (sighting.board or self._has_been_board)
            and time_s - self.seen_s <= FRESH_S
            and self.evidence.plate_score < MIN_PLATE_SCORE
            and not (sighting.cut or self.sighting.cut)
        )

    def add(self, sighting: Sighting, time_s: float, pose: Pose | None) -> None:
        quality = 1.0
        if self.may_swap_outline(sighting, time_s) and not (sighting.tiny and self.sighting.tiny):
            sighting, quality = self._reconcile(sighting, time_s)
        if time_s > self.motion.time_s and not sighting.cut:
            self.motion.update(sighting, time_s)
        clear = quality > _POOR_QUALITY and self.geometry.add(sighting, pose)
        if clear or sighting.cut:
            self.approach.add(sighting, time_s)
        self.evidence.add(sighting, quality if clear else _POOR_QUALITY, time_s - self.seen_s)
        if sighting.probabilities[-1] <= 1 - MIN_SIGN_SCORE:
            self._strong_frames += 1
        self._has_been_board |= sighting.board
        self.sighting, self.seen_s, self.unsearched_s = sighting, time_s, 0.0

    def _reconcile(self, sighting: Sighting, time_s: float) -> tuple[Sighting, float]:
        """Bring the sighting and the past to one scale, since a jump in size is no motion.

        Also gives the quality of the view.
        """
        expected_px = self.sighting.size_px, self.motion.predict(time_s)[1]
        jump = sighting.size_px / sorted((*expected_px, sighting.size_px))[1]
        if 1 / _OUTLINE_JUMP < jump < _OUTLINE_JUMP:
            return sighting, 1.0
        is_board = self.evidence.board_score > 0.5
        if jump < 1 and is_board and not sighting.board:
            return sighting.scaled(BOARD_PER_DISC), _DISC_QUALITY
        if jump > 1 and sighting.board and not is_board:
            # A loose box around a disc can read as a board too, but seldom surely and twice.
            sure = sighting.probabilities[sighting.label] >= _SURE_BOARD_SCORE
            repeated = sure and time_s - self._sure_board_s <= _BOARD_REPEAT_S
            if sure:
                self._sure_board_s = time_s
            if not repeated:
                return sighting.scaled(1 / jump), _POOR_QUALITY
            self.evidence.discount(_DISC_QUALITY)
        for measures in (self.motion, self.approach, self.geometry):
            measures.rescale(jump)
        return sighting, 1.0

    def decide(self, judge: Judge) -> None:
        probabilities = self.evidence.probabilities
        verdict = judge.decide(probabilities) if self.confirmed else None
        named = verdict and verdict.class_id != UNKNOWN
        legible = self.named or self.sighting.size_px >= _MIN_NAMED_PX
        if verdict and named and not (legible and self.evidence.repeated([self.evidence.label])):
            verdict, named = verdict.unnamed(1 - float(probabilities[-1])), False
        self.verdict = verdict if named or self._strong_frames >= _MIN_UNNAMED_FRAMES else None
        if named:
            self.named, self._named_at_px = verdict, self.sighting.height_px
            if verdict and self._shows_another(verdict, judge):
                self.verdict = verdict.unnamed(1 - float(probabilities[-1]))
        elif self.named:
            best = judge.best(probabilities)
            contradicted = best.class_id != self.named.class_id and best.score > 0.5
            better_view = self.sighting.height_px > _BETTER_VIEW * self._named_at_px
            if contradicted or (better_view and best.score < 0.5):
                self.named = None

    def _shows_another(self, verdict: Verdict, judge: Judge) -> bool:
        """A display has changed, one sign covers another, or this view is misread.

        Only more frames tell which, and until then either name may be wrong.
        """
        if self.sighting.label == self.evidence.label or self.sighting.cut:
            return False
        seen = judge.best(self.sighting.probabilities)
        old, new = parse(verdict.class_id), parse(seen.class_id)
        is_board_and_disc = old.value and old.value == new.value and old.is_board != new.is_board
        return seen.score >= judge.threshold and not is_board_and_disc
