"""The applications that read graphs, against plain Python and SciPy."""

import math
import os
import random

import numpy as np
import pytest
from app_reference import (
    SETTINGS,
    assert_by_node,
    components,
    defining,
    matrix_market,
    nodes_of,
    pagerank,
    place,
    refusal,
    table,
)
from reference import assert_same
from scipy import io, sparse
from scipy.sparse import csgraph

LARGEST = 2**63 - 1
GRAPHS = {
    "one edge": [(7, 3)],
    "one loop": [(0, 0)],
    "loops": [(1, 1), (1, 2), (2, 2), (5, 5)],
    "repeats": [(0, 1), (0, 1), (0, 1), (0, 2), (2, 0), (1, 0)],
    "ring": [(n, (n + 1) % 9) for n in range(9)],
    "star inwards": [(n, 3000) for n in range(3000)],
    "star outwards": [(1500, n) for n in range(3000)],
    "huge numbers": [(LARGEST, 2**32), (LARGEST - 1, 0), (2**53 + 1, 2**53), (2**31, LARGEST)],
}
every_graph = pytest.mark.parametrize("edges", GRAPHS.values(), ids=GRAPHS)
every_matrix = pytest.mark.parametrize("name", ["karate.mtx", "west0067.mtx", "cryg2500.mtx"])


def random_edges(seed, limit, nodes=600, edges=500):
    """Sparse enough to have many components, and nodes with no links in or out."""
    chance = random.Random(seed)
    names = chance.sample(range(limit), nodes)
    return [tuple(chance.choices(names, k=2)) for _ in range(edges)]


def read_graph(path):
    matrix = io.mmread(path)
    edges = np.column_stack([matrix.row, matrix.col]) + 1
    return range(1, matrix.shape[0] + 1), edges.tolist()


@pytest.mark.parametrize("job", ["pagerank", "components", "list-ranking", "spmv"])
@pytest.mark.parametrize("text", [b"", b"# Nodes: 0 Edges: 0\n", matrix_market(0, [])])
def test_a_graph_with_no_nodes(run, job, text):
    assert run(job, text).text == b""


@every_graph
def test_pagerank_of_shapes(run, edges):
    assert_by_node(run("pagerank", table(edges)), pagerank(nodes_of(edges), edges))


@SETTINGS
@pytest.mark.parametrize("limit", [600, LARGEST])
def test_pagerank_of_a_random_graph(run, options, limit):
    edges = random_edges(1, limit, edges=1200)
    result = run("pagerank", table(edges), **defining(options, rounds=5))
    assert_by_node(result, pagerank(nodes_of(edges), edges, rounds=5))


@pytest.mark.parametrize(("rounds", "damping"), [(0, 0.85), (1, 0.85), (2, 0), (3, 1), (50, 0.5)])
def test_pagerank_takes_rounds_and_damping(run, rounds, damping):
    edges = random_edges(2, 50, nodes=30, edges=50)
    result = run("pagerank", table(edges), defines={"rounds": rounds, "damping": damping})
    assert_by_node(result, pagerank(nodes_of(edges), edges, rounds, damping))


@every_graph
def test_components_of_shapes(run, edges):
    assert_same(run("components", table(edges)).text, components(nodes_of(edges), edges))


@SETTINGS
@pytest.mark.parametrize("limit", [600, LARGEST])
@pytest.mark.parametrize("count", [300, 900])
def test_components_of_a_random_graph(run, options, limit, count):
    edges = random_edges(3, limit, edges=count)
    result = run("components", table(edges), **options)
    assert_same(result.text, components(nodes_of(edges), edges))


@pytest.mark.parametrize("edges", [[], [(2, 5), (5, 3), (7, 7)]])
def test_a_matrix_has_nodes_that_no_entry_names(run, edges):
    text, nodes = matrix_market(9, edges), range(1, 10)
    assert_by_node(run("pagerank", text), pagerank(nodes, edges))
    assert run("components", text).text == components(nodes, edges)


def test_only_spmv_uses_weights(run):
    edges = [(0, 1), (0, 2), (2, 1), (3, 4)]
    text = b"0 1 9.5\n0 2 0\n2 1 -1\n3 4 0\n"
    assert_by_node(run("pagerank", text), pagerank(range(5), edges))
    assert run("components", text).text == components(range(5), edges)


def test_a_symmetric_matrix_has_its_diagonal_once(run):
    text = matrix_market(3, [(1, 1), (2, 1), (3, 2)], "pattern symmetric")
    edges = [(1, 1), (2, 1), (1, 2), (3, 2), (2, 3)]
    assert_by_node(run("pagerank", text), pagerank([1, 2, 3], edges))


@every_matrix
def test_pagerank_and_components_of_real_matrices(run, data, name):
    path = data / "matrices" / name
    assert_by_node(run("pagerank", path), pagerank(*read_graph(path)))
    assert_same(run("components", path).text, components(*read_graph(path)))


