"""Fixtures that run a test on every back end. Where there is no GPU, its tests are skipped."""

import functools
import importlib.util
import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hadoop.support import skip_without_hadoop
from library import BUILD, RANKS, Engine
from ranks import Ranks

# More workers than CI has cores, so that they do interleave.
THREADS = 5


@functools.cache
def gpu_problem():
    command = [BUILD / "warpmill", "run", "sort", os.devnull, "-", "--backend", "cuda", "--quiet"]
    tried = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return (tried.stderr.strip() or "warpmill failed") if tried.returncode else None


def has_gpu():
    """Asks the system and not warpmill, whose back end may be what is broken."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(Path("/dev").glob("nvidia[0-9]*"))


def keep_ignored_signals_from_children():
    """Under nohup or in the background, some are ignored. A child inherits that, but no handler."""
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_configure(config):
    keep_ignored_signals_from_children()
    os.environ.setdefault("WARPMILL_CACHE", str(BUILD / "test-cache"))
    # One process should not load two versions of Arrow.
    if pyarrow := importlib.util.find_spec("pyarrow"):
        os.environ.setdefault("WARPMILL_ARROW", os.path.dirname(pyarrow.origin))
    config.addinivalue_line("markers", "needs(program): is skipped without that program")
    config.addinivalue_line("markers", "hadoop: needs real Hadoop or Spark")
    config.addinivalue_line("markers", "upsets_sanitizer(why): cannot pass under compute-sanitizer")
    config.addinivalue_line("markers", "nvrtc: slow, so it runs only with -m nvrtc")


def pytest_collection_modifyitems(config, items):
    if "nvrtc" not in config.option.markexpr:
        slow = [item for item in items if item.get_closest_marker("nvrtc")]
        items[:] = [item for item in items if item not in slow]
        config.hook.pytest_deselected(items=slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("hadoop"):
        skip_without_hadoop()
    for marker in item.iter_markers("needs"):
        if missing := [program for program in marker.args if not shutil.which(program)]:
            pytest.skip(f"needs {missing[0]}")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda" and gpu_problem():
        is_fault = has_gpu() or os.environ.get("WARPMILL_REQUIRE_GPU")
        (pytest.fail if is_fault else pytest.skip)(gpu_problem())
    return request.param


@pytest.fixture(scope="session")
def engine(backend):
    if RANKS:
        opened = Ranks(RANKS, backend=backend, threads=2)
    else:
        opened = Engine(backend=backend, threads=THREADS)
    yield opened
    opened.close()


@pytest.fixture
def run(engine, tmp_path):
    """run(job, *inputs, defines={...}, **options). An input is a path, data, or a file's bytes.

    With collect=AS_TEXT or AS_PAIRS, the result has data in place of parts.
    """
    numbers = itertools.count()

    def run_job(job, *inputs, collect=None, **options):
        folder = tmp_path / f"run-{next(numbers)}"
        folder.mkdir()
        paths = list(inputs)
        for index, given in enumerate(inputs):
            if isinstance(given, bytes):
                paths[index] = folder / f"in-{index}"
                paths[index].write_bytes(given)
        try:
            return engine.run(job, paths, folder / "out" if collect is None else collect, **options)
        finally:
            shutil.rmtree(folder)

    yield run_job
    engine.destroy_data()


@pytest.fixture(scope="session")
def data():
    """Real files that are not part of the repository: books/ and 1brc/."""
    folder = os.environ.get("WARPMILL_TEST_DATA")
    if not folder:
        pytest.skip("no real files to test with; WARPMILL_TEST_DATA names their folder")
    return Path(folder)
