import numpy
import pytest
import warpmill

KERNELS = """#include <warpmill/kernel.h>
WM_KERNEL(slope, "global [i, j] => write out[i, j], read in[i-1 : i+1, j], reduce(+) total",
          int64_t i, int64_t j, wm_matrix(double) out, wm_matrix(const int32_t) in, double scale,
          uint64_t bits, wm_vector(double) total) {
    out[i][j] = scale * (in[i][j] - (i ? in[i - 1][j] : 0)) + (double)(bits >> 62);
    wm_reduce(total, out[i][j]);
}
WM_KERNEL(stray, "global i => write out[i]", int64_t i, wm_vector(float) out) {
    out[i + 1] = 1;
}
WM_KERNEL(scalars, "global i => write out[0 : 3]", int64_t i, wm_vector(double) out, double real,
          int64_t integer, uint64_t natural) {
    out[0] = real, out[1] = (double)integer, out[2] = (double)natural;
}
"""
VALUES = numpy.random.default_rng(2).integers(-99, 99, (300, 70), "int32")


class OnlyDLPack:
    def __dlpack__(self, **options):
        return VALUES.__dlpack__(**options)

    def __dlpack_device__(self):
        return VALUES.__dlpack_device__()


@pytest.mark.parametrize("given", [VALUES, numpy.asfortranarray(VALUES), OnlyDLPack()])
def test_a_kernel_agrees_with_numpy(mill, given):
    queue = warpmill.Queue(mill)
    values = queue.array(given, distribution="tiles halo=1")
    out, total = queue.zeros(values.shape, float), queue.zeros(1, float)
    queue.kernel(KERNELS, "slope", block=(4, 8))(out.shape, out, values, 0.5, 2**64 - 1, total)
    del values, queue
    expected = 0.5 * numpy.diff(VALUES, axis=0, prepend=0) + 3
    assert (numpy.asarray(out) == expected).all() and (numpy.from_dlpack(out) == expected).all()
    assert total.to_numpy().tolist() == [expected.sum()]


@pytest.mark.parametrize(
    "numbers", [(10**19, 2**63 - 1, 2**64 - 1), (-(2**63), -(2**63), 0), (-1, -1, 2**63)]
)
def test_an_integer_keeps_its_sign(mill, numbers):
    queue = warpmill.Queue(mill)
    out = queue.zeros(3, float)
    queue.kernel(KERNELS, "scalars")(1, out, *numbers)
    assert out.to_numpy().tolist() == [float(number) for number in numbers]


@pytest.mark.parametrize(
    "numbers, message",
    [((0, 2**63, 0), f" {2**63} does not fit integer"), ((0, 0, -1), " -1 does not fit natural")],
)
def test_an_integer_that_would_lose_its_sign_is_refused(mill, numbers, message):
    queue = warpmill.Queue(mill)
    with pytest.raises(warpmill.Error, match=message):
        queue.kernel(KERNELS, "scalars")(1, queue.zeros(3, float), *numbers)


@pytest.mark.parametrize("values", [[1, 300], [-1], [0.5]])
def test_a_value_that_does_not_fit_an_integer_is_refused(mill, values):
    queue = warpmill.Queue(mill)
    assert queue.array([2.0, 255.0], "uint8").to_numpy().tolist() == [2, 255]
    with pytest.raises(ValueError, match=f"{values[-1]} does not fit uint8"):
        queue.array(values, "uint8")


def test_files_and_datasets(mill, tmp_path):
    queue = warpmill.Queue(mill)
    numpy.save(tmp_path / "in.npy", VALUES)
    rows = queue.load(tmp_path / "in.npy", "float32").to_dataset()
    assert (rows.to_numpy("70f4") == VALUES).all()
    queue.array(rows, "float32").save(tmp_path / "out.npy")
    saved = numpy.load(tmp_path / "out.npy")
    assert saved.dtype == "float32" and (saved == VALUES).all()


def test_mistakes_are_exceptions(mill):
    queue = warpmill.Queue(mill, check=True)
    stray, out = queue.kernel(KERNELS, "stray"), queue.zeros(9, "float32")
    for mistake, kind, message in [
        (lambda: queue.zeros(9, complex), TypeError, "complex128"),
        (lambda: queue.zeros((1, 1, 1, 1), float), ValueError, "1 to 3"),
        (lambda: queue.zeros(9, float, "spirals"), warpmill.Error, "spirals"),
        (lambda: queue.load("/no/such.npy"), warpmill.InputError, "/no/such.npy"),
        (lambda: stray(8, numpy.zeros(9)), TypeError, "not ndarray"),
        (lambda: stray(8, out, 1), warpmill.Error, "stray"),
    ]:
        with pytest.raises(kind, match=message):
            mistake()
    with pytest.raises(warpmill.JobError, match=r"out\[1\]"):
        stray(8, out)
        queue.wait()
