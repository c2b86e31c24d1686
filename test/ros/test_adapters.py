"""The adapters over DDS, heard with the QoS that Nav2 and Autoware subscribe with."""

import math
import random

import pytest
import rclpy
from geometry_msgs.msg import TwistStamped, Vector3Stamped
from rclpy.qos import DurabilityPolicy, QoSProfile

from traffic_sign_perception.core.results import NextLimit, SpeedLimit
from traffic_sign_perception.messages import table
from traffic_sign_perception.ros.nodes.adapter import Ceiling
from traffic_sign_perception.ros.topics.wire import MESSAGES

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def perceive(rig, node):
    """A function that says a limit as a perception node does, and waits until it has arrived."""
    limits = rig.publisher(TwistStamped, table.SPEED_LIMIT_MPS.name)
    ahead = rig.publisher(Vector3Stamped, table.NEXT_LIMIT.name)

    def say(class_id, next_limit=None):
        limit = MESSAGES.speed_limit_mps(rig.header(), class_id and SpeedLimit(class_id, 1.0))

        def publish():
            limits.publish(limit)
            ahead.publish(MESSAGES.next_limit(limit.header, next_limit))

        node.status(lambda status: status.get("limit_mps") == str(limit.twist.linear.x), publish)

    return say


def test_nav2_is_released_only_by_a_road_without_a_limit(rig):
    sent = rig.record(pytest.importorskip("nav2_msgs.msg").SpeedLimit, "speed_limit", 10)
    node = rig.start("nav2_node", frame_timeout_s=600)
    say = perceive(rig, node)

    def hears(kmh):
        rig.wait(lambda: sent and sent[-1].speed_limit == pytest.approx(kmh / 3.6), f"{kmh}", sent)

    say(None)
    assert not sent
    say("speed_limit_70")
    hears(70)
    say(None)
    hears(70)
    say("speed_limit_50", NextLimit("speed_limit_30", 1.0, distance_m=20))
    hears(3.6 * math.sqrt((30 / 3.6) ** 2 + 2 * 1.5 * 20))
    assert node.set(frame_timeout_s=0.2).successful  # the perception node has died
    hears(30)
    assert all(each.speed_limit > 0 and not each.percentage for each in sent)
    assert node.set(frame_timeout_s=600).successful
    say("no_posted_limit")
    hears(0)
    assert node.set(unknown_limit_kmh=20).successful
    say(None)
    hears(20)
    assert node.stop() == 0
    rig.spin(0.2)
    hears(20)


def test_nav2_is_never_given_more_than_its_own_top_speed(rig):
    sent = rig.record(pytest.importorskip("nav2_msgs.msg").SpeedLimit, "speed_limit", 10)
    server = rclpy.create_node(
        "controller_server", namespace=rig.namespace, context=rig.node.context
    )
    server.declare_parameter("FollowPath.vx_max", 0.5)
    rig.node.executor.add_node(server)
    perceive(rig, rig.start("nav2_node", frame_timeout_s=600))("speed_limit_50")
    rig.wait(lambda: sent, "a limit")
    assert all(0.499 < each.speed_limit < 0.5 for each in sent)  # DWB would ignore 0.5 itself
    rig.node.executor.remove_node(server)
    server.destroy_node()


def test_autoware_is_cleared_only_by_a_road_without_a_limit(rig):
    types = pytest.importorskip("autoware_internal_planning_msgs.msg")
    sent = rig.record(types.VelocityLimit, table.AUTOWARE_LIMIT.name, LATCHED)
    clears = rig.record(types.VelocityLimitClearCommand, table.AUTOWARE_CLEAR.name, LATCHED)
    node = rig.start("autoware_node", frame_timeout_s=600)
    say = perceive(rig, node)
    for class_id in (None, "speed_limit_30_mph", None):
        say(class_id)
    assert {round(each.max_velocity, 2) for each in sent} == {13.41}
    assert not clears
    say("no_posted_limit")
    rig.wait(lambda: clears, "the clear command")
    assert (clears[-1].command, clears[-1].sender) == (True, sent[-1].sender)
    say("speed_limit_80")
    assert node.status()["level"] == "OK"
    late = rig.record(types.VelocityLimitClearCommand, table.AUTOWARE_CLEAR.name, LATCHED)
    rig.wait(lambda: late, "the latched command")
    assert node.stop() == 0
    assert not any(each.command for each in late)
    assert sent[-1].max_velocity == pytest.approx(80 / 3.6)


def test_no_sequence_of_messages_raises_the_ceiling_without_a_known_limit():
    rng, values = random.Random(0), [math.nan, math.nan, math.inf, -1.0, 0.0, 5.0, 14.0, 36.0]
    for _ in range(300):
        ceiling = Ceiling()
        for _ in range(10):
            before_mps, (limit_mps, *ahead) = ceiling.mps, rng.choices(values, k=3)
            ceiling.update(limit_mps, *ahead, 1.5)
            if limit_mps > 0:
                assert 0 < ceiling.mps <= limit_mps
            else:
                assert ceiling.mps is before_mps is None or 0 < ceiling.mps <= before_mps
