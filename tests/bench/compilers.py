"""Compares builds by GCC and by Clang on each kernel: speed must not depend on the compiler."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from measure import measure_commands, run_shell
from tables import format_ratio, format_time, print_table

COMPILERS = {"GCC": "gcc", "Clang": "clang-22"}
KERNELS = ["avx512", "avx2", "neon", "portable"]


def build_binary(project: Path, compiler: str) -> str:
    """Builds the project with default flags below the current directory. Returns the path."""
    directory = f"build-{compiler}"
    run_shell(
        f"cmake -S {shlex.quote(str(project))} -B {directory} -DCMAKE_C_COMPILER={compiler}"
        f" && cmake --build {directory} --parallel"
    )
    return f"{directory}/wc-mr"


def list_supported_kernels() -> list[str]:
    """Fastest first. WCMR_KERNEL, if set, restricts the list to that kernel."""

    def is_supported(kernel: str) -> bool:
        command = ["env", f"WCMR_KERNEL={kernel}", "wc-mr", "--version"]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    forced = os.environ.get("WCMR_KERNEL")
    return [forced] if forced else list(filter(is_supported, KERNELS))


def print_comparison(
    project: Path, corpora: Iterable[str], rounds: int, baseline: Path | None
) -> None:
    """With a `baseline` binary, also prints the ratio of each build's time to the baseline's."""
    binaries = [build_binary(project, compiler) for compiler in COMPILERS.values()]
    header = ["Corpus", "Kernel", *COMPILERS, " / ".join(COMPILERS)]
    if baseline:
        binaries.append(shlex.quote(str(baseline)))
        header += [f"{name} / baseline" for name in COMPILERS]
    kernels = list_supported_kernels()

    def measure_rows() -> Iterator[list[str]]:
        for corpus in corpora:
            for kernel in kernels:
                commands = [f"env WCMR_KERNEL={kernel} {binary} {corpus}" for binary in binaries]
                gcc, clang, *baselines = measure_commands(commands, rounds)
                times = [format_time(gcc.seconds), format_time(clang.seconds)]
                baseline_ratios = [
                    format_ratio(new, old) for old in baselines for new in (gcc, clang)
                ]
                yield [corpus, kernel, *times, format_ratio(gcc, clang), *baseline_ratios]

    print_table(header, measure_rows())
