"""The benchmark cases. Each select_* function filters them by `pattern` and prepares the input."""

import re
import tempfile
from collections.abc import Iterator

import field_jobs
from corpora import HELD_OUT_SHAPES, RECIPES, prepare_corpora
from measure import run_shell

MAIN_CORPORA = ["prose", "dictionary", "german", "ids", "source"]
CORPORA = [*MAIN_CORPORA, "logs", "html", "russian", "japanese"]
# Only the held-out section uses these, so that they show whether tuning overfits the others.
HELD_OUT_CORPORA = ["greek", "biology", *HELD_OUT_SHAPES]

# The goals: lower bounds on the ratio of a peer's time to wc-mr's, and upper bounds on memory.
SPEEDUP_GOAL = 2.0
SINGLE_THREAD_SPEEDUP_GOAL = 1.0
SQL_SPEEDUP_GOAL = 4.0  # against the faster of ClickHouse and DuckDB
MEGABYTE_GOALS = {"prose": 24, "dictionary": 80, "german": 130, "ids": 600, "source": 1000}

# In a command template, {} stands for the corpus.
PEER_SECTION_TEMPLATES = ["wc-mr {}", "wc-mr -s count {}", "wc-mr -j 1 {}"]

SORT_PIPELINE = r"tr -s ' \t\n\v\f\r' '\n' <{} | sort | uniq -c"
UNIQ_TO_TSV = r"sed -nE 's/^ *([0-9]+) (.+)$/\2\t\1/p'"
AWK = "awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w, n[w] }' {} | sort"
AWK_MERGE = r"awk -F '\t' '{ n[$1] += $2 } END { for (w in n) print w, n[w] }' {} | sort"

# Runs a command with transparent huge pages off: prctl(PR_SET_THP_DISABLE).
NO_HUGE_PAGES = "perl -e 'require q(syscall.ph); syscall(SYS_prctl(), 41, 1, 0, 0, 0); exec @ARGV'"

# (command, reference command, the goal: an upper bound on the ratio of their times)
Pair = tuple[str, str, float | None]

FEATURES: list[Pair] = [
    ("wc-mr 10kb", "cat 10kb", 1.5),
    ("cat 10kb | wc-mr", "cat 10kb | cat", None),
    ("wc-mr -wi -n 10 10kb", "wc-mr 10kb", None),
    ("wc-mr -wi 1mb", "wc-mr 1mb", None),
    ("wc-mr german", "wc-mr --raw german", 1.1),
    ("wc-mr -i german", "wc-mr german", 1.3),
    ("wc-mr -wi german", "wc-mr german", 1.5),
    ("wc-mr -wi prose", "wc-mr prose", None),
    ("wc-mr -wi source", "wc-mr source", None),
    ("wc-mr -w chinese", "wc-mr prose", 4 * 120 / 440),
    ("wc-mr -d ，。 chinese", "wc-mr chinese", None),
    ("wc-mr -d , german.csv", "wc-mr german", 1.0),
    ("wc-mr -l german.lines", "wc-mr german", 1.0),
    ("wc-mr -l german", "wc-mr german", None),
    ("wc-mr -s count german", "wc-mr german", 1.15),
    ("wc-mr -r german", "wc-mr german", None),
    ("wc-mr -n 10 german", "wc-mr german", 1.0),
    ("wc-mr --format csv german", "wc-mr german", 1.3),
    ("wc-mr --format json german", "wc-mr german", 1.3),
    ("wc-mr --format chart german", "wc-mr german", None),
    ("wc-mr -t prose", "wc-mr prose", 1.0),
    ("wc-mr -t german", "wc-mr german", 1.0),
    ("wc-mr -t ids", "wc-mr ids", 1.0),
    ("wc-mr -x stop --min-count 2 --min-length 3 german", "wc-mr german", None),
    ("wc-mr -o out.tsv german", "wc-mr german >out.tsv", None),
    ("cat prose | wc-mr", "wc-mr prose", 1.5),
    ("cat german | wc-mr", "wc-mr german", 1.5),
    ("cat source | wc-mr", "wc-mr source", 1.5),
    ("cat prose | wc-mr", "cat prose | cat", None),
    ("wc-mr <german", "wc-mr german", None),
    ("wc-mr tree", "wc-mr source", 1.5),
    ("find tree -type f -print0 | wc-mr --files0-from -", "wc-mr source", None),
    ("wc-mr german.utf16", "iconv -f utf-16 -t utf-8 german.utf16 | wc-mr", 1.2),
    ("wc-mr -w --encoding gbk chinese.gbk", "iconv -f gbk -t utf-8 chinese.gbk | wc-mr -w", 1.2),
    ("wc-mr german.gz", "gzip -dc german.gz | wc-mr", 1.2),
    ("wc-mr german.parts", "gzip -dc german.parts/* | wc-mr", None),
    ("wc-mr german.parts", "wc-mr german.quarters", 1.0),
    ("wc-mr german.xz", "xz -dc -T1 german.xz | wc-mr", None),
]

WC_PER_FILE = "find tree -type f -print0 | wc -w --files0-from -"

