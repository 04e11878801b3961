"""Counts words on a Spark cluster: wc-mr counts each split, and wc-mr --merge reduces.

    spark-submit --files "$(command -v wc-mr)" spark_word_count.py INPUT... OUTPUT [OPTION]...

OUTPUT becomes a directory of count files whose concatenation equals the output of a single wc-mr.
The options are --split-size SIZE, and wc-mr's own for words, fields, encodings, filters and memory.
"""

# This is one file so that spark-submit can ship it in any deploy mode. It only moves blocks of
# bytes: wc-mr does all format detection, decoding and tokenizing.

import bisect
import errno
import getopt
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import chain, pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote
from uuid import uuid4

from py4j.protocol import Py4JJavaError
from pyarrow import ArrowException, NativeFile
from pyarrow.fs import FileSelector, FileSystem, FileType, LocalFileSystem
from pyspark import RDD, SparkConf, SparkContext, SparkFiles, StorageLevel

DEFAULT_SPLIT_SIZE = 128 << 20
READ_SIZE = 8 << 20  # amortizes an object store's request latency
BOUNDARY_SEARCH_SIZE = 1 << 20
HEAD_SIZE = 1 << 16  # exceeds the prefix from which wc-mr detects a file's format
MAX_CONCURRENT_REQUESTS = 16
SAMPLES_PER_SPLIT = 100
TASK_MEMORY = "128M"  # with the Python worker, fits Spark's default memory overhead of 384 MiB
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
UTF16_UTF32_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
BINARY_SKIPPED = ": binary file skipped"  # the end of wc-mr's warning
URI_QUERY = r"\?[\w.-]+=.*"  # any other ? in a URI is a wildcard

T = TypeVar("T")


# Errors and messages


class JobError(Exception):
    """A permanent error. Tasks return it, because Spark retries and logs a task that raises."""


class MalformedError(JobError):
    """A record or character is malformed, possibly only because a split boundary is inside it."""


class UsageError(JobError):
    """An invalid command line, for exit status 2."""


class TransientError(Exception):
    """An error that may not recur. Tasks raise it, so that Spark retries them."""


@contextmanager
def translate_errors(name: str) -> Iterator[None]:
    """Converts OS and Arrow errors to a JobError or TransientError about the file `name`."""
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise JobError(f"{name}: {os.strerror(error.errno or errno.ENOENT)}") from None
    except (OSError, ArrowException, UnicodeError) as error:
        raise TransientError(escape_unprintable(f"{name}: {error}")) from None


def escape_unprintable(text: str) -> str:
    text = os.fsencode(text).decode(errors="backslashreplace")
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def redact_uri(uri: str) -> str:
    """Removes the user, password and query from `uri`, even if they are not percent-encoded."""
    scheme, slashes, rest = uri.partition("://")
    start = 0 if rest.startswith("/") else rest.rfind("@") + 1
    return scheme + slashes + re.sub(URI_QUERY, "", rest)[start:]


def print_message(message: str) -> None:
    for argument in sorted(sys.argv, key=len, reverse=True):
        message = message.replace(argument, redact_uri(argument))
    print(f"wc-mr: {escape_unprintable(message)}", file=sys.stderr)


# Command line

# The supported wc-mr options, as long name: short name. As in getopt, = marks a required value.
WC_MR_OPTIONS = {
    "delimiters=": "d", "lines": "l", "words": "w", "keep=": "", "ngram=": "g",
    "ignore-case": "i", "raw": "", "encoding=": "", "memory=": "S",
    "field=": "f", "separator=": "F", "column=": "c", "no-quotes": "", "key=": "k",
    "header": "", "backslash": "", "skip-invalid": "",
    "exclude=": "x", "min-count=": "", "min-length=": "", "no-numbers": "",
}  # fmt: skip

Options = list[str]  # each normalized to --name or --name=value


def get_values(options: Options, *names: str) -> list[str]:
    pairs = (option.removeprefix("--").partition("=") for option in options)
    return [value for name, _, value in pairs if name in names]


def select_options(options: Options, *names: str) -> Options:
    return [option for option in options if get_values([option], *names)]


def drop_options(options: Options, *names: str) -> Options:
    return [option for option in options if not get_values([option], *names)]


