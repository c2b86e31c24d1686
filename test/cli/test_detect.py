"""`traffic-signs detect`, as a process, with the shipped weights."""

import fcntl
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
from contextlib import chdir

import cv2
import numpy as np
import pytest

from traffic_sign_perception import Pipeline
from traffic_sign_perception.core.files import write_image
from traffic_sign_perception.models.bundle import SHIPPED
from traffic_sign_perception.outputs.bag_writer import BagWriter
from traffic_sign_perception.rendering import Drive, Post, Route, still
from traffic_sign_perception.sources import Frame, open_source

SIZE = (960, 540)
SIGNS = ["speed_limit_50", "stop"]


@pytest.fixture(scope="module")
def road():
    return still(SIGNS, size=SIZE).bgr


@pytest.fixture
def photos(tmp_path, road):
    for name in ("1.png", "2.jpg", "sub/3.ppm"):
        write_image(tmp_path / "photos" / name, road)
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    post = Post("speed_limit_70", 22, sets_limit="speed_limit_70")
    drive = Drive(Route(32), [post], fps=15, size=SIZE)
    path = tmp_path_factory.mktemp("recordings") / "drive"
    with BagWriter(path) as writer:
        for each in drive:
            writer.write_frame(
                Frame(each.bgr, "", each.index, each.stamp_ns, drive.camera, (each.odometry,))
            )
    return path


def names(line):
    return sorted(sign["class_id"] for sign in line["signs"])


def test_an_image_gives_the_python_apis_signs_in_the_documented_line(command, photos, road):
    (line,) = command("detect", photos / "1.png").lines
    signs = [
        {
            "class_id": s.class_id,
            "score": s.score,
            "box": [*s.box],
            "track_id": None,
            "attributes": [],
        }
        for s in Pipeline.load().process(road)
    ]
    assert line == {
        "source": "1.png",
        "frame": 0,
        "stamp_ns": 0,
        "speed_limit": None,
        **dict.fromkeys(["speed_limit_kmh", "speed_limit_cause", "speed_limit_age_s"]),
        **dict.fromkeys(["limit_problem", "next_limit"]),
        "signs": signs,
    }
    assert names(line) == SIGNS


def test_bad_files_are_reported_once_each_and_the_rest_is_processed(command, photos, tmp_path):
    for name in ("1.png", "2.jpg", "sub/3.ppm"):
        (photos / f"0\n{name[-5:]}").write_bytes((photos / name).read_bytes()[:3000])
    result = command("detect", photos, "--jsonl", tmp_path / "signs.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "signs.jsonl").read_text().splitlines()]
    assert [(line["source"], line["frame"]) for line in lines] == [
        ("1.png", 3),
        ("2.jpg", 4),
        ("sub/3.ppm", 5),
    ]
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 3)


def test_a_bag_gives_tracks_positions_the_limit_and_a_video_alike_each_time(command, bag, tmp_path):
    lines = command("detect", bag, "--annotate", tmp_path / "drive.mp4").lines
    seen = [
        sign for line in lines for sign in line["signs"] if sign["class_id"] == "speed_limit_70"
    ]
    assert len(seen) > 3 and len({sign["track_id"] for sign in seen}) == 1
    assert seen[0]["position"]["xyz_m"][2] > seen[-1]["position"]["xyz_m"][2] > 2
    assert (lines[0]["speed_limit"], lines[-1]["speed_limit"]) == (None, "speed_limit_70")
    assert (lines[0]["limit_problem"], lines[-1]["limit_problem"]) == ("no_sign_yet", None)
    assert (lines[-1]["speed_limit_kmh"], lines[-1]["speed_limit_cause"]) == (70, "sign")
    first, *_, last = (line["next_limit"] for line in lines if line["next_limit"])
    assert first["kmh"] == 70 and first["distance_m"] > 10 > last["distance_m"]
    assert command("detect", bag).lines == lines
    with open_source(tmp_path / "drive.mp4") as video:
        assert (len(list(video)), video.fps) == (len(lines), pytest.approx(15))


def test_a_folder_is_stills_unless_it_has_a_rate(command, photos):
    def tracked(*options):
        last = command("detect", photos, *options).lines[-1]
        return last["stamp_ns"], {sign["track_id"] is not None for sign in last["signs"]}

    assert tracked() == (0, {False})
    assert tracked("--fps", 10) == (200_000_000, {True})
    assert tracked("--fps", 10, "--stills") == (200_000_000, {False})


def test_all_names_every_candidate(command, photos, road):
    (line,) = command("detect", photos / "1.png", "--all").lines
    assert len(line["signs"]) == len(Pipeline.load().detector.detect(road))
    assert "unknown" not in names(line)


def test_settings_are_options(command, photos):
    assert len(command("detect", photos / "1.png", "--roi-left", 0.5).lines[0]["signs"]) == 1


