"""Jobs that count one field of a corpus: the commands of wc-mr and its peers, and a reference."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import clickhouse

ASCII_SPACE = re.compile(r"[ \t\n\v\f\r]+")
LINE_BREAK = re.compile(r"\r\n|\r|\n")
JSON_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Job:
    corpus: str
    kind: Literal["csv", "json", "log"]
    field: str
    counts_words: bool = False  # split values into words; otherwise count whole values
    is_piped: bool = False
    prints_top_ten: bool = False  # otherwise print every row

    @property
    def name(self) -> str:
        counted = "words" if self.counts_words else "values"
        if self.prints_top_ten:
            counted = f"top 10 {counted}"
        return f"{self.corpus}{', piped' if self.is_piped else ''}: {counted} of `{self.field}`"

    @property
    def files(self) -> list[Path]:
        path = Path(self.corpus)
        return sorted(path.iterdir()) if path.is_dir() else [path]

    @property
    def source(self) -> str:
        """The input path or glob to pass to a peer."""
        return "/dev/stdin" if self.is_piped else self.corpus + "/*" * (len(self.files) > 1)

    def add_pipe(self, command: str) -> str:
        return f"cat {self.corpus} | {command}" if self.is_piped else command

    def build_command(self, options: str = "") -> str:
        option = {"csv": "-c", "json": "-k", "log": "-f"}[self.kind]
        mode = "" if self.counts_words or self.kind == "log" else "-l"
        if self.prints_top_ten:
            mode += " -n 10"
        operand = "" if self.is_piped else self.corpus
        return self.add_pipe(f"wc-mr {options or mode} {option} {self.field} {operand}")


JOBS = [
    Job("table", "csv", "author", prints_top_ten=True),
    Job("table", "csv", "text", counts_words=True, prints_top_ten=True),
    Job("jsonl", "json", "author", prints_top_ten=True),
    Job("jsonl", "json", "text", counts_words=True, prints_top_ten=True),
    Job("log", "log", "7", prints_top_ten=True),
]

SHAPE_JOBS = [
    Job("table.wide", "csv", "author"),
    Job("table.narrow", "csv", "author"),
    Job("table.quoted", "csv", "author"),
    Job("table.strays", "csv", "author"),
    Job("table.documents", "csv", "author"),
    Job("table.documents", "csv", "text", counts_words=True),
    Job("table.folder", "csv", "author"),
    Job("table", "csv", "author", is_piped=True),
    Job("jsonl.wide", "json", "author"),
    Job("jsonl.narrow", "json", "author"),
    Job("jsonl.documents", "json", "author"),
    Job("jsonl.documents", "json", "text", counts_words=True),
    Job("jsonl.nested", "json", "a.b.c.d.e.author"),
    Job("jsonl.indented", "json", "author"),
    Job("jsonl", "json", "author", is_piped=True),
    Job("log", "log", "7", is_piped=True, prints_top_ten=True),
]

# name: (wc-mr's options, a command that prints about $n bytes)
ADVERSARIAL_INPUTS = {
    "one huge quoted field": (
        "-c b",
        "printf 'a,b\\n1,\"'; yes '\"\"x\"\" y' | head -n $((n / 8)); echo '\"'",
    ),
    "an unclosed quote": ("-c b", "printf 'a,b\\n1,\"'; yes 2,x | head -c $n"),
    "one row of empty fields": ("-F , -f -1", "head -c $n /dev/zero | tr '\\0' ,"),
    "stray quotes only": ("-F ,", 'yes \'a"b""\' | head -c $n'),
    "one huge string": (
        "-k a",
        "printf '{\"a\":\"'; yes '\\u00e9 ' | tr -d '\\n' | head -c $((n / 7 * 7)); echo '\"}'",
    ),
    "one array over many lines": (
        "-k a",
        "echo [; yes '{\"a\":1},' | head -n $((n / 9)); echo '{}]'",
    ),
}


# ---- The reference implementation, which uses Python's csv and json modules.


def parse_json_records(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder()
    end = 0
    while (space := JSON_SPACE.match(text, end)) and space.end() < len(text):
        record, end = decoder.raw_decode(text, space.end())
        yield record


def read_values(job: Job, path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="") as file:
        if job.kind == "csv":
            csv.field_size_limit(1 << 30)
            yield from (row[job.field] for row in csv.DictReader(file))
        elif job.kind == "log":
            yield from (line.split()[int(job.field) - 1] for line in file)
        else:
            for value in parse_json_records(file.read()):
                for key in job.field.split("."):
                    assert isinstance(value, dict)
                    value = value[key]
                yield str(value)


def compute_expected_rows(job: Job) -> bytes:
    """Returns the expected output of wc-mr under --raw, without -n."""
    counts: Counter[str] = Counter()
    for path in job.files:
        for value in read_values(job, path):
            counts.update(
                ASCII_SPACE.split(value) if job.counts_words else [LINE_BREAK.sub(" ", value)]
            )
    rows = sorted((word.encode(), count) for word, count in counts.items() if word)
    return b"".join(b"%s\t%d\n" % row for row in rows)


# ---- The peers. Each is given the format and the schema, and none has to sort all its rows.


def build_clickhouse_commands(job: Job) -> list[str]:
    field = job.field
    lines = f"file('{job.source}', LineAsString)"
    # Each alternative is (an expression for the value, the table that it reads).
    if job.kind == "csv":
        alternatives = [(field, f"file('{job.source}', CSVWithNames, '{field} String')")]
    elif job.kind == "json":
        # simpleJSONExtractString searches for the key, and accepts no space after the colon.
        compact_line = f"""replaceOne(line, '"{field}": ', '"{field}":')"""
        alternatives = [
            (field, f"file('{job.source}', JSONEachRow, '{field} String')"),
            (f"JSONExtractString(line, '{field}')", lines),
            (f"simpleJSONExtractString({compact_line}, '{field}')", lines),
        ]
    else:
        alternatives = [(f"splitByChar(' ', line, {field})[{field}]", lines)]
    template = "arrayJoin(splitByWhitespace({}))" if job.counts_words else "{}"
    return clickhouse.build_commands(
        [f"SELECT {template.format(value)} AS word FROM {table}" for value, table in alternatives]
    )


def build_duckdb_top_ten_command(subquery: str) -> str:
    """Prints the ten most frequent values of the column `word` of `subquery`, as wc-mr does."""
    query = f"SELECT word, count(*) FROM ({subquery}) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
    options = "HEADER false, DELIMITER '\\t', QUOTE ''"
    return "duckdb -c " + shlex.quote(f"COPY ({query}) TO '/dev/stdout' ({options})")


def build_duckdb_commands(job: Job) -> list[str]:
    value = job.field
    if job.kind == "json":
        first_key, *keys = job.field.split(".")
        sql_type = "".join(f"STRUCT({key} " for key in keys) + "VARCHAR" + ")" * len(keys)
        json_format = "unstructured" if "indented" in job.corpus else "newline_delimited"
        columns = f"{first_key}: '{sql_type}'"
        reader = f"read_json('{job.source}', format='{json_format}', columns={{{columns}}})"
    else:
        with job.files[0].open(encoding="utf-8") as file:
            names = file.readline().strip().replace('"', "").split(",")
        settings = "header=true, quote='\"', escape='\"'"
        if job.kind == "log":
            value, settings = "line", "header=false, quote='', delim=chr(1)"
        columns = ", ".join(
            f"{name}: 'VARCHAR'" for name in (names if job.kind == "csv" else [value])
        )
        reader = f"read_csv('{job.source}', auto_detect=false, {settings}, columns={{{columns}}})"
    if job.counts_words:
        value = f"unnest(string_split(replace({value}, chr(10), ' '), ' '))"
    if job.kind == "log":
        value = f"split_part(line, ' ', {job.field})"
    subquery = f"SELECT {value} AS word FROM {reader}"
    if job.prints_top_ten:
        if job.counts_words:
            subquery = f"SELECT word FROM ({subquery}) WHERE word != ''"
        return [build_duckdb_top_ten_command(subquery)]
    query = f"SELECT word, count(*) FROM ({subquery}) GROUP BY 1"
    return ["duckdb -c " + shlex.quote(f"COPY ({query}) TO '/dev/stdout'")]


def build_polars_commands(job: Job) -> list[str]:
    first_key, *keys = job.field.split(".")
    dtype = "".join(f"pl.Struct({{'{key}': " for key in keys) + "pl.String" + "})" * len(keys)
    scans = {
        "csv": f"scan_csv('{job.source}', infer_schema=False)",
        "json": f"scan_ndjson('{job.source}', schema={{'{first_key}': {dtype}}})",
    }
    value = f"pl.col('{first_key}')" + "".join(f".struct.field('{key}')" for key in keys)
    if job.counts_words:
        value += ".str.replace_all(chr(10), ' ', literal=True).str.split(' ').explode()"
    limit = ".filter(pl.col('word') != '').top_k(10, by='len')" if job.prints_top_ten else ""
    return [
        "python3 -c "
        + shlex.quote(
            f"import polars as pl; pl.{scans[job.kind]}.select(word={value}).group_by('word')"
            f".len(){limit}.collect(engine='{engine}').write_csv('/dev/stdout')"
        )
        for engine in ("streaming", "in-memory")
        if job.kind in scans
    ]


def has_polars() -> bool:
    command = ["python3", "-c", "import polars"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def list_peer_commands(job: Job) -> dict[str, list[str]]:
    """Maps each peer's name to its alternative commands, which are none if it is not installed."""
    operand = "" if job.is_piped else job.source
    counts_column = job.kind == "csv" and not job.counts_words and len(job.files) == 1
    peers = {
        "ClickHouse": build_clickhouse_commands(job) if job in JOBS else [],
        "DuckDB": build_duckdb_commands(job) if shutil.which("duckdb") else [],
        "Polars": build_polars_commands(job) if has_polars() else [],
    }
    limit = 10 if job.prints_top_ten else 0
    for tool, prefix in (("xsv", ""), ("qsv", "env QSV_SKIP_FORMAT_CHECK=1 ")):
        if counts_column and shutil.which(tool):
            peers[tool] = [
                f"{prefix}{tool} frequency --limit {limit} --select {job.field} {operand}"
            ]
    if job.kind == "log" and shutil.which("topfew"):
        peers["topfew"] = [f"topfew --fields {job.field} {operand}"]
    return {name: list(map(job.add_pipe, commands)) for name, commands in peers.items()}
