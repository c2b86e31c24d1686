"""The limit on whole roads: towns, zones, turns, exits, gantries, and what only seems a sign."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from traffic_sign_perception.rendering import (
    Drive,
    LimitScore,
    Lorry,
    Post,
    Route,
    random_drive,
    turn,
)

UNLIMITED = "no_posted_limit"
STAND_INS = {
    "home": "town_entry",
    "cycle": "zone_30",
    "express": "zone_30",
    "mph": "speed_limit_35",
}


@pytest.fixture(params=["odometry", "images"])
def knows(request):
    return dict.fromkeys(["odometry", "camera"], request.param == "odometry")


def numbers(limits):
    return [int(each[12:]) if each and each != UNLIMITED else each for each in limits]


def named(sign):
    return f"speed_limit_{sign}" if isinstance(sign, int) else sign


@pytest.fixture
def through(run, models, make_filter, knows):
    def drive(*steps, **settings):
        """The limits in turn. A step is a sign, a sign and its changes, a turn or a bend."""
        posts, bends, speeds, shown, along_m = [], [(0, 0)], [(0, 14)], {}, 40
        for step in steps:
            sign, changes = step if isinstance(step, tuple) else (step, {})
            if sign in ("turn", "bend"):
                bends += turn(along_m, -90, 10 if sign == "turn" else 28)
                speed = 5 if sign == "turn" else 9
                speeds += [(along_m - 30, 14), (along_m, speed), (bends[-1][0], speed)]
                along_m = bends[-1][0]
                speeds.append((along_m + 19, 14))
            else:  # what the renderer cannot draw gets another's outline
                drawn = next(
                    (it for word, it in STAND_INS.items() if word in str(sign)), named(sign)
                )
                shown[len(posts)] = named(sign) if drawn != named(sign) else None
                posts.append(Post(drawn, along_m, **changes))
            along_m += 50
        route = Route(along_m - 30, speeds, bends)
        sign_filter = make_filter(**settings)
        result = run(
            Drive(route, posts, fps=10), models(shown=shown), sign_filter=sign_filter, **knows
        )
        return numbers(result.changes)

    return drive


PLATE = {"plate": True}


@pytest.mark.parametrize(
    ("steps", "limits"),
    [
        (("town_entry", 30, "end_speed_limit_30"), [50, 30, 50]),
        (("town_exit", 60, "end_all_restrictions"), [100, 60, 100]),
        (
            ("town_entry", "zone_30", 20, "end_all_restrictions", "end_zone_30"),
            [50, 30, 20, 30, 50],
        ),
        (("town_entry", 100, "end_all_restrictions"), [50, 100, None]),
        (("town_exit", (50, PLATE), 70), [100, None, 70]),
        (("town_entry", (50, PLATE)), [50]),
        (("town_entry", "home_zone", "end_home_zone"), [50, 5, 50]),
        (("zone_30", "home_zone", "end_home_zone"), [30, 5, None]),
        (("town_entry", "cycle_street", "turn"), [50, 30, None]),
        (("town_entry", "turn"), [50]),
        (("town_entry", "zone_30", "turn", "end_zone_30"), [50, 30, 50]),
        (("town_entry", 30, "turn"), [50, 30, 50]),
        (("town_entry", 30, "bend"), [50, 30, None]),
        ((70, "turn", 60), [70, None, 60]),
        (("town_exit", "turn", 60, "end_speed_limit_60"), [100, None, 60, 100]),
        (("town_entry", "motorway_end"), [50]),
        (("town_entry", "motorway_start", "motorway_end"), [50, UNLIMITED, 50]),
        (("motorway_start", 80, "motorway_end"), [UNLIMITED, 80, None]),
        (("town_exit", "motorway_start", 60, "motorway_end"), [100, UNLIMITED, 60, None]),
    ],
)
def test_a_road_is_remembered(through, steps, limits):
    assert through(*steps) == limits


def test_a_lorry_has_its_own_limits(through):
    steps = "town_exit", 50, "motorway_start", 120
    assert through(*steps, vehicle_category="N3") == [60, 50, 80]


def reshaped(models, sign_id, widths, **settings):
    """Models that see one sign so many times as wide as the renderer draws it."""

    def widened(sign):
        x1, y1, x2, y2 = sign.box
        more = (x2 - x1) * (widths - 1) / 2 * (sign.sign_id == sign_id)
        return replace(sign, box=(x1 - more, y1, x2 + more, y2))

    class Reshaped(models):
        def read(self, frame, size):
            return super().read(SimpleNamespace(signs=map(widened, frame.signs)), size)

    return Reshaped(**settings)


@pytest.mark.parametrize(
    ("shown", "widths", "up_m", "limits"),
    [
        ("other_speed_limit", 1.0, 2.4, [None]),
        ("other_speed_limit", 0.78, 2.4, [None]),  # an American board
        ("pedestrian_zone", 1.0, 2.4, [None]),
        ("town_entry", 3.0, 2.4, [50]),  # a French one, which may stand low
        ("town_entry", 3.0, 1.0, [50, None]),
    ],
)
def test_a_foreign_sign_does_not_leave_the_old_limit(
    run, models, knows, shown, widths, up_m, limits
):
    posts = [Post("speed_limit_70", 30), Post("speed_limit_30", 90, 5.0, up_m)]
    seen = reshaped(models, 1, widths, shown={1: shown})
    first, last = numbers(run(Drive(Route(100), posts, fps=10), seen, **knows).changes)
    assert first == 70 and last in limits


@pytest.mark.parametrize(
    ("region", "category", "steps", "limits"),
    [
        ("fr", "M1", ("town_exit", "expressway_start", "expressway_end"), [80, 110, 80]),
        ("fr", "N3", ("motorway_start", 130, "town_entry", "home_zone"), [90, 50, 20]),
        ("de", "M1", ("town_exit", 70, "expressway_start"), [100, 70]),
        ("be", "M1", ("town_exit", 60, "end_speed_limit_60"), [60, UNLIMITED]),
        ("de", "M1", ("motorway_end", 60, "end_speed_limit_60"), [60, None]),
        ("de", "M1", ("zone_30", 80, "town_entry"), [30, 80, 50]),
        ("de", "M1", (50, "speed_limit_35_mph"), [50, None]),
    ],
)
def test_a_country_has_its_own_rules(through, region, category, steps, limits):
    assert through(*steps, region=region, vehicle_category=category) == limits


@pytest.mark.parametrize(("region", "side"), [("de", 1), ("ie", -1)])
def test_exits_lie_on_the_driving_side(run, make_filter, knows, region, side):
    drive = motorway(Post("speed_limit_40", 200, 9.0 * side), first_m=3.5 * side)
    assert numbers(run(drive, sign_filter=make_filter(region), **knows).changes) == [120]


def test_a_far_sign_whose_box_does_not_grow_is_no_sticker(run, models):
    class Keen(models):
        def read(self, frame, size):
            signs = []
            for sign in frame.signs:
                near, far = np.reshape(sign.box, (2, 2))
                half = np.maximum(far - near, 19) / 2
                signs.append(
                    replace(sign, box=(*(near + far) / 2 - half, *(near + far) / 2 + half))
                )
            return super().read(SimpleNamespace(signs=signs), size)

    drive = Drive(Route(130), [Post("speed_limit_50", 120)], fps=10)
    assert numbers(run(drive, Keen(), odometry=True).changes) == [50]


def test_a_flicker_does_not_replace_a_sign_that_is_out_of_sight(run, models):
    class Flickering(models):
        def read(self, frame, size):
            misread = frame.index >= 68
            self.shown = {0: "stop"} if misread else {}
            seen = frame.index < 35 or 66 <= frame.index < 75
            return super().read(SimpleNamespace(signs=frame.signs * seen), size)

    drive = Drive(Route(50, [(0, 4)]), [Post("speed_limit_50", 37)], fps=10)
    assert run(drive, Flickering(noise=0), odometry=True).sign_filter.limit_problem != "no_sign_yet"


def test_clutter_does_not_pull_a_sign_back_from_the_frames_edge(run, models, readings):
    class Cluttered(models):
        def read(self, frame, size):
            if frame.signs or frame.index < 10:
                return super().read(frame, size)
            return readings(([1000, 265, 1065, 330], {"not_a_sign": 0.94, "speed_limit_50": 0.06}))

    drive = Drive(Route(50), [Post("speed_limit_50", 40.5, 7.4, scale=1.25)], fps=10)
    assert numbers(run(drive, Cluttered(noise=0)).changes) == [50]


def test_a_long_bend_is_no_turn(run, knows):
    route = Route(200, bends=turn(50, 90, 85))
    assert numbers(run(Drive(route, [Post("speed_limit_70", 30)], fps=10), **knows).changes) == [70]


def test_straight_across_a_roundabout_a_towns_limit_is_not_raised(run, knows):
    posts = [Post("town_entry", 30), Post("speed_limit_30", 70)]
    bends = [*turn(100, -45), *turn(108.1, 90, 12), *turn(127.2, -45)]
    drive = Drive(Route(150, [(70, 14), (95, 7)], bends), posts, fps=10)
    assert numbers(run(drive, **knows).changes) == [50, 30, None]


def test_a_turn_from_a_standstill_is_a_turn(run, knows):
    route = Route(90, [(30, 10), (55, 2.5)], turn(60, 90, 12), stops=[(60, 2), (68, 2)])
    result = run(Drive(route, [Post("speed_limit_70", 30)], fps=10), **knows)
    assert numbers(result.changes) == [70, None]


@pytest.mark.parametrize(("degrees", "last"), [(-90, None), (90, 50)])
def test_a_side_roads_sign_may_apply_after_a_turn_into_it(run, knows, degrees, last):
    posts = [Post("town_entry", 30), Post("zone_30", 88, 5, turned_deg=-55)]
    route = Route(130, [(50, 14), (85, 5)], turn(90, degrees))
    assert numbers(run(Drive(route, posts, fps=10), **knows).limits)[-1] == last


def motorway(*posts, lorries=(), length_m=330, first_m=3.5, **route):
    first = Post("speed_limit_120", 60, first_m)
    return Drive(Route(length_m, [(0, 28)], **route), [first, *posts], lorries, fps=15)


@pytest.mark.parametrize("first_m", [3.5, 6.0])
@pytest.mark.parametrize(("right_m", "scale"), [(7, 1.25), (7, 0.7), (8.5, 1), (10, 1.25)])
def test_a_limit_on_an_exit_that_is_not_taken_does_not_apply(run, knows, first_m, right_m, scale):
    drive = motorway(Post("speed_limit_40", 200, right_m, scale=scale), first_m=first_m)
    changes = numbers(run(drive, **knows).changes)
    assert changes in ([[120]] if first_m < 4 and right_m / scale > 8 else [[120], [120, None]])


def test_a_limit_far_out_just_after_one_with_an_exit_arrow_is_not_believed(run, knows):
    posts = [Post("speed_limit_60", 50, 5.5, plate=True), Post("speed_limit_40", 92, 7)]
    assert run(Drive(Route(110), posts, fps=10), **knows).changes == []


@pytest.mark.parametrize(
    ("right_m", "bends", "limits"),
    [(3.5, turn(150, -35, 150), [120, 40]), (9, turn(205, -40, 120), [120, None, 40])],
)
def test_a_limit_on_an_exit_that_is_taken_applies(run, knows, right_m, bends, limits):
    drive = motorway(Post("speed_limit_40", 200, right_m), bends=bends)
    assert numbers(run(drive, **knows).changes) == limits


@pytest.mark.parametrize(
    ("bends", "speed_m_s", "limits"),
    [
        (turn(205, -25, 900), 28, [120, None, 120]),
        (turn(205, -20, 300), 28, [120, None]),
        (turn(205, -25, 900), 12, [120, None]),
    ],
)
def test_only_a_long_fast_gentle_bend_behind_an_exit_is_the_motorways_own(
    run, bends, speed_m_s, limits
):
    posts = [Post("speed_limit_120", 60, 3.5), Post("speed_limit_40", 200, 9)]
    route = Route(500, [(200, 28), (280, speed_m_s)], bends)
    assert numbers(run(Drive(route, posts, fps=10), odometry=True).changes) == limits


def test_a_country_road_that_was_turned_into_has_no_exits(run, knows):
    posts = [Post("town_exit", 40, 6.6), Post("speed_limit_60", 290, 6.6)]
    route = Route(320, [(60, 20), (100, 5), (116, 5), (200, 22)], turn(100, 90, 10))
    assert numbers(run(Drive(route, posts, fps=10), **knows).changes) == [100, None, 60]


@pytest.mark.parametrize("right_m", [7, 11])
def test_a_pair_applies_however_wide_the_road(run, knows, right_m):
    posts = [Post("speed_limit_60", 200, side_m) for side_m in (right_m, -3.5)]
    assert numbers(run(motorway(*posts), **knows).changes) == [120, 60]


def gantry(off_m, values=(130, 100, 80)):
    return [
        Post(named(value), 200, 3.5 * lane - off_m, 6.0, 1.25) for lane, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("off_m", "limit"), [(0, 130), (3.1, 100), (7.4, 80), (1.75, None), (-3.5, None)]
)
def test_a_gantry_gives_the_limit_of_the_own_lane(run, knows, off_m, limit):
    drive = motorway(*gantry(off_m), bends=[(0, 1 / 900)])
    assert numbers(run(drive, **knows).changes) == [120, limit]


def test_a_change_of_lane_behind_a_gantry_makes_it_not_known(run, knows):
    bends = [(240, 0), (241, -0.001), (300, -0.001), (301, 0.001), (360, 0.001), (361, 0)]
    drive = motorway(*gantry(0), bends=bends, length_m=460)
    assert numbers(run(drive, **knows).changes) == [120, 130, None]


@pytest.mark.parametrize(("short_m", "right_m"), [(2, 3.5), (4, 3.5), (5.5, 3.5), (4, 7), (9, 7)])
def test_a_stop_just_short_of_a_sign_keeps_the_old_limit(run, knows, short_m, right_m):
    posts = [
        Post(name, at, right_m, sets_limit=name) for name, at in ((named(30), 40), (named(50), 100))
    ]
    result = run(Drive(Route(115, stops=[(100 - short_m, 5)]), posts), **knows)
    assert numbers(result.changes) in ([30, 50], [30, None, 30, 50])  # open while it still rolls
    assert result.outcomes.count("not known") < 15
    assert result.outcomes.count("wrong") <= 3


def test_a_stop_just_behind_a_sign_has_the_new_limit(run, knows):
    posts = [Post(name, at, sets_limit=name) for name, at in ((named(50), 40), (named(30), 100))]
    result = run(Drive(Route(115, stops=[(103, 5)]), posts), **knows)
    assert result.limits[-1] == named(30)
    assert "wrong" not in result.outcomes
    assert result.outcomes.count("not known") < 25


@pytest.mark.parametrize("poles", [False, True])
@pytest.mark.parametrize("up_m", [1.9, 2.8])
@pytest.mark.parametrize("closing_m_s", [2, 9.3, 28])  # at a third, it moves as a sign does
def test_a_lone_high_sticker_is_no_limit(run, models, knows, closing_m_s, up_m, poles):
    lorry = Lorry((3, 3 + 20 / closing_m_s), (16, -4), (3.3, 3.3), sticker_up_m=up_m)
    drive = motorway(lorries=[lorry], length_m=28 * (lorry.times_s[1] + 1))
    changes = numbers(run(drive, models(poles=poles), **knows).changes)
    assert changes in ([[120]] if poles and up_m > 2.5 else [[120], [120, None]])


def test_a_limit_under_a_warning_may_end_with_the_hazard(run, models, knows):
    posts = [Post("speed_limit_50", 40), Post("priority_next_intersection", 40, up_m=3.15)]
    result = run(Drive(Route(370), posts, fps=10), models(shown={1: "bend_left"}), **knows)
    assert numbers(result.changes) == [50, None]
    assert result.limits[170] == named(50)


def test_a_zone_of_which_mostly_the_disc_was_read_may_outlive_a_turn(run, models, knows):
    posts = [Post("town_entry", 30), Post("zone_30", 80)]
    drive = Drive(Route(150, [(80, 14), (110, 5)], turn(115, 90)), posts, fps=10)
    result = run(drive, models(shown={1: {"zone_30": 0.35, "speed_limit_30": 0.64}}), **knows)
    assert numbers(result.changes) == [50, 30, None]


def test_random_drives_are_seldom_wrong(run, models, knows):
    score = LimitScore()
    for seed in range(3):
        drive = random_drive(seed, limits=4, fps=10)
        result = run(drive, models(seed), **knows)
        score.add(drive, result.frames, result.limits)
    assert score.distance_share("wrong") < 0.002
    assert score.distance_share("right") > 0.85