def test_a_black_frame_is_not_passed_off_as_an_empty_road(command, tmp_path):
    write_image(tmp_path / "night.png", np.zeros((240, 320, 3), np.uint8))
    result = command("detect", tmp_path / "night.png")
    assert json.loads(result.stdout)["problem"] == "black" and "black" in result.stderr


def test_annotated_images_keep_their_names_apart(command, photos, road, tmp_path):
    write_image(photos / "2.ppm", road)
    outputs = "--annotate", tmp_path / "out", "--jsonl", tmp_path / "out/signs.jsonl"
    assert command("detect", photos, *outputs).returncode == 0
    written = sorted(str(p.relative_to(tmp_path / "out")) for p in tmp_path.glob("out/**/*.*"))
    assert written == ["1.png", "2.jpg", "2_.jpg", "signs.jsonl", "sub/3.jpg"]
    assert 0 < (cv2.imread(str(tmp_path / "out/1.png")) != road).mean() < 0.1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.jpg", "missing.jpg does not exist"),
        ("notes.txt", "not an image, a video or a bag"),
        ("cut.mp4", "not an image, a video or a bag"),
        ("cut.jpg --jsonl notes.txt --overwrite", "cut.jpg: "),
        ("photos --model atlantis", "neither a region"),
        ("photos --threads 0", "--threads: must be from 1"),
        ("photos --max-error-rate 2", "max_error_rate must be"),
        ("photos --camera notes.txt", "not a usable camera calibration"),
        ("photos --colour", "unrecognized arguments: --colour"),
        ("photos --jsonl notes.txt", "--overwrite"),
        ("photos --jsonl notes.txt/a", "cannot write"),
        ("photos --jsonl photos", "not a plain file"),
        ("photos --jsonl photos/1.png --overwrite", "is the input"),
        ("photos --annotate photos --overwrite", "holds the input"),
        ("photos --annotate . --overwrite", "holds the input"),
        ("photos --annotate a.jpg", "holds one picture"),
        ("photos --annotate a.gif --jsonl a.jsonl", "cannot write .gif"),
        ("photos --annotate a.mp4 --jsonl a.mp4", "both name"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(arguments, cause, complaint, photos, tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "notes.txt").write_text("an earlier result\n")
    (tmp_path / "cut.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(500))
    (tmp_path / "cut.jpg").write_bytes((photos / "2.jpg").read_bytes()[:2000])
    before = contents()
    with chdir(tmp_path):
        assert cause in complaint("detect", *arguments.split())
    assert contents() == before


def test_a_damaged_bundle(command, photos, tmp_path):
    bundles = shutil.copytree(SHIPPED, tmp_path / "bundles")
    for model in bundles.rglob("*.onnx"):
        model.write_bytes(b"damaged")
    assert "damaged" in command("detect", photos, "--model", bundles / "de").complaint


def test_a_closed_pipe_is_no_error_to_report(command, bag):
    with command.start("detect", bag) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_nothing_behind(stop, command, photos, tmp_path):
    for index in range(3000):
        os.link(photos / "2.jpg", photos / f"copy{index}.jpg")
    with command.start("detect", photos, "--annotate", tmp_path / "out.mp4") as process:
        process.stdout.readline()
        process.send_signal(stop)
        _, complaint = process.communicate()
    assert (process.returncode, complaint) == (130, "traffic-signs: interrupted\n")
    assert list(tmp_path.iterdir()) == [photos]


@pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="needs gstreamer1.0-tools")
def test_ctrl_c_is_the_end_of_a_live_run_and_keeps_its_results(command, tmp_path):
    camera, video = "videotestsrc is-live=true ! videoconvert", tmp_path / "live.mp4"
    with command.start("detect", camera, "--annotate", video, start_new_session=True) as process:
        for _ in range(4):
            process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        _, complaint = process.communicate()
    assert (process.returncode, complaint) == (0, "")
    with open_source(video) as source:
        assert len(list(source)) >= 3


def on_a_terminal(command, source):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with command.start("detect", source, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        assert process.wait() == 0
    shown = os.read(screen, 2**16).decode()
    os.close(terminal)
    os.close(screen)
    return shown


def test_a_terminal_gets_a_progress_bar_and_the_findings(command, photos):
    shown = on_a_terminal(command, photos)
    assert all(part in shown for part in ("3/3", "3 speed_limit_50", "3 stop", "in 3 frames"))
    assert "limit was known" not in shown


def test_the_findings_count_a_sign_of_a_drive_once(command, bag):
    shown = on_a_terminal(command, bag)
    assert re.search(r"named 1 speed_limit_70 in \d+ frames; the limit was known in [1-9]", shown)


def test_a_folders_own_drawings_are_not_read_as_photos(command, photos):
    first = command("detect", photos, "--annotate", photos / "drawn").lines
    command("detect", photos / "1.png", "--annotate", photos / "one.jpg")
    assert command("detect", photos, "--annotate", photos / "drawn", "--overwrite").lines == first
    with open_source(photos / "drawn") as drawings:
        assert (photos / "one.jpg").exists() and drawings.total == len(first)
