"""Builds the benchmark's inputs in the current directory, each the first time it is needed."""

import csv
import itertools
import random
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import record_files
from measure import run_shell

LINUX_TARBALL = "/usr/src/linux-source-6.1.tar.xz"
VOCABULARY_SOURCE = shlex.quote(str(Path(__file__).resolve().with_name("vocabulary.c")))
MEGABYTE = 1_000_000

# (required Debian packages, required corpora, a shell command that writes "$out" or a function
# that writes its argument). The first two are space-separated.
Recipe = tuple[str, str, str | Callable[[Path], None]]
RowGenerator = Callable[[str], Iterator[record_files.Row]]

# Each name is DISTRIBUTION-VOCABULARY_SIZE-WORD_LENGTH; "even" is the uniform distribution.
SWEEP = [
    *("even-1k-4", "even-100k-4"),
    *("even-10k-7", "even-100k-7", "even-300k-7", "even-1m-7", "even-10m-7"),
    *("even-30k-12", "even-3m-12", "even-10m-16"),
    *("even-1k-24", "even-100k-24", "even-1m-24"),
    *("even-300k-48", "even-10k-100", "even-1m-100"),
    *("zipf-100k-4", "zipf-1k-7", "zipf-10m-7", "zipf-3m-mixed"),
    *("zipf-300k-16", "zipf-1m-24", "zipf-10k-48", "zipf-1m-100"),
]
HELD_OUT_SHAPES = ["even-2m-10", "even-600k-41", "zipf-50k-6", "zipf-5m-19"]

GREEK_LANGUAGE_PAIRS = [
    *(f"ell-{target}" for target in ("bul", "eng", "fin", "fra", "ind", "ita", "jpn", "lat")),
    *(f"ell-{target}" for target in ("lit", "nld", "nor", "pol", "por", "rus", "spa", "swe")),
    *(f"{source}-ell" for source in ("deu", "eng", "fin", "fra", "ita", "nld", "pol", "swe")),
]


def install_package(package: str) -> None:
    status = subprocess.run(["dpkg", "-s", package], capture_output=True, check=False)
    if status.returncode != 0:
        print(f"installing {package}", file=sys.stderr)
        subprocess.run(["apt-get", "install", "-y", package], stdout=sys.stderr, check=True)


def write_ids(path: Path, count: int) -> None:
    generator = random.Random(1)
    with path.open("w") as file:
        for _ in range(count // 100_000):
            file.write(generator.randbytes(800_000).hex("\n", 8) + "\n")


def write_chinese(path: Path) -> None:
    """Random sentences of 5,000 characters at Zipf frequencies: no spaces, no line twice."""
    generator = random.Random(2)
    characters = [chr(code) for code in generator.sample(range(0x4E00, 0x9FA6), 5000)]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(characters))))
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < 120 * MEGABYTE:
            clauses = (
                "".join(generator.choices(characters, cum_weights=weights, k=length))
                for length in generator.choices(range(4, 16), k=generator.randint(1, 9))
            )
            file.write("，".join(clauses) + "。\n")


def make_package_recipe(packages: str, predicates: str) -> Recipe:
    """Decompresses and concatenates the files of `packages` that match find's `predicates`."""
    command = (
        f"mkdir $out.d; cd $out.d; apt-get -qq download {packages};"
        " for deb in *.deb; do dpkg -x $deb files; done;"
        f" find files -type f {predicates} -print0 | sort -z | xargs -0 gzip -dcf >../$out;"
        " cd ..; rm -r $out.d"
    )
    return ("", "", command)


def make_gzip_parts_recipe(count: int) -> Recipe:
    return ("", "german", f"mkdir $out; split -n l/{count} german $out/; gzip -r $out")


def make_csv_recipe(make_rows: RowGenerator) -> Recipe:
    return ("", "german", lambda path: record_files.write_csv(path, make_rows("german")))


def make_json_recipe(make_rows: RowGenerator, indent: int | None = None) -> Recipe:
    return ("", "german", lambda path: record_files.write_json(path, make_rows("german"), indent))


def make_sweep_recipe(name: str) -> Recipe:
    """30 million words, or as many millions as make about 300 MB if that is fewer."""
    distribution, vocabulary, letters = name.split("-")
    distinct = vocabulary.replace("k", "000").replace("m", "000000")
    length = 0 if letters == "mixed" else int(letters)
    word_count = min(30, round(300 / (length + 1))) * 1_000_000
    return ("", "vocabulary", f"./vocabulary {word_count} {distinct} {length} {distribution} >$out")


