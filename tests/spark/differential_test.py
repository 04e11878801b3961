"""Compares the Spark example, on a fake Spark, with a single wc-mr on seeded random inputs.

differential_test.py [SEED_COUNT]
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import fake_spark
import spark_word_count as job

WORDS = ["a", "of", "The", "tea", "7", "3.14", "e-mail", "#tag", "né", "中文", "_x_", "\ufeffmark"]
SEPARATORS = [" "] * 6 + [", ", "-", "\t"]
SEPARATORS += [line_end + "\n" for line_end in ["", "", "\n", " \n ", *'.!")-_#']]
WORD_OPTIONS = ["", "-l", "--raw", "-wi", "-d -", "-g 2", "-w -g 2", "-wig3 --keep -"]
WORD_OPTIONS += ["-wg2 --keep .!#", r"-wg2 -d \n", r"-wg2 -d \\n", "-wg3 -g1", "--raw -g 3"]
FILTER_OPTIONS = ["", "", "-x stop", "-x stop -x more/stop", "--min-length 2", "--no-numbers"]
FILTER_OPTIONS += ["--min-count 2"]

# Lines that are malformed, at least in one of JSON Lines and multi-line JSON, or for some options.
BAD_JSON = ['{"a": [\n"tea"]}', '{"a": "of"} {"a": "tea"}', '{"a": "of"} ]', "1 x", "[", '"open']
BAD_CSV = ['"open', '"closed" tea', '5" nail,"of\ntea"', "a,b", "a,b,c,d,e", "tea"]

TextFactory = Callable[[Random], str]


def make_prose(random: Random, word_count: int = 4) -> str:
    return "".join(random.choice(WORDS) + random.choice(SEPARATORS) for _ in range(word_count))


def make_line(random: Random) -> str:
    return " ".join(make_prose(random, random.randrange(5)).split())


def make_json(random: Random) -> str:
    keys = random.choices(["a", "b", "rare"], [9, 9, 1], k=random.randrange(3))
    values = [make_prose(random), [make_line(random)], None]
    return json.dumps({key: random.choice(values) for key in keys}, ensure_ascii=False)


def make_csv(random: Random, make_field: TextFactory = make_line) -> str:
    return ",".join('"' + make_field(random).replace('"', '""') + '"' for _ in range(2))


def make_multiline_csv(random: Random) -> str:
    return make_csv(random, lambda _: make_prose(random, 3))


def mix_in(bad_lines: list[str], make_valid: TextFactory) -> TextFactory:
    return lambda random: random.choice(bad_lines) if random.random() < 0.08 else make_valid(random)


class Format(NamedTuple):
    make_record: TextFactory
    field_options: list[str]
    must_split: bool  # whether falling back to one split per file fails the test
    prefixes: tuple[str, ...] = ("", "", "\ufeff", "\n\n")  # each file starts with one of these


KEY_OPTIONS = ["-k a", "-k .", "-k typo", "-k rare -k typo", "-k rare -k b"]
CSV_OPTIONS = ["-F ,", "-F , -f -1", "-F , -f 3"]
UNSPLIT_OPTIONS = ["-c b", "-c b --skip-invalid", "-F , --header"]
UNSPLIT_OPTIONS += ["-F , --backslash --skip-invalid"]
FORMATS = [
    Format(make_prose, [""], must_split=True),
    Format(make_prose, [""], must_split=True, prefixes=("", "\0", "\ufeff\0")),
    Format(make_line, ["-f 2", "-f -1", "-f 4 -f 9 -f 1", "-F , --no-quotes"], must_split=True),
    Format(make_json, KEY_OPTIONS, must_split=True),
    Format(
        mix_in(BAD_JSON, make_json), KEY_OPTIONS, must_split=False, prefixes=("", "\0", "\n[\n1]\n")
    ),
    Format(make_csv, CSV_OPTIONS, must_split=True),
    Format(make_multiline_csv, CSV_OPTIONS, must_split=False),
    Format(
        mix_in(BAD_CSV, make_csv),
        CSV_OPTIONS + UNSPLIT_OPTIONS,
        must_split=False,
        prefixes=("a,b\n",),
    ),
    Format(lambda _: "a", ["-c a"], must_split=False),  # each row equals the header
]


def write_inputs(random: Random, input_format: Format) -> None:
    for directory in "in", "more":
        os.mkdir(directory)
    Path("stop").write_bytes(b"of\nthe tea\n")
    Path("more/stop").write_bytes("né\n".encode("utf-16"))
    Path("in/_SUCCESS").write_bytes(b'{"committer": "magic"}\n')
    for name in range(random.randint(1, 2)):
        records = [input_format.make_record(random) for _ in range(random.randrange(20))]
        text = random.choice(input_format.prefixes) + "\n".join(records) + random.choice(["", "\n"])
        Path(f"in/{name}").write_bytes(text.replace("\n", random.choice(["\n", "\r\n"])).encode())


def run_job(split_size: int, options: list[str]) -> tuple[int, bytes, str]:
    """Runs the job on the directory `in`. Returns its exit status, joined parts and stderr."""
    with (
        patch.object(sys, "argv", ["job", "in", "out", f"--split-size={split_size}", *options]),
        redirect_stderr(io.StringIO()) as stderr,
    ):
        status = job.main()
    counts = b"".join(part.read_bytes() for part in sorted(Path().glob("out/part-*")))
    return status, counts, stderr.getvalue()


def test_random_input(seed: int) -> None:
    random = Random(seed)
    input_format = FORMATS[seed % len(FORMATS)]
    write_inputs(random, input_format)
    option_groups = [input_format.field_options, WORD_OPTIONS, FILTER_OPTIONS]
    options = " ".join(map(random.choice, option_groups)).split()
    split_size = random.choice([7, 20, 50, 150])
    job.BOUNDARY_SEARCH_SIZE, job.READ_SIZE = random.choice([1, 3, 1000]), random.choice([5, 1000])

    reference = subprocess.run(["wc-mr", "in", *options], capture_output=True)
    with patch.object(job, "count_split", wraps=job.count_split) as count_split:
        actual = run_job(split_size, options)

    # The job neither lists the first record's keys nor compares the fields of different files.
    messages = [
        message.partition(job.KEY_LIST_PREFIX)[0] + "\n"
        for message in reference.stderr.decode().splitlines()
        if not message.endswith("unlike in others")
    ]
    expected_stderr = "".join(messages[-1:] if reference.returncode else messages)
    expected = reference.returncode, reference.stdout, expected_stderr
    assert actual == expected, f"seed {seed}, {options}:\n{actual}\n{expected}"
    if input_format.must_split:
        splits = [call.args[0] for call in count_split.call_args_list]
        largest = max((split.end - split.start for split in splits), default=0)
        assert largest <= split_size, f"seed {seed}: a split of {largest} > {split_size} bytes"


def compare_counts(files: dict[str, bytes], options: list[str]) -> tuple[str, str]:
    """Asserts that the job and wc-mr give the same counts for `files`. Returns both stderrs."""
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        os.mkdir("in")
        for name, content in files.items():
            Path("in", name).write_bytes(content)
        status, counts, stderr = run_job(20 << 10, options)
        reference = subprocess.run(["wc-mr", "in", *options], capture_output=True, check=True)
        assert status == 0
        assert counts == reference.stdout != b""
        return stderr, reference.stderr.decode()


def test_leading_nuls() -> None:
    nuls = bytes(2 * job.HEAD_SIZE)
    actual, expected = compare_counts({"log": nuls + b"a\n", "binary": nuls + b"b\0\n"}, [])
    assert actual == expected != "", actual


def test_null_markers() -> None:
    rows = b"1,a\n" * 9000 + b"2,\\N\n"
    actual, expected = compare_counts({"table": rows * 2}, ["-F", ",", "-f", "2"])
    assert "line 9001: " in expected and actual == expected.replace("line 9001: ", ""), actual


def test_boundary_pattern() -> None:
    """A missed boundary reduces parallelism without changing the counts, so it needs this test."""
    for arguments, expected_count in {
        "-g 2": 4,
        "-w -g 1": 4,
        "-w -g 2 -k a": 4,
        r"-w -g 2 -d \n": 4,
        "-w -g 2": 2,
        "-w -g 2 --keep -": 1,
    }.items():
        *_, options = job.parse_arguments(["in", "out", *arguments.split()])
        boundaries = job.compile_boundary(options).findall(b"a\nb.\r\nc\n\nd")
        assert len(boundaries) == expected_count, arguments


def test_parse_size() -> None:
    for text, size in {"7": 7, "7B": 7, "2k": 2048, "64M": 64 << 20, "1GiB": 1 << 30}.items():
        assert job.parse_size(text) == size, text


if __name__ == "__main__":
    test_boundary_pattern()
    test_parse_size()
    fake_spark.patch_job()
    test_leading_nuls()
    test_null_markers()
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 270):
        with TemporaryDirectory() as directory:
            os.chdir(directory)
            test_random_input(seed)
