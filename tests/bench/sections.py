"""The benchmark's sections, each of which prints one table."""

import hashlib
import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cases
import compilers
import field_jobs
import phrase_jobs
from chart import draw_chart
from corpora import SWEEP, count_distinct_words, prepare_corpora
from measure import REPORT_TIME_OPTION, Result, measure_commands, run_shell, time_cold_run
from peers import choose_peer_command, estimate_times
from tables import format_goal, format_ratio, format_result, format_time, print_table

PROJECT = Path(__file__).resolve().parents[2]


@dataclass
class Settings:
    rounds: int
    pattern: str  # the regular expression of --only
    peers: list[str]  # the command templates of --peer
    choose_again: bool
    chart: Path | None
    record_peer_pattern: str  # the regular expression of --record-peers


def check_counts(settings: Settings) -> None:
    def make_row(corpus: str) -> list[str]:
        expected = run_shell(
            f"{cases.SORT_PIPELINE.replace('{}', corpus)} | {cases.UNIQ_TO_TSV} | sha256sum"
        )
        if run_shell(f"wc-mr --raw {corpus} | sha256sum") != expected:
            raise SystemExit(f"wc-mr --raw differs from the pipeline on {corpus}")
        distinct = count_distinct_words(corpus)
        return [corpus, f"{Path(corpus).stat().st_size / 1e6:,.0f}", f"{distinct:,}", "identical"]

    corpora = cases.select_corpora(settings.pattern, cases.CORPORA)
    print_table(["Corpus", "MB", "Distinct words", "Output"], map(make_row, corpora))


def format_memory_goal(corpus: str, result: Result) -> str:
    limit = cases.MEGABYTE_GOALS.get(corpus)
    return format_goal(f"{limit:,} MB", result.peak_megabytes <= limit) if limit else ""


def format_speedup_goal(goal: float, speedup: float) -> str:
    return format_goal(f"{goal:.1f}", speedup >= goal)


def compare_with_peer(settings: Settings, corpora: list[str], chart: Path | None) -> None:
    speedups: dict[str, tuple[float, float]] = {}
    titles = ["Times as fast", "with -s count", "with -j 1"]
    columns = dict(zip(titles, cases.PEER_SECTION_TEMPLATES, strict=True))
    if "avx512" in compilers.list_supported_kernels():
        columns["with AVX2"] = "env WCMR_KERNEL=avx2 wc-mr {}"
    speedup_goals = {"Goal": cases.SPEEDUP_GOAL, "-j 1 goal": cases.SINGLE_THREAD_SPEEDUP_GOAL}

    def make_row(corpus: str) -> list[str]:
        commands = [template.replace("{}", corpus) for template in columns.values()]
        if not settings.peers:
            (wc_mr,) = measure_commands(commands[:1], settings.rounds)
            empty_cells = ["-"] * (1 + len(columns))
            return [
                corpus,
                format_result(wc_mr),
                *empty_cells,
                format_time(time_cold_run(commands[0])),
                "-",
                *["-"] * len(speedup_goals),
                format_memory_goal(corpus, wc_mr),
            ]
        peer_command = choose_peer_command(settings.peers, corpus, settings.choose_again)
        first_runs = [
            format_time(time_cold_run(command)) for command in (commands[0], peer_command)
        ]
        *results, peer = measure_commands([*commands, peer_command], settings.rounds)
        wc_mr, _, single_thread, *_ = results
        speedups[corpus] = (peer.seconds / wc_mr.seconds, peer.seconds / single_thread.seconds)
        ratios = [format_ratio(peer, result) for result in results]
        goals = [
            *map(format_speedup_goal, speedup_goals.values(), speedups[corpus]),
            format_memory_goal(corpus, wc_mr),
        ]
        return [corpus, format_result(wc_mr), format_result(peer), *ratios, *first_runs, *goals]

    header = ["Corpus", "wc-mr", "Peer", *columns]
    rows = map(make_row, cases.select_corpora(settings.pattern, corpora))
    print_table([*header, "First run", "Peer's first run", *speedup_goals, "Memory goal"], rows)
    if chart and speedups:
        chart.write_text(draw_chart(speedups), encoding="utf-8")


def compare_with_default(settings: Settings, templates: dict[str, str]) -> None:
    """Times each of `templates`, keyed by column title, against wc-mr without options."""

    def make_row(corpus: str) -> list[str]:
        commands = [
            template.replace("{}", corpus) for template in ["wc-mr {}", *templates.values()]
        ]
        wc_mr, *others = measure_commands(commands, settings.rounds)
        return [
            corpus,
            format_result(wc_mr),
            *(f"{format_result(other)}: {format_ratio(other, wc_mr)}" for other in others),
        ]

    corpora = cases.select_corpora(settings.pattern, cases.MAIN_CORPORA)
    print_table(["Corpus", "wc-mr", *templates], map(make_row, corpora))


def compare_with_tools(settings: Settings) -> None:
    templates = {"tr, sort, uniq": cases.SORT_PIPELINE, "awk, sort": cases.AWK, "cat": "cat {}"}
    compare_with_default(settings, templates)