OPTIONS: list[Pair] = [
    *(
        (f"wc-mr -wi -g 3 {name}", f"wc-mr -g 3 {name}", 2.0)
        for name in ("dictionary", "german", "prose", "russian")
    ),
    ("wc-mr -w -g 2 chinese", "wc-mr -w chinese", None),
    ("wc-mr -wi -g 2 -x stop -n 10 german", "wc-mr -wi -g 2 german", None),
    ("wc-mr -wi -g 2 -k text jsonl", "wc-mr -wi -g 2 german", None),
    ("cat prose | wc-mr -g 3", "wc-mr -g 3 prose", None),
    ("wc-mr -g 2 oneline", "wc-mr -j 1 -g 2 oneline", None),
    ("wc-mr -g 5 -S 256M source", "wc-mr -g 5 source", None),
    *(
        (f"wc-mr -w {option} {name}", f"wc-mr -w {name}", 1.15)
        for option in ("--keep=-#@_", "--no-numbers")
        for name in ("dictionary", "german", "chinese")
    ),
    ("wc-mr --per-file -t tree", WC_PER_FILE, 0.5),
    ("wc-mr --per-file tree", "wc-mr tree", 2.0),
    ("wc-mr --per-file -S 64M tree", "wc-mr -S 64M tree", None),
    ("wc-mr --per-file -wi -n 10 tree", "wc-mr -wi -n 10 tree", None),
    ("wc-mr --per-file german", "wc-mr german", None),
    ("wc-mr --per-file german.parts", "wc-mr german.parts", None),
]

SCALE: list[Pair] = [
    ("wc-mr -S 64M ids", "wc-mr ids", 2.5),
    ("wc-mr -S 64M -s count ids", "wc-mr -s count ids", None),
    ("wc-mr -n 10 -S 64M ids", "wc-mr -S 64M ids", 1.0),
    ("wc-mr -S 16M source", "wc-mr source", None),
    ("ulimit -v 400000; wc-mr ids", "wc-mr ids", None),
    ("wc-mr -S 256M ids100m", "wc-mr ids", None),
    ("wc-mr -m german.shards", AWK_MERGE.replace("{}", "german.shards/*"), 0.1),
    ("wc-mr -j 16 source", "wc-mr -j 2 source", None),
    ("wc-mr -j 64 german", "wc-mr -j 2 german", 1.25),
    ("wc-mr -j 64 prose", "wc-mr -j 2 prose", 1.25),
]

ADVERSARIAL_MEBIBYTES = [20, 200]

# name: a command that prints about $n bytes
TEXT_GENERATORS = {
    "one word repeated": "yes word | head -c $n",
    "sorted input": "seq -w $((n / 9))",
    "wc-mr's own output": "seq $((n / 10)) | wc-mr",
    "shared prefix of 1,000 bytes": 'seq -f "$(printf %01000d 0)%.0f" $((n / 1000))',
    "one byte differs": "perl -e 'for (1 .. shift() / 2000) { $w = q(a) x 2000;"
    " substr($w, $_ % 2000, 1) = chr 66 + $_ / 2000; print qq($w\\n) }' $n",
    "each word a prefix of the next": "perl -le 'print q(a) x $_ for 1 .. sqrt 2 * shift' $n",
    "one word": "head -c $n /dev/zero | tr '\\0' a",
    "combining marks": "perl -e 'print qq(\\xCC\\x81\\xCC\\xA3) x (shift() / 4)' $n",
    "delimiters only": "head -c $n /dev/zero | tr '\\0' ' '",
}

# name: (a command template to time, a command that prints its input)
AdversarialInputs = dict[str, tuple[str, str]]

ADVERSARIAL_TEXT: AdversarialInputs = {
    name: ("wc-mr {}", generator) for name, generator in TEXT_GENERATORS.items()
}
# Some of these are malformed, so exit status 1 is accepted.
ADVERSARIAL_RECORDS: AdversarialInputs = {
    name: (f"wc-mr {options} {{}} || test $? = 1", generator)
    for name, (options, generator) in field_jobs.ADVERSARIAL_INPUTS.items()
}


def select_corpora(pattern: str, names: list[str]) -> Iterator[str]:
    for name in names:
        if re.search(pattern, name):
            prepare_corpora(name)
            yield name


def select_pairs(pattern: str, pairs: list[Pair]) -> Iterator[Pair]:
    for command, reference, goal in pairs:
        if re.search(pattern, command):
            words = re.findall(r"[\w.]+", f"{command} {reference}")
            prepare_corpora(*(word for word in words if word in RECIPES))
            yield command, reference, goal


def select_adversarial(pattern: str, inputs: AdversarialInputs) -> Iterator[tuple[str, list[str]]]:
    """Yields each name with a command for each size. Resuming deletes the commands' input files."""
    for name, (template, generator) in inputs.items():
        if re.search(pattern, name):
            with tempfile.TemporaryDirectory(dir=".") as directory:
                paths = {size: f"{directory}/{size}" for size in ADVERSARIAL_MEBIBYTES}
                for size, path in paths.items():
                    run_shell(f"set +o pipefail; n={size << 20}; {{ {generator}; }} >{path}; sync")
                yield name, [template.replace("{}", path) for path in paths.values()]


def select_jobs(pattern: str, jobs: list[field_jobs.Job]) -> Iterator[field_jobs.Job]:
    for job in jobs:
        if re.search(pattern, job.name):
            prepare_corpora(job.corpus)
            yield job
