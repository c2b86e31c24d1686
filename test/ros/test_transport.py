"""Whatever the camera driver offers works, or the node says why not."""

import cv2
import pytest
from node_rig import Rig
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection3DArray

from traffic_sign_perception.ros.topics.wire import MESSAGES


@pytest.fixture(scope="module")
def shared():
    with Rig() as rig:
        rig.start_stages("together", frame_timeout_s=0.5)
        yield rig


@pytest.fixture
def waiting(shared):
    """A node with no camera."""
    yield shared, shared.nodes["perception_node"]
    if "camera_node" in shared.nodes:
        shared.nodes.pop("camera_node").close()
    shared.disconnect()


@pytest.fixture(scope="module")
def large_frames(picture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for index in range(10):  # what the queues hold, however long a busy machine stalls the node
        cv2.imwrite(str(folder / f"{index:02}.jpg"), cv2.resize(picture, (1360, 800)))
    return folder


def subscribed_as(rig):
    subscribers = rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/image")
    return [each.qos_profile.reliability for each in subscribers]


def test_silence_names_the_topic_and_where_images_are(waiting):
    """yolo_ros#65, image_pipeline#828: the node was silent on a wrong topic."""
    rig, node = waiting
    status = node.complaint(f"no frames on {rig.namespace}/image")
    assert (status["level"], "nobody publishes" in status["message"]) == ("WARN", True)
    assert f"no frames on {rig.namespace}/image" in node.log
    rig.camera = rig.node.create_publisher(Image, "usb_cam/image_raw", 1)
    node.complaint(f"Images are published on {rig.namespace}/usb_cam/image_raw")


def test_an_idle_publisher_is_not_shown_as_a_mismatch(waiting):
    rig, node = waiting
    rig.camera = rig.node.create_publisher(Image, "image", 1)
    assert "this node takes" not in node.complaint("and is connected")["message"]


def test_silence_names_the_publisher_of_another_type(rig):
    (node,) = rig.start_stages("together", frame_timeout_s=0.5)
    rig.camera = rig.node.create_publisher(CompressedImage, "image", 1)
    message = node.complaint("sensor_msgs/msg/CompressedImage (reliable, volatile)")["message"]
    assert "image_transport" in message


def test_reliability_follows_each_publisher_that_appears(waiting, picture):
    rig, _ = waiting
    for qos in (qos_profile_sensor_data, QoSProfile(depth=5), qos_profile_sensor_data):
        rig.connect(qos=qos)
        rig.wait(lambda qos=qos: subscribed_as(rig) == [qos.reliability], "the same reliability")
        rig.look(picture, frames=1)


def test_a_reliable_driver_on_stock_settings_loses_no_frame(waiting, large_frames):
    rig, node = waiting
    before = node.status()
    camera = rig.start("camera_node", profile=False, source=large_frames, wait_for_subscribers=True)
    assert camera.ended() == 0
    after = node.status()
    assert int(after["received"]) - int(before["received"]) == 10
    assert after["lost"] == before["lost"]


def test_a_best_effort_driver_on_stock_settings_is_told_the_fix(waiting, large_frames):
    rig, node = waiting
    qos = {f"qos_overrides.{rig.namespace}/image.publisher.reliability": "best_effort"}
    rig.start("camera_node", profile=False, source=large_frames, loop=True, fps=30, **qos)
    assert "FASTRTPS_DEFAULT_PROFILES_FILE" in node.complaint("fastdds_shm.xml")["message"]
    rig.wait(lambda: "fastdds_shm.xml" in node.log, "the fix in the log")


def test_a_latched_camera_info_is_fetched_and_an_uncalibrated_one_ends_3d(waiting, picture, drive):
    rig, node = waiting
    positions = rig.record(Detection3DArray, "traffic_signs/detections_3d")
    rig.connect()
    assert node.transition("deactivate")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    info = rig.node.create_publisher(CameraInfo, "camera_info", latched)
    info.publish(MESSAGES.camera_info(rig.header(), drive.camera))
    assert node.transition("activate")
    rig.wait(lambda: rig.look(picture, 1) and positions and positions[-1].detections, "positions")
    info.publish(CameraInfo())
    node.status(lambda status: status["camera_info"] == "not calibrated")
    positions.clear()
    rig.look(picture)
    assert not positions


def test_an_override_decides_and_a_mismatch_is_explained(rig):
    qos = {f"qos_overrides.{rig.namespace}/image.subscription.reliability": "reliable"}
    (node,) = rig.start_stages("together", frame_timeout_s=0.5, **qos)
    rig.node.create_publisher(Image, "image", qos_profile_sensor_data)
    message = node.complaint("/rig publishes sensor_msgs/msg/Image (best_effort")["message"]
    assert "this node takes Image (reliable" in message
    assert subscribed_as(rig) == [ReliabilityPolicy.RELIABLE]


def test_two_cameras_side_by_side_keep_apart(waiting, rig, picture):
    other, _ = waiting
    rig.start_stages("together")
    for each in (rig, other):
        each.connect()
        each.look(picture, frames=1)
    other.detections.clear()
    assert rig.look(picture)
    other.spin(0.3)
    assert not other.detections