def compare_fallbacks(settings: Settings) -> None:
    slower_kernels = compilers.list_supported_kernels()[1:]
    kernels = {name: f"env WCMR_KERNEL={name} wc-mr {{}}" for name in slower_kernels}
    compare_with_default(settings, {**kernels, "no huge pages": cases.NO_HUGE_PAGES + " wc-mr {}"})


def compare_compilers(settings: Settings, baseline: Path | None = None) -> None:
    corpora = cases.select_corpora(settings.pattern, cases.CORPORA + SWEEP)
    compilers.print_comparison(PROJECT, corpora, settings.rounds, baseline)


def profile_phases(settings: Settings) -> None:
    def measure_phases(corpus: str, threads: int) -> str:
        """Formats each phase's share of the total time that --stats gives for the median run."""
        command = f"wc-mr -q --stats -j {threads} {corpus} 2>&1 >/dev/null | grep ^time"
        runs = [re.findall(r"\d+\.\d+", run_shell(command)) for _ in range(settings.rounds)]
        total, *phases = sorted(list(map(float, run)) for run in runs)[len(runs) // 2]
        return " / ".join(f"{phase / total:.0%}" for phase in phases) + f" of {total * 1000:.0f} ms"

    corpora = cases.select_corpora(settings.pattern, cases.MAIN_CORPORA)
    rows = ([name, measure_phases(name, 1), measure_phases(name, 2)] for name in corpora)
    print_table(["Corpus", "-j 1: counting / partitioning / sorting and printing", "-j 2"], rows)


def compare_pairs(settings: Settings, pairs: list[cases.Pair]) -> None:
    def make_row(pair: cases.Pair) -> list[str]:
        command, reference, goal = pair
        first, second = measure_commands([command, reference], settings.rounds)
        missed = " (missed)" if goal and first.seconds > goal * second.seconds else ""
        label = "awk ... | sort" if reference.startswith("awk") else reference
        cells = [
            f"`{command}`",
            format_result(first),
            f"`{label}`",
            format_result(second),
            format_ratio(first, second),
        ]
        return [*cells, f"{goal:.3g}{missed}" if goal else ""]

    selected = cases.select_pairs(settings.pattern, pairs)
    print_table(["Command", "Takes", "Beside", "Takes", "Ratio", "Goal"], map(make_row, selected))


def compare_input_sizes(settings: Settings, inputs: cases.AdversarialInputs) -> None:
    def make_row(name: str, commands: list[str]) -> list[str]:
        small, large = measure_commands(commands, settings.rounds)
        return [name, format_result(small), format_result(large), format_ratio(large, small)]

    rows = (make_row(*case) for case in cases.select_adversarial(settings.pattern, inputs))
    print_table(["Input", *(f"{size} MiB" for size in cases.ADVERSARIAL_MEBIBYTES), "Ratio"], rows)


SPEEDUP_HEADER = ["Job", "wc-mr", "Fastest peer", "Times as fast", "Others"]
SQL_PEERS = ["ClickHouse", "DuckDB"]
TOP_TEN_HEADER = ["Job", "wc-mr", *SQL_PEERS, "Times as fast", "Goal", "Others"]


def choose_fastest_commands(settings: Settings, tools: dict[str, list[str]]) -> dict[str, str]:
    """Maps each peer in `tools` that is selected and installed to the fastest of its commands."""
    peers = {}
    for name, commands in tools.items():
        if not commands or not re.search(settings.record_peer_pattern, name, re.IGNORECASE):
            continue
        if times := estimate_times(commands):
            peers[name] = min(times, key=times.__getitem__)
        else:
            print(f"skipping {name}: each of its commands failed or timed out", file=sys.stderr)
    return peers


def measure_speedup_row(
    settings: Settings, job: str, command: str, tools: dict[str, list[str]]
) -> list[str]:
    """Times `command` against each peer in `tools`, using the fastest of that peer's commands."""
    peers = choose_fastest_commands(settings, tools)
    wc_mr, *others = measure_commands([command, *peers.values()], settings.rounds)
    ranked = sorted(zip(peers, others, strict=True), key=lambda item: item[1].seconds)
    cells = [f"{name} {format_time(result.seconds)}" for name, result in ranked] or ["-"]
    speedup = format_ratio(ranked[0][1], wc_mr) if ranked else "-"
    return [job, format_result(wc_mr), cells[0], speedup, ", ".join(cells[1:])]


def check_peer_output(command: str, peer_command: str) -> None:
    expected = run_shell(command)
    actual = run_shell(peer_command.replace(REPORT_TIME_OPTION, ""))
    if actual != expected:
        raise SystemExit(f"{peer_command} prints:\n{actual}but {command} prints:\n{expected}")


def measure_top_ten_row(
    settings: Settings, job: str, command: str, tools: dict[str, list[str]]
) -> list[str]:
    """Times `command` against the faster of SQL_PEERS, whose output must be the same."""
    peers = choose_fastest_commands(settings, tools)
    sql_peers = [name for name in SQL_PEERS if name in peers]
    for name in sql_peers:
        check_peer_output(command, peers[name])
    wc_mr, *results = measure_commands([command, *peers.values()], settings.rounds)
    seconds = {name: result.seconds for name, result in zip(peers, results, strict=True)}
    sql_cells = [format_time(seconds[name]) if name in peers else "-" for name in SQL_PEERS]
    speedup_cells = ["-", "-"]
    if sql_peers:
        speedup = min(seconds[name] for name in sql_peers) / wc_mr.seconds
        speedup_cells = [f"{speedup:.2f}", format_speedup_goal(cases.SQL_SPEEDUP_GOAL, speedup)]
    others = sorted(peers.keys() - SQL_PEERS, key=seconds.__getitem__)
    others_cell = ", ".join(f"{name} {format_time(seconds[name])}" for name in others)
    return [job, format_result(wc_mr), *sql_cells, *speedup_cells, others_cell]


def compare_field_jobs(settings: Settings) -> None:
    rows = (
        measure_top_ten_row(
            settings, job.name, job.build_command(), field_jobs.list_peer_commands(job)
        )
        for job in cases.select_jobs(settings.pattern, field_jobs.JOBS)
    )
    print_table(TOP_TEN_HEADER, rows)


def compare_top_trigram_jobs(settings: Settings) -> None:
    rows = (
        measure_top_ten_row(
            settings,
            f"{name}: top 10 trigrams",
            f"wc-mr -g 3 -n 10 {name}",
            phrase_jobs.list_top_ten_commands(name),
        )
        for name in cases.select_corpora(settings.pattern, phrase_jobs.TOP_TEN_CORPORA)
    )
    print_table(TOP_TEN_HEADER, rows)


def compare_shape_jobs(settings: Settings) -> None:
    rows = (
        measure_speedup_row(
            settings, job.name, job.build_command(), field_jobs.list_peer_commands(job)
        )
        for job in cases.select_jobs(settings.pattern, field_jobs.SHAPE_JOBS)
    )
    print_table(SPEEDUP_HEADER, rows)


def compare_trigram_jobs(settings: Settings) -> None:
    rows = (
        measure_speedup_row(
            settings, f"`-g 3` {name}", f"wc-mr -g 3 {name}", phrase_jobs.list_peer_commands(name)
        )
        for name in cases.select_corpora(settings.pattern, phrase_jobs.CORPORA)
    )
    print_table(SPEEDUP_HEADER, rows)


def check_field_counts(settings: Settings) -> None:
    def make_row(job: field_jobs.Job) -> list[str]:
        expected = field_jobs.compute_expected_rows(job)
        command = job.build_command("--raw" if job.counts_words else "--raw -l")
        if not run_shell(f"{command} | sha256sum").startswith(hashlib.sha256(expected).hexdigest()):
            raise SystemExit(f"{command} differs from Python's count")
        size = sum(path.stat().st_size for path in job.files)
        return [job.name, f"{size / 1e6:,.0f}", f"{len(expected.splitlines()):,}", "identical"]

    jobs = cases.select_jobs(settings.pattern, field_jobs.JOBS + field_jobs.SHAPE_JOBS)
    print_table(["Job", "MB", "Rows", "Output"], map(make_row, jobs))


def compare_spark_jobs(settings: Settings) -> None:
    submit = f"rm -rf spark.out; {PROJECT}/tests/spark/submit"
    wc_mr = f"{submit} {PROJECT}/examples/spark_word_count.py gigabyte spark.out"
    dataframe = f"{submit} {PROJECT}/tests/bench/spark_dataframe.py gigabyte spark.out"
    prepare_corpora("gigabyte")
    runs = [measure_commands([wc_mr, dataframe], 1) for _ in range(3)]
    first, second = (statistics.median(run[i].seconds for run in runs) for i in (0, 1))
    row = [f"{first:.1f} s", f"{second:.1f} s", f"{second / first:.2f}"]
    print_table(["wc-mr on Spark", "DataFrame word count", "Times as fast"], [row])


SECTIONS: dict[str, Callable[[Settings], None]] = {
    "check": check_counts,
    "peer": lambda settings: compare_with_peer(settings, cases.CORPORA, settings.chart),
    "sweep": lambda settings: compare_with_peer(settings, SWEEP, None),
    "held-out": lambda settings: compare_with_peer(settings, cases.HELD_OUT_CORPORA, None),
    "compilers": compare_compilers,
    "tools": compare_with_tools,
    "phases": profile_phases,
    "fallbacks": compare_fallbacks,
    "features": lambda settings: compare_pairs(settings, cases.FEATURES),
    "scale": lambda settings: compare_pairs(settings, cases.SCALE),
    "awkward": lambda settings: compare_input_sizes(settings, cases.ADVERSARIAL_TEXT),
    "fields": compare_field_jobs,
    "shapes": compare_shape_jobs,
    "fields-check": check_field_counts,
    "fields-awkward": lambda settings: compare_input_sizes(settings, cases.ADVERSARIAL_RECORDS),
    "phrases": compare_trigram_jobs,
    "top-trigrams": compare_top_trigram_jobs,
    "options": lambda settings: compare_pairs(settings, cases.OPTIONS),
    "spark": compare_spark_jobs,
}
