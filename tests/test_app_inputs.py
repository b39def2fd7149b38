"""The applications' readers: files as people save them, files in pieces, and bad input."""

import re

import pytest
from app_reference import assert_close, matrix_market, numbers, place, refusal, table
from reference import BOM, lines
from test_archives import tar

POINTS = b"1.5 2\n-3 0.25\n8 9\n7.5 -1\n0 4\n2 2.5\n"
OPTIONS = b"42 40 0.5 0.1 0.2\n100 110 2 0.03 0.4\n9.5 9 1 0 0.15\n"
EDGES = b"0 1\n1 2\n5 4\n2 3\n10 5\n"
MATRIX = matrix_market(4, [(2, 1, 1.5), (3, 3, -2), (4, 2, 8)], "real symmetric")
LOG = lines(
    b'192.0.2.%d - - [10/Oct/2026:13:55:36 -0700] "GET /%d HTTP/1.1" 200 5' % (n % 3, n % 2)
    for n in range(5)
)

# Each has a job, its inputs and its parameters.
TABLES = {
    "matrix-multiply": ("matrix-multiply", [POINTS, b"1 2 3\n4 5.5 6\n"], {}),
    "similarity-score": ("similarity-score", [POINTS], {}),
    "k-means": ("k-means", [POINTS], {"k": 2}),
    "pca": ("pca", [POINTS], {}),
    "black-scholes": ("black-scholes", [OPTIONS], {}),
    "pagerank": ("pagerank", [EDGES], {"rounds": 2}),
    "components": ("components", [EDGES], {}),
    "triangles": ("triangles", [EDGES], {}),
    "shortest-paths": ("shortest-paths", [EDGES], {}),
    "list-ranking": ("list-ranking", [EDGES], {}),
    "spmv": ("spmv", [b"0 1 2.5\n1 2 -1\n2 0 4\n", b"3\n0.5\n7\n"], {}),
}
TEXTS = {
    "page-view-count": ("page-view-count", [LOG], {}),
    "page-view-rank": ("page-view-rank", [LOG], {}),
    "join": ("join", [b"a\t1\nb\t2\na\t3\n", b"a\tx\nb\ty\na\tz\n"], {}),
    "near-duplicates": ("near-duplicates", [b"b\tx y z\nc\tp q r\na\tx y z\n"], {}),
}
USES = TABLES | TEXTS | {"matrix-market": ("spmv", [MATRIX], {})}


def titled(text, separator=b" "):
    columns = len(text.splitlines()[0].split())
    names = separator.join(b"x%d" % n for n in range(columns))
    return b"Survey of 2026\n\n" + names + b"\n" + text.replace(b" ", separator)


TEXT_FORMS = {
    "bom": lambda text: BOM + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "utf-16": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda text: text[:-1],
    "empty lines": lambda text: text.replace(b"\n", b"\n\n"),
}
TABLE_FORMS = {
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "commas": lambda text: text.replace(b" ", b","),
    "commas and blanks": lambda text: text.replace(b" ", b", "),
    "semicolons": lambda text: text.replace(b" ", b";"),
    "aligned": lambda text: re.sub(rb"\S+", lambda found: found[0].center(9), text),
    "quotes": lambda text: re.sub(rb"\S+", rb'"\g<0>"', text).replace(b" ", b","),
    "comments": lambda text: b"# 1 2\n%\n" + text.replace(b"\n", b"\n% 3\n#4 5\n"),
    "long preamble": lambda text: b"# A line of a licence.\n" * 5000 + text,
    "title and header": titled,
    "spreadsheet": lambda text: BOM + titled(text, b",").replace(b"\n", b"\r\n"),
}
MATRIX_FORMS = {
    "upper case": bytes.upper,
    "lower case": bytes.lower,
    "tabs": TABLE_FORMS["tabs"],
    "comments": lambda text: text.replace(b"\n", b"\n%\n% 9 9 9\n\n", 1),
    "long preamble": lambda text: text.replace(b"\n", b"\n" + b"% A line of notes.\n" * 5000, 1),
    "indented": lambda text: text.replace(b"\n", b" \n  "),
    "exponents": lambda text: text.replace(b"1.5", b"+.15E+01"),
}


