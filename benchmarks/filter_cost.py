"""Times tracking, fusion, the speed limit and 3D together, and watches their memory.

    python benchmarks/filter_cost.py --signs 10 --frames 100000

The filter gets made-up readings of an endless road on which that many signs are always in view,
with odometry and a calibration that has lens distortion. The part "for planners" is triangulation
and memory, with `next_limit` and `remembered` read in every frame.
"""

import argparse
import gc
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from traffic_sign_perception import Odometry
from traffic_sign_perception.core.results import Candidates, Readings
from traffic_sign_perception.core.signs import UNNAMED
from traffic_sign_perception.filter import SignFilter
from traffic_sign_perception.memory import Memory
from traffic_sign_perception.models.bundle import DEFAULT_REGION, Bundle
from traffic_sign_perception.rendering.drive import pinhole

CAMERA = replace(pinhole(1920, 1080), d=(-0.05, 0.01, 0.0, 0.0, 0.0))
PERIOD_NS = 33_333_333
STEP_M = 0.5
NEAREST_M, STRETCH_M = 8.0, 40.0
PARTS = 5


def endless_road(signs: int, label_count: int) -> Iterator[tuple[Readings, Odometry]]:
    random, rows = np.random.default_rng(0), np.arange(signs)
    places_m = np.stack([np.where(rows % 2, 4.0, -4.0), -0.7 - rows // 2 % 3 * 0.8], axis=1)
    corners_m = np.hstack([places_m - 0.3, places_m + 0.3])
    for index in count():
        laps, ahead_m = np.divmod(rows * STRETCH_M / signs - index * STEP_M, STRETCH_M)
        boxes = corners_m / (NEAREST_M + ahead_m[:, None]) * CAMERA.k[0] + CAMERA.k[2:6:3] * 2
        boxes += random.normal(0, 0.5, boxes.shape)
        probabilities = np.zeros((signs, label_count))
        classes = (rows + 7 * laps.astype(int)) % (label_count - len(UNNAMED))
        probabilities[rows, classes - 1] = 0.002
        probabilities[rows, classes] = 0.998
        candidates = Candidates(
            boxes, np.full(signs, 0.9), (CAMERA.width, CAMERA.height), np.full(signs, 2.0)
        )
        odometry = Odometry(index * PERIOD_NS, index * STEP_M, 0.0, 0.0)
        yield Readings(candidates, probabilities, np.zeros(signs)), odometry


def time_memory(spent_s: list[float]) -> None:
    update = Memory.update

    def timed(*arguments: Any) -> None:
        start_s = time.perf_counter()
        update(*arguments)
        spent_s.append(time.perf_counter() - start_s)

    Memory.update = timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=DEFAULT_REGION)
    parser.add_argument("--signs", type=int, default=10)
    parser.add_argument("--frames", type=int, default=100_000)
    args = parser.parse_args()
    manifest = Bundle.load(args.model).manifest
    sign_filter = SignFilter(manifest, "int8")
    sign_filter.camera = CAMERA
    road = endless_road(args.signs, len(manifest.labels))
    times_ms = np.zeros(args.frames // PARTS)
    time_memory(planners_s := [])
    print("| Frames | Signs a frame | Mean, ms | p99, ms | For planners | Python's memory blocks |")
    print("|---|---|---|---|---|---|")
    for part in range(PARTS):
        published = 0
        for index, (readings, odometry) in enumerate(islice(road, len(times_ms))):
            start_s = time.perf_counter()
            sign_filter.add_odometry(odometry)
            published += len(sign_filter.apply(readings, odometry.stamp_ns))
            applied_s = time.perf_counter()
            _ = sign_filter.next_limit, sign_filter.remembered
            planners_s.append(time.perf_counter() - applied_s)
            times_ms[index] = (applied_s + planners_s[-1] - start_s) * 1000
        planners_ms = 1000 * sum(planners_s) / len(times_ms)
        planners_s.clear()
        gc.collect()
        print(
            f"| to {(part + 1) * len(times_ms)} | {published / len(times_ms):.1f} "
            f"| {times_ms.mean():.3f} | {np.percentile(times_ms, 99):.3f} | {planners_ms:.3f} "
            f"| {sys.getallocatedblocks()} |"
        )


if __name__ == "__main__":
    main()
