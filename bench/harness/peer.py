"""The peers' side of each job: the fastest plain way found to get warpmill's output."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.digest import parts
from harness.machine import CORES
from harness.process import Command

Query = Callable[[Path], str]  # From an input folder to SQL whose last statement is a SELECT.

END = ";\n"  # Of each statement but the last.

DUCKDB = "DuckDB"
GNU_SORT = "GNU sort"
SCIPY = "SciPy"
CUPY = "CuPy"
CUDF = "cuDF"
CPYTHON = "CPython"
STREAMING = "Streaming"
RIPGREP = "ripgrep"
DECOMPRESS = "decompressing"
DECODE = "decoding"
RAPIDGZIP = "rapidgzip"
HADOOP = "Hadoop"
AGE_PIPE = "age in a pipe"
CURL = "curl"
DATATROVE = "datatrove, from a sample"
TOKENIZERS = "tokenizers, from a sample"
GIGATOKEN = "Gigatoken"
OWN_CPU = "the CPU back end"
PEERS = (
    DUCKDB,
    GNU_SORT,
    SCIPY,
    CUPY,
    CUDF,
    CPYTHON,
    STREAMING,
    RIPGREP,
    DECOMPRESS,
    DECODE,
    RAPIDGZIP,
    HADOOP,
    AGE_PIPE,
    CURL,
    DATATROVE,
    TOKENIZERS,
    GIGATOKEN,
    OWN_CPU,
)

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


def read_table(files: list[Path], columns: dict[str, str], delimiter: str = "\\t") -> str:
    names = ", ".join(map(literal, files))
    return f"read_csv([{names}], columns = {columns}, delim = '{delimiter}', {PLAIN_TEXT})"


def inverted_index(folder: Path) -> str:
    # An ordered string_agg takes over twice as long.
    counts = ", ".join(
        f"{literal(part)} || ':' || nullif(count(*) FILTER (file = {number}), 0)"
        for number, part in enumerate(parts(folder))
    )
    return f"""
        SELECT word, concat_ws(chr(9), {counts})
        FROM (SELECT unnest(string_split(line, ' ')) AS word, file_index::UTINYINT AS file
            FROM {read_lines(folder)})
        GROUP BY word ORDER BY word"""


def read_log(folder: Path) -> str:
    fields = "visitor identity user time zone method url protocol status".split()
    return read_table(parts(folder), dict.fromkeys(fields, "VARCHAR") | {"size": "INTEGER"}, " ")


def sessions(folder: Path) -> str:
    # The log is in UTC, and the row's number orders requests of the same second. Pairing each
    # session's two edges is quicker than numbering the sessions and grouping.
    return f"""
        CREATE TABLE log AS
        SELECT visitor, epoch(strptime(time, '[%d/%b/%Y:%H:%M:%S'))::BIGINT AS t, url
        FROM {read_log(folder)};
        WITH marked AS (
            SELECT *, row_number() OVER visit AS place,
                coalesce(t - lag(t) OVER visit > 1800, true) AS starts,
                coalesce(lead(t) OVER visit - t > 1800, true) AS ends
            FROM log WINDOW visit AS (PARTITION BY visitor ORDER BY t, rowid))
        SELECT visitor, strftime(make_timestamp(t * 1000000), '%Y-%m-%dT%H:%M:%SZ'),
            if(ends, 0, lead(t) OVER edges - t), if(ends, 1, lead(place) OVER edges - place + 1),
            url, if(ends, url, lead(url) OVER edges)
        FROM marked WHERE starts OR ends WINDOW edges AS (PARTITION BY visitor ORDER BY place)
        QUALIFY starts ORDER BY visitor, place"""


def percentiles(folder: Path) -> str:
    # Parsing each row's date takes a third longer.
    return f"""
        SELECT strptime(spelled, '%d/%b/%Y')::DATE AS day, url, sizes[1], sizes[2]
        FROM (SELECT time[2:12] AS spelled, url, quantile_disc(size, [0.5, 0.99]) AS sizes
            FROM {read_log(folder)} GROUP BY spelled, url)
        ORDER BY day, url"""


def traffic(folder: Path) -> str:
    return f"""
        SELECT time[2:15] AS hour, split_part(visitor, '.', 1)::INTEGER AS network,
            count(*), sum(size), max(size)
        FROM {read_log(folder)} GROUP BY hour, network ORDER BY hour, network"""


def page_view_count(folder: Path) -> str:
    log = read_log(folder)
    # count(DISTINCT visitor) takes a fifth longer.
    return f"""
        SELECT url, count(*) FROM (SELECT DISTINCT url, visitor FROM {log})
        GROUP BY url ORDER BY url"""


def join(folder: Path) -> str:
    customers = read_table(parts(folder)[0::2], {"key": "VARCHAR", "name": "VARCHAR"})
    orders = read_table(parts(folder)[1::2], {"key": "VARCHAR", "id": "BIGINT", "item": "VARCHAR"})
    # Ids rise through their table, which spares DuckDB numbering the rows to keep their order.
    return f"""
        SELECT key, name, id, item FROM {orders} AS orders JOIN {customers} AS customers USING (key)
        ORDER BY key, id"""


def group_sales(sales: str) -> str:
    # DECIMAL is no quicker here, and leaving DuckDB to detect the format is slower.
    return f"""
        SELECT city, count(*), sum(amount), min(amount), max(amount), avg(amount) FROM {sales}
        GROUP BY city ORDER BY city"""


def group_by_csv(folder: Path) -> str:
    columns = dict.fromkeys(("id", "customer", "city", "note"), "VARCHAR") | {"amount": "DOUBLE"}
    return group_sales(f"""read_csv({literal(folder / "*")}, columns = {columns}, header = true,
        delim = ',', quote = '"', escape = '"', auto_detect = false)""")


def group_by_json(folder: Path) -> str:
    columns = {"city": "VARCHAR", "amount": "DOUBLE"}
    return group_sales(f"read_ndjson({literal(folder / '*')}, columns = {columns})")


def read_documents(folder: Path) -> str:
    if parts(folder)[0].suffix == ".parquet":
        return f"read_parquet({literal(folder / '*')})"
    columns = {"id": "BIGINT", "text": "VARCHAR"}
    return f"read_ndjson({literal(folder / '*')}, columns = {columns})"


def document_words(folder: Path) -> str:
    return count_words(
        f"(SELECT replace(text, chr(10), ' ') AS line FROM {read_documents(folder)})"
    )


def document_filter(folder: Path) -> str:
    # One space or line end stands between words. Splitting the text into them is slower.
    return f"""
        SELECT * EXCLUDE (n)
        FROM (SELECT *, strlen(text) + 1 - strlen(replace(replace(text, chr(10), ''), ' ', '')) AS n
            FROM {read_documents(folder)})
        WHERE n >= 50 AND strlen(text) - (n - 1) BETWEEN 3 * n AND 10 * n
            AND 20 * len(regexp_extract_all(text, '(?:^|[ \\n])[^A-Za-z]')) <= n"""


def document_emails(folder: Path) -> str:
    address = r"[A-Za-z0-9._%+-]+@([A-Za-z0-9.-]+\.[A-Za-z]{2,})"
    return f"""
        SELECT domain, count(*)
        FROM (SELECT unnest(regexp_extract_all(text, '{address}', 1)) AS domain
            FROM {read_documents(folder)})
        GROUP BY domain ORDER BY domain"""


def document_dedup(folder: Path) -> str:
    return f"SELECT min(id) FROM {read_documents(folder)} GROUP BY text ORDER BY text"


def url_visits(folder: Path) -> str:
    return f"""
        SELECT url, count(*), sum(number), max(number)
        FROM read_csv({literal(folder / "*")}, columns = {{'url': 'VARCHAR', 'number': 'INTEGER'}},
            delim = '\\t', {PLAIN_TEXT})
        GROUP BY url ORDER BY url"""


def wide_sums(folder: Path) -> str:
    columns = {f"c{number}": "DOUBLE" for number in range(100)}
    sums = ", ".join(f"sum(c{n})" for n in (3, 10, 19, 26, 35, 42, 51, 58, 67, 74, 83, 98))
    return f"""SELECT {sums} FROM read_csv({literal(folder / "*")}, columns = {columns},
        header = true, delim = ',', auto_detect = false)"""


def count_matches(folder: Path) -> str:
    """From ripgrep's output to grep's."""
    return f"""
        SELECT count(*) AS n, line FROM {read_lines(folder)}
        GROUP BY line ORDER BY n DESC, line DESC"""


def read_edges(folder: Path) -> str:
    return read_table(parts(folder), {"source": "INTEGER", "target": "INTEGER"})


def pagerank(folder: Path, rounds: int) -> str:
    # Edges sorted by target sum so much faster that the sort pays for itself.
    start = f"""
        CREATE TABLE edges AS FROM {read_edges(folder)} ORDER BY target;
        CREATE TABLE nodes AS SELECT node, sum(links)::INTEGER AS links FROM (
            SELECT source AS node, count(*) AS links FROM edges GROUP BY source
            UNION ALL SELECT DISTINCT target, 0 FROM edges) GROUP BY node;
        SET VARIABLE n = (SELECT count(*) FROM nodes);
        CREATE TABLE ranks AS SELECT node, links, 1 / getvariable('n') AS rank FROM nodes"""
    improve = """
        CREATE OR REPLACE TABLE ranks AS
        SELECT node, links, 0.85 * coalesce(gain, 0) + (
            SELECT (0.15 + 0.85 * coalesce(sum(rank), 0)) / getvariable('n')
            FROM ranks WHERE links = 0) AS rank
        FROM nodes LEFT JOIN (
            SELECT target AS node, sum(share) AS gain
            FROM edges JOIN (
                SELECT node AS source, rank / links AS share FROM ranks WHERE links > 0)
                USING (source)
            GROUP BY target) USING (node)"""
    return END.join([start, *[improve] * rounds, "SELECT node, rank FROM ranks ORDER BY node"])


def merge_nodes(edges: str, merged: str, remaining: str) -> str:
    """Gives each node a lesser one near it as its root, and finds the edges among the roots."""
    jump = f"""
        CREATE OR REPLACE TABLE {merged} AS
        SELECT a.node, b.root FROM {merged} a JOIN {merged} b ON b.node = a.root"""
    return f"""
        CREATE TABLE {merged} AS SELECT source AS node, least(source, min(target)) AS root
            FROM (FROM {edges} UNION ALL SELECT target, source FROM {edges}) GROUP BY source;
        {jump};
        {jump};
        CREATE TABLE {remaining} AS SELECT DISTINCT a.root AS source, b.root AS target
            FROM {edges} JOIN {merged} a ON a.node = source JOIN {merged} b ON b.node = target"""


def components(folder: Path) -> str:
    # Least labels spread until none changes. Merging first leaves few edges, and is four times
    # as fast.
    return f"""
        CREATE TABLE edges AS FROM {read_edges(folder)};
        {merge_nodes("edges", "once", "fewer")};
        {merge_nodes("fewer", "twice", "fewest")};
        CREATE TABLE links AS FROM fewest UNION SELECT target, source FROM fewest;
        WITH RECURSIVE labels(node, label) USING KEY (node) AS (
            SELECT source, least(source, min(target)) FROM links GROUP BY source
            UNION ALL
            SELECT target, min(changed.label)
            FROM labels changed JOIN links ON source = changed.node
                JOIN recurring.labels known ON known.node = target
            WHERE changed.label < known.label GROUP BY target)
        SELECT once.node, label
        FROM once JOIN twice ON twice.node = once.root JOIN labels ON labels.node = twice.root
        ORDER BY once.node"""


@dataclass(frozen=True)
class Program:
    """A peer in programs/, run by the harness's own Python."""

    name: str
    probe: str  # Python that fails on a machine where the program cannot run.
    file: str
    arguments: tuple[str, ...] = ()

    def probe_command(self) -> Command:
        return [sys.executable, "-c", self.probe]

    def command(self, source: Path, output: Path, settings: list[str]) -> Command:
        script = Path(__file__).parent / "programs" / self.file
        return [sys.executable, script, *self.arguments, source, output / "part-00000", *settings]