def assert_as_clean(run, use, inputs, **options):
    job, clean, defines = USES[use]
    expected = run(job, *clean, defines=defines)
    result = run(job, *inputs, defines=defines, **options)
    assert expected.text
    if use in TEXTS:
        assert result.text == expected.text
    else:
        assert_close(numbers(result), numbers(expected), 1e-6)


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("use", USES)
def test_forms_of_text(run, use, form):
    assert_as_clean(run, use, map(TEXT_FORMS[form], USES[use][1]))


@pytest.mark.parametrize("form", TABLE_FORMS)
@pytest.mark.parametrize("use", TABLES)
def test_forms_of_tables(run, use, form):
    assert_as_clean(run, use, map(TABLE_FORMS[form], USES[use][1]))


@pytest.mark.parametrize("form", MATRIX_FORMS)
def test_forms_of_matrix_market(run, form):
    assert_as_clean(run, "matrix-market", [MATRIX_FORMS[form](MATRIX)])


def test_spellings_of_numbers(run):
    result = run("matrix-multiply", b"+1\n-.5\n2.\n1e3\n1.5E-2\n007\n-0\n", b"1\n")
    assert numbers(result).ravel().tolist() == [1, -0.5, 2, 1000, 0.015, 7, 0]


@pytest.mark.parametrize("use", USES)
def test_splits_smaller_than_a_line(run, use):
    inputs = map(titled, USES[use][1]) if use in TABLES else USES[use][1]
    assert_as_clean(run, use, inputs, split_size=3)


def in_pieces(folder, *texts):
    folder.mkdir()
    for index, text in enumerate(texts):
        (folder / f"part-{index}").write_bytes(text)
    return folder


@pytest.mark.parametrize("listed", [False, True], ids=["folder", "list"])
@pytest.mark.parametrize("use", TABLES | TEXTS)
def test_an_input_of_several_files(run, tmp_path, use, listed):
    inputs = []
    for index, text in enumerate(USES[use][1]):
        folder = in_pieces(tmp_path / f"input-{index}", b"", *text.split(b"\n", 1), b"")
        inputs.append(",".join(map(str, sorted(folder.iterdir()))) if listed else folder)
    assert_as_clean(run, use, inputs)


@pytest.mark.parametrize("use", ["pca", "components"])
def test_each_file_may_have_a_header(run, tmp_path, use):
    pieces = map(titled, USES[use][1][0].split(b"\n", 1))
    assert_as_clean(run, use, [in_pieces(tmp_path / "input", *pieces)])


TOPS = [b"", b"x,y\n", b"2026 sales, by region and month\nx,y\n", b"For May\n\nx,y\n"]


@pytest.mark.parametrize("first", [*TOPS[1:], b"# A note.\n" * 9 + TOPS[1]])
@pytest.mark.parametrize("later", TOPS)
def test_one_files_header_takes_no_row_from_another(run, tmp_path, first, later):
    rows = [b"%d,%d\n" % (n, n + 1) for n in range(30)]
    folder = in_pieces(tmp_path / "input", first + rows[0], later + b"".join(rows[1:]))
    assert numbers(run("components", folder)).tolist() == [[n, 0] for n in range(31)]
    result = run("k-means", folder, defines={"k": 1})
    assert numbers(result).tolist() == [[0, 30, 14.5, 15.5]]
    tops = re.findall(rb"(?m)^[^#\n]", first + later)
    assert result.counters["Titles and headers"] == len(tops)


