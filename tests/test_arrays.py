"""Arrays, their files and their kernels, through the library."""

import ctypes
import io
import re
import subprocess

import numpy as np
import pytest
from arrays import TYPES, Queue
from library import AS_PAIRS, JOBS, Engine, Failure
from ranks import Ranks

KERNELS = JOBS / "arrays" / "kernels.c"


@pytest.fixture
def queue(engine):
    with Queue(engine, room="64K", tier=1) as opened:
        yield opened
    engine.destroy_data()


def numbers(*shape, dtype=np.int32):
    return (np.arange(np.prod(shape, dtype=int)) % 101).astype(dtype).reshape(shape)


# ---- Arrays and files ----


@pytest.mark.parametrize("dtype", TYPES[1:], ids=str)
@pytest.mark.parametrize(
    "shape", [(9001,), (130, 77), (11, 30, 41), (0,), (3, 0), (1, 1, 1)], ids=str
)
def test_files_go_in_and_out(queue, tmp_path, dtype, shape):
    np.save(tmp_path / "in.npy", values := numbers(*shape, dtype=dtype))
    array = queue.load(tmp_path / "in.npy", distribution="tiles")
    array.save(tmp_path / "out.npy"), array.save(tmp_path / "raw")
    assert np.load(tmp_path / "out.npy").dtype == dtype
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), values, strict=True)
    assert (tmp_path / "raw").read_bytes() == values.tobytes()
    np.testing.assert_array_equal(queue.load_raw(tmp_path / "raw", dtype, shape).get(), values)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    ("stored", "wanted"),
    [(">f8", None), (">i2", "f4"), ("<f8", "f4"), ("<u8", "i1"), ("<i8", "f8"), ("?", None)],
)
def test_files_as_numpy_may_write_them(queue, tmp_path, version, stored, wanted):
    values = (numbers(23, 7, 31) - 9 * ("i" in stored)).astype(stored)
    for turned in values, values.T, values[0].T, values[0, 0, 5]:
        with open(tmp_path / "in.npy", "wb") as file:
            np.lib.format.write_array(file, np.asarray(turned), version)
        found = queue.load(tmp_path / "in.npy", wanted).get()
        np.testing.assert_array_equal(found, np.atleast_1d(turned))


def as_npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