@SETTINGS
@pytest.mark.parametrize("limit", [1000, LARGEST])
def test_list_ranking_of_many_lists(run, options, limit):
    chance = random.Random(4)
    names = chance.sample(range(limit), 1000)
    links, distances = [], []
    for size in [1, 2, 3, 4, 5, 16, 17, 33, 250] * 3:
        chain = [names.pop() for _ in range(size)]
        links += zip(chain[1:], chain, strict=False)
        endings = [[(chain[0], -1)], [(chain[0], chain[0])]] + [[]] * (size > 1)
        links += chance.choice(endings)
        distances += zip(chain, range(size), strict=True)
    chance.shuffle(links)
    assert_same(run("list-ranking", table(links), **options).text, table(sorted(distances), "\t"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"5 -1\n", [(5, 0)]),
        (b"0 0\n", [(0, 0)]),
        (b"1 0\n", [(0, 0), (1, 1)]),
        (b"0 %d\n%d -1\n" % (LARGEST, LARGEST), [(0, 1), (LARGEST, 0)]),
        (matrix_market(4, [(3, 1), (1, 4)]), [(1, 1), (2, 0), (3, 2), (4, 0)]),
    ],
)
def test_list_ranking_of_short_lists(run, text, expected):
    assert run("list-ranking", text).text == table(expected, "\t")


@pytest.mark.parametrize("size", [2, 3, 4, 64, 1001])
def test_list_ranking_names_a_line_of_a_cycle(run, size):
    ring = [(10 + n, 10 + (n + 1) % size) for n in range(size)]
    text = table([(0, 1), (1, -1), *ring, (5000, 5001)])
    message = refusal(run, "list-ranking", text)
    assert "cycle" in message
    assert place(message) in [("in-0", 3 + n) for n in range(size)]


@pytest.mark.parametrize("second", [3, -1, 1])
def test_list_ranking_names_a_node_with_two_successors(run, second):
    message = refusal(run, "list-ranking", table([(0, 1), (1, 2), (7, 8), (1, second), (8, 9)]))
    assert place(message) in [("in-0", 2), ("in-0", 4)]


