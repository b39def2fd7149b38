"""Results as progress lines, Markdown and JSON."""

import dataclasses
import json
import sys
from collections.abc import Sequence

from harness.process import Timing
from harness.results import FLOOR, PEER, CompileResult, Results, RowResult
from harness.rows import COMPILE_TARGET_SECONDS, FLOOR_ALLOWANCE, GB, GIB

UNKNOWN = "-"


def progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def seconds(timing: Timing | None) -> str:
    if timing is None:
        return UNKNOWN
    times = [run.seconds for run in timing.runs]
    spread = f"{min(times):.2f} to {max(times):.2f}" if len(times) > 1 else "one run"
    return f"{timing.median:.2f} s ({spread})"


def ratio(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}x"


def verdict(holds: bool | None) -> str:
    return UNKNOWN if holds is None else "yes" if holds else "**no**"


def peak_memory(row: RowResult, name: str) -> str:
    return f"{row.timings[name].peak_rss_bytes / GIB:.2f} GiB"


def contender_line(row: RowResult, name: str) -> str:
    if name in row.errors:
        return f"{row.name}, {name}: FAILED: {row.errors[name]}"
    timing = row.timings[name]
    facts = [seconds(timing), f"{row.input_bytes / GB / timing.median:.2f} GB/s"]
    if name == FLOOR:
        facts.append(timing.typical_run.printed)
        if "cuda" in row.timings:
            facts.append(f"cuda takes {ratio(row.times_floor('cuda'))} this")
    else:
        facts.append(f"peak RSS {peak_memory(row, name)}")
        if name != PEER and PEER in row.timings:
            facts.append(f"{ratio(row.speedup(name))} {PEER}'s speed")
    return f"{row.name}, {name}: {', '.join(facts)}"


def compile_line(result: CompileResult) -> str:
    label = f"compile {result.example}, {result.backend}"
    if result.error:
        return f"{label}: FAILED: {result.error}"
    cold, warm = seconds(result.cold), seconds(result.warm)
    return f"{label}: adds {result.added_seconds:.2f} s, cold {cold}, warm {warm}"


def table(title: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """Short lines are padded, and a table without lines is left out."""
    if not lines:
        return ""
    padded = [[*line, *[UNKNOWN] * (len(header) - len(line))] for line in lines]
    text = ["| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *padded]]
    return "\n".join([f"### {title}", "", *text])


def output_cell(row: RowResult, backend: str) -> str:
    if backend != row.reference:
        return f"same as {row.reference}"
    return "the reference" if row.timings.keys() - {backend, FLOOR} else "not compared"


def speed_cells(row: RowResult, backend: str) -> list[str]:
    cells = [f"`{row.name}`", f"{row.input_bytes / GB:.3g} GB, {row.description}", backend]
    if backend not in row.timings:
        return [*cells, "**failed**" if backend in row.errors else "skipped"]
    target = row.target_speedups.get(backend)
    return [
        *cells,
        seconds(row.timings[backend]),
        "**failed**" if PEER in row.errors else seconds(row.timings.get(PEER)),
        ratio(row.speedup(backend)),
        UNKNOWN if target is None else f"{target:g}x",
        ratio(row.times_floor(backend)),
        verdict(row.speed_holds(backend)),
        output_cell(row, backend),
    ]


def speed_table(results: Results) -> str:
    header = ["Row", "Input", "Back end", "warpmill", PEER, "Speed-up", "Target"]
    header += ["Time / floor", "Holds", "Output"]
    lines = [speed_cells(row, backend) for row in results.rows for backend in results.backends]
    return table("Speed", header, lines)


def floor_table(results: Results) -> str:
    lines = [
        [f"`{row.name}`", seconds(floor), floor.typical_run.printed]
        for row in results.rows
        if (floor := row.timings.get(FLOOR))
    ]
    return table("Floor", ["Row", "Whole process", "Phases"], lines)


def memory_table(results: Results) -> str:
    lines = [
        [
            f"`{row.name}`",
            backend,
            peak_memory(row, backend),
            f"{row.memory_limit_bytes / GIB:g} GiB" if row.memory_limit_bytes else UNKNOWN,
            verdict(row.memory_holds(backend)),
        ]
        for row in results.rows
        for backend in results.backends
        if backend in row.timings
    ]
    return table("Host memory", ["Row", "Back end", "Peak RSS", "Limit", "Holds"], lines)


def compile_cells(result: CompileResult) -> list[str]:
    cells = [f"`{result.example}`", result.backend]
    if result.error or not result.cold.runs:
        return [*cells, "**failed**" if result.error else "skipped"]
    return [
        *cells,
        seconds(result.cold),
        seconds(result.warm),
        f"{result.added_seconds:.2f} s",
        f"{COMPILE_TARGET_SECONDS:g} s",
        verdict(result.holds),
    ]


def compile_table(results: Results) -> str:
    header = ["Example", "Back end", "Empty cache", "Warm cache", "Adds", "Target", "Holds"]
    return table("Compiling", header, [compile_cells(result) for result in results.compiles])


def notes(results: Results) -> str:
    lines = [
        "Times are of the whole process: the median, then the least and the most.",
        f"A GPU row also holds within {FLOOR_ALLOWANCE:g} times the floor.",
    ]
    if results.scale != 1:
        lines.append(
            f"**Inputs are scaled by {results.scale:g}.** The targets are for the full sizes."
        )
    if not results.with_peer:
        lines.append(f"{PEER} was not run: the back ends are compared only with each other.")
    lines += [f"Skipped {name}: {reason}" for name, reason in results.skipped.items()]
    lines += [f"**Failed:** {error}" for error in results.errors]
    return "\n".join("- " + " ".join(line.split()) for line in lines)


def as_markdown(results: Results) -> str:
    sections = [
        table("Machine", list(results.machine), [list(results.machine.values())]),
        speed_table(results),
        floor_table(results),
        memory_table(results),
        compile_table(results),
        notes(results),
    ]
    return "\n\n".join(filter(None, sections))


def as_json(results: Results) -> str:
    return json.dumps(dataclasses.asdict(results), indent=2) + "\n"
