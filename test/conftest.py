"""What holds for every test."""

import gc
import os
import random
import signal
from importlib.util import find_spec

import pytest

from traffic_sign_perception.core.dds_profile import _PRIVATE_DOMAINS, loopback_environment

# Before any test imports rclpy or ONNX Runtime; child processes inherit both.
os.environ.update(loopback_environment(), ORT_DISABLE_TELEMETRY="1")
# A spinning thread takes another test's core, and large pages shorten each process's start.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")
os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
if worker := os.environ.get("PYTEST_XDIST_WORKER"):  # no two of three share a domain
    os.environ["ROS_DOMAIN_ID"] = str(random.choice(_PRIVATE_DOMAINS[int(worker[2:]) % 3 :: 3]))
# A run in the background ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

FOLDER_NEEDS = {"ros": "rclpy", "training": "torch"}
collect_ignore = [folder for folder, module in FOLDER_NEEDS.items() if not find_spec(module)]


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through all of PyTorch


def pytest_unconfigure():
    gc.unfreeze()  # or native libraries would report their objects as leaked


def pytest_terminal_summary(terminalreporter):
    for folder in collect_ignore:
        terminalreporter.line(f"SKIPPED test/{folder}: {FOLDER_NEEDS[folder]} is not installed")


@pytest.fixture
def saved(tmp_path):
    """Saves a text exactly as it is given, and returns the file."""

    def save(text):
        (tmp_path / "file").write_text(text, encoding="utf-8", newline="")
        return tmp_path / "file"

    return save
