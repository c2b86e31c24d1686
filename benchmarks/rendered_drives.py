"""Drives the real pipeline through random rendered drives, and scores its limit by distance.

    python benchmarks/rendered_drives.py --seeds 340 341 342 343

The drives have towns, zones, junctions, exit ramps, gantries, standstills, plates, signs for side
roads, and lorries that hide signs or carry stickers. The old and the new limit are both right
within half a second of a change. The rules were chosen on seeds below 340; report others.
"""

import argparse
import math
from collections.abc import Iterable

import numpy as np

from traffic_sign_perception import Pipeline
from traffic_sign_perception.cli import options
from traffic_sign_perception.core.console import progress
from traffic_sign_perception.filter import SignFilter
from traffic_sign_perception.rendering import Drive, LimitScore, random_drive


def drive_through(pipeline: Pipeline, drive: Drive, scores: Iterable[LimitScore]) -> None:
    """Each frame is read once. A second filter also has the calibration and the odometry."""
    runtime = pipeline.runtime
    equipped = SignFilter(runtime.bundle.manifest, runtime.precision, pipeline.filter.settings)
    equipped.camera = drive.camera
    pipeline.reset()
    published: dict[SignFilter, list[tuple[str | None, str | None]]]
    published = {equipped: [], pipeline.filter: []}
    for frame in progress(iter(drive), len(drive)):
        equipped.add_odometry(frame.odometry)
        readings = pipeline.read(frame.bgr, frame.stamp_ns)
        for each, answers in published.items():
            each.apply(readings, frame.stamp_ns)
            limit = each.speed_limit
            answers.append((limit.class_id if limit else None, each.limit_problem))
    truth = list(drive)  # anew, so that no picture is kept
    for score, answers in zip(scores, published.values(), strict=True):
        score.add(drive, truth, *zip(*answers, strict=True))


def row(name: str, score: LimitScore) -> str:
    total_m = sum(score.metres.values())
    delays_s = [delay_s for delay_s in score.delays_s if math.isfinite(delay_s)]
    causes = sorted(score.unknown_m.items(), key=lambda each: -each[1])
    cells = [
        name,
        f"{total_m / 1000:.1f}",
        *(f"{score.distance_share(outcome):.2%}" for outcome in ("right", "not known", "wrong")),
        f"{score.exact_m / total_m:.2%}",
        " / ".join(f"{each:+.2f}" for each in np.percentile(delays_s or [math.nan], (5, 50, 95))),
        ", ".join(f"{cause} {metres / total_m:.1%}" for cause, metres in causes),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(340, 360)))
    parser.add_argument("--limits", type=int, default=4, help="situations in each drive")
    parser.add_argument("--fps", type=float, default=15.0)
    options.add_model_options(parser)
    options.add_settings_options(parser)
    args = parser.parse_args()
    pipeline = options.load_pipeline(args)
    scores = {"Calibration and odometry": LimitScore(), "Images only": LimitScore()}
    for seed in args.seeds:
        drive = random_drive(seed, limits=args.limits, fps=args.fps)
        drive_through(pipeline, drive, scores.values())
    print(
        f"{args.fps:g} Hz, seeds {' '.join(map(str, args.seeds))}\n\n"
        "| Input | km | Right | Not known | Wrong | Right with no tolerance "
        "| Delay, s: 5% / median / 95% | Why not known |\n|---|---|---|---|---|---|---|---|"
    )
    print(*map(row, scores, scores.values()), sep="\n")


if __name__ == "__main__":
    main()
