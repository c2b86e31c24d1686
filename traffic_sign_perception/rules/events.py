"""What happened to the limit on the way. An event may be revised by what the vehicle does next."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..core.results import LimitProblem
from .conditions import on_ramp, on_stretch
from .country import Action, Effect, Road
from .course import Course
from .law import Law, State, States
from .passing import Encounter, Scene
from .placing import Ruling
from .relevance import Context, rule_on

# Among signs that stand together, a later one in this order overrules an earlier one.
_ORDER = (
    Action.END,
    Action.LEAVE_AREA,
    Action.LEAVE_ROAD,
    Action.ENTER_ROAD,
    Action.ENTER_AREA,
    Action.UNREADABLE,
    Action.POST,
)
_VEER_RAD, _VEER_WITHIN_M = math.radians(2.0), 150.0
_RAMP_RAD = math.radians(30)  # within that distance, more than a fast road bends
# No exit with a low limit stays so straight for so long, nor is it driven so fast.
_THROUGH_M, _THROUGH_RAD_M, _THROUGH_M_S = 250.0, 1 / 600, 22.0
_HAZARD_M = 250.0  # as far ahead as a warning sign stands
_TOWN_HAZARD_M = 100.0
_LANES_WITHIN_S = 120.0


class Moment(NamedTuple):
    time_s: float = 0.0
    measured_m: float = 0.0


class Belief(NamedTuple):
    states: States = frozenset([State()])
    doubt: LimitProblem = LimitProblem.CONFLICT  # why the states differ, if they do
    score: float = 1.0
    signed: Moment = Moment()  # when the last sign that surely applied was passed
    road_signed: Moment = Moment()  # the same for the type of road
    overrules_map: bool = False


Event = Callable[[Belief, Law], Belief]


class Passing:
    """Signs that stand together. The first is the one whose place is known best."""

    def __init__(
        self, signs: list[Encounter], context: Context, scene: Scene, course: Course
    ) -> None:
        self.signs, self.context = signs, context
        self.moment = Moment(scene.time_s, course.measured_m)
        self.travelled_m = course.travelled_m
        self.doubt: LimitProblem | None = None  # that hangs over all the signs
        self._heading_rad, self._bend_rad_m = course.heading_rad, course.bend_rad_m
        self._speed_m_s = signs[0].speed_m_s
        self._gone_m, self._time_s = 0.0, scene.time_s
        self._hazard_passed = False
        self._as_through_road = True
        self.rulings = rule_on(signs, context, scene, passed=True)

    def __call__(self, belief: Belief, law: Law) -> Belief:
        live = {
            sign: ruling.problem or self.doubt
            for sign, ruling in self.rulings.items()
            if not ruling.dismissed
        }
        after = after_signs(belief, law, live, self.moment, self._hazard_passed)
        if any(ruling.ended for ruling in self.rulings.values()):
            # Behind a stretch, the limit from before it may hold again, or only the statutory one.
            states = after.states | law.after_sign(after.states, {Effect(Action.END)})
            doubt = LimitProblem.CONDITIONAL if states != after.states else after.doubt
            after = after._replace(states=states, doubt=doubt)
        return after

    def follow(self, scene: Scene, course: Course) -> bool:
        """Whether the way driven since has changed what these signs mean."""
        elapsed_s = scene.time_s - self._time_s
        if self._as_through_road and any(ruling.at_exit for ruling in self.rulings.values()):
            self._as_through_road = (
                course.measured
                and abs(course.bend_rad_m) < _THROUGH_RAD_M
                and self._gone_m >= _THROUGH_M_S * (self._time_s - self.moment.time_s - 0.5)
                and not course.changed_lane(self._speed_m_s)
            )
        if course.measured or scene.ego.moving is not False:
            self._gone_m += abs(course.step_m) if course.measured else self._speed_m_s * elapsed_s
        self._time_s, changed = scene.time_s, False
        for sign, ruling in self.rulings.items():
            if ruling.waits and ruling.plates:
                turned_off = abs(course.heading_rad - self._heading_rad) > _RAMP_RAD
                lost = not course.measured or (turned_off and ruling.dismissed)
                self.rulings[sign] = on_stretch(ruling.plates, None if lost else self._gone_m)
            elif ruling.at_exit and self._gone_m < _VEER_WITHIN_M:
                self.rulings[sign] = self._after_veering(sign, ruling, course)
            elif ruling.veered and self._gone_m > _THROUGH_M and self._as_through_road:
                self.rulings[sign] = Ruling(ruling.problem, dismissed=True)
            elif ruling.problem is LimitProblem.OTHER_LANE and ruling.dismissed:
                recent = scene.time_s - self.moment.time_s < _LANES_WITHIN_S
                if recent and course.changed_lane(self._speed_m_s):
                    self.rulings[sign] = Ruling(LimitProblem.OTHER_LANE)
            elif sign.with_warning and not self._hazard_passed:
                in_town = all(state.road is Road.TOWN for state in self.context.states)
                self._hazard_passed = self._gone_m > (_TOWN_HAZARD_M if in_town else _HAZARD_M)
                changed |= self._hazard_passed
            changed |= self.rulings[sign] != ruling
        return changed

    def _after_veering(self, sign: Encounter, ruling: Ruling, course: Course) -> Ruling:
        """The vehicle may take the exit only after it has passed the exit's sign."""
        towards = -math.copysign(1, sign.side_m)
        turn_rad = course.heading_rad - self._heading_rad
        if towards * turn_rad > _RAMP_RAD:
            return on_ramp(ruling)
        usual_rad = self._bend_rad_m * (course.travelled_m - self.travelled_m)
        veers = towards * (turn_rad - usual_rad) > _VEER_RAD
        return (
            ruling._replace(dismissed=False, veered=True) if veers and ruling.dismissed else ruling
        )


