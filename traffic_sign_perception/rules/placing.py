"""Whether the way that one sign stands and moves makes it a sign for this vehicle."""

from typing import NamedTuple

from ..core.plates import Plates
from ..core.results import LimitProblem
from ..core.signs import OTHER_SPEED_LIMIT, parse
from ..tracking.facing import SURE_LOG_ODDS
from .passing import GOOD_BASELINE, Encounter, Scene, moves_or_is_no_sign

_MIN_VIEWS = 3  # two boxes always fit some approach
_SOME_GROWTH = 1.1
_MIN_GROWTH = 1.2
_FULL_GROWTH = 1.5
_TURNED_OFF_NEAR_M = 8.0
_BOARD_ASPECT = 0.75  # a limit that has no class may be on an upright board

# Places as they appear if the sign has its standard size. A sticker is a third of that, so it
# appears three times as far from the camera as it is: under the road, or far out and low or high.
_MIN_UP_M = 0.4
_MAX_UP_M = 10.0
_LOW_POST_UP_M = 1.2
_POST_UP_M = 1.6
_HIGH_POST_UP_M = 3.7
_NEXT_LANE_SIDE_M = 4.5
_STICKER_SIDE_M = 6.5
_STICKER_KMH = (60, 70, 80, 90, 100)
_SIZE_SLACK = 1.3
# Of 135 limit signs in GTSDB's training frames, 99% are above the first and 75% above the second.
_BARE_CONTRAST, _POLE_CONTRAST = 2.5, 12.0


class Ruling(NamedTuple):
    """With no `problem` the sign applies. With one it may, unless it is `dismissed`."""

    problem: LimitProblem | None = None
    dismissed: bool = False
    at_exit: bool = False  # it applies if the vehicle leaves the motorway here
    veered: bool = False  # it was dismissed, until the way bent towards that exit
    plates: Plates | None = None
    waits: bool = False  # for the start or the end of the stretch that they give
    ended: bool = False  # it has applied, as far as they say


def up_m(sign: Encounter, scene: Scene) -> float:
    """Above the road, as it appears."""
    return scene.ego.camera_height_m + sign.track.geometry.rise * sign.shape.height_m


def rule_alone(sign: Encounter, scene: Scene, passed: bool) -> Ruling:
    geometry = sign.track.geometry
    foreign = [_BOARD_ASPECT] * (sign.message.label == OTHER_SPEED_LIMIT)
    aspects = [sign.shape.aspect, *foreign] if sign.has_shape else []
    turned = min(map(geometry.facing.turned_log_odds, aspects), default=-1.0)
    if turned > 0:
        return Ruling(LimitProblem.FACING_AWAY, dismissed=True)
    if geometry.views < _MIN_VIEWS or geometry.growth < _SOME_GROWTH:
        return Ruling(LimitProblem.NOT_PASSED, dismissed=True)
    if doubt := _misplaced(sign, scene, passed):
        return doubt
    if passed and geometry.growth < _MIN_GROWTH:
        return Ruling(LimitProblem.NOT_PASSED, dismissed=not sign.message.read)
    if sign.turned_off:
        return Ruling(LimitProblem.NOT_PASSED, dismissed=sign.nearest_m > _TURNED_OFF_NEAR_M)
    if turned > -SURE_LOG_ODDS:
        return Ruling(LimitProblem.FACING_AWAY)
    glimpsed = not sign.followed or sign.track.sighting.tiny
    return Ruling(LimitProblem.NOT_PASSED if passed and glimpsed else None)


def _misplaced(sign: Encounter, scene: Scene, passed: bool) -> Ruling | None:
    """Whether it stands or moves as no fixed sign does."""
    geometry, up = sign.track.geometry, up_m(sign, scene)
    # Only limits come as stickers. A board of an odd size or place may still mean what it says.
    may_be_sticker = parse(sign.message.label).is_limit or not sign.message.read
    moves = may_be_sticker and moves_or_is_no_sign(geometry, sign.shape, scene.calibrated)
    if moves or sign.beside_limit or not _MIN_UP_M < up < _MAX_UP_M:
        return Ruling(LimitProblem.ON_VEHICLE, dismissed=True)
    # A low sign, as at road works, is believed only after a full approach.
    near = _apparent_side_m(sign) <= _STICKER_SIDE_M
    followed = sign.left_frame or not passed
    followed |= up > _LOW_POST_UP_M and geometry.baseline(sign.shape) >= GOOD_BASELINE
    if up >= _POST_UP_M or (near and followed and geometry.growth >= _FULL_GROWTH):
        return None
    stands = sign.pole_contrast is not None and sign.pole_contrast > _POLE_CONTRAST
    return Ruling(LimitProblem.ON_VEHICLE, may_be_sticker and not (sign.message.read and stands))


def rule_on_sticker(sign: Encounter, scene: Scene, off_kerb: bool) -> Ruling | None:
    """For a lone limit that moves as a fixed sign does, as a sticker in the next lane can."""
    label, side_m = parse(sign.message.label), _apparent_side_m(sign)
    if not (label.is_limit and label.kmh in _STICKER_KMH and side_m > _NEXT_LANE_SIDE_M):
        return None
    shape, contrast = sign.shape, sign.pole_contrast
    scale = sign.track.geometry.height_by_odometry_m / shape.height_m
    legal = shape.smallest / _SIZE_SLACK < scale < shape.largest * _SIZE_SLACK
    odd_size, high = sign.measured and not legal, up_m(sign, scene) > _HIGH_POST_UP_M
    if contrast is not None and contrast < _BARE_CONTRAST:
        return Ruling(LimitProblem.ON_VEHICLE, odd_size or (high and side_m > _STICKER_SIDE_M))
    stands = contrast is not None and contrast > _POLE_CONTRAST
    return (
        Ruling(LimitProblem.ON_VEHICLE) if not stands and (odd_size or high or off_kerb) else None
    )


def _apparent_side_m(sign: Encounter) -> float:
    return abs(sign.side_m) * sign.shape.height_m / sign.height_m
