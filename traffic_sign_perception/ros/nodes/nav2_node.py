"""Gives the limit to Nav2's controller server."""

import math
import posixpath
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters

from ...messages import table
from ..base.process import run
from ..base.types import make
from ..topics.wire import MESSAGES
from .adapter import AdapterNode

_NO_LIMIT = 0.0
# What the controller plug-ins call their top speed.
_TOP_SPEEDS = ("desired_linear_vel", "max_linear_vel", "vx_max", "max_vel_x", "v_linear_max")


class Nav2Node(AdapterNode):
    """Nav2's controllers take a limit as their top speed, even one above their own.

    So this asks the server for that speed, and never sends more.
    """

    NAME = "nav2_node"

    def configure(self) -> None:
        self.output = self.publisher(table.NAV2_LIMIT)
        server = posixpath.join(posixpath.dirname(self.output.topic_name), "controller_server")
        self._names = self.create_client(ListParameters, f"{server}/list_parameters")
        self._values = self.create_client(GetParameters, f"{server}/get_parameters")
        for client in (self._names, self._values):
            self.while_configured.callback(self.destroy_client, client)
        self._top_mps: float | None = None

    def activate(self) -> None:
        super().activate()
        self.every_tick(self._ask, slow=True)

    def send(self, mps: float) -> None:
        top_mps = self.values["top_speed_mps"] or self._top_mps
        if top_mps is None and self._names.service_is_ready():
            return  # its answer is on the way
        # DWB ignores a limit that is not below its top speed, and would keep the one before.
        below_top_mps = math.nextafter(top_mps or math.inf, 0)
        limit = min(mps, below_top_mps) if mps < math.inf else _NO_LIMIT
        header = MESSAGES.header(self.now_ns, "")
        self.output.publish(make(table.NAV2_LIMIT.type_name, header=header, speed_limit=limit))

    def _ask(self) -> None:
        if self.values["top_speed_mps"] or not self.output.get_subscription_count():
            return
        if self._names.service_is_ready():
            self._names.call_async(ListParameters.Request()).add_done_callback(self._take_names)
            if self._top_mps is None:
                self.monitor.warn(
                    "top",
                    "waiting for controller_server's top speed; if this lasts, set top_speed_mps",
                )
        elif self._top_mps is None:
            self.monitor.warn(
                "top",
                f"{self._names.srv_name} is not there, so a limit may exceed the robot's own top "
                "speed: set top_speed_mps",
            )

    def _take_names(self, reply: Any) -> None:
        names = [each for each in reply.result().result.names if each.endswith(_TOP_SPEEDS)]
        if names and self.state == "active":
            request = GetParameters.Request(names=names)
            self._values.call_async(request).add_done_callback(self._take)

    def _take(self, reply: Any) -> None:
        speeds = [each.double_value for each in reply.result().values if each.double_value > 0]
        self._top_mps = self.monitor.facts["top_speed_mps"] = min(speeds, default=self._top_mps)


main = partial(run, Nav2Node)