@pytest.mark.parametrize("row", [b"1,NA", b"NA,1", b"NA,NA", b"1", b"1,2,3", b"1|2", b"Y,x"])
def test_a_bad_row_at_the_top_of_a_later_file_is_named(run, tmp_path, row):
    folder = in_pieces(tmp_path / "input", TOPS[2] + b"1,2\n", row + b"\n3,4\n")
    assert place(refusal(run, "pca", folder)) == ("part-1", 1)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (b"1 2\n", BOM + b"from,to\n2,3\n"),
        (b"x,y\n1,2\n", b"# The second batch\nX,Y\n2,3\n"),
        (b"NA,EU\n1,2\n", b"2,3\n"),
        (b"1,2,66\n", b"2,3,A7\n"),
    ],
)
def test_files_of_one_graph_may_differ(run, tmp_path, first, later):
    result = run("components", in_pieces(tmp_path / "input", first, later))
    assert numbers(result).tolist() == [[1, 1], [2, 1], [3, 1]]


def test_members_of_one_name_are_different_files(run):
    joined = tar({"e": b"Links of the first day\nfrom to\n1 2\n"}) + tar({"e": b"2 3\n1 x\n"})
    assert "(line 2)" in refusal(run, "components", joined)
    assert len(numbers(run("components", joined.replace(b"1 x", b"3 4")))) == 4


@pytest.mark.parametrize("first", [b"A graph of ours\n", b"1 2 1.5\n", MATRIX])
def test_a_matrix_market_file_after_another_is_refused(run, tmp_path, first):
    message = refusal(run, "pagerank", in_pieces(tmp_path / "input", first, MATRIX))
    assert place(message) == ("part-1", 1)


def test_a_decimal_comma_beside_text_is_refused(run):
    roads = b"from;to;km;road\n0;1;2,9;A1\n"
    assert "decimal commas" in refusal(run, "shortest-paths", roads)
    assert numbers(run("components", roads)).tolist() == [[0, 0], [1, 0]]
    for edge in b"0;1;2.5;A1, north\n", b"0,1,2.5,1st Street\n":
        assert numbers(run("shortest-paths", edge)).tolist() == [[0, 0], [1, 2.5]]


@pytest.mark.parametrize("fault", ["short", "long", "word"])
@pytest.mark.parametrize("use", TABLES)
def test_every_reader_names_a_bad_row(run, use, fault):
    job, (text, *others), defines = USES[use]
    row = text.splitlines()[0].split()
    bad = {"short": row[:-1], "long": [*row, b"1", b"1"], "word": [b"n/a", *row[1:]]}[fault]
    given = b"# A note\n\n" + text + b" ".join(bad) + b"\n"
    message = refusal(run, job, given, *others, defines=defines)
    assert place(message) == ("in-0", text.count(b"\n") + 3)


@pytest.mark.parametrize(
    "row",
    [b"1,", b",1", b"1,,2", b'1,""', b"1 nan", b"inf 1", b"1 1e999", b"1 2x", b"1 -", b"1.2.3 4"]
    + [b"1,5;2", b"1,5 2", b"1,5\t2,5", b'"1,5","2"', b'"1 2'],
)
def test_a_bad_field_is_named(run, row):
    message = refusal(run, "similarity-score", b"1 2\n3 4\n%s\n5 6\n" % row)
    assert place(message) == ("in-0", 3)


@pytest.mark.parametrize("row", [b"1 nan", b"1 2x", b",1", b"1,5;2,5", b"$1 $2", b"1% 2%"])
def test_a_bad_first_row_is_not_taken_for_a_header(run, row):
    assert place(refusal(run, "similarity-score", row + b"\n1 2\n3 4\n")) == ("in-0", 1)


@pytest.mark.parametrize("form", ["bom", "crlf", "cr", "utf-16"])
def test_lines_are_counted_across_splits(run, form):
    text = TEXT_FORMS[form](b"1 2\n" * 2000 + b"3\n" + b"1 2\n" * 9)
    assert place(refusal(run, "pca", text, split_size=999)) == ("in-0", 2001)