def path_of(order, size):
    nodes = np.arange(size)
    return {
        "ascending": nodes,
        "descending": nodes[::-1],
        "zigzag": np.where(nodes % 2, size - 1 - nodes // 2, nodes // 2),
        "random": np.random.default_rng(5).permutation(size),
    }[order]


def check_path(run, job, path):
    size = len(path)
    values = size - 1 - np.argsort(path) if job == "list-ranking" else np.zeros(size, int)
    result = run(job, b"".join(b"%d %d\n" % link for link in zip(path, path[1:], strict=False)))
    assert_same(result.text, b"".join(b"%d\t%d\n" % row for row in enumerate(values)))
    assert result.counters["Steps"] <= 3 * math.log2(size) + 10


@pytest.mark.parametrize("job", ["components", "list-ranking"])
@pytest.mark.parametrize("order", ["ascending", "descending", "zigzag", "random"])
def test_a_long_path_takes_logarithmic_steps(run, job, order):
    check_path(run, job, path_of(order, 100_003))


@pytest.mark.skipif(not os.environ.get("WARPMILL_TEST_HUGE"), reason="set WARPMILL_TEST_HUGE=1")
@pytest.mark.parametrize("job", ["components", "list-ranking"])
def test_a_path_of_ten_million_nodes(run, job):
    check_path(run, job, path_of("random", 10_000_000))


@SETTINGS
def test_spmv_of_an_edge_list(run, options):
    chance = random.Random(6)
    entries = [(n % 200, chance.randrange(200), chance.uniform(-9, 9)) for n in range(1500)]
    chance.shuffle(entries)
    vector = [chance.uniform(-9, 9) for _ in range(200)]
    product = dict.fromkeys(range(200), 0)
    for row, column, weight in entries:
        product[row] += weight * vector[column]
    assert_by_node(run("spmv", table(entries), table(zip(vector)), **options), product)


def test_spmv_without_weights_or_a_vector_counts_links(run):
    text = table([(LARGEST, 4), (4, 4), (LARGEST, 4), (LARGEST, LARGEST)])
    assert_by_node(run("spmv", text), {4: 1, LARGEST: 3})


def test_spmv_gives_zero_to_a_node_with_no_links_out(run):
    assert_by_node(run("spmv", b"0 2 1.5\n", b"1\n10\n100\n"), {0: 150, 2: 0})


def check_spmv(run, path):
    matrix = io.mmread(path)
    vector = np.random.default_rng(7).normal(size=matrix.shape[1])
    assert_by_node(run("spmv", path, table(vector[:, None])), dict(enumerate(matrix @ vector, 1)))
    assert_by_node(run("spmv", path), dict(enumerate(matrix @ np.ones_like(vector), 1)))


@every_matrix
def test_spmv_of_real_matrices(run, data, name):
    check_spmv(run, data / "matrices" / name)


@pytest.mark.parametrize(
    "text",
    [
        matrix_market(5, [(2, 1, 1.5), (2, 1, 2), (1, 4, -3e-2), (4, 4, 0)], "real general"),
        matrix_market(5, [(2, 1, 1.5), (3, 3, 7), (4, 2, -2)], "real symmetric"),
        matrix_market(5, [(2, 1, 3), (4, 2, -2)], "integer skew-symmetric"),
        matrix_market(5, [(2, 1), (3, 3), (4, 2)], "pattern symmetric"),
        matrix_market(2, [(1, 5, 2), (2, 1, 3)], "integer general", columns=5),
        matrix_market(5, [(5, 1, 2), (1, 2, 3)], "integer general", columns=2),
        matrix_market(3, [], "real general"),
    ],
    ids=["general", "symmetric", "skew", "pattern", "wide", "tall", "no entries"],
)
def test_spmv_of_each_kind_of_matrix(run, tmp_path, text):
    (tmp_path / "matrix.mtx").write_bytes(text)
    check_spmv(run, tmp_path / "matrix.mtx")


@pytest.mark.parametrize(
    "text",
    [
        b"1 2 1 1289241911\n2 3 -1 1289241941\n",
        b"source,target,rating,time\n1,2,4,2026-01-31 10:00\n2,3,1,2026-02-01 11:00\n",
        b"from\tto\tkind\n1\t2\tgood friend\n2\t3\tfoe\n",
    ],
)
def test_an_edge_list_with_further_columns(run, text):
    assert run("components", text).text == b"1\t1\n2\t1\n3\t1\n"
    assert "the columns that the first edge has" in refusal(run, "components", text + b"4 5\n")


def test_spmv_takes_no_text_for_a_weight(run):
    assert "weight" in refusal(run, "spmv", b"0 1 friend\n")


def matrix_of(nodes, edges):
    """With the least weight of an edge that is repeated."""
    index = {node: number for number, node in enumerate(nodes)}
    least = {}
    for source, target, weight in edges:
        ends = index[source], index[target]
        least[ends] = min(weight, least.get(ends, weight))
    ends = tuple(zip(*least, strict=True))
    return sparse.csr_matrix((list(least.values()), ends), shape=(len(nodes), len(nodes)))


def triangles(nodes, edges):
    both_ways = [(a, b, int(a != b)) for edge in edges for a, b in (edge, edge[::-1])]
    matrix = matrix_of(nodes, both_ways)
    return list(zip(nodes, (matrix @ matrix).multiply(matrix).sum(axis=1).A1 // 2, strict=True))


def distances(nodes, edges, source):
    found = csgraph.johnson(matrix_of(nodes, edges), indices=list(nodes).index(source))
    return {node: each for node, each in zip(nodes, found, strict=True) if math.isfinite(each)}


@every_graph
def test_triangles_and_distances_of_shapes(run, edges):
    nodes, source = nodes_of(edges), edges[0][0]
    assert_same(run("triangles", table(edges)).text, table(triangles(nodes, edges), "\t"))
    result = run("shortest-paths", table(edges), defines={"source": source})
    assert_by_node(result, distances(nodes, [(*edge, 1) for edge in edges], source))


@SETTINGS
def test_triangles_of_a_random_graph(run, options):
    edges = random_edges(5, LARGEST, nodes=150, edges=2000)
    expected = triangles(nodes_of(edges), edges)
    result = run("triangles", table(edges), **options)
    assert_same(result.text, table(expected, "\t"))
    assert result.counters["Triangles"] == sum(count for _, count in expected) / 3 > 1000
    most = sorted(expected, key=lambda pair: -pair[1])[:40]
    assert_same(run("triangles", table(edges), **defining(options, top=40)).text, table(most, "\t"))


@SETTINGS
def test_distances_with_some_negative_weights(run, options):
    chance = random.Random(2)
    # A weight that is a difference of heights, and some more, closes no negative cycle.
    edges = [
        (a, b, b % 7 - a % 7 + chance.random()) for a, b in random_edges(3, 5000, 300, edges=900)
    ]
    source = edges[0][0]
    result = run("shortest-paths", table(edges), **defining(options, source=source))
    assert_by_node(result, expected := distances(nodes_of(edges), edges, source))
    assert len(expected) > 200 and min(expected.values()) < 0


@every_matrix
def test_triangles_of_real_matrices(run, data, name):
    path = data / "matrices" / name
    assert_same(run("triangles", path).text, table(triangles(*read_graph(path)), "\t"))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (b"0 1 1\n1 2 -3\n2 1 2\n", "a cycle of negative weight"),
        (b"0 0 -1\n", "a cycle of negative weight"),
        (b"1 2\n", "has no node 0; name one with -D source"),
        (b"0 1 far\n", "expected a number for each edge's weight"),
    ],
)
def test_distances_that_do_not_exist(run, text, phrase):
    assert phrase in refusal(run, "shortest-paths", text)
