"""Results as progress lines, Markdown and JSON."""

import dataclasses
import json
import sys
from collections.abc import Sequence

from harness.peer import RIPGREP
from harness.process import Timing
from harness.results import CUDA_START, FLOOR, WITHOUT_OUTPUT, CompileResult, Results, RowResult
from harness.row import COMPILE_TARGET_SECONDS, GB, GIB, ROUND_TARGET_SECONDS
from harness.tera import VALIDATOR

UNKNOWN = "-"


def progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def seconds(timing: Timing | None) -> str:
    if timing is None:
        return UNKNOWN
    times = [run.seconds for run in timing.runs]
    spread = f"{min(times):.2f} to {max(times):.2f}" if len(times) > 1 else "one run"
    return f"{timing.median:.2f} s ({spread})"


def milliseconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value * 1000:.3g} ms"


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
    if name == CUDA_START:
        return f"{row.name}, {name}: {seconds(timing)}"
    facts = [seconds(timing), f"{row.input_bytes[name] / GB / timing.median:.2f} GB/s"]
    if name == FLOOR:
        facts.append(timing.typical_run.printed)
        if "cuda" in row.timings:
            facts.append(f"cuda takes {ratio(row.times_floor('cuda'))} this")
    else:
        facts.append(f"peak RSS {peak_memory(row, name)}")
        if name in row.backends and row.fastest_peer(name):
            facts.append(f"{ratio(row.speedup(name))} {row.fastest_peer(name)}'s speed")
        if name in row.backends and row.round_seconds is not None:
            facts.append(f"{milliseconds(row.round_seconds)} a round")
        elif name in row.backends and row.baseline and row.slowdown:
            facts.append(f"{ratio(row.slowdown)} the time with {row.baseline.name}")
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
    if row.reference == VALIDATOR:
        return f"passes {VALIDATOR}"
    if backend != row.reference:
        within = f" within {row.tolerance:g}" if row.tolerance else ""
        return f"same as {row.reference}{within}"
    others = row.timings.keys() - {backend, *WITHOUT_OUTPUT}
    if row.baseline and row.baseline.rounds:
        others.discard(row.baseline.name)
    return "the reference" if others else "not compared"


def time_cell(row: RowResult, name: str) -> str:
    if name in row.timings:
        return seconds(row.timings[name])
    return "**failed**" if name in row.errors else "skipped"


def peers_cell(row: RowResult) -> str:
    return "; ".join(f"{name} {time_cell(row, name)}" for name in row.peers) or UNKNOWN


def target_cell(row: RowResult, backend: str) -> str:
    targets = [f"{row.target_speedups[backend]:g}x"] if backend in row.target_speedups else []
    if backend == "cuda" and row.max_times_floor:
        targets.append(f"{row.max_times_floor:g}x the floor")
    return ", and ".join(targets) or UNKNOWN


def speed_cells(row: RowResult, backend: str) -> list[str]:
    size = f"{row.input_bytes[backend] / GB:.3g} GB, " if backend in row.input_bytes else ""
    cells = [f"`{row.name}`", size + row.description, backend, time_cell(row, backend)]
    if backend not in row.timings:
        return cells
    return [
        *cells,
        peers_cell(row),
        ratio(row.speedup(backend)),
        target_cell(row, backend),
        ratio(row.times_floor(backend)),
        verdict(row.speed_holds(backend)),
        output_cell(row, backend),
    ]


def speed_table(results: Results) -> str:
    header = ["Row", "Input", "Back end", "warpmill", "Peer", "Speed-up", "Target"]
    header += ["Time / floor", "Holds", "Output"]
    lines = [speed_cells(row, backend) for row in results.rows for backend in row.backends]
    return table("Speed", header, lines)


def slowdown_table(results: Results) -> str:
    header = ["Row", "warpmill", "Baseline", "Its time", "Slow-down", "Limit", "Holds"]
    lines = [
        [
            f"`{row.name}`",
            time_cell(row, row.backends[0]),
            row.baseline.name,
            time_cell(row, row.baseline.name),
            ratio(row.slowdown),
            f"{row.baseline.max_slowdown:g}x" if row.baseline.max_slowdown else UNKNOWN,
            verdict(row.slowdown_holds),
        ]
        for row in results.rows
        if row.baseline and not row.baseline.rounds and row.backends
    ]
    return table("Slow-down", header, lines)


def round_table(results: Results) -> str:
    header = ["Row", "Back end", "warpmill", "Baseline", "Its time", "A round", "Target", "Holds"]
    lines = [
        [
            f"`{row.name}`",
            backend,
            time_cell(row, backend),
            row.baseline.name,
            time_cell(row, row.baseline.name),
            milliseconds(row.round_seconds),
            milliseconds(ROUND_TARGET_SECONDS if backend == "cuda" else None),
            verdict(row.round_holds),
        ]
        for row in results.rows
        if row.baseline and row.baseline.rounds
        for backend in row.backends
    ]
    return table("One more round", header, lines)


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
        "The peers do not sync, so warpmill has `--no-sync`, except in `sort-synced`.",
    ]
    lines += [
        f"The speed-up of `{row.name}` leaves out {CUDA_START}: {seconds(start)}."
        for row in results.rows
        if (start := row.timings.get(CUDA_START))
    ]
    if any(RIPGREP in row.timings for row in results.rows):
        lines.append(f"{RIPGREP} is timed while it discards its matches, and does not count them.")
    if results.scale != 1:
        lines.append(
            f"**Inputs are scaled by {results.scale:g}**, and budgets are not. "
            "The targets are for the full sizes."
        )
    if not results.with_peer:
        lines.append("No peer was run: warpmill's outputs are compared only with each other.")
    lines += [f"Skipped {name}: {reason}" for name, reason in results.skipped.items()]
    lines += [f"**Failed:** {error}" for error in results.errors]
    return "\n".join("- " + " ".join(line.split()) for line in lines)


def as_markdown(results: Results) -> str:
    sections = [
        table("Machine", list(results.machine), [list(results.machine.values())]),
        speed_table(results),
        slowdown_table(results),
        round_table(results),
        floor_table(results),
        memory_table(results),
        compile_table(results),
        notes(results),
    ]
    return "\n\n".join(filter(None, sections))


def as_json(results: Results) -> str:
    return json.dumps(dataclasses.asdict(results), indent=2) + "\n"
