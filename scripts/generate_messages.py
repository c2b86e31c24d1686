"""Generates the named message packages, which the ROS wheels lack, and installs them beside those.

Run by the environment's own Python. Messages with the same fields have the same type hashes as
upstream's, so they interoperate with any ROS installation.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

HEADER = "std_msgs/Header header"
RESULTS = "ObjectHypothesisWithPose[] results"
VISION = {
    "Point2D": ["float64 x", "float64 y"],
    "Pose2D": ["Point2D position", "float64 theta"],
    "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
    "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "Detection2D": [HEADER, RESULTS, "BoundingBox2D bbox", "string id"],
    "Detection3D": [HEADER, RESULTS, "BoundingBox3D bbox", "string id"],
    "Detection2DArray": [HEADER, "Detection2D[] detections"],
    "Detection3DArray": [HEADER, "Detection3D[] detections"],
    "Classification": [HEADER, "ObjectHypothesis[] results"],
    "VisionClass": ["uint16 class_id", "string class_name"],
    "LabelInfo": [HEADER, "VisionClass[] class_map", "float32 threshold"],
    "VisionInfo": [HEADER, "string method", "string database_location", "int32 database_version"],
}
STAMP = "builtin_interfaces/Time stamp"
AUTOWARE = {
    "VelocityLimit": [
        STAMP,
        "float32 max_velocity",
        "bool use_constraints",
        "VelocityLimitConstraints constraints",
        "string sender",
    ],
    "VelocityLimitConstraints": [
        "float32 max_acceleration",
        "float32 min_acceleration",
        "float32 max_jerk",
        "float32 min_jerk",
    ],
    "VelocityLimitClearCommand": [STAMP, "bool command", "string sender"],
}
FFMPEG_PACKET = [
    *(HEADER, "int32 width", "int32 height", "string encoding", "uint64 pts", "uint8 flags"),
    *("bool is_bigendian", "uint8[] data"),
]
COMPRESSED_VIDEO = [
    *("builtin_interfaces/Time timestamp", "string frame_id", "uint8[] data", "string format"),
]
PACKAGES = {
    "vision_msgs": VISION,  # 4.1
    "tf2_msgs": {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]},
    "ffmpeg_image_transport_msgs": {"FFMPEGPacket": FFMPEG_PACKET},
    "foxglove_msgs": {"CompressedVideo": COMPRESSED_VIDEO},
    "nav2_msgs": {"SpeedLimit": [HEADER, "bool percentage", "float64 speed_limit"]},
    "autoware_internal_planning_msgs": AUTOWARE,
}

PACKAGE_XML = """<package format="3">
  <name>PACKAGE</name>
  <version>0.0.0</version>
  <description>The types that traffic_sign_perception uses</description>
  <maintainer email="nobody@example.com">generated</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""

CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project(PACKAGE)
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${package} REQUIRED)
endforeach()
# Only Python uses them, and C++'s type support takes the longest to compile.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
file(GLOB messages RELATIVE "${CMAKE_SOURCE_DIR}" msg/*.msg)
rosidl_generate_interfaces(PACKAGE ${messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
"""


def use_local_headers(prefix: Path) -> None:
    """The wheels' CMake files name the Python and NumPy headers of the machine that built them."""
    local = f'INTERFACE_INCLUDE_DIRECTORIES "{sysconfig.get_path("include")};{np.get_include()}"'
    for path in prefix.glob("share/*/cmake/*rosidl_generator_pyExport.cmake"):
        text = path.read_text(encoding="utf-8")
        text = re.sub(r'INTERFACE_INCLUDE_DIRECTORIES ".*"', lambda _: local, text)
        path.write_text(text, encoding="utf-8")


def write_package(folder: Path, package: str) -> None:
    (folder / "msg").mkdir()
    for name, fields in PACKAGES[package].items():
        (folder / "msg" / f"{name}.msg").write_text("\n".join(fields) + "\n")
    (folder / "package.xml").write_text(PACKAGE_XML.replace("PACKAGE", package))
    (folder / "CMakeLists.txt").write_text(CMAKE_LISTS.replace("PACKAGE", package))


def build(source: Path, prefix: Path) -> None:
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(prefix),
        "CMAKE_PREFIX_PATH": str(prefix),
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "MAKEFLAGS": "",
    }
    options = [
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DCMAKE_C_FLAGS=-O1",
        "-DBUILD_TESTING=OFF",
        # Setup scripts for the package itself: the environment is already its prefix.
        "-DAMENT_CMAKE_ENVIRONMENT_PACKAGE_GENERATION=OFF",
    ]
    for arguments in (
        ["-S", ".", "-B", "build", "-G", "Unix Makefiles", *options],
        ["--build", "build", "--parallel", str(os.cpu_count() or 1)],
        ["--install", "build"],
    ):
        step = subprocess.run(
            ["cmake", *arguments],
            cwd=source,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if step.returncode:
            sys.exit(
                f"{step.stdout}\nThe messages did not build. They need make, a C++ compiler and "
                "Python's headers (apt install build-essential python3-dev)."
            )


def main() -> None:
    prefix = Path(sys.prefix)
    use_local_headers(prefix)
    for package in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            write_package(Path(folder), package)
            build(Path(folder), prefix)


if __name__ == "__main__":
    main()