def test_a_later_file_of_another_width_is_named(run, tmp_path):
    folder = in_pieces(tmp_path / "input", POINTS, b"\n1 2 3\n4 5 6\n")
    assert place(refusal(run, "pca", folder)) == ("part-1", 2)


@pytest.mark.parametrize(
    ("job", "inputs", "blamed"),
    [
        ("matrix-multiply", [POINTS, b"1 2\n3\n"], ("in-1", 2)),
        ("black-scholes", [b"42 40 0.5 0.1\n"], ("in-0", 1)),
        ("black-scholes", [OPTIONS + b"-42 40 0.5 0.1 0.2\n"], ("in-0", 4)),
        ("black-scholes", [OPTIONS + b"42 40 -1 0.1 0.2\n"], ("in-0", 4)),
        ("k-means", [POINTS * 2 + b"1e39 0\n"], ("in-0", 13)),
        ("near-duplicates", [b"a\tx y z\nno tab in this line\n"], ("in-0", 2)),
        ("spmv", [b"0 1\n", b"1 2\n3 4\n"], ("in-1", 1)),
        ("spmv", [b"0 1\n1 2\n", b"1\n2\n"], ("in-0", 2)),
        ("spmv", [b"0 1 1\n1 0 nan\n"], ("in-0", 2)),
        ("list-ranking", [b"0 1\n1 -2\n"], ("in-0", 2)),
        ("list-ranking", [b"0 1\n-1 0\n"], ("in-0", 2)),
    ],
)
def test_a_row_that_the_application_cannot_use_is_named(run, job, inputs, blamed):
    assert place(refusal(run, job, *inputs)) == blamed


