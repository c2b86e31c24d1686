"""Subscriptions that adapt to their publishers, and explain why nothing arrives."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

from ...messages import VideoDecoder
from ...messages.table import FRAME_INFO, IMAGES, Topic
from ..base.managed import ManagedNode
from ..base.types import message_class
from .rivals import Rivals
from .wire import MESSAGES, Facts

_FOLLOW = "best_available"
_IDLE = "is connected, so look at that node and its own inputs"
_PAUSE_S = 1.0
_IMAGE_TYPES = {each.type.partition("/")[2] for each in IMAGES.values()}
_TRANSPORT_FIX = (
    "Fast DDS loses large images on its stock settings: start the camera driver with "
    "FASTRTPS_DEFAULT_PROFILES_FILE (on Lyrical, FASTDDS_DEFAULT_PROFILES_FILE) set to this "
    "package's config/fastdds_shm.xml, or make it publish reliably"
)


def image_topic(node: ManagedNode, transport: str) -> Topic:
    """As in image_transport, remapping `image` moves `image/compressed` with it."""
    topic, base = IMAGES[transport], node.resolve_topic_name("image")
    if transport == "raw" or base == node.resolve_topic_name("image", only_expand=True):
        return topic  # which may be remapped by itself
    return topic._replace(name=f"{base.removesuffix(f'/{transport}')}/{transport}")


class Input:
    """A subscription with the reliability that its publishers offer, whenever they appear.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses
    large messages that a reliable publisher would have repaired. `qos_overrides` still decide.
    """

    _lost: Any = None  # what to call when DDS reports lost messages

    def __init__(
        self,
        node: ManagedNode,
        topic: Topic,
        receive: Callable[[Any], None],
        *,
        wanted: Callable[[], object] = lambda: True,
        rivals: Rivals | None = None,
    ) -> None:
        """It is subscribed only while `wanted`. With `rivals`, it is for one sensor alone."""
        self.topic = node.resolve_topic_name(topic.name)
        self.heard_at_s = self.resumed_at_s = time.monotonic()
        self._node, self._type, self._receive = node, message_class(topic.type_name), receive
        self._topic_as_given, self._depth, self._latched = topic.name, topic.depth, topic.latched
        self.heard = False
        self._wanted, self._rivals, self._publisher_count = wanted, rivals, 0
        self._subscription: Subscription | None = None
        self._offered: tuple[bool, bool] | None = None
        overridden = [
            policy
            for policy in (QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY)
            if self._override(policy) != _FOLLOW
        ]
        self._overrides = QoSOverridingOptions(
            [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.DEADLINE, *overridden]
        )
        self.follow()

    def follow(self) -> None:
        """Subscribe anew if the publishers now offer something else."""
        if not self._wanted():
            self.close()
            return
        offers = [each.qos_profile for each in self._publishers()]
        self._publisher_count = len(offers)
        if self.contested:
            self._report_rivals()
        reliable = all(each.reliability != ReliabilityPolicy.BEST_EFFORT for each in offers)
        durabilities = {each.durability for each in offers}
        durable = self._latched and durabilities == {DurabilityPolicy.TRANSIENT_LOCAL}
        if (reliable, durable) == self._offered and not self._jammed():
            return
        self.close()
        self._offered = reliable, durable
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if durable else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(
            self._type,
            self._topic_as_given,
            self._hear,
            qos,
            event_callbacks=SubscriptionEventCallbacks(
                incompatible_qos=self._mismatched, message_lost=self._lost
            ),
            qos_overriding_options=self._overrides,
        )

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._offered = None

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self.heard_at_s

    @property
    def contested(self) -> bool:
        """Whether several sensors publish here. Their messages are dropped meanwhile."""
        return bool(self._rivals and self._rivals.active(time.monotonic()))

    def explain_silence(self) -> str:
        """Who publishes on the topic, with which type and QoS, and where else to look."""
        publishers = [
            f"{_name(each)} publishes {each.topic_type} ({_describe(each.qos_profile)})"
            for each in self._publishers()
        ]
        ours = _describe(self._subscription.qos_profile) if self._subscription else "closed"
        connected = self._subscription and self._subscription.get_publisher_count()
        cause = _IDLE if connected else f"this node takes {self._type.__name__} ({ours})"
        who = ", ".join(dict.fromkeys(publishers))  # a killed one is listed until its lease ends
        explanation = f"{who}, and {cause}" if publishers else "nobody publishes there"
        return explanation + self._advice()

    def misdirected(self) -> bool:
        """Whether what this input waits for seems to be published, but not here."""
        return not any(map(self._fits, self._publishers())) and bool(
            self._publishers() or self._elsewhere({self._type.__name__})
        )

    def _fits(self, publisher: Any) -> bool:
        return bool(publisher.topic_type.endswith(f"/{self._type.__name__}"))

    def _elsewhere(self, type_names: set[str]) -> list[str]:
        return [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if type_names.intersection(each.rpartition("/")[2] for each in types)
            and topic != self.topic
            and not topic.endswith("image_annotated")
            and self._node.count_publishers(topic)
        ][:8]

    def _advice(self) -> str:
        kind, argument = self._type.__name__, f"{self._topic_as_given}_topic"
        if self._topic_as_given in ("odom", "camera_info") and (others := self._elsewhere({kind})):
            return f". {kind} is published on {', '.join(others)}. Check {argument}"
        return ""

    def _report_rivals(self) -> None:
        names = " and ".join(map(_name, self._publishers()))
        frames = " and ".join(map(repr, sorted(self._rivals.frame_ids if self._rivals else ())))
        self._node.monitor.error(
            ("rivals", self.topic),
            f"several sensors publish on {self.topic}, so none is used: from {names}, with the "
            f"frame {frames}. Give each a topic of its own",
        )

    def _jammed(self) -> bool:
        """Whether only a new subscription would get messages through."""
        return False

    def _publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))

    def _override(self, policy: QoSPolicyKind) -> str:
        # Left to rclpy, the parameter would keep the first value that was followed.
        name = f"qos_overrides.{self.topic}.subscription.{policy.name.lower()}"
        if not self._node.has_parameter(name):
            description = f"QoS policy of the subscription; {_FOLLOW} follows the publishers"
            descriptor = ParameterDescriptor(description=description, read_only=True)
            self._node.declare_parameter(name, _FOLLOW, descriptor)
        return str(self._node.get_parameter(name).value)

    def _mismatched(self, _event: Any) -> None:
        if self._subscription:
            self.follow()

    def _hear(self, message: Any, info: dict[str, Any]) -> None:
        now_s = time.monotonic()
        if now_s - self.heard_at_s > _PAUSE_S:
            self.resumed_at_s = now_s
        self.heard, self.heard_at_s = True, now_s
        if self._rivals:
            frame_id = getattr(message, "header", message).frame_id
            number = info["publication_sequence_number"]
            self._rivals.add(frame_id, number, now_s, self._publisher_count)
            if self.contested:
                return
        with self._node.monitor.surviving(self.topic):
            self._receive(message)


class InfoInput(Input):
    """What the stages know of each frame besides its boxes."""

    def __init__(self, node: ManagedNode, receive: Callable[[Facts], None]) -> None:
        super().__init__(node, FRAME_INFO, lambda message: receive(Facts(message)))


class ImageInput(Input):
    """The camera's images, or the pictures of its video, as `image_transport` says."""

    def __init__(self, node: ManagedNode, receive: Callable[[Any], None], **options: Any) -> None:
        self._losing_since_s: float | None = None
        self._decoder, self._take_picture = VideoDecoder(MESSAGES.header), receive
        topic = image_topic(node, node.values["image_transport"])
        super().__init__(node, topic, self._unpack, rivals=Rivals(), **options)

    def _unpack(self, message: Any) -> None:
        """Here and not in the worker, which skips frames: each packet builds on the last."""
        for picture in self._decoder.unpack(message):
            self._take_picture(picture)
        self._node.monitor.count("skipped", self._decoder.take_dropped())
        if self._decoder.waiting:
            self._node.monitor.warn("key", f"the video on {self.topic} waits for a key frame")

    def _advice(self) -> str:
        advice = ""
        if self._offered and not self._offered[0]:
            advice += f". If it is sending: {_TRANSPORT_FIX}"
        if others := self._elsewhere(_IMAGE_TYPES):
            advice += f". Images are published on {', '.join(others)}"
        if others or not all(map(self._fits, self._publishers())):
            advice += f". Check image_topic and image_transport ({', '.join(IMAGES)})"
        return advice

    def _jammed(self) -> bool:
        # On stock settings, a reliable driver's repairs of a backlog can crowd out every new frame.
        since_s = self._losing_since_s
        jammed = since_s is not None and time.monotonic() - since_s > _PAUSE_S
        if jammed:
            self._losing_since_s = None
        return jammed and self._offered == (True, False)

    def _hear(self, message: Any, info: dict[str, Any]) -> None:
        self._losing_since_s = None
        super()._hear(message, info)

    def _lost(self, event: Any) -> None:
        if event.total_count_change > 0:
            self._losing_since_s = self._losing_since_s or time.monotonic()
            self._node.monitor.count("lost", event.total_count_change)
            self._node.monitor.warn(
                "lost", f"frames on {self.topic} are lost on the way here. {_TRANSPORT_FIX}"
            )


def _name(publisher: Any) -> str:
    return f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name}"


def _describe(qos: QoSProfile) -> str:
    return f"{qos.reliability.name}, {qos.durability.name}".lower()
