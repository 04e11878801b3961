"""Builds commands that run top-ten queries in ClickHouse, through the npm package chdb."""

import shlex
import shutil
import subprocess
from pathlib import Path

from measure import REPORT_TIME_OPTION

QUERY_SCRIPT = Path(__file__).resolve().with_name("clickhouse_query.cjs")

# Which of these is fastest depends on the job and on the number of cores, so each is tried.
SETTINGS_ALTERNATIVES = [
    "storage_file_read_method='pread'",
    "storage_file_read_method='mmap'",
    "storage_file_read_method='mmap', input_format_parallel_parsing=0",
    "storage_file_read_method='mmap', max_block_size=8192,"
    " min_chunk_bytes_for_parallel_parsing=1000000",
]


def has_chdb() -> bool:
    """Returns whether Node.js finds the package, which it looks for in $NODE_PATH."""
    if not shutil.which("node"):
        return False
    command = ["node", "-e", "require.resolve('chdb')"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def build_commands(subqueries: list[str]) -> list[str]:
    """Returns a command for each of `subqueries`, which select a column `word`, and each setting.

    The list is empty if chdb is not installed.
    """
    if not has_chdb():
        return []
    queries = (
        f"SELECT word, count() AS n FROM ({subquery}) GROUP BY word ORDER BY n DESC, word LIMIT 10"
        f" SETTINGS {settings}"
        for subquery in subqueries
        for settings in SETTINGS_ALTERNATIVES
    )
    return [shlex.join(["node", str(QUERY_SCRIPT), REPORT_TIME_OPTION, query]) for query in queries]