@pytest.mark.parametrize(
    ("stored", "phrase"),
    [
        (b"", "is not a .npy file"),
        (b"1,2\n3,4\n", "is not a .npy file"),
        (b"PK\3\4", "unzip it"),
        (as_npy(np.ones(9))[:50], "header is damaged or cut short"),
        (
            as_npy(np.ones(9, int))[:-1],
            r"71 bytes of elements, but the shape \(9\) of int64 needs 72",
        ),
        (as_npy(np.ones(9, int)) + b"x", "73 bytes of elements"),
        (as_npy(np.ones((1, 1, 1, 1))), "over 3 dimensions"),
        (as_npy(np.ones(2, complex)), "holds <c16; convert it"),
        (as_npy(np.ones(2, "i4,i4")), "holds records"),
        (as_npy(np.ones(2)), "holds floats"),
        (as_npy(np.array([[1, 2], [3, 2**31]])), r"element \[1, 1\] does not fit int32"),
        (as_npy(np.array([-(2**31), -(2**31) - 1])), r"element \[1\] does not fit int32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(queue, tmp_path, stored, phrase):
    (tmp_path / "bad.npy").write_bytes(stored)
    with pytest.raises(Failure, match=f"EINPUT: .*bad.npy.*{phrase}"):
        queue.load(tmp_path / "bad.npy", np.int32)


def test_a_raw_file_settles_its_rows(queue, tmp_path):
    (tmp_path / "raw").write_bytes(numbers(50, 6).tobytes())
    assert queue.load_raw(tmp_path / "raw", np.int32, (-1, 6)).shape == (50, 6)
    with pytest.raises(Failure, match="1200 bytes of elements, but the shape"):
        queue.load_raw(tmp_path / "raw", np.int32, (-1, 7))


@pytest.mark.needs("age", "age-keygen")
def test_an_encrypted_file_is_read(backend, tmp_path):
    key, values = tmp_path / "key", numbers(300, 300)
    subprocess.run(["age-keygen", "-o", key], check=True, capture_output=True)
    subprocess.run(
        ["age", "-e", "-i", key, "-o", tmp_path / "a.npy.age"], input=as_npy(values), check=True
    )
    engine = Engine(backend=backend)
    with Queue(engine, room="64K", tier=2, identity=key) as queue:
        np.testing.assert_array_equal(queue.load(tmp_path / "a.npy.age").get(), values)
    engine.close()


def test_rows_are_put_and_got(queue):
    array, expected = queue.zeros((900, 50), np.int32, "columns"), np.zeros((900, 50))
    array.put(numbers(300, 50), 450)
    expected[450:750] = numbers(300, 50)
    np.testing.assert_array_equal(array.get(400, 500), expected[400:])
    with pytest.raises(Failure, match="not whole rows of this array, which has 900 of 200 bytes"):
        array.get(899, 2)


@pytest.mark.parametrize(
    ("shape", "distribution", "phrase"),
    [
        ((-1, 2), "", r"shape \(-1, 2\)"),
        ((2**30, 2**30), "", "up to 1 PiB"),
        ((), "", "1 to 3 dimensions"),
        ((5,), "rows diagonal", 'sense of "diagonal"'),
        ((5,), "cyclic=0", 'sense of "cyclic=0"'),
        ((5, 5), "rows cyclic=2x2", "give cyclic one size"),
        ((5,), "worker=1", "no worker 1"),
        ((2**21,), "cyclic=1", "the limit is 1048576"),
        ((2**20,), "halo=99999", "narrow the halo"),
    ],
)
def test_a_refused_array_leaves_the_queue_usable(queue, shape, distribution, phrase):
    with pytest.raises(Failure, match=phrase):
        queue.zeros(shape, np.int8, distribution)
    assert queue.zeros((2,), np.int8, "ROWS, halo=1").get().tolist() == [0, 0]


@pytest.mark.parametrize("shape", [(5000,), (700, 3), (100, 3, 5)], ids=str)
def test_rows_become_pairs_and_back(queue, shape):
    values = numbers(*shape, dtype=np.int16)
    data = queue.copy_of(values, "columns").to_data()
    row = ctypes.c_int16 * values[0].size
    assert [list(each) for each in data.values(row)] == values.reshape(shape[0], -1).tolist()
    np.testing.assert_array_equal(queue.from_data(data, np.int16).get().ravel(), values.ravel())
    with pytest.raises(Failure, match="no values that are whole elements of int64"):
        queue.from_data(data, np.int64)


def test_arrays_and_jobs_take_turns(queue, run):
    array, out = queue.copy_of(numbers(30_000)), queue.zeros((30_000,), np.int32)
    queue.kernel(KERNELS, "shift")((30_000,), out, array, 1, 0)
    array.destroy()
    assert run("wordcount", b"a a\n").text == b"a\t2\n"
    np.testing.assert_array_equal(out.get(), numbers(30_000))


# ---- Launches ----


def test_a_launch_returns_before_it_has_run(queue):
    state = queue.zeros((1,), np.uint64)
    queue.kernel(KERNELS, "spin")((1,), state, 3 * 10**7)
    pieces = queue.counter("Pieces")
    queue.wait()
    assert (pieces, queue.counter("Pieces")) == (0, 1)


def test_launches_are_ordered_by_what_they_touch(queue):
    shift, expected = queue.kernel(KERNELS, "shift"), numbers(9000)
    a, b = queue.copy_of(expected, "cyclic=500"), queue.zeros((9000,), np.int32)
    for _ in range(40):
        shift((9000,), b, a, 1, 7), shift((9000,), a, b, 1, -2)
        expected = np.r_[-1, -1, np.r_[expected[7:], [-1] * 7][:-2]]
    np.testing.assert_array_equal(a.get(), expected)


def test_gaps_between_writes_keep_what_they_held(queue):
    out, expected = queue.copy_of(numbers(30_000)), numbers(30_000)
    queue.kernel(KERNELS, "shift")((10_000,), out, queue.zeros((10_000,), np.int32), 3, 0)
    expected[::3] = 0
    np.testing.assert_array_equal(out.get(), expected)


def test_threads_may_read_what_no_other_writes(queue):
    array, expected = queue.copy_of(numbers(20_000)), np.r_[0, numbers(20_000), 0]
    for odd in 0, 1:
        queue.kernel(KERNELS, "red_black")((10_000,), array, odd)
        expected[1 + odd : -1 : 2] = expected[odd:-2:2] + expected[2 + odd :: 2]
    queue.kernel(KERNELS, "shift")((9000,), array, array, 1, 9000)
    expected[1:9001] = expected[9001:18001]
    np.testing.assert_array_equal(array.get(), expected[1:-1])


def test_a_flat_index_takes_a_scalar(queue):
    out = queue.zeros((200 * 150,), np.int32)
    queue.kernel(KERNELS, "flat")((200, 150), out, 150)
    np.testing.assert_array_equal(out.get(), (1000 * np.c_[:200] + np.r_[:150]).ravel())


@pytest.mark.parametrize("grid", [(26_000_003,), (4099, 4101), (3_000_001, 9), (67, 701, 389)])
def test_each_thread_of_a_large_grid_runs_once(engine, grid):
    with Queue(engine) as queue:
        counts = queue.zeros(tuple(size + 1 for size in grid), np.int8)
        queue.kernel(KERNELS, f"visit_{len(grid)}")(grid, counts)
        assert np.array_equal(counts.get(), np.pad(np.ones(grid, np.int8), (0, 1)))


@pytest.mark.parametrize("last", [1, np.nan])
def test_reductions_start_from_their_identity(queue, last):
    values = np.r_[-99:-5:0.01, -last * 7].astype(np.float32)
    results = [queue.copy_of(np.full(2, 9, dtype)) for dtype in ("f4", "f4", "f8", "i4")]
    queue.kernel(KERNELS, "extremes")(values.shape, queue.copy_of(values), *results)
    expected = (
        [values.min(), np.inf],
        [values.max(), -np.inf],
        [2.0 ** (values < -90).sum().item(), 1],
        [-5, 2**31 - 1],
    )
    np.testing.assert_array_equal([result.get() for result in results], expected)


@pytest.mark.parametrize(
    ("name", "grid", "arguments", "phrase"),
    [
        ("shift", (9,), "a b 0 0", r"two threads may write.*\n.*\n {22}\^"),
        ("shift", (9,), "a a 1 1", "a thread may read here what another writes"),
        ("flat", (3, 3), "a 2", "two threads may write"),
        ("flat", (3, 3), f"a {2**62}", r"an index passes 2\^59"),
        ("shift", (9,), "a b 1", "takes 4 arguments beside its indices, not 3"),
        ("shift", (9, 9), "a b 1 1", "binds 1 dimensions, but the grid has 2"),
        ("shift", (-1,), "a b 1 1", "sizes are from 0"),
        ("shift", (2**31 + 1,), "a b 1 1", "too large for i, which is int32"),
        ("shift", (9,), "a f 1 1", "in takes a 1-dimensional array of int32, not .* float32"),
        ("shift", (9,), "a 1 1 1", "in takes an array"),
        ("shift", (9,), "a b 1.0 1", "step takes an integer, not a float"),
        ("shift", (9,), "a b 1 32768", "32768 does not fit by, which is int16"),
        ("extremes", (9,), "f f f d a", "cannot be another argument too"),
    ],
)
def test_a_launch_is_refused(queue, name, grid, arguments, phrase):
    arrays = {
        n: queue.zeros((9,), t) for n, t in zip("abfd", ("i4", "i4", "f4", "f8"), strict=True)
    }
    with pytest.raises(
        Failure, match=rf"EARGUMENT: .*kernels.c:\d+: in the kernel {name}: .*{phrase}"
    ):
        queue.kernel(KERNELS, name)(grid, *(eval(word, arrays) for word in arguments.split()))


def test_a_piece_beyond_the_budget_is_refused(queue):
    floats = [queue.zeros((size,), "f4") for size in (9, 9, 10**5)]
    others = queue.zeros((1,), "f8"), queue.zeros((1,), "i4")
    with pytest.raises(Failure, match=r"least piece needs 4\d{5} bytes at once.* is 65536"):
        queue.kernel(KERNELS, "extremes")((9,), *floats, *others)


def misbehave(engine, how):
    with Queue(engine, room="16K", check=True) as queue:
        arrays = [queue.zeros(shape, np.int32) for shape in ((200, 8), (200, 8), (1,))]
        queue.kernel(KERNELS, "misbehave")((200, 8), *arrays, how)
        arrays[0].get()


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (1, "thread (70, 3) of the kernel misbehave touches in[68, 3], of an array"),
        (2, "thread (199, 0) of the kernel misbehave touches in[200, 0], outside that array's"),
        (3, "thread (0, 0) of the kernel misbehave touches total[0], of an array"),
    ],
)
def test_checking_names_the_first_stray_access(engine, how, message):
    lines = KERNELS.read_text().splitlines()
    (line,) = (n for n, text in enumerate(lines, 1) if f"The line of {how}" in text)
    with pytest.raises(Failure, match=re.escape(f"kernels.c:{line}: {message}")):
        misbehave(engine, how)


def test_checking_finds_what_was_never_written(engine):
    misbehave(engine, 0)
    with pytest.raises(Failure, match=r"never writes out\[90, 2\]"):
        misbehave(engine, 4)


def test_a_failure_on_one_rank_reaches_all_and_the_engines_go_on(backend):
    ranks = Ranks(3, backend=backend, threads=2)
    with pytest.raises(Failure, match=r"touches in\[200, 0\]"):
        ranks.on_each(lambda _, engine: misbehave(engine, 2))
    ranks.on_each(lambda _, engine: misbehave(engine, 0))
    ranks.close()


# ---- Annotations: ^ marks the place of the mistake. ----

PARAMETERS = "int i, wm_vector(int) a, wm_matrix(const float) b, int n, float x"


@pytest.mark.parametrize(
    ("annotation", "phrase"),
    [
        ("^thread i => write a[i]", "expected global, block or local"),
        ("global i ^write a[i]", "expected =>"),
        ("global [i, ^i] => write a", "already bound"),
        ("global [i, j, k, ^l] => write a", "up to three dimensions"),
        ("global i, ^block [p, q] => write a", "give each binding 1 names"),
        ("global i => ^wrote a[i]", "expected read, write"),
        ("global i => reduce(^avg) a", r"expected \+, \*"),
        ("global i => write ^c[i]", "no array called c"),
        ("global i => write a[^j]", "j is neither a binding nor a parameter"),
        ("global i => write a[n*i^*(i+1)]", "must be affine"),
        ("global i => write a[i ^/ 2]", "cannot divide"),
        ("global i => write a[0:n^:2]", "no step"),
        ("global i => write a[^b]", r"write \[:\] for the whole axis"),
        ("global i => write a[i^", "expected ]"),
        ("global i => write a[^99999999999999999999]", "63 bits"),
        ("global i => write a[" + "(" * 32 + "^(i", "nests up to 32"),
        ("global i => write a[i] ^read b", "expected a comma"),
        ("global i => write a[i]^", "say how the kernel uses the array b"),
        ("global i => reduce(+) a, read ^a, read b", "neither read nor written"),
        ("global i => write a[i], read ^b[i]", "each of this array's dimensions"),
        ("global i => read ^a[i], read b", "declare its elements const"),
        ("global i => write a[i], write ^b[i, :]", "cannot be const"),
        ("global i => write a[i + ^x], read b", "made of integers"),
    ],
)
def test_a_mistake_has_a_caret_under_it(queue, tmp_path, annotation, phrase):
    text = annotation.replace("^", "")
    source = f'#include <warpmill/kernel.h>\n\nWM_KERNEL(k, "{text}", {PARAMETERS}) {{}}\n'
    (tmp_path / "k.c").write_text(source)
    with pytest.raises(Failure, match=f"ECOMPILE: .*k.c:3: in the kernel k: .*{phrase}") as failure:
        queue.kernel(tmp_path / "k.c", "k")
    assert failure.value.message.splitlines()[1:] == [
        f"    {text}",
        " " * (4 + annotation.index("^")) + "^",
    ]


@pytest.mark.parametrize(
    ("declaration", "phrase"),
    [
        ('(other, "global i => write a[i]", wm_vector(int) a) {}', "has no kernel k"),
        ('(k, "global i => write a[i]", int *a) {}', "as a type and a name"),
        ('(k, "global i => read a[i]", wm_vector(const int) a) { a[0] = 1; }', "k.c:2:.*read-only"),
        ('(k, "global i => write a[i]", wm_vector(int) a) { a[0.5] = 1; }', "k.c:2:"),
    ],
)
def test_a_wrong_kernel_is_refused(queue, backend, tmp_path, declaration, phrase):
    (tmp_path / "k.c").write_text(f"#include <warpmill/kernel.h>\nWM_KERNEL{declaration}\n")
    with pytest.raises(Failure, match=phrase if backend == "cpu" else "k.c"):
        queue.kernel(tmp_path / "k.c", "k")


# ---- Reductions that would be wrong ----

REDUCES = """#include <warpmill/kernel.h>
static void assign(wm_vector(%(type)s) plain) { plain[0] = 1; }
WM_KERNEL(total, "global i => reduce(%(operator)s) sums", int64_t i, wm_vector(%(type)s) sums,
          int64_t value) { %(body)s; }
"""


def reduce_on(queue, tmp_path, dtype, count, value, operator="+", body="wm_reduce(sums, value)"):
    parts = {"type": f"{np.dtype(dtype)}_t", "operator": operator, "body": body}
    (tmp_path / "total.c").write_text(REDUCES % parts)
    sums = queue.zeros((2,), dtype)
    queue.kernel(tmp_path / "total.c", "total")((count,), sums, value)
    return sums.get()[0]


@pytest.mark.parametrize(
    "dtype, count, value, operator",
    [
        ("i4", 2, 2**30, "+"),
        ("i4", 1 << 20, 1 << 11, "+"),
        ("i4", 3, -(2**30), "+"),
        ("i4", 1, 2**32, "max"),
        ("i8", 4096, 2**52, "+"),
        ("i8", 63, 2, "*"),
    ],
)
def test_a_signed_reduction_that_overflows(queue, tmp_path, dtype, count, value, operator):
    wider = "int64" if dtype == "i4" else "float64"
    with pytest.raises(Failure, match=f"reduced into sums does not fit .* the type {wider}"):
        reduce_on(queue, tmp_path, dtype, count, value, operator)


def test_reductions_at_the_limit(queue, tmp_path):
    assert reduce_on(queue, tmp_path, "i4", 1 << 20, -(1 << 11)) == -(2**31)


def test_an_unsigned_reduction_wraps(queue, tmp_path):
    assert reduce_on(queue, tmp_path, "u4", 5, 2**30) == 2**30


@pytest.mark.parametrize(
    "body, phrase",
    [
        ("sums[0] = 1", "wm_reduce"),
        ("sums[0] += 1", "wm_reduce"),
        ("wm_reduce(sums, 0.5)", "would lose its fraction"),
    ],
)
def test_a_reduction_that_does_not_compile(queue, tmp_path, body, phrase):
    with pytest.raises(Failure, match=phrase):
        reduce_on(queue, tmp_path, "i8", 5, 1, body=body)


def test_a_reduced_array_is_not_assigned_in_a_function(tmp_path):
    engine = Engine(backend="cpu")
    with Queue(engine) as queue, pytest.raises(Failure, match="wm_reduce"):
        reduce_on(queue, tmp_path, "i8", 5, 1, body="assign(sums)")
    engine.close()


def test_integers_are_not_taken_for_doubles(queue, run):
    data = run("wordcount", b"a a b\n", collect=AS_PAIRS).data
    assert queue.from_data(data, np.int64).get().tolist() == [2, 1]
    with pytest.raises(Failure, match="holds int64, not float64"):
        queue.from_data(data, np.float64)


@pytest.mark.parametrize("order", "<>")
def test_every_float16_is_widened(queue, tmp_path, order):
    values = np.arange(1 << 16, dtype="u2").view("f2")
    np.save(tmp_path / "half.npy", values.astype(order + "f2"))
    loaded = queue.load(tmp_path / "half.npy").get()
    assert loaded.dtype == np.float32
    np.testing.assert_array_equal(loaded, values.astype("f4"))