def after_signs(
    belief: Belief,
    law: Law,
    signs: Mapping[Encounter, LimitProblem | None],
    moment: Moment,
    hazard_passed: bool = False,
) -> Belief:
    """Each sign comes with the doubt that it applies, if there is one."""
    sure = [sign.message for sign, doubt in signs.items() if not doubt and sign.message.read]
    # A sign that is in doubt, or was not made out, adds nothing to its twin that is neither.
    gists = {message.gist for message in sure}
    signs = {
        sign: doubt
        for sign, doubt in signs.items()
        if sign.message in sure or sign.message.gist not in gists
    }
    if not signs:
        return belief
    states = belief.states
    for rank in sorted(set(map(_rank, signs))):
        equals = [sign for sign in signs if _rank(sign) == rank]
        effects = {effect for sign in equals for effect in sign.message.effects}
        if hazard_passed and any(sign.with_warning for sign in equals):
            effects.add(Effect(Action.END))
        after = law.after_sign(states, effects)
        states = after | states if all(signs[sign] for sign in equals) else after
    doubts = [doubt for doubt in signs.values() if doubt]
    doubts += [LimitProblem.UNREADABLE for sign in signs if not sign.message.read]
    doubts += [LimitProblem.HAZARD] * hazard_passed
    belief = belief._replace(
        states=states, doubt=doubts[0] if doubts else LimitProblem.CONFLICT, overrules_map=True
    )
    if any(effect.road for message in sure for effect in message.effects):
        belief = belief._replace(road_signed=moment)
    if sure:
        belief = belief._replace(score=max(message.score for message in sure), signed=moment)
    return belief._replace(signed=moment) if belief.signed == Moment() else belief


def _rank(sign: Encounter) -> int:
    actions = [effect.action for effect in sign.message.effects]
    return max(map(_ORDER.index, actions)) if sign.message.read else _ORDER.index(Action.UNREADABLE)


def turned(sharp: bool, at_corner: list[Encounter]) -> Event:
    """`at_corner` are the signs that were taken to be for another road, which may be this one."""

    def after(belief: Belief, law: Law) -> Belief:
        states = law.after_turn(belief.states, sharp)
        belief = belief._replace(states=states, doubt=LimitProblem.TURNED, overrules_map=False)
        signs = dict.fromkeys(at_corner, LimitProblem.TURNED)
        return after_signs(belief, law, signs, belief.signed)._replace(overrules_map=False)

    return after


def expired(belief: Belief, law: Law) -> Belief:
    """So long after the last sign, another may have been missed."""
    return Belief(frozenset([State(LimitProblem.EXPIRED)]))


def road_expired(belief: Belief, law: Law) -> Belief:
    """The same for a town's board, and for the town or country that a fast road began in."""
    return belief._replace(states=frozenset(map(law.without_surroundings, belief.states)))