@pytest.mark.parametrize(
    ("job", "inputs"),
    [
        ("matrix-multiply", [POINTS, b"1 2\n"]),
        ("matrix-multiply", [POINTS, POINTS]),
        ("matrix-multiply", [POINTS, b""]),
        ("spmv", [MATRIX, b"1\n2\n3\n"]),
        ("spmv", [MATRIX, b"1\n2\n3\n4\n5\n"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_of_the_wrong_shape_is_named(run, job, inputs):
    assert re.search("/in-[01]", refusal(run, job, *inputs))


@pytest.mark.parametrize(
    ("job", "rows", "columns", "cause"),
    [
        ("k-means", 0, 2, "too few"),
        ("k-means", 7, 2, "too few"),
        ("k-means", 8, 2001, "2001 columns"),
        ("pca", 0, 2, "two rows"),
        ("pca", 1, 2, "two rows"),
        ("pca", 2, 2001, "2001 columns"),
    ],
)
def test_a_table_too_short_or_too_wide_is_refused(run, job, rows, columns, cause):
    assert cause in refusal(run, job, table([range(columns)] * rows))


@pytest.mark.parametrize("end", [b"\0" * 4, b"\0\0\0\0\0\0\xc0\x7f"], ids=["cut short", "nan"])
def test_a_bad_binary_point_is_named(run, end):
    message = refusal(run, "k-means", bytes(16) + end, defines={"floats": 2, "k": 1})
    assert "/in-0" in message


@pytest.mark.parametrize("node", [-1, 2**63, 2**64 + 1, 1.5])
@pytest.mark.parametrize("job", ["pagerank", "components", "spmv"])
def test_a_bad_node_is_named(run, job, node):
    assert place(refusal(run, job, table([(0, 1), (1, node), (1, 2)]))) == ("in-0", 2)
    assert place(refusal(run, job, table([(node, 1), (1, 2)]))) == ("in-0", 1)


@pytest.mark.parametrize("entry", [(0, 1), (1, 0), (4, 1), (1, 4), (1, -1), (1,)], ids=str)
@pytest.mark.parametrize("job", ["pagerank", "components", "list-ranking", "spmv"])
def test_an_entry_outside_the_matrix_is_named(run, job, entry):
    assert place(refusal(run, job, matrix_market(3, [(2, 3), entry]))) == ("in-0", 4)


@pytest.mark.parametrize("stated", [0, 1, 3])
@pytest.mark.parametrize("job", ["pagerank", "components", "list-ranking", "spmv"])
def test_a_wrong_number_of_entries_is_named(run, job, stated):
    text = matrix_market(3, [(1, 2), (2, 3)]).replace(b"3 3 2", b"3 3 %d" % stated)
    assert place(refusal(run, job, text))[0] == "in-0"


@pytest.mark.parametrize(
    ("good", "bad", "line"),
    [
        (b"coordinate", b"array", 1),
        (b"real", b"complex", 1),
        (b"symmetric", b"hermitian", 1),
        (b"4 4 3", b"4 4", 2),
        (b"4 4 3", b"-4 -4 3", 2),
        (b"4 4 3", b"4 5 3", 2),
        (b"3 3 -2", b"3 3", 4),
    ],
)
def test_a_bad_matrix_market_line_is_named(run, good, bad, line):
    assert place(refusal(run, "spmv", MATRIX.replace(good, bad))) == ("in-0", line)


@pytest.mark.parametrize(
    ("job", "name", "values"),
    [
        ("page-view-rank", "top", ["ten", -1]),
        ("join", "by", ["", "ab"]),
        ("near-duplicates", "threshold", ["high", "nan", -0.1, 80]),
        ("k-means", "k", ["many", 0, -1, 1.5]),
        ("k-means", "rounds", ["many", -1]),
        ("k-means", "floats", ["two", -1, 2001]),
        ("pagerank", "rounds", ["many", -1]),
        ("pagerank", "damping", ["0,85", "nan", -0.1, 85]),
        ("monte-carlo", "rows", ["many", -1]),
        ("monte-carlo", "spot", ["high", -1]),
        ("monte-carlo", "years", [-1]),
        ("monte-carlo", "volatility", ["20%", -0.2]),
    ],
)
def test_a_bad_parameter_is_named(run, job, name, values):
    _, inputs, defines = USES.get(job, (job, [], {"rows": 10}))
    for value in values:
        message = refusal(run, job, *inputs, defines=defines | {name: value})
        assert re.search(rf"\b{name}\b", message), (value, message)


@pytest.mark.parametrize(
    ("job", "count"),
    [("join", 1), ("join", 3), ("matrix-multiply", 1), ("matrix-multiply", 3), ("spmv", 3)],
)
def test_a_wrong_number_of_inputs_is_refused(run, job, count):
    assert re.search("input|takes", refusal(run, job, *[USES[job][1][0]] * count))


@pytest.mark.parametrize(
    ("table", "line"),
    [(b"v\nNA\n1\n", 2), (b"x,y\n1,NA\nNA,NA\n3,4\n", 2)]
    + [(b"a,b\nabout 1,5\n1,2\n3,4\n", 2), (b"1,2\n#N/A,3\n4,5\n", 2), (b"1\t2\n3\t\t4\n", 2)],
)
def test_a_damaged_row_is_not_passed_over(run, table, line):
    assert f"(line {line})" in refusal(run, "similarity-score", table)


def test_visitors_with_names_follow_a_virtual_host(run):
    rest = b' - - [10/Oct/2026:13:55:37 +0000] "GET /a HTTP/1.1" 200 1\n'
    log = b"example.com a.example.net" + rest + b"example.com b.example.net" + rest
    assert run("page-view-count", log).text == b"/a\t2\n"


def test_a_banner_with_one_percent_sign(run):
    matrix = b"%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n"
    assert run("components", matrix).text == b"1\t1\n2\t1\n3\t3\n"


def test_join_finds_the_separator_of_a_csv_file(run):
    assert run("join", b"a,1\n", b"a;2\n").text == b"a\t1\t2\n"
    assert "-D by=," in refusal(run, "join", b"a\t1\nb,2\n", b"a\t2\n")
    assert run("join", b"a,1\n", b"a,1\tx\n", defines={"by": "\\t"}).text == b"a,1\t\tx\n"
