"""Prints results as Markdown tables."""

from collections.abc import Iterable

from measure import Result


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    def print_row(cells: list[str]) -> None:
        print("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |", flush=True)

    print_row(header)
    print_row(["---"] * len(header))
    for row in rows:
        print_row(row)
    print()


def format_time(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def format_result(result: Result) -> str:
    return f"{format_time(result.seconds)}, {result.peak_megabytes:,.0f} MB"


def format_goal(goal: str, is_met: bool) -> str:
    return goal if is_met else f"{goal} (missed)"


def format_ratio(numerator: Result, denominator: Result) -> str:
    return f"{numerator.seconds / denominator.seconds:.2f}"
