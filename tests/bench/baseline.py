"""Times a section's wc-mr commands with this build and a baseline build, to detect regressions."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

import cases
import field_jobs
from corpora import SWEEP
from measure import measure_commands
from sections import Settings, compare_compilers
from tables import format_ratio, format_result, print_table

# (row label, command)
Commands = Iterator[tuple[str, str]]


def list_corpus_commands(pattern: str, corpora: list[str]) -> Commands:
    for corpus in cases.select_corpora(pattern, corpora):
        for template in cases.PEER_SECTION_TEMPLATES:
            command = template.replace("{}", corpus)
            yield f"`{command}`", command


def list_pair_commands(pattern: str, pairs: list[cases.Pair]) -> Commands:
    seen = set()
    for first, second, _ in cases.select_pairs(pattern, pairs):
        for command in (first, second):
            if "wc-mr" in command and command not in seen:
                seen.add(command)
                yield f"`{command}`", command


def list_adversarial_commands(pattern: str) -> Commands:
    for name, commands in cases.select_adversarial(pattern, cases.ADVERSARIAL_TEXT):
        for size, command in zip(cases.ADVERSARIAL_MEBIBYTES, commands, strict=True):
            yield f"{name}, {size} MiB", command


def list_job_commands(pattern: str, jobs: list[field_jobs.Job]) -> Commands:
    for job in cases.select_jobs(pattern, jobs):
        yield job.name, job.build_command()


COMMANDS: dict[str, Callable[[str], Commands]] = {
    "peer": lambda pattern: list_corpus_commands(pattern, cases.CORPORA),
    "sweep": lambda pattern: list_corpus_commands(pattern, SWEEP),
    "features": lambda pattern: list_pair_commands(pattern, cases.FEATURES),
    "scale": lambda pattern: list_pair_commands(pattern, cases.SCALE),
    "awkward": list_adversarial_commands,
    "fields": lambda pattern: list_job_commands(pattern, field_jobs.JOBS),
    "shapes": lambda pattern: list_job_commands(pattern, field_jobs.SHAPE_JOBS),
    "options": lambda pattern: list_pair_commands(pattern, cases.OPTIONS),
}
BASELINE_SECTIONS = [*COMMANDS, "compilers"]


def compare_with_baseline(settings: Settings, section: str, baseline: Path) -> None:
    if section == "compilers":
        compare_compilers(settings, baseline)
        return

    def measure_row(name: str, command: str) -> list[str]:
        # Replace only whole words, since a path may contain "wc-mr" too.
        words = (shlex.quote(str(baseline)) if w == "wc-mr" else w for w in command.split(" "))
        new, old = measure_commands([command, " ".join(words)], settings.rounds)
        return [name, format_result(new), format_result(old), format_ratio(new, old)]

    rows = (measure_row(*case) for case in COMMANDS[section](settings.pattern))
    print_table(["Command", "This build", "Baseline", "Ratio"], rows)
