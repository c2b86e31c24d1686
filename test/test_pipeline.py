"""The shipped weights on rendered scenes, which their training never saw."""

import cv2
import numpy as np
import pytest

from traffic_sign_perception import InputError, Pipeline, Settings, TrafficSignError
from traffic_sign_perception.classification.crops import cut, with_margin
from traffic_sign_perception.geometry.boxes import iou, sizes
from traffic_sign_perception.models.bundle import Bundle
from traffic_sign_perception.models.runtime import Runtime
from traffic_sign_perception.rendering import still

CLASSES = ["speed_limit_40", "stop", "end_speed_limit_70", "zone_30"]


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline.load("de", provider="cpu")


@pytest.fixture(scope="module")
def scene():
    return still(CLASSES)


def named(signs):
    return sorted(sign.class_id for sign in signs if sign.class_id != "unknown")


@pytest.mark.parametrize("scale", [0.5, 0.77, 1, 3])
def test_boxes_are_in_source_pixels_at_any_size(pipeline, scene, scale):
    signs = pipeline.process(cv2.resize(scene.bgr, None, fx=scale, fy=scale))
    assert named(signs) == sorted(CLASSES)
    found = {sign.class_id: sign.box for sign in signs}
    for true in scene.signs:
        assert iou(np.array([found[true.class_id]]), np.array([true.box]) * scale)[0, 0] > 0.75


@pytest.mark.parametrize("size", [(416, 416), (416, 230), (230, 416)])
def test_a_stretched_close_up_gets_a_tight_box(pipeline, scene, size):
    (true,) = (sign for sign in scene.signs if sign.class_id == "speed_limit_40")
    photo = cv2.resize(cut(scene.bgr, with_margin(np.array([true.box]), 0.5), 416)[0], size)
    (sign,) = (sign for sign in pipeline.process(photo) if sign.class_id == true.class_id)
    assert iou(np.array([sign.box]), np.outer((0.25, 0.75), size).reshape(1, 4))[0, 0] > 0.85


def test_a_large_frames_usual_signs_are_not_taken_from_the_look_for_close_ups(pipeline, scene):
    found = pipeline.detector.detect(cv2.resize(scene.bgr, None, fx=1.5, fy=1.5))
    assert len(found) >= len(CLASSES) and found.scales.max() < 2.5


def test_the_float_models_agree(scene):
    pipeline = Pipeline(Runtime(Bundle.load("de"), "cpu", precision="float"))
    assert named(pipeline.process(scene.bgr)) == sorted(CLASSES)


def test_the_region_of_interest_leaves_signs_out(scene):
    pipeline = Pipeline.load("de", settings=Settings(roi_left=0.5))
    right = [true for true in scene.signs if true.box[0] > scene.bgr.shape[1] / 2]
    signs = pipeline.process(scene.bgr)
    assert 0 < len(right) < len(CLASSES)
    assert named(signs) == named(right)
    assert min(sign.box[0] for sign in signs) > scene.bgr.shape[1] / 2


@pytest.mark.parametrize("margin", [0, 0.25, 0.5])
def test_crops_are_read_with_any_margin(pipeline, scene, margin):
    windows = with_margin(np.array([true.box for true in scene.signs]), margin)
    results = pipeline.classify(list(cut(scene.bgr, windows, 120)))
    assert [each.best_class_id for each in results] == [true.class_id for true in scene.signs]


@pytest.mark.parametrize("room", [(0.3, 0.2, 1.2, 1.5), (1.2, 1.4, 0.4, 0.3)])
def test_a_small_sign_off_the_centre_of_a_photo_is_read(scene, room):
    boxes = np.array([true.box for true in scene.signs[:3]])
    windows = boxes + np.tile(sizes(boxes), 2) * room * (-1, -1, 1, 1)
    pipeline = Pipeline.load("de", settings=Settings(roi_left=0.9))  # which is for frames alone
    results = pipeline.classify(list(cut(scene.bgr, windows, 200)))
    assert [each.class_id for each in results] == [true.class_id for true in scene.signs[:3]]
    assert pipeline.classify([]) == []


def test_a_limit_with_a_hidden_digit_is_not_guessed(pipeline):
    frame = still(["speed_limit_80"])
    crop = cut(frame.bgr, with_margin(np.array([frame.signs[0].box]), 0.1), 100)[0]
    assert pipeline.classify([crop])[0].class_id == "speed_limit_80"
    crop[25:75, 18:52] = 0
    assert pipeline.classify([crop])[0].class_id == "unknown"


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (4000, 3), (240, 320)])
def test_noise_of_any_shape_gets_no_name(pipeline, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert named(pipeline.process(noise)) == []
    assert pipeline.classify([noise])[0].class_id == "unknown"


def test_a_view_of_an_array_is_an_image_too(pipeline, scene):
    rgb = scene.bgr[..., ::-1].copy()
    assert pipeline.process(rgb[..., ::-1]) == pipeline.process(scene.bgr)


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_what_is_no_image_is_refused(pipeline, image):
    with pytest.raises(InputError, match="image"):
        pipeline.process(image)


def test_the_range_preset_names_signs_that_the_speed_preset_misses(scene):
    width = np.median([true.box[2] - true.box[0] for true in scene.signs])
    small = cv2.resize(scene.bgr, None, fx=24 / width, fy=24 / width, interpolation=cv2.INTER_AREA)
    gaps = 0, 2160 - small.shape[0], 0, 3840 - small.shape[1]
    frame = cv2.copyMakeBorder(small, *gaps, cv2.BORDER_REPLICATE)
    fast, far = (
        named(Pipeline.load("de", settings=Settings(preset=preset)).process(frame))
        for preset in ("speed", "range")
    )
    assert {"stop", "speed_limit_40"} <= set(far) - set(fast)
    with pytest.raises(InputError, match="one of speed, balanced, range"):
        Settings(preset="fast")


def test_crops_may_come_from_a_generator(pipeline, scene):
    crops = cut(scene.bgr, with_margin(np.array([true.box for true in scene.signs]), 0.1), 120)
    results = pipeline.classify(crop for crop in crops)
    assert len(results) == len(CLASSES) and results == pipeline.classify(crops)


@pytest.mark.parametrize(
    ("name", "value"),
    [("model", None), ("model", b"de"), ("provider", 1), ("threads", "2"), ("settings", {})],
)
def test_load_names_an_argument_of_the_wrong_type(name, value):
    with pytest.raises(TrafficSignError, match=name):
        Pipeline.load(**{name: value})


@pytest.mark.parametrize("value", [None, 3, "a.png", [None], np.zeros((9, 9, 3), np.uint8)])
def test_what_is_no_list_of_crops_and_no_settings_is_refused(pipeline, value):
    with pytest.raises(InputError, match="image"):
        pipeline.classify(value)
    with pytest.raises(InputError, match="settings"):
        pipeline.configure(value)


@pytest.mark.parametrize("stamp_ns", ["1", float("nan"), 0.5, [1]])
def test_what_is_no_stamp_is_refused(pipeline, scene, stamp_ns):
    with pytest.raises(InputError, match="stamp_ns"):
        pipeline.process(scene.bgr, stamp_ns)


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (4000, 3), (70, 50)])
def test_a_drive_may_have_any_shape(pipeline, shape):
    noise = np.random.default_rng(0).integers(0, 256, (5, *shape, 3), np.uint8)
    assert not any(named(pipeline.process(bgr, at * 30_000_000)) for at, bgr in enumerate(noise))