CUPY_K_MEANS = Program(CUPY, "import cupy; cupy.cuda.Device().attributes", "k_means.py")
GIGATOKEN_TOKENS = Program(GIGATOKEN, "import gigatoken", "tokens.py")


def cudf(file: str, *arguments: str) -> Program:
    return Program(CUDF, "import pylibcudf, rmm", file, arguments)


def plain_rows(job: Path) -> Program:
    return Program(CPYTHON, "pass", "plain_rows.py", (str(job),))


def scipy_graph(job: str) -> Program:
    return Program(SCIPY, "import pyarrow.csv, scipy.sparse", "graph.py", (job,))


def gnu_sort_command(
    source: Path, output: Path, spill_folder: Path, gigabytes: int | None
) -> Command:
    limit = ["-S", f"{gigabytes}G"] if gigabytes else []
    options: Command = [*limit, f"--parallel={CORES}", "-T", spill_folder]
    return ["env", "LC_ALL=C", "sort", *options, "-o", output / "part-00000", *parts(source)]


def ripgrep_command(ripgrep: str, pattern: str, source: Path) -> Command:
    # Left alone it takes at most 12 cores. Unicode classes and its own engine are both slower.
    speed = [f"--threads={CORES}", "--no-unicode", "--pcre2", "--no-config"]
    return [ripgrep, *speed, "--only-matching", "--no-filename", "-e", pattern, *parts(source)]


def rapidgzip_command(source: Path) -> Command:
    return [RAPIDGZIP, "-d", "-f", "--verify", "-P", str(CORES), "-o", "/dev/null", *parts(source)]


def duckdb_command(
    duckdb: Path,
    query: str,
    output: Path,
    spill_folder: Path,
    gigabytes: int | None,
    is_parquet: bool,
) -> Command:
    name = "part-00000.parquet" if is_parquet else "part-00000"
    form = "parquet" if is_parquet else "csv, HEADER false, DELIMITER '\\t', QUOTE '', ESCAPE ''"
    limit = f"SET memory_limit = '{gigabytes}GB';" if gigabytes else ""
    preparation, end, select = query.rpartition(END)
    # One output file: with PER_THREAD_OUTPUT or FILE_SIZE_BYTES, DuckDB loses the order.
    sql = f"""
        SET threads = {CORES};
        SET temp_directory = {literal(spill_folder)};
        {limit}
        {preparation}{end}
        COPY ({select}) TO {literal(output / name)} (FORMAT {form})"""
    return [duckdb, "-batch", "-init", "/dev/null", "-c", sql]
