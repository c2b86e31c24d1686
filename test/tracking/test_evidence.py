import numpy as np
import pytest

from traffic_sign_perception.evaluation.metrics.reliability import reliability
from traffic_sign_perception.rendering import Drive, Post, Route

BOX = (700, 200, 750, 250)


def answers(sign_filter, readings, shown):
    frames = [readings((BOX, each)) for each in shown]
    signs = [sign_filter.apply(frame, index * 10**8) for index, frame in enumerate(frames)]
    return [*signs[1], *(sign for (sign,) in signs[2:])]  # an unknown starts at its third frame


def best(sign):
    return sign.alternatives[0] if sign.class_id == "unknown" else (sign.class_id, sign.score)


def test_a_steady_doubt_does_not_add_up_to_certainty(make_filter, readings):
    doubt = {"speed_limit_80": 0.8, "speed_limit_30": 0.15}
    sign = answers(make_filter(), readings, [doubt] * 200)[-1]
    assert sign.class_id == "unknown"
    assert best(sign) == ("speed_limit_80", pytest.approx(0.8))


def test_changing_runners_up_do_not_lift_the_score(make_filter, readings):
    shown = [{"speed_limit_80": 0.6, f"speed_limit_{value}": 0.4} for value in (30, 50, 60)]
    assert best(answers(make_filter(), readings, shown * 5)[-1])[1] == pytest.approx(0.6)


@pytest.mark.parametrize("place", [2, 5, 20])
def test_one_misreading_is_never_published_and_keeps_the_track(make_filter, readings, place):
    shown = ["speed_limit_80"] * 25
    shown[place] = "speed_limit_30"
    signs = answers(make_filter(), readings, shown)
    assert "speed_limit_30" not in {sign.class_id for sign in signs}
    assert signs[-1].class_id == "speed_limit_80"
    assert len({sign.track_id for sign in signs}) == 1


def test_one_confident_frame_does_not_name_an_unreadable_sign(make_filter, readings):
    blur = {"speed_limit_30": 0.51, "speed_limit_80": 0.49}
    signs = answers(make_filter(), readings, [blur, {"speed_limit_80": 1.0}, blur, blur])
    assert {sign.class_id for sign in signs} == {"unknown"}


def test_two_doubtful_frames_are_a_flicker_and_two_sure_ones_are_not(make_filter, readings):
    for shown, expected in [({"give_way": 0.85, "not_a_sign": 0.15}, 0), ("give_way", 1)]:
        sign_filter = make_filter()
        signs = [sign_filter.apply(readings((BOX, shown)), index * 10**8) for index in range(3)]
        assert list(map(len, signs)) == [0, expected, 1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("speed_limit_120", "speed_limit_80"),
        ("speed_limit_80", "end_speed_limit_80"),
        ("give_way", "stop"),
    ],
)
def test_a_sign_that_changes_is_followed_and_loses_its_old_name_at_once(
    make_filter, readings, old, new
):
    signs = answers(make_filter(), readings, [old] * 50 + [new] * 15)
    assert {sign.class_id for sign in signs[-15:]} == {"unknown", new}
    assert signs[-1].class_id == new


@pytest.mark.parametrize(("shared", "max_ece"), [(1.0, 0.04), (0.7, 0.1)])
def test_the_fused_score_stays_calibrated(make_filter, models, shared, max_ece):
    """With errors that are only partly shared it may be too cautious, but never too bold."""
    values = (20, 30, 40, 50, 60, 70, 80, 90, 100, 120, 130)
    approaches = [
        list(Drive(Route(30), [Post(f"speed_limit_{value}", 42)], fps=10)) for value in values
    ]
    scores, correct = [], []
    for seed in range(440):
        sign_filter, imitation = make_filter(), models(seed, shared=shared, px_per_sigma=12)
        for frame in approaches[seed % len(values)]:
            for sign in sign_filter.apply(imitation.read(frame, (1280, 720)), frame.stamp_ns):
                class_id, score = best(sign)
                scores.append(score)
                correct.append(class_id == frame.signs[0].class_id)
    scores, correct = np.array(scores), np.array(correct)
    assert 0.5 < correct.mean() < 0.9  # hard enough to tell
    assert reliability(scores, correct).ece < max_ece
    assert scores.mean() < correct.mean() + 0.02
    named = scores >= 0.9
    assert correct[named].mean() > scores[named].mean() - 0.02