def parse_size(text: str) -> int:
    match = re.fullmatch(r"0*([1-9]\d*)(?:([KMGT])(?:I?B)?|B)?", text.upper())
    if not match:
        raise UsageError(f"--split-size: '{text}': expected a size such as 64M or 2G")
    return int(match[1]) << 10 * " KMGT".index(match[2] or " ")


def parse_arguments(arguments: list[str]) -> tuple[list[str], str, int, Options]:
    """Returns the inputs, the output, the split size and the options for wc-mr."""
    # Java replaces a character that the locale lacks, or a byte that is not UTF-8, with these.
    if corrupted := [argument for argument in arguments if re.search(r"\?\?|\ufffd", argument)]:
        raise UsageError(
            f"{corrupted[0]}: spark-submit corrupted this argument; use UTF-8, in a UTF-8 locale, "
            "and for two wildcards write a pattern such as [0-9][0-9]"
        )
    known = WC_MR_OPTIONS | {"split-size=": "", "help": "h"}
    long_names = {f"--{name.rstrip('=')}": name for name in known}
    long_names |= {f"-{letter}": name for name, letter in known.items() if letter}
    letters = "".join(letter + ":" * ("=" in name) for name, letter in known.items() if letter)
    try:  # Unlike argparse, getopt accepts a value that starts with a dash, as wc-mr does.
        pairs, operands = getopt.gnu_getopt(arguments, letters, list(known))
    except getopt.GetoptError as error:
        raise UsageError(error.msg) from None
    options = [f"--{long_names[flag]}{value}" for flag, value in pairs]
    if "--help" in options:
        print(__doc__, end="")
        sys.exit()
    if len(operands) < 2:
        raise UsageError("expected INPUT... OUTPUT; see --help")
    sizes = [DEFAULT_SPLIT_SIZE, *map(parse_size, get_values(options, "split-size"))]
    return operands[:-1], operands[-1], sizes[-1], drop_options(options, "split-size")


# Input discovery


class Location(NamedTuple):
    fs: FileSystem
    path: bytes  # not necessarily UTF-8
    name: str  # for messages: escaped, and without credentials

    def __truediv__(self, child: bytes) -> "Location":
        name = os.path.join(self.name, escape_unprintable(os.fsdecode(child)))
        return Location(self.fs, os.path.join(self.path, child), name)

    @property
    def parent(self) -> "Location":
        return Location(self.fs, os.path.dirname(self.path), os.path.dirname(self.name.rstrip("/")))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @property
    def compression_suffix(self) -> str:
        path = self.path.lower()
        return next((end for end in COMPRESSION_SUFFIXES if path.endswith(end.encode())), "")

    def get_type(self) -> FileType:
        with translate_errors(self.name):
            return self.fs.get_file_info(self.path).type

    def list_names(self) -> list[str]:
        """Returns the names of the directory's entries, or [] if this is not a directory."""
        if self.get_type() != FileType.Directory:
            return []
        with translate_errors(self.name):
            if self.is_local:  # Arrow fails on a name that is not UTF-8
                return os.listdir(os.fsdecode(self.path))
            return [info.base_name for info in self.fs.get_file_info(FileSelector(self.path))]

    @contextmanager
    def open_input(self) -> Iterator[NativeFile]:
        with translate_errors(self.name), self.fs.open_input_file(self.path) as stream:
            yield stream


class InputFile(NamedTuple):
    location: Location
    size: int
    from_directory: bool  # found by a directory walk, not named by an operand


def to_arrow_uri(uri: str) -> str:
    """Percent-encodes the wildcards in the path, and maps Hadoop's s3a: and s3n: to Arrow's s3:."""
    match = re.fullmatch(f"(.*?://[^/?]*)(.*?)({URI_QUERY})?", uri, re.DOTALL)
    assert match
    return re.sub("^s3[an]:", "s3:", match[1]) + quote(match[2], safe="/%:") + (match[3] or "")


def parse_location(operand: str) -> Location:
    name = escape_unprintable(redact_uri(operand))
    if not operand:
        raise JobError("'': a name cannot be empty")
    if re.search("://[^/?#]+[/?#].*@", operand):  # Arrow would parse part of a password as a path
        raise JobError(f"{name}: write / ? # in a password as %2F %3F %23, and @ in a path as %40")
    try:
        if "://" in operand:
            fs, path = FileSystem.from_uri(to_arrow_uri(operand))
        else:
            fs, path = LocalFileSystem(), os.path.join(os.getcwd(), operand)
    except (OSError, ArrowException, UnicodeError) as error:
        reason = re.split(r"[: ']*[^ ']*://", str(error))[0]  # the rest has the unredacted URI
        raise JobError(f"{name}: {reason}") from None
    return Location(fs, os.fsencode(path.rstrip("/") or "/"), name)