RECIPES: dict[str, Recipe] = {
    "prose": (
        "bible-kjv",
        "",
        "for i in $(seq 100); do bible -f gen1:1-rev22:21 </dev/null; done >$out",
    ),
    "dictionary": ("dict-gcide", "", "gzip -dc /usr/share/dictd/gcide.dict.dz >$out"),
    "german": (
        "dict-freedict-deu-eng",
        "",
        "gzip -dc /usr/share/dictd/freedict-deu-eng.dict.dz >$out",
    ),
    "ids": ("", "", lambda path: write_ids(path, 10_000_000)),
    "source": ("linux-source-6.1", "", f"tar -xOf {LINUX_TARBALL} >$out"),
    "logs": (
        "strace linux-source-6.1",
        "",
        f"mkdir $out.d; strace -f -tt -T -o $out tar -xf {LINUX_TARBALL} -C $out.d; rm -r $out.d",
    ),
    "html": make_package_recipe("linux-doc-6.1", "-name '*.html'"),
    "russian": make_package_recipe(
        "fortunes-ru manpages-ru manpages-ru-dev mueller7-dict"
        " dict-freedict-eng-rus dict-freedict-jpn-rus",
        "-size +8k ! -name '*.index' ! -name '*.dat'",
    ),
    "japanese": make_package_recipe("manpages-ja manpages-ja-dev", "-path '*/man/*'"),
    "greek": make_package_recipe(
        " ".join(f"dict-freedict-{pair}" for pair in GREEK_LANGUAGE_PAIRS), "-name '*.dict.dz'"
    ),
    "biology": make_package_recipe("emboss-data", r"\( -name names.dmp -o -name '*.obo' \)"),
    "tree": ("linux-source-6.1", "", f"mkdir $out; tar -xf {LINUX_TARBALL} -C $out"),
    "chinese": ("", "", write_chinese),
    "ids100m": ("", "", lambda path: write_ids(path, 100_000_000)),
    "10kb": ("", "prose", "head -c 10000 prose >$out"),
    "1mb": ("", "german", "head -n 30000 german >$out"),
    "gigabyte": ("", "prose", "cat prose prose >$out; head -c 120000000 prose >>$out"),
    "oneline": ("", "prose", r"(cat prose; head -c 260000000 prose) | tr '\n' ' ' >$out"),
    "german.csv": ("", "german", r"tr ' \t' ',,' <german >$out"),
    "german.lines": ("", "german", r"tr ' \t' '\n\n' <german >$out"),
    "german.utf16": ("", "german", "iconv -f utf-8 -t utf-16 german >$out"),
    "german.gz": ("", "german", "gzip -c german >$out"),
    "german.parts": make_gzip_parts_recipe(400),
    "german.quarters": make_gzip_parts_recipe(4),
    "german.xz": ("xz-utils", "german", "xz -T2 -1 -c german >$out"),
    "german.shards": (
        "",
        "german",
        "mkdir $out; split -n l/16 --filter 'wc-mr >$FILE' german $out/",
    ),
    "chinese.gbk": ("", "chinese", "iconv -f utf-8 -t gbk chinese >$out"),
    "stop": ("", "german", "wc-mr -n 500 german | cut -f 1 >$out"),
    "table": make_csv_recipe(record_files.generate_paragraph_rows),
    "table.wide": make_csv_recipe(record_files.generate_wide_rows),
    "table.narrow": make_csv_recipe(record_files.generate_narrow_rows),
    "table.documents": make_csv_recipe(record_files.generate_document_rows),
    "table.quoted": (
        "",
        "german",
        lambda path: record_files.write_csv(
            path, record_files.generate_paragraph_rows("german"), csv.QUOTE_ALL
        ),
    ),
    "table.strays": ("", "german", lambda path: record_files.write_stray_quotes(path, "german")),
    "table.folder": ("", "german", lambda path: record_files.write_csv_directory(path, "german")),
    "jsonl": make_json_recipe(record_files.generate_paragraph_rows),
    "jsonl.wide": make_json_recipe(record_files.generate_wide_rows),
    "jsonl.narrow": make_json_recipe(record_files.generate_narrow_rows),
    "jsonl.documents": make_json_recipe(record_files.generate_document_rows),
    "jsonl.nested": make_json_recipe(record_files.generate_nested_rows),
    "jsonl.indented": make_json_recipe(record_files.generate_paragraph_rows, indent=2),
    "log": ("", "dictionary", lambda path: record_files.write_log(path, "dictionary")),
    "vocabulary": ("gcc", "", f"gcc -O2 -o $out {VOCABULARY_SOURCE} -lm"),
    **{name: make_sweep_recipe(name) for name in SWEEP + HELD_OUT_SHAPES},
}


def prepare_corpora(*names: str) -> None:
    """Builds each missing corpus from RECIPES, and loads each existing one into the page cache."""
    for name in names:
        if Path(name).exists():
            run_shell(f"find {name} -type f -exec cat {{}} + >/dev/null")
            continue
        packages, dependencies, recipe = RECIPES[name]
        for package in packages.split():
            install_package(package)
        prepare_corpora(*dependencies.split())
        print(f"making {name}", file=sys.stderr)
        partial = Path(f"{name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        if isinstance(recipe, str):
            run_shell(f"set -e; out={partial}; {recipe}")
        else:
            recipe(partial)
        partial.rename(name)
        run_shell("sync")


def count_distinct_words(name: str) -> int:
    return int(run_shell(f"wc-mr --raw {name} | wc -l"))
