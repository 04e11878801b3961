"""Measures the wall-clock time and peak memory of shell commands."""

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SHELL_METACHARACTERS = set("|<>;&$*")
MIN_TOTAL_SECONDS = 2.0  # a comparison adds rounds until it has taken this long
SLOW_SECONDS = 8.0  # a command that takes at least this long is timed only once
MAX_ROUNDS = 400
IDLE_SECONDS = 3.0  # a Linux guest returns free pages to the hypervisor after 2 s
# A command with this option does its own warm-up run, and prints the time of the next to stderr.
REPORT_TIME_OPTION = "--report-time"


class CommandFailed(SystemExit):
    """A timed command failed. Unless caught, this exits the benchmark with the message."""


@dataclass
class Result:
    seconds: float
    peak_megabytes: float  # the peak resident set size of the largest process


def to_argv(command: str) -> list[str]:
    """Uses a shell only if `command` needs one, since its startup adds to the measured time."""
    if SHELL_METACHARACTERS & set(command):
        return ["bash", "-o", "pipefail", "-c", command]
    return shlex.split(command)


def is_self_timed(argv: list[str]) -> bool:
    return any(REPORT_TIME_OPTION in argument for argument in argv)


def read_reported_time(argv: list[str]) -> float:
    process = subprocess.run(argv, capture_output=True, check=False)
    if process.returncode != 0:
        raise CommandFailed(f"failed: {shlex.join(argv)}")
    return float(process.stderr.splitlines()[-1])


def time_run(argv: list[str]) -> float:
    if is_self_timed(argv):
        return read_reported_time(argv)
    redirections = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    environment = dict(os.environb)
    start = time.perf_counter()
    pid = os.posix_spawnp(argv[0], argv, environment, file_actions=redirections)
    _, status = os.waitpid(pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise CommandFailed(f"failed: {shlex.join(argv)}")
    return seconds


def measure_time_and_memory(argv: list[str]) -> Result:
    with tempfile.NamedTemporaryFile() as report:
        seconds = time_run(["time", "-f", "%M", "-o", report.name, *argv])
        return Result(seconds, int(Path(report.name).read_text()) * 1024 / 1e6)


def time_cold_run(command: str) -> float:
    """Times one run after an idle period, which includes the hypervisor's page faults."""
    time.sleep(IDLE_SECONDS)
    return time_run(to_argv(command))


def time_warm_run(argv: list[str]) -> float:
    """Times a run that follows a warm-up run.

    A virtual machine is slow to fault in pages that it has returned to the hypervisor. Without the
    warm-up, that would penalize the command that uses the most memory.
    """
    if not is_self_timed(argv):
        time_run(argv)
    return time_run(argv)


def measure_commands(commands: list[str], min_rounds: int) -> list[Result]:
    """Returns each command's median time. Runs are interleaved, so that noise affects all alike."""
    argvs = [to_argv(command) for command in commands]
    results = [measure_time_and_memory(argv) for argv in argvs]
    fast_indexes = [i for i, result in enumerate(results) if result.seconds < SLOW_SECONDS]
    times: dict[int, list[float]] = {i: [] for i in fast_indexes}
    start = time.perf_counter()
    for round_index in range(MAX_ROUNDS):
        if round_index >= min_rounds and time.perf_counter() - start > MIN_TOTAL_SECONDS:
            break
        for i in fast_indexes:
            times[i].append(time_warm_run(argvs[i]))
    for i in fast_indexes:
        results[i].seconds = statistics.median(times[i])
    return results


def run_shell(command: str) -> str:
    """Returns the stdout of `command`, and raises CalledProcessError if it fails."""
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], text=True)
