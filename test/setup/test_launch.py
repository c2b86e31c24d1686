"""The launch files, run by `ros2 launch` from a built workspace."""

import shutil
import signal
from dataclasses import fields
from pathlib import Path

import psutil
import pytest

pytest.importorskip("ros2launch", reason="ROS 2's launch tools are not installed")

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters
from rclpy.qos import DurabilityPolicy, QoSProfile
from vision_msgs.msg import Classification, Detection2DArray, ObjectHypothesis, VisionInfo

from traffic_sign_perception import Settings
from traffic_sign_perception.messages import table
from traffic_sign_perception.models.bundle import SHIPPED

PACKAGE = "traffic_sign_perception"
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
SHARED_ARGUMENTS = (
    *("namespace", "params_file", "use_sim_time", "autostart", "use_respawn", "log_level"),
    *("model", "image_topic", "camera_info_topic", "image_transport", "provider", "rviz"),
    *("odom_topic", "nav2", "autoware", "target_frame", *(each.name for each in fields(Settings))),
)


def command(file, **arguments):
    assignments = (f"{name}:={value}" for name, value in arguments.items())
    return "ros2", "launch", PACKAGE, f"{file}.launch.py", *assignments


def nodes_of(launch):
    return [each for each in psutil.Process(launch.pid).children() if each.status() != "zombie"]


def profiles_of(node):
    return [Path(value).name for name, value in node.environ().items() if "PROFILES_FILE" in name]


def names(answers):
    return {each.results[0].hypothesis.class_id for answer in answers for each in answer.detections}


@pytest.fixture
def environment(workspace):
    return {name: value for name, value in workspace[1].items() if "PROFILES_FILE" not in name}


@pytest.mark.parametrize("file", ["perception", "replay"])
def test_the_usual_arguments_exist(file, environment, run):
    listing = run(*command(file), "--show-args", env=environment).stdout
    assert not [name for name in SHARED_ARGUMENTS if f"'{name}'" not in listing]


@pytest.mark.parametrize(("separate", "transport"), [(False, "raw"), (True, "compressed")])
def test_a_drivers_topics_are_answered_in_the_namespace(
    separate, transport, environment, listener, start, stop_photo
):
    answers = []
    topic = "/front/traffic_signs/detections"
    listener.create_subscription(Detection2DArray, topic, answers.append, 10)
    arguments = {"namespace": "front", "image_topic": "/driver/image", "separate_nodes": separate}
    launch = start(*command("perception", image_transport=transport, **arguments), env=environment)
    playback = "-r", "__ns:=/driver", "-p", f"source:={stop_photo.parent}", "-p", "loop:=true"
    start("camera_node", "--ros-args", *playback, env=environment)

    listener.wait(lambda: "stop" in names(answers))
    listener.wait(lambda: listener.count_subscribers("/driver/camera_info"))
    nodes = nodes_of(launch)
    assert len(nodes) == (3 if separate else 1)
    assert [profiles_of(each) for each in nodes] == [["fastdds_shm.xml"]] * len(nodes)
    launch.send_signal(signal.SIGINT)
    assert launch.wait(60) == 0


def test_several_cameras_share_the_odometry_and_give_one_limit(
    environment, listener, start, stop_photo
):
    limits = []
    listener.create_subscription(Classification, "/car/traffic_signs/speed_limit", limits.append, 9)
    arguments = {"cameras": "wide,long", "image_topics": "/driver/image,/other/image"}
    launch = start(*command("cameras", namespace="car", **arguments), env=environment)
    playback = "-r", "__ns:=/driver", "-p", f"source:={stop_photo.parent}", "-p", "loop:=true"
    start("camera_node", "--ros-args", *playback, env=environment)

    listener.wait(lambda: limits and listener.count_subscribers("/car/odom") == 2)
    launch.send_signal(signal.SIGINT)
    assert launch.wait(60) == 0


def test_the_users_own_files_are_kept_and_a_dead_node_returns(
    environment, listener, start, root, tmp_path
):
    bundle = shutil.copytree(SHIPPED / "de", tmp_path / "own_bundle")
    parameters = tmp_path / "own.yaml"
    parameters.write_text(f"/**:\n  ros__parameters:\n    model: {bundle}\n")
    profile = shutil.copy(root / "config" / "fastdds_shm.xml", str(tmp_path / "own.xml"))
    infos = []
    latched = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    listener.create_subscription(VisionInfo, "traffic_signs/vision_info", infos.append, latched)
    arguments = command("perception", params_file=parameters, use_respawn=True)
    launch = start(*arguments, env=environment | {PROFILE: profile})

    listener.wait(lambda: infos)
    assert infos[0].database_location == str(bundle)
    (node,) = nodes_of(launch)
    assert profiles_of(node) == ["own.xml"]
    infos.clear()
    node.kill()
    listener.wait(lambda: infos and nodes_of(launch) not in ([], [node]))


