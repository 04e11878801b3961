"""Runs the Spark example with patches that inject faults or replace Spark with an in-process fake.

inject_faults.py PATCH[,PATCH]... INPUT... OUTPUT [OPTION]...
"""

import os
import signal
import sys
from collections.abc import Iterable

import fake_spark
import spark_word_count as job


def duplicate_attempts() -> None:
    """Follows each reducer with a second attempt on no input, like a late speculative task."""
    stage_part = job.stage_part

    def stage_twice(
        staging: job.Location, name: str, blocks: Iterable[bytes], options: job.Options
    ) -> bytes:
        first_path = stage_part(staging, name, blocks, options)
        stage_part(staging, name, [], options)
        return first_path

    job.stage_part = stage_twice


def kill_during_commit() -> None:
    """Kills the driver after it has moved the first part into the output directory."""

    def commit_output(output: job.Location, staged_paths: list[bytes]) -> None:
        output.fs.move(staged_paths[0], job.locate_part(output, 0).path)
        os.kill(os.getpid(), signal.SIGKILL)

    job.commit_output = commit_output


PATCHES = {
    "fake-spark": fake_spark.patch_job,
    "duplicate-attempts": duplicate_attempts,
    "kill-during-commit": kill_during_commit,
}

if __name__ == "__main__":
    for name in sys.argv.pop(1).split(","):
        PATCHES[name]()
    sys.exit(job.main())
