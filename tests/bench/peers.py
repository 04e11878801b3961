"""Finds the peer's fastest command for an input, and caches it in the current directory."""

import hashlib
import sys
from pathlib import Path

from corpora import count_distinct_words
from measure import CommandFailed, measure_commands, time_warm_run, to_argv

LOG2_SLOT_COUNTS = range(16, 27)  # the values tried for {slots}
CACHE_DIRECTORY = Path("peer-choices")
INITIAL_TIMEOUT_SECONDS = 20.0  # applies until one command has finished
FINALIST_RATIO = 1.25  # one run is too noisy to rank commands that are within this ratio
FINAL_ROUNDS = 5


def expand_templates(templates: list[str], corpus: str) -> list[str]:
    """Replaces {} with `corpus`, and {slots} with each table size that can hold its vocabulary."""
    distinct_count = count_distinct_words(corpus)
    commands = []
    for template in templates:
        command = template.replace("{}", corpus)
        if "{slots}" in command:
            commands += [
                command.replace("{slots}", str(n))
                for n in LOG2_SLOT_COUNTS
                if 2**n >= distinct_count
            ]
        else:
            commands.append(command)
    return commands


def estimate_times(commands: list[str]) -> dict[str, float]:
    """Times each command once, omitting those that fail or time out.

    A peer may not be built for some table size, or may loop forever when its hash table is full.
    """
    times: dict[str, float] = {}
    for command in commands:
        timeout = 2 + 3 * min(times.values()) if times else INITIAL_TIMEOUT_SECONDS
        try:
            times[command] = time_warm_run(["timeout", f"{timeout:.1f}", *to_argv(command)])
        except CommandFailed:
            continue
    return times


def find_fastest(templates: list[str], corpus: str) -> str:
    times = estimate_times(expand_templates(templates, corpus))
    if not times:
        raise SystemExit(f"on {corpus}, every peer fails, hangs or has too few slots")
    finalists = [
        command for command in times if times[command] <= FINALIST_RATIO * min(times.values())
    ]
    if len(finalists) == 1:
        return finalists[0]
    medians = [result.seconds for result in measure_commands(finalists, FINAL_ROUNDS)]
    return finalists[medians.index(min(medians))]


def choose_peer_command(templates: list[str], corpus: str, choose_again: bool) -> str:
    if len(templates) == 1 and "{slots}" not in templates[0]:
        return templates[0].replace("{}", corpus)
    # The cache key includes the templates, so that another set of peers repeats the search.
    digest = hashlib.sha256("\n".join(sorted(templates)).encode()).hexdigest()
    cache_file = CACHE_DIRECTORY / f"{corpus}.{digest[:8]}"
    if choose_again or not cache_file.exists():
        print(f"choosing the peer for {corpus}", file=sys.stderr)
        CACHE_DIRECTORY.mkdir(exist_ok=True)
        cache_file.write_text(find_fastest(templates, corpus) + "\n")
    return cache_file.read_text().strip()
