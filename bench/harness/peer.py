"""The peers' side of each job: the fastest plain way found to get warpmill's exact bytes."""

from collections.abc import Callable
from pathlib import Path

from harness.digest import parts
from harness.machine import CORES
from harness.process import Command

Query = Callable[[Path], str]  # From an input folder to a SELECT.

PLAIN_TEXT = "header = false, quote = '', escape = '', auto_detect = false"
DEFAULT_MAX_LINE_BYTES = 2_000_000


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def read_lines(folder: Path, options: str = "") -> str:
    return (
        f"read_csv({literal(folder / '*')}, columns = {{'line': 'VARCHAR'}}, "
        f"delim = '\\t', {PLAIN_TEXT}{options})"
    )


def count_words(lines: str) -> str:
    # A regular expression is twice as slow; read_text, or unnest in FROM, seven times.
    return f"""
        SELECT word, count(*)
        FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {lines})
        GROUP BY word ORDER BY word"""


def wordcount(folder: Path) -> str:
    return count_words(read_lines(folder))


def wordcount_long_lines(folder: Path) -> str:
    # No line is longer than its file. Left alone, each read buffer would be many such lines.
    limit = max(DEFAULT_MAX_LINE_BYTES, *(part.stat().st_size for part in folder.iterdir()))
    lines = read_lines(folder, f", max_line_size = {limit}, buffer_size = {limit}")
    # One unnest of millions of words takes minutes, so a long line is first cut into pieces of
    # 100 words. Pieces of 16 are slower, and the pattern for 500 is too large to match quickly.
    return count_words(f"""(
        SELECT unnest(CASE WHEN strlen(line) < 10000 THEN [line]
            ELSE regexp_extract_all(line, '[^ ]+(?: [^ ]+){{0,99}}') END) AS line
        FROM {lines})""")


def stations(folder: Path) -> str:
    # The narrowest DECIMAL is exact, and also quicker than DOUBLE. The mean is rounded half up in
    # whole tenths, lifted by 100 degrees meanwhile because // rounds toward zero.
    return f"""
        SELECT name,
            concat_ws('/', low, ((2 * tenths + 2001 * n) // (2 * n) - 1000)::INT * 0.1, high)
        FROM (
            SELECT name, min(t) AS low, max(t) AS high, (sum(t) * 10)::BIGINT AS tenths,
                count(*) AS n
            FROM read_csv({literal(folder / "*")}, delim = ';', {PLAIN_TEXT},
                columns = {{'name': 'VARCHAR', 't': 'DECIMAL(3, 1)'}})
            GROUP BY name)
        ORDER BY name"""


def sort(folder: Path) -> str:
    return f"SELECT line FROM {read_lines(folder)} ORDER BY line"


def gnu_sort_command(
    source: Path, output: Path, spill_folder: Path, gigabytes: int | None
) -> Command:
    limit = ["-S", f"{gigabytes}G"] if gigabytes else []
    options: Command = [*limit, f"--parallel={CORES}", "-T", spill_folder]
    return ["env", "LC_ALL=C", "sort", *options, "-o", output / "part-00000", *parts(source)]


def duckdb_command(
    duckdb: Path, select: str, output: Path, spill_folder: Path, gigabytes: int | None
) -> Command:
    limit = f"SET memory_limit = '{gigabytes}GB';" if gigabytes else ""
    # One output file: with PER_THREAD_OUTPUT or FILE_SIZE_BYTES, DuckDB loses the order.
    sql = f"""
        SET threads = {CORES};
        SET temp_directory = {literal(spill_folder)};
        {limit}
        COPY ({select}) TO {literal(output / "part-00000")}
            (FORMAT csv, HEADER false, DELIMITER '\\t', QUOTE '', ESCAPE '')"""
    return [duckdb, "-batch", "-init", "/dev/null", "-c", sql]