def expand_glob(pattern: Location) -> list[Location]:
    """Follows the shell's rules, except that a `pattern` that names an existing file is literal."""
    if pattern.get_type() != FileType.NotFound:
        return [pattern]
    if not re.search(r"[*?[]", pattern.name):
        return []
    basename = os.fsdecode(os.path.basename(pattern.path)).replace("[^", "[!")
    if basename == "**":
        raise JobError(f"{pattern.name}: ** is not supported; name the directory, or write */*")
    matches = [
        directory / os.fsencode(name)
        for directory in expand_glob(pattern.parent)
        for name in sorted(directory.list_names())
        if fnmatchcase(name, basename) and name.startswith(".") == basename.startswith(".")
    ]
    for match in matches:
        reject_uncommitted_output(match)
    any_type = not pattern.name.endswith("/")
    return [match for match in matches if any_type or match.get_type() == FileType.Directory]


def expand_operand(operand: str) -> list[Location]:
    pattern = parse_location(operand)
    if matches := expand_glob(pattern):
        return matches
    raise JobError(f"{pattern.name}: {os.strerror(errno.ENOENT)}")


def reject_uncommitted_output(entry: Location) -> None:
    if entry.path.endswith(b"/_temporary") and entry.get_type() == FileType.Directory:
        raise JobError(f"{entry.name}: another job's unfinished output; wait for it, or remove it")


def is_skipped_name(name: bytes) -> bool:
    return name.startswith(b".") or name == b"_SUCCESS"


def walk_local(directory: Location) -> Iterator[InputFile]:
    """Uses os.scandir() because Arrow follows symbolic links to directories, unlike wc-mr."""
    with translate_errors(directory.name):
        entries = [entry for entry in os.scandir(directory.path) if not is_skipped_name(entry.name)]
    for entry in entries:
        location = directory / entry.name
        with translate_errors(location.name):
            if entry.is_dir(follow_symlinks=False):
                reject_uncommitted_output(location)
                yield from walk_local(location)
            elif resolves_to_file(entry):
                yield InputFile(location, entry.stat().st_size, from_directory=True)


def resolves_to_file(entry: os.DirEntry[bytes]) -> bool:
    try:
        return entry.is_file()
    except OSError as error:
        if error.errno in (errno.ENOTDIR, errno.ELOOP):
            return False
        raise


def walk_remote(directory: Location) -> Iterator[InputFile]:
    """Uses one recursive listing: an object store has high latency and no symbolic links."""
    for info in directory.fs.get_file_info(FileSelector(directory.path, recursive=True)):
        relative_path = info.path.encode().removeprefix(directory.path).lstrip(b"/")
        if any(map(is_skipped_name, relative_path.split(b"/"))):
            continue
        if info.is_file:
            yield InputFile(directory / relative_path, info.size, from_directory=True)
        else:
            reject_uncommitted_output(directory / relative_path)


def list_files(root: Location) -> list[InputFile]:
    with translate_errors(root.name):
        info = root.fs.get_file_info(root.path)
        if info.type == FileType.Directory:
            walk = walk_local if root.is_local else walk_remote
            return sorted(walk(root), key=lambda file: file.location.path)
    if info.type == FileType.NotFound:
        raise JobError(f"{root.name}: {os.strerror(errno.ENOENT)}")
    if not info.is_file:
        raise JobError(f"{root.name}: is neither a regular file nor a directory")
    return [InputFile(root, info.size, from_directory=False)]


