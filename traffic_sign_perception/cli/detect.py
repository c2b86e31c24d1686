"""`traffic-signs detect`: one JSON line for each frame of any input."""

import argparse
import json
import sys
from contextlib import ExitStack
from pathlib import Path

from ..core.commands import add_overwrite_option
from ..core.console import report
from ..core.errors import InputError
from ..core.files import new_text
from ..feeding import Remarks, feed
from ..outputs.annotating import annotations
from ..outputs.records import frame_record
from ..sources.reading import Reading
from . import options
from .findings import Findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="an image, folder, video, bag, camera number or device, URL or GStreamer pipeline",
    )
    options.add_jsonl_option(parser)
    parser.add_argument(
        "--annotate", metavar="OUT", help="draw the signs into a video, an image or a folder"
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="turn the filter off: every candidate with its best class and score",
    )
    parser.add_argument(
        "--stills", action="store_true", help="take the frames of a video or bag as unrelated"
    )
    add_overwrite_option(parser)
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.annotate and Path(args.jsonl).resolve() == Path(args.annotate).resolve():
        raise InputError(f"--jsonl and --annotate both name {args.jsonl}")
    remarks = Remarks()
    findings = Findings() if sys.stderr.isatty() and not args.all else None
    with ExitStack() as stack:
        pipeline = options.load_pipeline(args)
        source = stack.enter_context(options.source_from(args, args.input))
        if not source.live:  # The same recording gives the same lines on every run.
            pipeline.reset(first_track_id=1)
        inputs = options.inputs_of(args, source)
        draw = stack.enter_context(annotations(args.annotate, source, args.overwrite, inputs))
        lines = stack.enter_context(new_text(args.jsonl, args.overwrite, inputs, source.live))
        reading = Reading(source, hide_progress=lines.isatty())
        with reading.finishing():
            for frame in reading:
                answer = feed(pipeline, frame, unfiltered=args.all, still=args.stills)
                remarks.add(pipeline, answer)
                if findings:
                    findings.add(answer)
                lines.write(json.dumps(frame_record(answer)) + "\n")
                lines.flush()
                draw(answer)
    if findings:
        report(findings)
    for line in remarks.lines():
        report(line)
    return reading.status
