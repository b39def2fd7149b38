import pytest

pytest.register_assert_rewrite(f"{__package__}.support")

from .support import Command, write  # noqa: E402


@pytest.fixture
def warpmill(tmp_path, monkeypatch):
    """The command, with an empty folder as the test's working directory."""
    monkeypatch.chdir(tmp_path)
    command = Command()
    yield command
    command.end_all()


@pytest.fixture
def job(warpmill):
    """job(source, text): runs a job in Python on that text."""

    def run(source, text="b a\nb\n", *flags, output="-", **options):
        write({"job.py": source, "in": text})
        return warpmill.run("job.py", "in", output, *flags, **options)

    return run


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """A file of 40 MB: distinct lines of 100 bytes, out of order."""
    path = tmp_path_factory.mktemp("large") / "lines"
    path.write_bytes(b"".join(b"%-99d\n" % (n * 7919 % 400_000) for n in range(400_000)))
    yield path
    path.unlink()


@pytest.fixture
def stream(warpmill, tmp_path_factory):
    """stream(*flags): a Streaming job from `in` to `out`. It must leave no temporary file."""
    temporary = tmp_path_factory.mktemp("temporary")

    def start(*flags, backend="cpu", **options):
        usual = "-input", "in", "-output", "out", "--backend", backend, "--temp-dir", temporary
        return warpmill.spawn("streaming", *usual, *map(str, flags), **options)

    def run(*flags, **options):
        outcome = start(*flags, **options).finish()
        assert list(temporary.iterdir()) == []
        return outcome

    run.start, run.temporary = start, temporary
    return run
