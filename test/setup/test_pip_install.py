"""pip alone, outside the checkout, gives a working command line with the shipped weights."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

WHEELHOUSE = Path(sys.prefix) / "wheelhouse"
PIP = ("-m", "pip", "--isolated", "--disable-pip-version-check")
OFFLINE = ("--no-index", "--find-links", str(WHEELHOUSE))

pytestmark = pytest.mark.skipif(not WHEELHOUSE.is_dir(), reason="`make test` downloads the wheels")


@pytest.fixture(scope="module")
def outside(tmp_path_factory, run):
    """Runs a program of a bare virtual environment, far from the checkout and from ROS."""
    venv = tmp_path_factory.mktemp("bare")
    environment = {"PATH": os.defpath, "HOME": str(venv)}
    run(sys.executable, "-m", "venv", venv)

    def program(name, *arguments, **options):
        return run(venv / "bin" / name, *arguments, cwd=venv, env=environment, **options)

    return program


@pytest.fixture(scope="module")
def repository(checkout, run, tmp_path_factory):
    copy = shutil.copytree(checkout, tmp_path_factory.mktemp("git") / "repository")
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=all"]):
        run("git", *identity, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, outside, tmp_path_factory):
    """Built from a git URL, as `pip install` does with one."""
    folder, url = tmp_path_factory.mktemp("dist"), f"git+{repository.as_uri()}"
    outside("python", *PIP, "wheel", *OFFLINE, "--no-deps", "--wheel-dir", folder, url)
    (path,) = folder.iterdir()
    return path


def test_the_wheel_holds_every_file_of_both_packages(wheel, checkout):
    packages = {"traffic_sign_perception": "traffic_sign_perception"}
    packages["training"] = "traffic_sign_training"
    expected = {
        f"{package}/{path.relative_to(checkout / folder)}"
        for folder, package in packages.items()
        for path in (checkout / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    assert "traffic_sign_perception/bundles/de/manifest.json" in expected
    assert not expected - set(zipfile.ZipFile(wheel).namelist())


def test_detect_works(wheel, outside, stop_photo):
    outside("python", *PIP, "install", *OFFLINE, "--no-compile", wheel)

    record = json.loads(outside("traffic-signs", "detect", stop_photo).stdout)
    assert [sign["class_id"] for sign in record["signs"]] == ["stop"]
    for module in ("torch", "rclpy"):
        assert "No module named" in outside("python", "-c", f"import {module}", status=1).stderr
    (line,) = outside("traffic-signs-train", "run", "de", "--data=.", status=1).stderr.splitlines()
    assert "[train]" in line
