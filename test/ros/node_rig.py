"""Runs nodes as processes and talks to them over DDS, for the tests and the node benchmark."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from vision_msgs.msg import Classification, Detection2DArray

from traffic_sign_perception.core.dds_profile import profile_environment
from traffic_sign_perception.messages.topics import signs_of
from traffic_sign_perception.ros.topics.wire import MESSAGES

CONFIG = Path(__file__).resolve().parents[2] / "config"
PROFILE = profile_environment(CONFIG / "fastdds_shm.xml")
ARRANGEMENTS = {
    "together": ["perception_node"],
    "apart": ["detector_node", "classifier_node", "filter_node"],
}
FRAME_S = 1 / 30
PATIENCE_S = 40
_names = (f"rig{os.getpid()}_{number}" for number in itertools.count())


class NodeProcess:
    """One node. Its `rig` reads its diagnostics and calls its services."""

    def __init__(self, rig, executable, arguments, profile):
        self.rig, self.name = rig, f"{rig.namespace}/{executable}"
        module = f"traffic_sign_perception.ros.nodes.{Path(executable).name}"
        script = f"from {module} import main; raise SystemExit(main())"
        self._command = [sys.executable, "-c", script, "--ros-args", *arguments]
        self._environment = {**os.environ, **(PROFILE if profile else {})}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        self.start()

    def start(self):
        self.process = psutil.Popen(
            self._command, env=self._environment, stdout=self._log, stderr=subprocess.STDOUT
        )

    def stop(self, number=signal.SIGINT):
        """Send a signal, and return the exit status."""
        if self.process.poll() is None:
            self.process.send_signal(number)
        return self.ended()

    def ended(self):
        self.rig.wait(lambda: self.process.poll() is not None, f"{self.name} to exit")
        return self.process.returncode

    def close(self):
        try:
            self.stop()
        finally:
            if self.process.poll() is None:
                self.process.kill()
            self._log.close()

    @property
    def log(self):
        return "" if self._log.closed else os.pread(self._log.fileno(), 2**24, 0).decode()

    @property
    def resident_mb(self):
        return self.process.memory_info().rss / 1e6

    def status(self, wanted=lambda status: True, meanwhile=lambda: None):
        """The next status that is `wanted`: its values, `level` and `message`."""
        reports = self.rig.reports[self.name] = []

        def found():
            meanwhile()
            return self.rig.spin(0.1, lambda: next(filter(wanted, reports), None))

        return self.rig.wait(found, f"another status from {self.name} than", reports)

    def complaint(self, words, meanwhile=lambda: None):
        """The next status whose message has these words."""
        return self.status(lambda status: words in status["message"], meanwhile)

    def call(self, service_type, name, **fields):
        client = self.rig.node.create_client(service_type, f"{self.name}/{name}")
        self.rig.wait(client.service_is_ready, f"service {name}")
        # Fast DDS matches the reply's topic a moment after the request's, and drops a reply until
        # then. On a busy machine that takes longer, so a question is asked again.
        self.rig.spin(0.1)
        for _ in range(5 if name.startswith("get_") else 1):
            reply = client.call_async(service_type.Request(**fields))
            if self.rig.spin(2, reply.done):
                break
        self.rig.wait(reply.done, f"a reply from {name}")
        self.rig.node.destroy_client(client)
        return reply.result()

    def set(self, **values):
        parameters = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        return self.call(
            SetParametersAtomically, "set_parameters_atomically", parameters=parameters
        ).result

    def transition(self, name):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.call(ChangeState, "change_state", transition=transition).success

    @property
    def state(self):
        return self.call(GetState, "get_state").current_state.label


class Rig:
    """A namespace of its own, with a camera that the caller drives and the output topics."""

    def __init__(self):
        self.namespace = f"/{next(_names)}"
        self.nodes = {}
        self.reports = {}
        self._context = rclpy.Context()
        with mock.patch.dict(os.environ, PROFILE):
            rclpy.init(args=[], context=self._context)
            self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._report, 50)
        self.detections = self.record(Detection2DArray, "traffic_signs/detections")
        self.limits = self.record(Classification, "traffic_signs/speed_limit")
        self.camera = None
        self.stamp_ns = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self.nodes.values():
            if each.process.poll() is None:
                each.process.terminate()
        for each in self.nodes.values():
            each.close()
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def start(self, executable, *arguments, profile=True, camera="", **parameters):
        """Start a node with the shipped parameter file, and these parameters on top.

        That of a `camera` gets a namespace below the rig's.
        """
        arguments = ["--params-file", str(CONFIG / "perception.yaml"), *arguments]
        arguments += ["-r", f"__ns:={self.namespace}/{camera}".rstrip("/")]
        key = f"{camera}/{executable}".lstrip("/")
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={value}"]
        if key in self.nodes:
            self.nodes[key].close()
        self.nodes[key] = NodeProcess(self, key, arguments, profile)
        return self.nodes[key]

    def start_stages(self, arrangement, *arguments, **parameters):
        """Start an arrangement, wait until it is active, and return its nodes in order."""
        # `header` stamps by the wall clock, so a busy machine's pause would end the tracks.
        parameters = {"max_frame_gap_s": 60, **parameters}
        nodes = [self.start(name, *arguments, **parameters) for name in ARRANGEMENTS[arrangement]]
        for each in nodes:
            self.reports[each.name] = []
        self.wait(
            lambda: all(any(s["state"] == "active" for s in self.reports[n.name]) for n in nodes),
            "the nodes to activate",
        )
        return nodes

    def record(self, message_type, topic, qos=100):
        """A list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic, qos=10):
        """A publisher that somebody has subscribed to."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait(publisher.get_subscription_count, f"a subscriber on {topic}")
        return publisher

    def connect(self, message_type=Image, topic="image", qos=10):
        """Replace the camera."""
        self.disconnect()
        self.camera = self.publisher(message_type, topic, qos)

    def disconnect(self):
        if self.camera:
            self.node.destroy_publisher(self.camera)
        self.camera = None

    def header(self):
        """The next frame's: stamped now, or a moment after the last if that is later."""
        self.stamp_ns = max(time.time_ns(), self.stamp_ns + 1)
        return MESSAGES.header(self.stamp_ns, "front")

    def answer(self, header):
        """The result for the frame with this header, or None so far."""
        wanted = (each for each in reversed(self.detections) if each.header == header)
        return next(wanted, None)

    def show(self, picture):
        """Publish a picture as the next frame."""
        self.camera.publish(MESSAGES.image(self.header(), picture))

    def look(self, picture, frames=3):
        """The signs in a picture, or in what `picture(header)` makes, once they are tracked.

        Frames go out until enough are answered, since a new link may miss the first.
        """
        make = picture if callable(picture) else lambda header: MESSAGES.image(header, picture)
        answers, deadline_s = [], time.monotonic() + PATIENCE_S
        while len(answers) < frames:
            assert time.monotonic() < deadline_s, self._failure("results")
            # At a camera's rate, since a search is spread over time.
            self.spin(min(FRAME_S, FRAME_S + self.stamp_ns / 1e9 - time.time()))
            message = make(self.header())
            self.camera.publish(message)
            if answer := self.spin(1, lambda message=message: self.answer(message.header)):
                answers.append(answer)
        return signs_of(answers[-1])

    def spin(self, duration_s, until=lambda: None):
        """Receive for a time, or until `until` returns something true, and return that."""
        deadline_s = time.monotonic() + duration_s
        while not (result := until()) and (left_s := deadline_s - time.monotonic()) > 0:
            self._executor.spin_once(min(left_s, 0.02))
        return result

    def wait(self, condition, what, seen=()):
        result = self.spin(PATIENCE_S, condition)
        assert result, self._failure(f"{what} {seen[-1:] or ''}")
        return result

    def _failure(self, what):
        logs = "".join(f"\n--- {name}\n{each.log[-3000:]}" for name, each in self.nodes.items())
        return f"waited in vain for {what}{logs}"

    def _report(self, message):
        for status in message.status:
            if status.name in self.reports:
                values = {each.key: each.value for each in status.values}
                level = ("OK", "WARN", "ERROR")[ord(status.level)]
                self.reports[status.name].append(
                    {**values, "level": level, "message": status.message}
                )