def test_replay_answers_every_frame_and_ends_with_the_bag(
    environment, listener, start, short_bag, short_drive
):
    answers = []
    listener.create_subscription(Detection2DArray, "traffic_signs/detections", answers.append, 100)
    arguments = {"bag": short_bag, "lockstep": True, "autostart": False}
    launch = start(*command("replay", **arguments), env=environment)

    # The player waits for the node, which also gives this listener the time to be discovered.
    client = listener.create_client(ChangeState, "perception_node/change_state")
    listener.wait(client.service_is_ready)
    for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
        listener.wait(client.call_async(ChangeState.Request(transition=Transition(id=step))).done)
        listener.wait(lambda: listener.count_publishers("traffic_signs/detections"))
    listener.wait(lambda: launch.poll() is not None)
    assert launch.returncode == 0
    listener.wait(lambda: len(answers) >= len(short_drive))
    stamps = [each.header.stamp.sec * 10**9 + each.header.stamp.nanosec for each in answers]
    assert stamps == [frame.stamp_ns for frame in short_drive]
    assert "stop" in names(answers)


@pytest.mark.parametrize("argument", ["bag", "model", "params_file"])
def test_replay_fails_and_names_what_is_missing(argument, environment, run, short_bag):
    arguments = {"bag": short_bag, argument: "/no/such/thing"}
    result = run(*command("replay", **arguments), env=environment, status=1)
    assert "/no/such/thing" in result.stdout + result.stderr


@pytest.mark.skipif(bool(shutil.which("rviz2")), reason="rviz2 is installed")
def test_a_missing_rviz_is_named_before_any_node_starts(environment, run):
    result = run(*command("perception", rviz=True), env=environment, status=1)
    output = result.stdout + result.stderr
    assert "rviz2 is not installed" in output and "process started" not in output


def test_settings_on_the_launch_line_reach_the_node(environment, listener, start):
    arguments = {"camera_height_m": 2, "vehicle_category": "n3", "odom_topic": "/odom"}
    start(*command("perception", namespace="front", **arguments), env=environment)
    client = listener.create_client(GetParameters, "/front/perception_node/get_parameters")
    listener.wait(lambda: client.service_is_ready() and listener.count_subscribers("/odom"))
    reply = client.call_async(GetParameters.Request(names=["camera_height_m", "vehicle_category"]))
    listener.wait(reply.done)
    height, category = reply.result().values
    assert (height.double_value, category.string_value) == (2.0, "n3".upper())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"camera_hight_m": 2}, "the nearest is 'camera_height_m'"),
        ({"camera_height_m": "2,5"}, "camera_height_m must be a number"),
        ({"namespace": "front", "params_file": "own.yaml"}, "none for /front/perception_node"),
    ],
)
def test_what_would_be_ignored_is_an_error(arguments, words, environment, run, tmp_path):
    (tmp_path / "own.yaml").write_text("perception_node: {ros__parameters: {threads: 1}}")
    result = run(*command("perception", **arguments), env=environment, status=1, cwd=tmp_path)
    assert words in result.stdout + result.stderr


def test_an_adapter_is_one_argument_and_nav2_hears_the_map(
    environment, listener, start, stop_photo
):
    nav2 = pytest.importorskip("nav2_msgs.msg")
    pytest.importorskip("autoware_internal_planning_msgs")
    sent = []
    listener.create_subscription(nav2.SpeedLimit, "/speed_limit", sent.append, 10)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    hints = listener.create_publisher(Classification, "/front/map_speed_limit", latched)
    hints.publish(Classification(results=[ObjectHypothesis(class_id="speed_limit_90")]))
    arguments = {"namespace": "front", "nav2": True, "nav2_topic": "/speed_limit", "autoware": True}
    start(*command("perception", **arguments), env=environment)
    playback = "-r", "__ns:=/front", "-p", f"source:={stop_photo.parent}", "-p", "loop:=true"
    start("camera_node", "--ros-args", *playback, env=environment)
    listener.wait(lambda: sent and listener.count_publishers(table.AUTOWARE_LIMIT.name))
    assert sent[-1].speed_limit == 25


def test_an_including_file_keeps_its_own_arguments(environment, listener, start, root, tmp_path):
    included = root / "launch" / "perception.launch.py"
    parent = tmp_path / "robot.launch.xml"
    parent.write_text(f'<launch><arg name="map" default="a"/><include file="{included}"/></launch>')
    launch = start("ros2", "launch", parent, "map:=b", env=environment)
    listener.wait(lambda: listener.count_publishers("traffic_signs/detections"))
    assert launch.poll() is None
