"""Generates CSV, JSON and log files, with fixed seeds, from the text of another corpus."""

import csv
import itertools
import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar

T = TypeVar("T")
Row = dict[str, object]

LOG_LINE_COUNT = 2_000_000
DOCUMENT_SIZE = 100_000
WIDE_ROW_COUNT = 150_000
DIRECTORY_FILE_COUNT = 4000


def sample_zipf(generator: random.Random, values: Sequence[T], count: int) -> list[T]:
    weights = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(values))))
    return generator.choices(values, cum_weights=weights, k=count)


def read_corpus(corpus: str) -> str:
    return Path(corpus).read_text(encoding="utf-8", errors="ignore").replace("\0", "")


def extract_vocabulary(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W\d_]{3,}", text[:20_000_000])))


def generate_paragraph_rows(corpus: str) -> Iterator[Row]:
    """Yields one row per paragraph of `corpus`, with four short columns besides the text."""
    generator = random.Random(7)
    text = read_corpus(corpus)
    words = extract_vocabulary(text)
    paragraphs = [paragraph for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]
    count = len(paragraphs)
    authors = sample_zipf(generator, words[:100_000], count)
    places = sample_zipf(generator, [f"{words[i]}, {words[300 + i]}" for i in range(300)], count)
    stars = sample_zipf(generator, [5, 4, 1, 3, 2], count)
    for i, body in enumerate(paragraphs):
        yield {"id": i, "author": authors[i], "place": places[i], "text": body, "stars": stars[i]}


def generate_document_rows(corpus: str) -> Iterator[Row]:
    text = read_corpus(corpus)
    for start in range(0, len(text), DOCUMENT_SIZE):
        document = text[start : start + DOCUMENT_SIZE]
        yield {"id": start, "text": document, "author": f"author {start % 7}"}


def generate_wide_rows(corpus: str) -> Iterator[Row]:
    """200 short columns, with `author` in the middle."""
    generator = random.Random(8)
    names = [f"c{i}" for i in range(200)]
    values = [*extract_vocabulary(read_corpus(corpus))[:300], *range(700)]
    for row in itertools.islice(generate_paragraph_rows(corpus), WIDE_ROW_COUNT):
        cells = list(zip(names, generator.choices(values, k=len(names)), strict=True))
        yield dict([*cells[:100], ("author", row["author"]), *cells[101:]])


def generate_narrow_rows(corpus: str) -> Iterator[Row]:
    """Short rows, so that the per-row overhead dominates."""
    rows = list(generate_paragraph_rows(corpus))
    for _ in range(8):
        yield from ({"stars": row["stars"], "author": row["author"]} for row in rows)


def generate_nested_rows(corpus: str) -> Iterator[Row]:
    """`author` is at depth 6, after a value whose nesting varies randomly between records."""
    generator = random.Random(9)
    for row in generate_paragraph_rows(corpus):
        filler: object = row["stars"]
        for _ in range(generator.randrange(24)):
            filler = generator.choice([[filler], [0, filler], {"k": filler}])
        record: Row = {"place": row["place"], "author": row["author"]}
        for key in "edcba":
            record = {"id": row["id"], key: record}
        yield {"filler": filler, **record}


def write_csv(path: Path, rows: Iterable[Row], quoting: Literal[0, 1] = csv.QUOTE_MINIMAL) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=quoting)
        for i, row in enumerate(rows):
            writer.writerows([row.values()] if i else [row.keys(), row.values()])


def write_stray_quotes(path: Path, corpus: str) -> None:
    """Every other row has a quote in an unquoted field."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("item,author,text\r\n")
        writer = csv.writer(file)
        for i, row in enumerate(generate_paragraph_rows(corpus)):
            file.write(f'{i % 9}" nail,' if i % 2 else "screw,")
            writer.writerow([row["author"], row["text"]])


def write_csv_directory(path: Path, corpus: str) -> None:
    path.mkdir()
    rows = list(generate_paragraph_rows(corpus))
    for i in range(DIRECTORY_FILE_COUNT):
        write_csv(path / f"{i}.csv", rows[i::DIRECTORY_FILE_COUNT])


def write_json(path: Path, rows: Iterable[Row], indent: int | None = None) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, indent=indent) + "\n" for row in rows)


def write_log(path: Path, corpus: str) -> None:
    """Writes a web server's access log in the Combined Log Format."""
    generator = random.Random(7)
    words = extract_vocabulary(read_corpus(corpus))
    hosts = [".".join(str(generator.randrange(1, 255)) for _ in range(4)) for _ in range(200_000)]
    hosts = sample_zipf(generator, hosts, LOG_LINE_COUNT)
    paths = ["/".join(generator.choices(words, k=generator.randint(1, 3))) for _ in range(300_000)]
    paths = sample_zipf(generator, paths, LOG_LINE_COUNT)
    agents = [f"({w}; rv:{i}.0) Gecko/2010 {w.title()}/{i}.0" for i, w in enumerate(words[:500])]
    agents = sample_zipf(generator, agents, LOG_LINE_COUNT)
    statuses = sample_zipf(generator, [200, 304, 404, 301, 500, 403], LOG_LINE_COUNT)
    with path.open("w", encoding="utf-8") as file:
        for i in range(LOG_LINE_COUNT):
            time = f"02/Jan/2027:{i // 3600 % 24:02}:{i // 60 % 60:02}:{i % 60:02} +0000"
            file.write(
                f'{hosts[i]} - - [{time}] "GET /{paths[i]} HTTP/1.1" {statuses[i]}'
                f' {generator.randrange(99999)} "-" "Mozilla/5.0 {agents[i]}"\n'
            )
