"""The speed limit in force, from the signs that the vehicle has passed and the turns it took."""

import math

from ..core.results import Fate, LimitProblem, NextLimit, SpeedLimit
from ..core.settings import Settings
from ..tracking.track import Track
from . import events
from .coasting import Progress
from .course import Course, Turn
from .events import Belief, Event, Moment, Passing
from .law import Law, States
from .lookout import Lookout
from .map_hint import MapHint
from .meaning import Meaning, attributes
from .passing import Encounter, Scene
from .placing import Ruling
from .relevance import Context, Kerb, Rulings, is_on_another_road, kerb_of, rule_on

_KEPT_EVENTS = 12
_TOGETHER_S = 0.5
_REVISED_S = 8.0  # so long after it seemed passed, a standstill can show that a sign was not
_FOUND_AGAIN_S = 60.0
_AFTER_PLATE_S = 15.0
_CORNER_M = 45.0
_OPEN_TO_MAP = (LimitProblem.NO_SIGN, LimitProblem.EXPIRED, LimitProblem.TURNED)


class LimitInForce:
    def __init__(self, meaning: Meaning) -> None:
        self._meaning = meaning
        self._course = Course()
        self._lookout = Lookout(meaning)
        self._scene: Scene | None = None
        self._law = Law(meaning.country, Settings.vehicle_category)
        # The latest events are kept, so that one can be revised or taken back.
        self._settled = Belief()
        self._events: list[Event] = []
        self._ruled_ahead: dict[tuple[States, tuple[Encounter, ...]], Rulings] = {}
        self._replay()

    def update(
        self, in_sight: list[Track], scene: Scene, settings: Settings, threshold: float
    ) -> None:
        """Take the confirmed tracks of the next frame. A reading is believed from `threshold`."""
        self._scene, self._law = scene, Law(self._meaning.country, settings.vehicle_category)
        self._ruled_ahead = {}
        self._course.advance(scene.ego, scene.time_s)
        self._lookout.update(in_sight, scene, self._course, threshold)
        for passing in self._passings:
            current = passing.moment.time_s >= self._belief.signed.time_s
            if current and self._revise(passing, scene):
                self._replay()
        while group := self._lookout.take_passed():
            self._pass(group, scene)
        if turn := self._course.turn(settings.limit_max_turn_deg):
            self._add(events.turned(turn.sharp, self._at_corner(turn)))
        self._expire(scene, settings)

    def answer(self, hint: MapHint, settings: Settings) -> SpeedLimit | str:
        """The limit in force, or why it is not known."""
        if self._scene and self._scene.ego.view_problem:
            return self._scene.ego.view_problem
        return self._answer(self._belief, hint, settings)

    def next_limit(self, hint: MapHint, settings: Settings) -> NextLimit | None:
        if not (scene := self._scene) or scene.ego.view_problem:
            return None
        if all(sign.far for sign in self._lookout.ahead.values()):
            return None
        now, belief = self._answer(self._belief, hint, settings), self._belief
        waiting = sorted(self._lookout.ahead.values(), key=lambda sign: sign.place_m.real)
        while waiting:
            group = [sign for sign in self._lookout.beside(waiting[0]) if sign in waiting]
            waiting = [sign for sign in waiting if sign not in group]
            rulings = self._rule_ahead(group, belief, scene)
            signs = {sign: each.problem for sign, each in rulings.items() if not each.dismissed}
            belief = events.after_signs(belief, self._law, signs, Moment(scene.time_s))
            if all(doubt or sign.far for sign, doubt in signs.items()):
                continue
            limit = self._answer(belief, hint, settings)
            if not isinstance(limit, SpeedLimit):
                continue
            if not isinstance(now, SpeedLimit) or limit.class_id != now.class_id:
                age_s = scene.time_s - min(sign.track.first_seen_s for sign in signs)
                distance_m = max(next(iter(signs)).place_m.real, 0.0)
                return NextLimit(limit.class_id, limit.score, limit.cause, age_s, distance_m)
        return None

    def road_type(self, hint: MapHint) -> str | None:
        road, *others = {state.road or hint.road for state in self._belief.states}
        return None if others or not road else road.value

    def verdict(self, track: Track) -> tuple[str, ...]:
        """Why a sign, in sight or not, does not or may not apply; empty if it does."""
        verdict = track.named or track.verdict
        shape = self._meaning.shape(verdict) if verdict else None
        evidence = track.evidence
        reasons = attributes(evidence.plate_score, evidence.plate.plates, track.geometry, shape)
        ruling = self._ruled_passed.get(track)
        if (sign := self._lookout.ahead.get(track)) and self._scene:
            ruling = self._rule_ahead(self._lookout.beside(sign), self._belief, self._scene)[sign]
        if ruling:
            problem = ruling.problem
            if ruling.plates and not problem:  # what they demand holds
                reasons = attributes(0.0, evidence.plate.plates, track.geometry, shape)
            # A sign that has not come nearer yet is not known to be fixed, but nor is it ruled out.
            far = sign and sign.far and problem is not LimitProblem.CONDITIONAL
            waits = far or (sign and problem is LimitProblem.NOT_PASSED)
            return tuple(
                dict.fromkeys((*reasons, *([problem.value] if problem and not waits else [])))
            )
        if shape and is_on_another_road(track, shape):
            return (*reasons, LimitProblem.OTHER_ROAD.value)
        return reasons

    def fates(self) -> dict[Track, Fate]:
        """Of the signs ahead, and of those last passed, whose ruling may still be revised."""
        fates = {}
        for passing in self._passings:
            for sign, ruling in passing.rulings.items():
                reasons = tuple(map(str, filter(None, [ruling.problem or passing.doubt])))
                passed = LimitProblem.NOT_PASSED not in reasons
                fates[sign.track] = Fate(passed, reasons, bool(reasons) and not ruling.dismissed)
        for track, sign in self._lookout.ahead.items():
            fates[track] = Fate(False, self.verdict(track), ahead_m=sign.place_m.real)
        return fates

    def _answer(self, belief: Belief, hint: MapHint, settings: Settings) -> SpeedLimit | str:
        law = Law(self._meaning.country, settings.vehicle_category)
        time_s, states = self._scene.time_s if self._scene else 0.0, belief.states
        if time_s - hint.time_s > settings.limit_max_age_s:
            hint = MapHint()
        no_road = len({state.road for state in states}) > 1 and not any(
            state.posted or state.area for state in states
        )
        unsigned = no_road or not (belief.overrules_map or any(state.area for state in states))
        age_s = time_s - belief.signed.time_s
        if unsigned and hint.limit:
            limit = law.country.capped(hint.limit, hint.road, law.category)
            return SpeedLimit(limit, 1.0, "map", max(time_s - hint.time_s, 0.0), by_map=True)
        if by_map := bool(unsigned and hint.road):
            states = frozenset(
                state._replace(posted=None, road=hint.road)
                if no_road or state.posted in _OPEN_TO_MAP
                else state
                for state in states
            )
            age_s = max(time_s - hint.time_s, 0.0)
        causes = dict(sorted(law.limit(state, hint.road) for state in states))
        limit, *others = causes
        if others:
            return LimitProblem.ROAD_TYPE if no_road else belief.doubt
        if isinstance(limit, LimitProblem):
            return limit
        return SpeedLimit(limit, belief.score, causes[limit], age_s, by_map=by_map)

    def _rule_ahead(self, group: list[Encounter], belief: Belief, scene: Scene) -> Rulings:
        """Once a frame, though the next limit and each remembered sign ask for it."""
        if (key := (belief.states, tuple(group))) not in self._ruled_ahead:
            context = self._context(belief, scene)
            self._ruled_ahead[key] = rule_on(group, context, scene, passed=False)
        return self._ruled_ahead[key]

    def _context(self, belief: Belief, scene: Scene) -> Context:
        after_plate = scene.time_s - self._plate_s < _AFTER_PLATE_S
        return Context(self._law, belief.states, self._kerb, after_plate)

    def _pass(self, group: list[Encounter], scene: Scene) -> None:
        last = self._events[-1] if self._events else None
        if isinstance(last, Passing) and scene.time_s - last.moment.time_s < _TOGETHER_S:
            group = [*last.signs, *group]
            self._events.pop()
            self._replay()
        passing = Passing(group, self._context(self._belief, scene), scene, self._course)
        if group[0].progress is Progress.OPEN:
            passing.doubt = LimitProblem.NOT_PASSED
        if not all(ruling.problem for ruling in passing.rulings.values()):
            self._course.mark_sign()
        self._add(passing)

    def _revise(self, passing: Passing, scene: Scene) -> bool:
        """Whether anything has changed."""
        first, since_s = passing.signs[0], scene.time_s - passing.moment.time_s
        changed = passing.follow(scene, self._course)
        doubtful = passing.doubt or passing.rulings[first].problem is LimitProblem.NOT_PASSED
        if since_s > (_FOUND_AGAIN_S if doubtful else _REVISED_S):
            return changed
        back = any(sign.track.seen_s == scene.time_s for sign in passing.signs)
        if back or (doubtful and self._lookout.is_found_again(first)):
            self._events.remove(passing)
            for sign in passing.signs[0 if back else 1 :]:
                self._lookout.ahead.setdefault(sign.track, sign)
            return True
        for sign in passing.signs:
            sign.miss(scene, self._course)
        if first.progress is Progress.AHEAD:
            self._events.remove(passing)
            self._lookout.ahead |= {sign.track: sign for sign in passing.signs}
            return True
        doubt = LimitProblem.NOT_PASSED if first.progress is Progress.OPEN else None
        changed, passing.doubt = changed or doubt != passing.doubt, doubt
        return changed

    def _at_corner(self, turn: Turn) -> list[Encounter]:
        since_m = self._course.travelled_m - _CORNER_M
        return [
            sign
            for passing in self._passings
            if passing.travelled_m > since_m
            for sign, ruling in passing.rulings.items()
            if ruling.problem in (LimitProblem.FACING_AWAY, LimitProblem.OTHER_ROAD)
            and sign.seen_side * turn.side > 0
        ]

    def _expire(self, scene: Scene, settings: Settings) -> None:
        def is_old(moment: Moment) -> bool:
            return (
                scene.time_s - moment.time_s > settings.limit_max_age_s
                or self._course.measured_m - moment.measured_m > settings.limit_max_distance_m
            )

        belief = self._belief
        for moment, event in (
            (belief.signed, events.expired),
            (belief.road_signed, events.road_expired),
        ):
            if is_old(moment) and self._events and event(belief, self._law).states != belief.states:
                self._add(event)
                return

    def _add(self, event: Event) -> None:
        self._events.append(event)
        if len(self._events) > _KEPT_EVENTS:
            self._settled = self._events.pop(0)(self._settled, self._law)
        self._replay()

    def _replay(self) -> None:
        self._passings = [event for event in self._events if isinstance(event, Passing)]
        self._kerb: Kerb | None = None
        self._plate_s = -math.inf
        self._ruled_passed: dict[Track, Ruling] = {}
        for passing in self._passings:
            self._kerb = kerb_of(passing.rulings, passing.context) or self._kerb
            for sign, ruling in passing.rulings.items():
                self._ruled_passed[sign.track] = ruling
                if ruling.problem is LimitProblem.CONDITIONAL:
                    self._plate_s = passing.moment.time_s
        self._belief = self._settled
        for event in self._events:
            self._belief = event(self._belief, self._law)
