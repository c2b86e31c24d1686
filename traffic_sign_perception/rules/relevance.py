"""Which of the signs that stand together apply to this vehicle, on its road and in its lane."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.results import LimitProblem
from ..geometry.shape import Shape
from ..tracking.track import Track
from .conditions import rule_on_plates
from .country import Action, Road
from .law import FAST_ROADS, Law, State, States, kmh
from .passing import Encounter, Scene
from .placing import Ruling, rule_alone, rule_on_sticker, up_m

_GANTRY_UP_M = 3.8
_OVERHEAD_UP_M = 4.5
_OVERHEAD_SIDE_M = 2.6
_OWN_LANE_SHARE = 0.5  # of the way to the next sign on a gantry: a third of a lane off its middle
_RAMP_SIDE_M = 6.3  # nearer than this leaves no room for an exit lane
_ROADSIDE_M = 10.5
_OTHER_ROAD_M = 16.0
_USUAL_SMALLEST = 0.7  # the two above allow for a sign this small; some kinds come smaller
_FAST_KMH = 80
_FAST_M_S = 17.0
_RAMP_KMH = 60
_RAMP_DROP_KMH = 60  # a through road is slowed in smaller steps
_EXIT_KMH = 110

Rulings = dict[Encounter, Ruling]


class Kerb(NamedTuple):
    """Where the last sign for this road stood."""

    out_m: float
    paired: bool


class Context(NamedTuple):
    """What was known before these signs."""

    law: Law
    states: States
    kerb: Kerb | None
    after_plate: bool  # a limit with a plate, which may be an exit arrow, was just passed

    def out_m(self, sign: Encounter) -> float:
        """Towards the kerb of the driving side."""
        return sign.side_m if self.law.country.driving_side == "right" else -sign.side_m


def rule_on(signs: Sequence[Encounter], context: Context, scene: Scene, passed: bool) -> Rulings:
    rulings = {sign: rule_alone(sign, scene, passed) for sign in signs}
    standing = [sign for sign in signs if not rulings[sign].dismissed]
    lanes = _rule_on_lanes(standing, scene)
    for sign in standing:
        twins = [each for each in standing if each.message.gist == sign.message.gist]
        ruling = lanes[sign] if sign in lanes else _rule_on_side(sign, twins, context, scene)
        ruling = ruling if ruling.problem else rulings[sign]
        odometry = scene.ego.pose is not None
        rulings[sign] = rule_on_plates(sign, twins, ruling, context.law.category, odometry)
    return rulings


def kerb_of(rulings: Rulings, context: Context) -> Kerb | None:
    places_m = [context.out_m(sign) for sign, ruling in rulings.items() if not ruling.problem]
    if max(places_m, default=0.0) < _OVERHEAD_SIDE_M - 1:
        return None
    return Kerb(max(places_m), min(places_m) < 0)


def is_on_another_road(track: Track, shape: Shape) -> bool:
    """For a sign of any kind. Far ahead, a bend could put it so far to the side."""
    last = track.geometry.last
    if not last:
        return False
    side_m, ahead_m = abs(last.x) / last.height * shape.height_m, shape.height_m / last.height
    return side_m * min(shape.smallest / _USUAL_SMALLEST, 1.0) > _OTHER_ROAD_M + ahead_m**2 / 400


def _rule_on_lanes(signs: Sequence[Encounter], scene: Scene) -> Rulings:
    """For the signs that hang above the road."""
    high = [sign for sign in signs if up_m(sign, scene) >= _GANTRY_UP_M and _is_disc(sign)]
    if not high:
        return {}
    own, *others = sorted(high, key=lambda sign: abs(sign.side_m))
    if abs(own.side_m) > _OVERHEAD_SIDE_M:
        overhead = others and (len(others) > 1 or own.side_m * others[0].side_m > 0)
        overhead = overhead or up_m(own, scene) >= _OVERHEAD_UP_M
        # A lone one may be a sticker or on a ramp, which the rules for the roadside tell.
        doubt = overhead and (others or abs(own.side_m) < _RAMP_SIDE_M)
        return dict.fromkeys(high, Ruling(LimitProblem.OTHER_LANE)) if doubt else {}
    rivals = [sign for sign in others if sign.message.gist != own.message.gist]
    if rivals and abs(own.side_m) > _OWN_LANE_SHARE * abs(rivals[0].side_m):
        near = [sign for sign in high if abs(sign.side_m) <= abs(rivals[0].side_m)]
        return {sign: Ruling(LimitProblem.OTHER_LANE, sign not in near) for sign in high}
    other_lane = Ruling(LimitProblem.OTHER_LANE, dismissed=True)
    return {sign: other_lane if sign in rivals else Ruling() for sign in high}


def _is_disc(sign: Encounter) -> bool:
    return not all(effect.road for effect in sign.message.effects)


def _rule_on_side(
    sign: Encounter, twins: Sequence[Encounter], context: Context, scene: Scene
) -> Ruling:
    out_m, kerb = context.out_m(sign), context.kerb
    least_m = abs(out_m) * min(sign.shape.smallest / _USUAL_SMALLEST, 1.0)
    if least_m > _OTHER_ROAD_M:
        return Ruling(LimitProblem.OTHER_ROAD, dismissed=True)
    if any(each.side_m * sign.side_m < 0 and abs(each.side_m) < _OTHER_ROAD_M for each in twins):
        return Ruling()
    off_kerb = bool(kerb and out_m > max(1.45 * kerb.out_m, kerb.out_m + 1.8))
    sticker = rule_on_sticker(sign, scene, off_kerb or out_m < 0)
    ramp = _rule_on_ramp(sign, context, off_kerb)
    if sticker or ramp:
        return max(filter(None, (ramp, sticker)), key=lambda ruling: ruling.dismissed)
    wide_road = kerb and out_m > 0 and out_m < 1.2 * kerb.out_m
    return Ruling(LimitProblem.OTHER_ROAD if least_m > _ROADSIDE_M and not wide_road else None)


def _without_turn(state: State) -> State:
    """The road that was turned into is no faster than its type allows."""
    return (
        state._replace(posted=None) if state.road and state.posted is LimitProblem.TURNED else state
    )


def _rule_on_ramp(sign: Encounter, context: Context, off_kerb: bool) -> Ruling | None:
    """A lone sign beyond the next lane of a fast road may be for its exit."""
    out_m, kerb, states = context.out_m(sign), context.kerb, context.states
    size_doubt = 1.05 if sign.measured else 1.25
    if abs(out_m) * size_doubt < _RAMP_SIDE_M:
        return None
    new_kmh = min(
        (kmh(each.limit) for each in sign.message.effects if each.action is Action.POST),
        default=math.nan,
    )
    limits = (context.law.limit(_without_turn(state))[0] for state in states)
    known_kmh = [each for each in map(kmh, limits) if each > 0]
    old_kmh = max(known_kmh, default=math.nan)
    in_town = all(state.road is Road.TOWN or state.area for state in states)
    fast = old_kmh >= _FAST_KMH or any(state.road in FAST_ROADS for state in states)
    if old_kmh == math.inf or len(known_kmh) < len(states):
        fast |= not in_town and (context.after_plate or sign.speed_m_s > _FAST_M_S)
        steep = new_kmh <= _RAMP_KMH
    else:
        steep = old_kmh - new_kmh >= _RAMP_DROP_KMH
    if not fast or new_kmh >= old_kmh or (math.isnan(new_kmh) and old_kmh < _FAST_KMH):
        return None
    motorway = all(state.road in FAST_ROADS for state in states) or _EXIT_KMH <= old_kmh < math.inf
    if steep and motorway and out_m > 0:
        beyond = kerb and out_m / size_doubt > max(1.2 * kerb.out_m, kerb.out_m + 2)
        return Ruling(LimitProblem.OTHER_ROAD, dismissed=bool(beyond), at_exit=True)
    unlike_the_last = new_kmh < old_kmh and kerb and kerb.paired and out_m > 0
    doubt = steep or off_kerb or unlike_the_last
    return Ruling(LimitProblem.OTHER_ROAD) if doubt else None