def drop_redundant_links(files: list[InputFile], is_raw: bool) -> list[InputFile]:
    """Drops each symbolic link found by a walk whose target is also read under another name."""

    def is_link(file: InputFile) -> bool:
        return file.from_directory and os.path.islink(file.location.path)

    def get_target(location: Location) -> tuple[bool, int, int]:
        """Returns (is_plain, device, inode). Only a name with the suffix reads compressed data."""
        with translate_errors(location.name):
            status = os.stat(location.path)
        return is_raw or not location.compression_suffix, status.st_dev, status.st_ino

    local = [file for file in files if file.location.is_local]
    links = {file.location.name: file.location for file in local if is_link(file)}
    targets = {get_target(file.location) for file in local if links and not is_link(file)}
    redundant = set()
    # Of the links to one target, a name with a compression suffix wins, then the first name.
    for target, name in sorted((get_target(link), name) for name, link in links.items()):
        if {target, (False, *target[1:])} & targets:
            redundant.add(name)
        targets.add(target)
    return [file for file in files if not (file.from_directory and file.location.name in redundant)]


# Running wc-mr


class Result(NamedTuple):
    counts: bytes = b""  # word<TAB>count rows, sorted by word
    input_warnings: str = ""  # those that start with the input's name, one line for each kind
    option_warnings: tuple[str, ...] = ()  # all others


