import pytest

from traffic_sign_perception.detection.leads import Find, Leads


def follow(size_px, score, thorough=False):
    """What is read of one find at once, and the widths of its windows in the next frame."""
    leads = Leads(1920, (0, 0, 1920, 1080))
    find = Find((900, 500, 900 + size_px, 500 + size_px), score, 1.0, close=False, cut=False)
    read = leads.update([find], thorough)
    return len(read), [window.width_px for window in leads.plan(1 / 30, None)]


def test_a_firm_find_is_read_at_once_and_given_room_to_move():
    assert follow(12, 0.5) == (1, [128])


@pytest.mark.parametrize("thorough", [False, True])
def test_a_weak_far_find_gets_a_narrow_window_and_a_faint_one_none(thorough):
    assert follow(12, 0.2, thorough) == (0, [64])
    assert follow(12, 0.1, thorough) == (0, [])


def test_a_near_find_gets_a_closer_look_however_faint():
    assert follow(35, 0.06) == (0, [96])


def test_a_near_find_is_read_at_once_where_frames_are_far_apart():
    assert follow(35, 0.06, thorough=True) == (1, [96])
