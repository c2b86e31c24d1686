"""The arguments and actions behind the launch files. They run on the system's Python."""

import difflib
import posixpath
import sys
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..core.dds_profile import profile_environment
from ..core.errors import InputError
from .base.arguments import OWN, PARAMETERS, SHARED
from .base.options import Values, unknown

PACKAGE = "traffic_sign_perception"
STAGES = ("detector_node", "classifier_node", "filter_node")
_RESPAWN_DELAY_S = 0.5
_MISSPELT = 0.85  # how alike two names must be to suspect that they are meant to be the same


def config(name: str) -> Path:
    return Path(get_package_share_path(PACKAGE)) / "config" / name


def describe(file: str, actions: Callable[[Values], list[Action]]) -> LaunchDescription:
    """A launch file with its own arguments, the shared ones, and one for each parameter."""
    options = (*OWN[Path(file).name], *SHARED)
    defaults = {each: str(each.default) for each in options} | dict.fromkeys(PARAMETERS, "")

    def start(context: LaunchContext) -> list[Action]:
        texts = context.launch_configurations
        _refuse_unknown(context, Path(file), [each.name for each in defaults])
        given = {each.name: each.parse(texts[each.name]) for each in defaults if texts[each.name]}
        return actions({each.name: each.default for each in options} | given)

    keep = "; empty keeps the parameter file's value"
    arguments = [
        DeclareLaunchArgument(
            each.name, default_value=text, description=each.help + keep * (each in PARAMETERS)
        )
        for each, text in defaults.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _refuse_unknown(context: LaunchContext, file: Path, known: list[str]) -> None:
    """A file that includes this one shares all its own arguments, so there it can only warn."""
    named = {PACKAGE, file.name} <= set(sys.argv)
    on_its_own = named or any(Path(each).resolve() == file.resolve() for each in sys.argv)
    for name in context.launch_configurations:
        if name in known:
            continue
        if on_its_own and not name.startswith("launch-prefix"):
            raise unknown("launch argument", name, known)
        if difflib.get_close_matches(name, known, 1, _MISSPELT):
            get_logger(file.name).warning(str(unknown("launch argument", name, known)))


def _sections(tree: Any, path: str = "") -> Iterator[str]:
    """The node names in a parameter file, with their wildcards."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield path
        else:
            yield from _sections(branch, posixpath.join(path or "/", str(key).strip("/")))


def _check_params_file(path: Path, names: list[str]) -> None:
    """launch would run with the defaults if the file, or the section for a node, is not found."""
    try:
        sections = list(_sections(yaml.safe_load(path.read_bytes())))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"params_file {path} cannot be read: {error}") from error
    if any(fnmatchcase(name, each.replace("/**", "*")) for name in names for each in sections):
        return
    for section in sections:  # one for other programs alone may be a parent launch file's
        if difflib.get_close_matches(
            Path(section).name, [*STAGES, "perception_node"], 1, _MISSPELT
        ):
            raise InputError(f"{path} has a section for {section}, and none for {names[-1]} or /**")


def node(
    values: Values, executable: str, *parameters: Path | Values, package: str = PACKAGE, **more: Any
) -> Node:
    def literal(given: Values) -> Values:  # launch would read plain text as YAML
        return {name: ParameterValue(each, value_type=type(each)) for name, each in given.items()}

    return Node(
        package=package,
        executable=executable,
        name=executable,
        namespace=values["namespace"],
        parameters=[each if isinstance(each, Path) else literal(each) for each in parameters],
        ros_arguments=["--log-level", values["log_level"]],
        additional_env=profile_environment(config("fastdds_shm.xml")),
        output="screen",
        **more,
    )


def camera_remappings(values: Values) -> list[tuple[str, str]]:
    """Drivers publish camera_info beside the image, which is where it is looked for by default."""
    image = values["image_topic"]
    folder, name = posixpath.split(image)
    if name in ("compressed", "ffmpeg", "foxglove"):
        folder = posixpath.dirname(folder)
    camera_info = values["camera_info_topic"] or posixpath.join(folder, "camera_info")
    return [("image", image), ("camera_info", camera_info), ("odom", values["odom_topic"])]


def configured(
    values: Values, executables: Sequence[str], *own: Values, **more: Any
) -> list[Action]:
    """Nodes with the parameter file, and the launch line's parameters on top."""
    params_file = Path(values["params_file"] or config("perception.yaml")).expanduser()
    given = {each.name: values[each.name] for each in PARAMETERS if each.name in values}
    more |= {"respawn": values["use_respawn"], "respawn_delay": _RESPAWN_DELAY_S}
    return [node(values, each, params_file, given, *own, **more) for each in executables]


def stage_nodes(values: Values, **more: Any) -> list[Action]:
    executables = STAGES if values["separate_nodes"] else ["perception_node"]
    if values["params_file"]:
        names = [posixpath.join("/", values["namespace"], each) for each in executables]
        _check_params_file(Path(values["params_file"]).expanduser(), names)
    return configured(values, executables, **more)


def adapters(values: Values) -> list[Action]:
    wanted = [f"{planner}_node" for planner in ("nav2", "autoware") if values[planner]]
    return configured(values, wanted, remappings=[("speed_limit", values["nav2_topic"])])


def rviz(values: Values) -> list[Action]:
    if not values["rviz"]:
        return []
    # launch would find that out after starting the nodes, and end without stopping them.
    if "rviz2" not in get_packages_with_prefixes():
        raise InputError("rviz2 is not installed: install it, or leave out rviz:=true")
    arguments = ["-d", str(config("perception.rviz")), "-f", values["rviz_frame"]]
    clock = {"use_sim_time": values.get("use_sim_time", False)}
    return [node(values, "rviz2", clock, package="rviz2", arguments=arguments)]


def end_launch(event: Any, context: LaunchContext) -> list[Action]:
    """An `on_exit` handler. Only an exception gives `ros2 launch` a failing exit status."""
    if context.is_shutdown:
        return []
    if event.returncode:
        raise InputError(f"{event.process_name} failed; the cause is above")
    return [Shutdown(reason=f"{event.process_name} has finished")]