def run_wc_mr(
    options: Options, name: str, blocks: Iterable[bytes] = (), path: Path | None = None
) -> Result:
    """Runs wc-mr on `path`, or else on `blocks` as stdin. Messages refer to the input as `name`."""
    directory, pipe = SparkFiles.getRootDirectory(), subprocess.PIPE
    command = ["./wc-mr", "--jobs=1", f"--memory={TASK_MEMORY}", *options, str(path or "-")]
    try:
        child = subprocess.Popen(command, cwd=directory, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise JobError(f"cannot run the wc-mr that --files must ship: {error.strerror}") from None
    with child:
        assert child.stdin
        for block in blocks:  # cannot deadlock: wc-mr writes no counts before the end of its input
            try:
                child.stdin.write(block)
            except BrokenPipeError:
                break  # wc-mr has failed, and its stderr has the reason
        counts, stderr = child.communicate()
    if child.returncode < 0:
        raise TransientError(f"{name}: wc-mr was terminated: {signal.strsignal(-child.returncode)}")

    alias = rf"{re.escape(str(path))}(/text(\.\w+)?)?" if path else "standard input"
    decoded = (line.decode(errors="backslashreplace") for line in stderr.splitlines())
    lines = [line.removeprefix("wc-mr: ") for line in decoded]
    if child.returncode > 0:
        last_line = lines[-1] if lines else f"wc-mr exited with status {child.returncode}"
        reason = re.sub(f"^{alias}: ", "", last_line)
        error_type = MalformedError if re.match(r"line \d+: |ends inside ", reason) else JobError
        raise error_type(f"{name}: {reason}" if name else reason)
    option_warnings = tuple(line for line in lines if not re.match(f"{alias}: ", line))
    input_warnings = "\n".join(line for line in lines if line not in option_warnings)
    return Result(counts, re.sub(f"(?m)^{alias}", lambda _: name, input_warnings), option_warnings)


# Map phase


class Split(NamedTuple):
    file: InputFile
    start: int  # byte offsets, which count_split() advances to boundaries
    end: int

    @property
    def is_whole_file(self) -> bool:
        return self.end - self.start == self.file.size


def has_leading_nuls(stream: NativeFile) -> bool:
    """Tests for a run of NULs after any BOM. wc-mr skips it, and it may extend past HEAD_SIZE."""
    return stream.size() > HEAD_SIZE and not any(stream.read_at(HEAD_SIZE // 2, 4))


def plan_splits(file: InputFile, split_size: int, options: Options) -> list[Split]:
    """Returns a single split if parsing `file` depends on its start, such as a header or a BOM."""
    stateful = select_options(options, "column", "header", "backslash", "skip-invalid", "encoding")
    if file.size > split_size and not (file.location.compression_suffix or stateful):
        with file.location.open_input() as stream:
            if not (stream.read(4).startswith(UTF16_UTF32_BOMS) or has_leading_nuls(stream)):
                offsets = [*range(0, file.size, split_size), file.size]
                return [Split(file, start, end) for start, end in pairwise(offsets)]
    return [Split(file, 0, file.size)]


def compile_boundary(options: Options) -> re.Pattern[bytes]:
    """Matches the line feeds that no word or n-gram spans, with at most 2 bytes of lookbehind."""
    delimiters = "".join(get_values(options, "delimiters")).replace("\\\\", "")
    if (
        "--words" not in options
        or get_values(options, "ngram")[-1:] in ([], ["1"])
        or select_options(options, "field", "separator", "key")
        or re.search(r"[\n\r]|\\[nr]", delimiters)
    ):
        return re.compile(b"\n")
    # Under --words, an n-gram ends at an empty line, and at punctuation unless --keep is given.
    terminator = rb"\n" if select_options(options, "keep") else rb'[\n.,:;!?")\]}]'
    return re.compile(rb"\n(?:(?<=%b\n)|(?<=%b\r\n))" % (terminator, terminator))


def read_blocks(file: InputFile, stream: NativeFile, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, READ_SIZE):
        size = min(READ_SIZE, end - offset)
        block = stream.read_at(size, offset)
        if len(block) < size:
            raise JobError(f"{file.location.name}: was truncated while the job ran")
        yield block


def find_boundary(split: Split, stream: NativeFile, options: Options) -> int:
    """Returns the offset of the first compile_boundary() match in `split`, or else `split.end`."""
    for offset in range(split.start, split.end, BOUNDARY_SEARCH_SIZE):
        start, end = max(offset - 2, 0), min(offset + BOUNDARY_SEARCH_SIZE, split.end)
        block = b"".join(read_blocks(split.file, stream, start, end))
        if match := compile_boundary(options).search(block, offset - start):
            return start + match.start()
    return split.end


def count_as_file(file: InputFile, stream: NativeFile, size: int, options: Options) -> Result:
    """Counts the first `size` bytes of `file` as an operand or directory entry, as it was found.

    wc-mr then applies its own rules for what to decompress, skip or reject.
    """
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, f"text{file.location.compression_suffix}")
        if size == file.size and file.location.is_local:
            copy.symlink_to(os.fsdecode(file.location.path))
        else:
            with copy.open("wb") as writer:
                writer.writelines(read_blocks(file, stream, 0, size))
        operand = copy.parent if file.from_directory else copy
        return run_wc_mr(options, file.location.name, path=operand)


def make_preamble(split: Split, options: Options) -> bytes:
    """Returns text without words that stops wc-mr from detecting a format at the start of `split`.

    Empty lines are neither a BOM nor a magic number. A one-line first value forces JSON Lines on
    every split, so that a value that spans lines is always a MalformedError.
    """
    if select_options(options, "key") and not split.is_whole_file:
        return b"null" + b"\n" * HEAD_SIZE
    return b"\n" * HEAD_SIZE if split.start else b""


def count_split(split: Split, options: Options) -> Result:
    file, start, end = split
    with file.location.open_input() as stream:
        if stream.size() < file.size:
            raise JobError(f"{file.location.name}: was truncated while the job ran")
        if split.is_whole_file and (
            file.location.compression_suffix or file.size <= READ_SIZE or has_leading_nuls(stream)
        ):
            return count_as_file(file, stream, file.size, options)
        with suppress(MalformedError):  # The head may end inside a record.
            head = count_as_file(file, stream, min(HEAD_SIZE, file.size), options)
            if head.input_warnings.endswith(BINARY_SKIPPED):
                return Result(input_warnings="" if start else head.input_warnings)

        # Both ends advance to the next boundary, so that each line is in exactly one split.
        first = start and find_boundary(split, stream, options)
        if first == end:
            return Result()
        last = find_boundary(Split(file, end, file.size), stream, options)
        blocks = chain([make_preamble(split, options)], read_blocks(file, stream, first, last))
        result = run_wc_mr(options, file.location.name, blocks)
        if not start:
            return result
        # After the first split, line numbers are relative to the split, so they are removed.
        return result._replace(input_warnings=re.sub(r": line \d+: ", ": ", result.input_warnings))


# Merging the splits' warnings into those of a single wc-mr

# wc-mr warns about the first selected field that no record has. Selecting a nonexistent field last
# distinguishes a split that has all the real fields (it warns) from one without records.
SENTINEL_FIELDS = {"field": str(2**63 - 1), "key": "5f0c1e7a-no-such-key"}
KEY_LIST_PREFIX = "; the first record's keys are "  # the list differs between splits
RECORD_WARNINGS = ("malformed record skipped", "differs from the header's", "is counted as text")
RECORD_TOTAL = r" \((\d+) (record|row)s? in total\)"


def add_sentinel_field(options: Options) -> Options:
    names = [name for name in SENTINEL_FIELDS if select_options(options, name)]
    return options + [f"--{name}={SENTINEL_FIELDS[name]}" for name in names]


def get_field_warning(result: Result) -> str | None:
    """Returns the missing-field warning, "" if no field is missing, or None without records."""
    for warning in result.option_warnings:
        if warning.startswith(("-f/--field: ", "-c/--column: ", "-k/--key: ")):
            is_sentinel = any(value in warning for value in SENTINEL_FIELDS.values())
            return "" if is_sentinel else warning.partition(KEY_LIST_PREFIX)[0]
    return "" if result.counts else None


def sum_record_warnings(lines: list[str]) -> Iterator[str]:
    """Yields the first of `lines` for each kind in RECORD_WARNINGS, with that kind's total."""
    for kind in RECORD_WARNINGS:
        if matches := [match for line in lines if (match := re.search(kind + RECORD_TOTAL, line))]:
            count = sum(int(match[1]) for match in matches)
            total = f" ({count} {matches[0][2]}{'s' * (count > 1)} in total)"
            yield re.sub(RECORD_TOTAL, total, matches[0].string)


def merge_input_warnings(warnings: list[str]) -> list[str]:
    """Returns one line for all binary files, the first encoding warning by name, and the totals."""
    lines = [line for warning in warnings for line in warning.split("\n")]
    file_lines = [line for line in lines if line and not re.search(RECORD_TOTAL, line)]
    file_lines.sort(key=lambda line: line.partition(": ")[0])
    binary = [line for line in file_lines if line.endswith(BINARY_SKIPPED)]
    encoding = [line for line in file_lines if not line.endswith(BINARY_SKIPPED)]
    suffix = f", and {len(binary) - 1} more" if len(binary) > 1 else ""
    return [*(line + suffix for line in binary[:1]), *encoding[:1], *sum_record_warnings(lines)]


# Shuffle: range partitioning by sampled splitters, as in sample sort


def get_word(counts: bytes, offset: int) -> bytes:
    """Returns the word of the row that contains byte `offset` of `counts`."""
    row = counts[counts.rfind(b"\n", 0, offset) + 1 : counts.index(b"\n", offset)]
    return row.rpartition(b"\t")[0]


def sample_words(counts: bytes) -> list[bytes]:
    stride = len(counts) // SAMPLES_PER_SPLIT + 1
    return [get_word(counts, offset) for offset in range(0, len(counts), stride)]


def choose_splitters(sample: list[bytes], partition_count: int) -> list[bytes]:
    words = sorted(sample)
    return [words[len(words) * i // partition_count] for i in range(1, partition_count) if words]


def range_partition(counts: bytes, splitters: list[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yields (partition index, rows), by binary search for each splitter in the sorted `counts`."""
    offsets = range(len(counts))
    ends = [bisect.bisect(offsets, word, key=lambda i: get_word(counts, i)) for word in splitters]
    return enumerate(counts[start:end] for start, end in pairwise([0, *ends, len(counts)]))


# Output commit protocol, as in Hadoop's FileOutputCommitter


def remove_stale_output(output: Location) -> None:
    """Removes `output` if a killed run of this job left it. Any other existing one is an error."""
    if output.get_type() == FileType.NotFound:
        return
    run_ids = (output / b"_temporary").list_names()
    if not (
        run_ids
        and all(run_id.startswith("wc-mr-") for run_id in run_ids)
        and all(re.fullmatch(r"_temporary|part-\d+", name) for name in output.list_names())
    ):
        raise JobError(f"{output.name}: already exists")
    with translate_errors(output.name):
        output.fs.delete_dir(output.path)


@contextmanager
def create_staging_directory(output: Location) -> Iterator[Location]:
    """Yields `output`/_temporary/RUN_ID. An error removes `output`, unless another run owns it."""
    run_id = f"wc-mr-{uuid4().hex}"
    staging = output / b"_temporary" / run_id.encode()
    with translate_errors(output.name):
        output.fs.create_dir(staging.path)
    try:
        yield staging
    except BaseException:
        with suppress(OSError, JobError, TransientError):
            has_other_run = any(name != run_id for name in (output / b"_temporary").list_names())
            if not has_other_run and "_SUCCESS" not in output.list_names():
                output.fs.delete_dir(output.path)
        raise


def stage_part(staging: Location, name: str, blocks: Iterable[bytes], options: Options) -> bytes:
    """Merges `blocks` into a new file and returns its path. Task attempts never share a file."""
    counts = run_wc_mr(options, name, blocks).counts
    staged = staging / uuid4().hex.encode()
    with translate_errors(name), staged.fs.open_output_stream(staged.path) as stream:
        stream.write(counts)
    return staged.path


def locate_part(output: Location, index: int) -> Location:
    return output / f"part-{index:05}".encode()


def commit_output(output: Location, staged_paths: list[bytes]) -> None:
    with translate_errors(output.name):
        for index, staged_path in enumerate(staged_paths):
            output.fs.move(staged_path, locate_part(output, index).path)
        output.fs.delete_dir((output / b"_temporary").path)
        output.fs.open_output_stream((output / b"_SUCCESS").path).close()


# Driver


def catch_error(function: Callable[..., T], *arguments: object) -> T | JobError:
    try:
        return function(*arguments)
    except JobError as error:
        return error


def raise_if_error(outcome: T | JobError) -> T:
    if isinstance(outcome, JobError):
        raise outcome
    return outcome


def map_concurrently(function: Callable[..., T], items: Iterable[object]) -> list[T]:
    """Uses a thread pool in the driver, to overlap the latencies of an object store's requests."""
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        return list(pool.map(function, items))


def start_spark() -> SparkContext:
    # This starts the JVM. Until then, SparkConf lacks spark-submit's settings.
    SparkContext.setSystemProperty("spark.app.name", "wc-mr")
    conf = SparkConf().setIfMissing("spark.log.level", "WARN")
    # Spark's web UI and event log show the command line unless the redaction regex matches it.
    secrets = conf.get("spark.redaction.regex", "(?i)secret|password|token|access[.]?key")
    return SparkContext(conf=conf.set("spark.redaction.regex", f"{secrets}|://.*[@?]"))


def ship_exclude_lists(spark: SparkContext, options: Options, directory: Path) -> dict[str, str]:
    """Ships the -x files through `directory`. Returns {name on the executors: original name}."""
    names = {}
    for location in map(parse_location, get_values(options, "exclude")):
        copy = directory / f"{uuid4().hex}{location.compression_suffix}"
        with location.open_input() as stream:
            copy.write_bytes(stream.read())
        spark.addFile(str(copy))
        names[copy.name] = location.name
    return names


def check_options(spark: SparkContext, phases: list[Options], names: dict[str, str]) -> list[str]:
    """Fails fast by running each phase's options on no input. Returns the -x files' warnings."""

    def restore_names(line: str) -> str:
        return re.sub(r"[0-9a-f]{32}(\.\w+)?", lambda match: names.get(match[0], match[0]), line)

    dry_runs = spark.parallelize(phases, 1).map(lambda options: catch_error(run_wc_mr, options, ""))
    outcomes = dry_runs.collect()
    for outcome in outcomes:
        if isinstance(outcome, JobError):
            raise JobError(restore_names(str(outcome)))
    return [restore_names(line) for outcome in outcomes for line in outcome.option_warnings]


class Summary(NamedTuple):
    """The part of a split's Result that the driver collects."""

    sample: list[bytes]
    input_warnings: str
    field_warning: str | None  # see get_field_warning()


def summarize_split(outcome: Result | JobError) -> Summary | JobError:
    if isinstance(outcome, JobError):
        return outcome
    return Summary(sample_words(outcome.counts), outcome.input_warnings, get_field_warning(outcome))


def run_map_phase(
    spark: SparkContext, files: list[InputFile], split_size: int, options: Options
) -> tuple["RDD[Result]", list[Summary]]:
    """Counts the splits of `files`, speculating that no split boundary is inside a record.

    The first split that ends inside a record always returns a MalformedError. Its file is then
    recounted as one split, which gives the correct counts or the line number of a real error.
    """

    def count_splits(splits: list[tuple[int, Split]]) -> "RDD[tuple[int, Result | JobError]]":
        size = sum(split.end - split.start for _, split in splits)
        task_count = min(max(size // split_size, spark.defaultParallelism), len(splits))
        outcomes = spark.parallelize(splits, task_count or 1).mapValues(
            lambda split: catch_error(count_split, split, add_sentinel_field(options))
        )
        return outcomes.persist(StorageLevel.MEMORY_AND_DISK)

    plans = map_concurrently(lambda file: plan_splits(file, split_size, options), files)
    results = count_splits([(index, split) for index, plan in enumerate(plans) for split in plan])
    summaries = results.mapValues(summarize_split).collect()  # keyed by the index in `files`
    malformed = {index for index, summary in summaries if isinstance(summary, MalformedError)}
    if retried := {index for index in malformed if len(plans[index]) > 1}:
        recounted = count_splits([(i, Split(files[i], 0, files[i].size)) for i in retried])
        results = results.filter(lambda pair: pair[0] not in retried).union(recounted)
        summaries = sorted(results.mapValues(summarize_split).collect(), key=itemgetter(0))
    valid_summaries: list[Summary] = [raise_if_error(summary) for _, summary in summaries]
    # Spark recomputes a split that is lost with its executor, so the RDD checks for errors too.
    return results.map(lambda pair: raise_if_error(pair[1])), valid_summaries


def merge_field_warnings(
    summaries: list[Summary], options: Options, recount: Callable[[Options], list[Summary]]
) -> list[str]:
    """Returns the warning about the first selected field that no split has, if there is one.

    A split reports only its first missing field. If those differ, `recount` tests each later one.
    """
    later_fields = select_options(options, "field", "column", "key")[1:]
    for run in chain([summaries], (recount([field, *options]) for field in later_fields)):
        warnings = {summary.field_warning for summary in run if summary.field_warning is not None}
        if "" in warnings:
            break
        if len(warnings) <= 1:
            return list(warnings)
    return []


def run_reduce_phase(
    results: "RDD[Result]",
    splitters: list[bytes],
    options: Options,
    output: Location,
    staging: Location,
) -> list[bytes]:
    """Returns the path in `staging` of each part of `output`, in order."""

    def reduce_partition(index: int, slices: Iterable[tuple[int, bytes]]) -> list[bytes | JobError]:
        blocks = (block for _, block in slices)
        return [catch_error(stage_part, staging, locate_part(output, index).name, blocks, options)]

    slices = results.flatMap(lambda result: range_partition(result.counts, splitters))
    outcomes = slices.partitionBy(len(splitters) + 1, int).mapPartitionsWithIndex(reduce_partition)
    return [raise_if_error(outcome) for outcome in outcomes.collect()]


def run_job(inputs: list[str], output_name: str, split_size: int, options: Options) -> list[str]:
    """Writes and commits the output. Returns the warnings."""
    output = parse_location(output_name)
    remove_stale_output(output)
    roots = [root for operand in inputs for root in expand_operand(operand)]
    files = list(chain(*map_concurrently(list_files, roots)))
    files = drop_redundant_links(files, is_raw="--raw" in options)

    with create_staging_directory(output) as staging, tempfile.TemporaryDirectory() as directory:
        with start_spark() as spark:
            list_names = ship_exclude_lists(spark, options, Path(directory))
            # --min-count needs the reducers' totals; the other filters need an n-gram's words.
            map_options = drop_options(options, "min-count", "exclude")
            map_options += [f"--exclude={name}" for name in list_names]
            reduce_options = ["--merge", "--raw", *select_options(options, "min-count", "memory")]
            warnings = check_options(spark, [map_options, reduce_options], list_names)

            results, summaries = run_map_phase(spark, files, split_size, map_options)
            warnings += merge_input_warnings([summary.input_warnings for summary in summaries])
            warnings += merge_field_warnings(
                summaries, map_options, lambda new: run_map_phase(spark, files, split_size, new)[1]
            )

            input_size = sum(file.size for file in files)
            reducer_count = max(input_size // split_size // 4, spark.defaultParallelism)
            sample = [word for summary in summaries for word in summary.sample]
            splitters = choose_splitters(sample, reducer_count)
            staged_paths = run_reduce_phase(results, splitters, reduce_options, output, staging)
        commit_output(output, staged_paths)
    return warnings


def main() -> int:
    try:
        for warning in run_job(*parse_arguments(sys.argv[1:])):
            print_message(warning)
        return 0
    except (JobError, TransientError) as error:
        print_message(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except Py4JJavaError as error:
        # A task has exhausted its retries. The Java stack trace embeds its Python exception.
        match = re.search(r"(?m)^[\w.]*(?:Job|Malformed|Transient)Error: (.*)", str(error))
        print_message(match[1] if match else str(error.java_exception).partition("\n")[0])
    return 1


if __name__ == "__main__":
    sys.exit(main())
