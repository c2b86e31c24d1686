"""Finding and reading supplementary plates, in single views of signs whose boxes are given.

    python benchmarks/plates.py DATA [--model REGION_OR_PATH] [--sets test validation rendered]

DATA is the training data's folder. `test` is GTSDB's frames 600-899. `validation` is the held-out
photos, on which the thresholds were chosen. What real plates say is model-labelled.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from traffic_sign_training.batches.plate_views import Example, PlateViews
from traffic_sign_training.datasets.corpus import Corpus
from traffic_sign_training.recipe import load_recipe

from traffic_sign_perception.classification.plates import PlateReader, decode
from traffic_sign_perception.classification.scoring import MIN_PLATE_SCORE
from traffic_sign_perception.core.plates import UNREAD, Plates
from traffic_sign_perception.core.results import Candidates
from traffic_sign_perception.labels import pair_with_images, read_labels
from traffic_sign_perception.models.bundle import Bundle
from traffic_sign_perception.models.runtime import Runtime
from traffic_sign_perception.rules.conditions import MIN_DOUBT_SCORE, holds
from traffic_sign_perception.sources.files import list_images, read_image

CATEGORIES = "M1", "M2", "M3", "N1", "N2", "N3"


def gtsdb_test(folder: Path) -> Iterator[Example]:
    lines = Path(__file__).with_name("gtsdb-test-plates.csv").read_text().splitlines()[2:]
    below = {(image, int(x), int(y)): says for image, x, y, says in csv.reader(lines)}
    paired, _ = pair_with_images(read_labels(folder / "gt.txt"), list_images(folder))
    for path, labels in paired.items():
        if int(path.stem) >= 600 and len(labels.boxes):
            bgr = read_image(path)
            for box in labels.boxes:
                says = below.get((path.stem, int(box[0]), int(box[1])))
                if says != "doubtful":
                    yield bgr, box, says and says.removeprefix("plate").strip()


def decision(plates: Plates, category: str) -> object:
    """What is done with a limit above these plates; None if the limit becomes not known."""
    answer, stretch = holds(plates, category), plates.kinds & {"distance", "length"}
    return plates.metres and (stretch, plates.metres) if answer and stretch else answer


def judge(read: Plates, truth: Plates) -> Iterator[str]:
    numbers = [(getattr(read, n), getattr(truth, n)) for n in ("metres", "tonnes", "hours")]
    yield "read"
    if read.kinds - {UNREAD} - truth.kinds:
        yield "read: a wrong kind"
    elif read.kinds == truth.kinds:
        yield "read: all kinds right"
    yield from ("numbers" for _, true in numbers if true)
    yield from (f"numbers: {'right' if a == b else 'wrong'}" for a, b in numbers if a and b)
    decisions = [(decision(read, each), decision(truth, each)) for each in CATEGORIES]
    if any(true is not None for _, true in decisions):
        yield "decidable"
        yield from ["decidable: decided"] * all(ours == true for ours, true in decisions)
    if any(ours not in (None, true) for ours, true in decisions):
        yield "read: a wrong decision for some vehicle"


def measure(reader: PlateReader, examples: Iterable[Example]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for bgr, box, says in examples:
        found = Candidates(box[None], np.ones(1), (bgr.shape[1], len(bgr)), np.ones(1))
        (score,), logits = reader.read(bgr, found, reader.find(bgr, found.boxes), [True])
        group, fault = ("bare signs", "false") if says is None else ("plates", "missed")
        counts[group] += 1
        for threshold in MIN_DOUBT_SCORE, MIN_PLATE_SCORE:
            counts[f"{group}: {fault} at {threshold}"] += int((score < threshold) != (says is None))
        if says and logits:
            counts.update(judge(decode(logits[0]), Plates.parse(says)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="de")
    parser.add_argument("--sets", nargs="+", default=["test", "validation", "rendered"])
    args = parser.parse_args()
    reader = PlateReader(Runtime(Bundle.load(args.model), "cpu", 1))
    views = PlateViews(Corpus(args.data, load_recipe("plates")))
    sets = {
        "test": lambda: gtsdb_test(args.data / "gtsdb"),
        "validation": lambda: views.real(True),
        "rendered": lambda: views.rendered(6000, True),
    }
    for name in args.sets:
        counts = measure(reader, sets[name]())
        print(name, *(f"{count:6} {what}" for what, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
