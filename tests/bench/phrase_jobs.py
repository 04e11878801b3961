"""Peers that count trigrams within each line, as `wc-mr -g 3` does, but do not sort them all."""

import itertools
import shlex
import shutil

import clickhouse
from field_jobs import build_duckdb_top_ten_command, has_polars

CORPORA = ["dictionary", "german", "prose", "html", "russian"]
TOP_TEN_CORPORA = ["german"]

POLARS_SCRIPT = """import polars as pl
lines = pl.scan_csv('{corpus}', has_header=False, separator=chr(1), quote_char=None,
    schema={{'text': pl.String}}, encoding='utf8-lossy', truncate_ragged_lines=True)
words = (lines.with_row_index('line').select('line', a=pl.col('text').str.split(' '))
    .explode('a').filter(pl.col('a') != '').cast({{'a': pl.{dtype}}}))
(words.with_columns(b=pl.col('a').shift(-1), c=pl.col('a').shift(-2))
    .filter(pl.col('line') == pl.col('line').shift(-2)).group_by('a', 'b', 'c').len()
    .collect(engine='{engine}').write_csv('/dev/stdout'))"""


def build_clickhouse_commands(corpus: str) -> list[str]:
    lines = f"(SELECT splitByWhitespace(line) AS words FROM file('{corpus}', LineAsString))"
    slices = "arraySlice(words, 1, -2), arraySlice(words, 2, -1), arraySlice(words, 3)"
    trigram_expressions = [
        f"arrayJoin(arrayMap((a, b, c) -> concat(a, ' ', b, ' ', c), {slices}))",
        "arrayStringConcat(arrayJoin(arrayShingles(words, 3)), ' ')",
    ]
    return clickhouse.build_commands(
        [
            f"SELECT {trigram} AS word FROM {lines} WHERE length(words) >= 3"
            for trigram in trigram_expressions
        ]
    )


def build_duckdb_commands(corpus: str) -> list[str]:
    settings = "auto_detect=false, header=false, quote='', delim=chr(1), columns={line: 'VARCHAR'}"
    words = "list_filter(string_split(line, ' '), lambda word: word != '')"
    lines = f"(SELECT {words} AS words FROM read_csv('{corpus}', {settings}))"
    # unnest pads the shorter lists with NULL.
    sources = [
        f"(SELECT unnest(words) a, unnest(words[2:]) b, unnest(words[3:]) c FROM {lines})"
        " WHERE c IS NOT NULL",
        "(SELECT unnest(words[:-3]) a, unnest(words[2:-2]) b, unnest(words[3:]) c"
        f" FROM {lines} WHERE len(words) >= 3)",
    ]
    return [
        build_duckdb_top_ten_command(f"SELECT concat(a, ' ', b, ' ', c) AS word FROM {source}")
        for source in sources
    ]


def list_top_ten_commands(corpus: str) -> dict[str, list[str]]:
    """Like list_peer_commands(), for the peers that print only the ten most frequent trigrams."""
    return {
        "ClickHouse": build_clickhouse_commands(corpus),
        "DuckDB": build_duckdb_commands(corpus) if shutil.which("duckdb") else [],
    }


def list_peer_commands(corpus: str) -> dict[str, list[str]]:
    """Maps each peer's name to its alternative commands, which are none if it is not installed."""
    kenlm = [
        f"count_ngrams -o 3 -S {memory} --write_vocab_list kenlm.words <{corpus}"
        for memory in ("100M", "500M", "2G")
    ]
    polars = [
        "python3 -c " + shlex.quote(POLARS_SCRIPT.format(corpus=corpus, dtype=dtype, engine=engine))
        for dtype, engine in itertools.product(
            ("Categorical", "String"), ("streaming", "in-memory")
        )
    ]
    return {
        "KenLM": kenlm if shutil.which("count_ngrams") else [],
        "Polars": polars if has_polars() else [],
    }
