#!/usr/bin/env python3
"""The benchmark. Prints Markdown tables; README.md in this directory explains them."""

import argparse
import os
import tempfile
from pathlib import Path

from baseline import BASELINE_SECTIONS, compare_with_baseline
from corpora import install_package
from sections import PROJECT, SECTIONS, Settings

DEFAULT_SECTIONS = ["check", "peer", "tools"]
DEFAULT_WITH_BASELINE = ["peer", "features", "scale", "awkward"]


def resolve_path(text: str) -> Path:
    """Makes `text` absolute, because main() changes to the data directory."""
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"of {', '.join(SECTIONS)}; by default {', '.join(DEFAULT_SECTIONS)}",
    )
    parser.add_argument("--binary", type=resolve_path, default=PROJECT / "build/wc-mr")
    parser.add_argument(
        "--baseline",
        type=resolve_path,
        metavar="BINARY",
        help="time each wc-mr command of the sections against this other build;"
        f" by default those of {', '.join(DEFAULT_WITH_BASELINE)}",
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(tempfile.gettempdir(), "wc-mr-bench"),
        help="the directory of the corpora",
    )
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="COMMAND",
        help="with {} for the file and optionally {slots} for the log2 of a table size;"
        " may repeat, and the fastest on each input is taken",
    )
    parser.add_argument(
        "--choose-again", action="store_true", help="ignore the cached choice of the fastest peer"
    )
    parser.add_argument(
        "--record-peers",
        default="",
        metavar="REGEX",
        help="in fields, shapes, phrases and top-trigrams, time only the peers whose name matches",
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the matching rows")
    parser.add_argument("--chart", type=resolve_path, help="draw the peer table to this SVG file")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if arguments.baseline and set(arguments.sections) - set(BASELINE_SECTIONS):
        parser.error(f"--baseline works only with {', '.join(BASELINE_SECTIONS)}")
    for binary in (arguments.binary, arguments.baseline):
        if binary and not binary.is_file():
            parser.error(f"build {binary} first")
    if arguments.binary.name != "wc-mr":
        parser.error("--binary must be named wc-mr, as the commands find it by that name")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    settings = Settings(
        arguments.rounds,
        arguments.only,
        arguments.peer,
        arguments.choose_again,
        arguments.chart,
        arguments.record_peers,
    )
    os.environ["PATH"] = f"{arguments.binary.parent}:{os.environ['PATH']}"
    os.environ["LC_ALL"] = "C"
    arguments.data.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.data)
    install_package("time")
    default_sections = DEFAULT_WITH_BASELINE if arguments.baseline else DEFAULT_SECTIONS
    for section in arguments.sections or default_sections:
        print(f"## {section}\n")
        if arguments.baseline:
            compare_with_baseline(settings, section, arguments.baseline)
        else:
            SECTIONS[section](settings)


if __name__ == "__main__":
    main()
