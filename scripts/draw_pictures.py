"""Draws the manual's pictures: the pipeline's own answers on the demo's drive."""

from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from traffic_sign_perception import Pipeline
from traffic_sign_perception.core.arrays import Image
from traffic_sign_perception.feeding import Answer, feed
from traffic_sign_perception.outputs.drawing import annotate
from traffic_sign_perception.rendering import Drive, demo_drive
from traffic_sign_perception.sources import Frame

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
SHOWN_EVERY = 2
SIZE = 640, 360
DEMO = demo_drive()
WINDOW_BGR = 255, 0, 255


def drawn(answer: Answer) -> Image:
    time_s, why = answer.frame.index / DEMO.fps, answer.limit_problem
    limits = answer.speed_limit, answer.next_limit
    return annotate(answer.frame.bgr, answer.signs, *limits, time_s=time_s, limit_problem=why)


def reduced(bgr: Image, size: tuple[int, int] = SIZE) -> PIL.Image.Image:
    return PIL.Image.fromarray(cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)[..., ::-1])


def with_windows(answer: Answer) -> Image:
    assert answer.readings is not None and answer.readings.candidates.windows is not None
    canvas = answer.frame.bgr.copy()
    for x1, y1, x2, y2 in answer.readings.candidates.windows[:, :4].round().astype(int).tolist():
        cv2.rectangle(canvas, (x1, y1), (x2 - 1, y2 - 1), WINDOW_BGR, 2)
    return canvas


def answered(drive: Drive) -> Iterator[Answer]:
    pipeline = Pipeline.load()
    for each in drive:
        frame = Frame(each.bgr, "", each.index, each.stamp_ns, drive.camera, (each.odometry,))
        yield feed(pipeline, frame)


def main() -> None:
    answers = list(answered(DEMO))
    FOLDER.mkdir(exist_ok=True)
    first, *rest = (reduced(drawn(each)) for each in answers[::SHOWN_EVERY])
    duration_ms = round(1000 * SHOWN_EVERY / DEMO.fps)
    first.save(FOLDER / "demo.webp", append_images=rest, duration=duration_ms, quality=35)

    passed = next(
        b.frame.index for a, b in pairwise(answers) if b.speed_limit and not a.speed_limit
    )
    moments = [answers[round(share * passed)] for share in (0.25, 0.7, 1.0)]
    strip = np.hstack([drawn(each)[:480, :1100] for each in moments])
    reduced(strip, (1650, 240)).save(FOLDER / "passing.jpg", quality=88)

    in_a_row = islice(answered(demo_drive(fps=30)), 31, 34)  # at this rate the searches take turns
    strip = np.hstack([with_windows(each) for each in in_a_row])
    reduced(strip, (1632, 306)).save(FOLDER / "windows.jpg", quality=88)


if __name__ == "__main__":
    main()
