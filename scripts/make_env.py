"""Creates or updates the virtual environment that the Makefile uses. Needs only Python."""

import argparse
import configparser
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REQUIREMENTS = ROOT / "requirements"
GENERATOR = ROOT / "scripts" / "generate_messages.py"
ROS_WHEELS = REQUIREMENTS / "ros-jazzy.txt"
GENERATED = ("vision_msgs", "tf2_msgs")
GENERATED_FOR_TESTS = (
    *("nav2_msgs", "autoware_internal_planning_msgs"),
    *("ffmpeg_image_transport_msgs", "foxglove_msgs"),
)
OLDEST_PYTHON = (3, 12)
ROS_MODULES = (
    *("rclpy", "diagnostic_msgs", "lifecycle_msgs", "nav_msgs", "rosgraph_msgs"),
    *("sensor_msgs", "tf2_msgs", "vision_msgs", "visualization_msgs"),
)
# Compiled against the system's own libraries: a copy from PyPI would lose the GPU, GStreamer or
# the NumPy that ROS's messages were built for.
SYSTEM_MODULES = {"numpy": "numpy", "opencv-python-headless": "cv2", "onnxruntime": "onnxruntime"}


@dataclass(frozen=True)
class Machine:
    sourced_ros: str | None  # the distribution's name
    jetson: bool
    nvidia_gpu: bool

    @classmethod
    def detect(cls) -> "Machine":
        # A container image can set ROS_DISTRO without having sourced the distribution.
        sourced = os.environ.get("ROS_DISTRO") if os.environ.get("AMENT_PREFIX_PATH") else None
        gpu = shutil.which("nvidia-smi") is not None and "GPU" in output("nvidia-smi", "-L")
        return cls(sourced, Path("/etc/nv_tegra_release").exists(), gpu)

    @property
    def uses_system_packages(self) -> bool:
        return self.jetson or self.sourced_ros is not None


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def run(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        sys.exit("Set-up failed; the cause is above.")


def module_version(module: str) -> str:
    """As this Python imports it, or empty if it does not."""
    script = f"import {module} as m; print(getattr(m, '__version__', 'present'))"
    return output(sys.executable, "-c", script)


def declared(extras: list[str]) -> list[str]:
    """The requirements that setup.cfg gives for the package with these extras."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    known = config["options.extras_require"]
    if unknown := [extra for extra in extras if extra not in known]:
        sys.exit(f"There is no extra '{unknown[0]}'. EXTRAS takes: {', '.join(known)}.")
    return " ".join(
        [config["options"]["install_requires"], *map(known.__getitem__, extras)]
    ).split()


def libraries(machine: Machine, requirements: list[str]) -> list[str]:
    """`requirements` without what the system has to provide, and with the GPU's ONNX Runtime."""
    chosen = []
    for requirement in requirements:
        name = re.split(r"[<>=\[]", requirement)[0]
        module = SYSTEM_MODULES.get(name) if machine.uses_system_packages else None
        if module and (version := module_version(module)):
            print(f"Keeping the system's {module} {version}")
            if name == "numpy":  # otherwise another requirement could upgrade it
                chosen.append(f"numpy=={version}")
        elif name == "onnxruntime" and machine.jetson:
            chosen.append("onnxruntime-gpu")  # CUDA and cuDNN are JetPack's
        elif name == "onnxruntime" and machine.nvidia_gpu:
            chosen.append("onnxruntime-gpu[cuda,cudnn]")
        else:
            chosen.append(requirement)
    return chosen


def check_python(machine: Machine) -> None:
    """Stop before pip spends minutes looking for builds that do not exist."""
    newest = (ROOT / ".python-version").read_text().strip()
    version = sys.version_info[:2]
    too_new = not machine.sourced_ros and version > tuple(map(int, newest.split(".")))
    if version < OLDEST_PYTHON or too_new:
        sys.exit(
            f"{sys.executable} is Python {platform.python_version()}, and the libraries need "
            f"{'.'.join(map(str, OLDEST_PYTHON))} to {newest}. Run make without PYTHON=, "
            "on ROS 2 Jazzy or later or with no ROS sourced."
        )


def check_ros(machine: Machine) -> None:
    """Stop, with the remedy, if neither the sourced ROS nor the wheels can serve."""
    if machine.sourced_ros:
        missing = [module for module in ROS_MODULES if not module_version(module)]
        if "rclpy" in missing:
            sys.exit(
                f"ROS 2 {machine.sourced_ros} is sourced, but {sys.executable} cannot import "
                "rclpy. Name the Python that it was built for: make PYTHON=/usr/bin/python3 ..."
            )
        if missing:
            packages = " ".join(f"ros-{machine.sourced_ros}-{module}" for module in missing)
            sys.exit(f"The sourced ROS 2 lacks messages: apt install {packages.replace('_', '-')}")
    elif (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit(
            "The ROS 2 wheels exist only for Linux on x86-64. Source a ROS 2 distribution first, "
            "or use `pip install .` for the command line alone."
        )


def create(venv: Path, machine: Machine) -> None:
    ros = f"sourced ROS 2 {machine.sourced_ros}" if machine.sourced_ros else "jazzy wheels"
    kind = f"{ros}, Python {sys.version_info.major}.{sys.version_info.minor}"
    marker = venv / ".kind"
    if not marker.exists():
        print(f"Creating {venv} ({kind})")
        system = ["--system-site-packages"] if machine.uses_system_packages else []
        run(sys.executable, "-m", "venv", *system, venv)
        marker.write_text(kind)
    elif marker.read_text() != kind:
        sys.exit(
            f"{venv} was made for ({marker.read_text()}), and this shell has ({kind}). "
            "Remove it, or name another folder with VENV=."
        )


def digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def once(stamp: Path, state: str, title: str, *commands: list[str | Path]) -> None:
    """Run the commands unless they last succeeded in this same state."""
    if not stamp.exists() or stamp.read_text() != state:
        print(title, flush=True)
        for command in commands:
            run(*command)
        stamp.write_text(state)


def install(venv: Path, machine: Machine, extras: list[str]) -> None:
    python = venv / "bin" / "python"
    pip: list[str | Path] = [python, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    # The pins would replace the libraries that a system's own packages were built against.
    pins = [] if machine.uses_system_packages else [f"--constraint={REQUIREMENTS / 'pins.txt'}"]
    build = f"--requirement={REQUIREMENTS / 'build.txt'}"
    add = [*pip, "install", "--use-pep517", "--no-compile", *pins, build]
    packages: list[str] = []  # of messages, to generate
    if not machine.sourced_ros:
        add += [f"--requirement={ROS_WHEELS}", f"--requirement={REQUIREMENTS}/generation.txt"]
        packages = [*GENERATED, *(GENERATED_FOR_TESTS if "test" in extras else ())]
    tools = [f"--requirement={REQUIREMENTS / 'tools.txt'}"] * ("test" in extras)
    state = digest(ROOT / "setup.py", ROOT / "setup.cfg", *sorted(REQUIREMENTS.glob("*.txt")))

    def generate() -> None:
        for package in packages:
            state_of_messages, title = digest(GENERATOR, ROS_WHEELS), f"Generating {package}"
            once(venv / f".{package}", state_of_messages, title, [python, GENERATOR, package])

    once(
        venv / ".libraries",
        state,
        "Installing the libraries",
        [*add, *libraries(machine, declared([]))],
        [*pip, "install", "--no-deps", "--no-build-isolation", "--editable", ROOT],
    )
    with ThreadPoolExecutor() as pool:  # pip leaves all cores but one idle
        messages = pool.submit(generate)
        if extras:
            once(
                venv / f".libraries-{'-'.join(sorted(extras))}",
                state,
                f"Installing the extras: {', '.join(extras)}",
                [*add, *tools, *libraries(machine, declared(extras))],
            )
        if "test" in extras:
            once(
                venv / ".wheelhouse",
                state,
                "Downloading wheels for the installation tests, which run offline",
                [*pip, "download", f"--dest={venv / 'wheelhouse'}", *pins, build, *declared([])],
            )
        messages.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--extras", default="", help="separated by commas")
    args = parser.parse_args()
    machine = Machine.detect()
    check_python(machine)
    check_ros(machine)
    create(args.venv, machine)
    install(args.venv.resolve(), machine, args.extras.replace(",", " ").split())


if __name__ == "__main__":
    main()
