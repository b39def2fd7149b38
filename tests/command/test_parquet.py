"""Parquet with the command's checkpoints, encryption, budgets and pipes."""

import os
import shutil
import subprocess

import pytest
from test_parquet import numbered, pa, read, stored
from test_table_output import CHANGE, KEEP, REVERSE

from .support import WARPMILL, false_gpu_here, names, parts, write
from .test_budgets import LAUNCHER
from .test_checkpoints import SAVE, interrupt, records_skipped
from .test_encryption import decrypt, encrypt, keys  # noqa: F401


@pytest.mark.parametrize("job", [KEEP, REVERSE])
def test_resumes_from_a_checkpoint(warpmill, job):
    write({"in": stored(numbered(3000), row_group_size=20)})
    interrupt(warpmill, job, "in", "--format=parquet")
    resumed = warpmill.run(*SAVE, job, "in", "--format=parquet", "out", quiet=False)
    resumed.succeeded()
    assert records_skipped(resumed) > 0
    assert read(parts())["id"].to_pylist() == list(range(3000))[:: 1 if job == KEEP else -1]


def test_encrypted_in_and_out(warpmill, keys):  # noqa: F811
    table = pa.table(numbered(50_000))
    sealed = encrypt(keys, stored(table, row_group_size=9000))
    write({"in.parquet.age": sealed, "unnamed.age": sealed})
    flags = "--format=parquet", "--identity", keys.file, "--recipient", keys.public
    warpmill.run(KEEP, "in.parquet.age", "out", *flags).succeeded()
    assert names("out") == ["_SUCCESS", "part-m-00000.parquet.age"]
    assert read(decrypt(keys, part) for part in parts()) == table
    warpmill.run(KEEP, "unnamed.age", "other", *flags).failed("--parquet-input")
    warpmill.run(KEEP, "unnamed.age", "other", "--parquet-input", *flags).succeeded()


def test_standard_output_and_overwriting(warpmill):
    write({"in": "a b a"})
    printed = warpmill.run("wordcount", "in", "-", "--format=parquet").succeeded()
    assert read([printed]).to_pydict() == {"key": ["a", "b"], "value": [2, 1]}
    warpmill.run("wordcount", "-", "-", feed=printed).failed("is Parquet", "pipe")
    for form in "parquet", "csv", "jsonl", "parquet":
        warpmill.run("wordcount", "in", "out", "--overwrite", "--format", form).succeeded()
        assert names("out") == ["_SUCCESS", f"part-r-00000.{form}"]


def test_without_arrow_all_else_works(warpmill):
    write({"in": "a b a", "in.parquet": stored(numbered(1))})
    env = {"WARPMILL_ARROW": "."}
    assert warpmill.run("wordcount", "in", "-", "--format=jsonl", env=env).succeeded()
    warpmill.run("wordcount", "in.parquet", "out", env=env).failed("pip install pyarrow", status=2)
    warpmill.run("wordcount", "in", "out", "--format=parquet", env=env).failed(
        "pip install pyarrow", status=2
    )
    assert names() == ["in", "in.parquet"]


@pytest.mark.skipif("WARPMILL_EXACT_ALLOCATIONS" in os.environ, reason="a sanitizer takes memory")
@pytest.mark.parametrize("form", ["text", "parquet"])
def test_a_row_group_that_is_larger_than_the_budget(warpmill, form):
    texts = pa.array([f"{n % 997:05}" * 1000 for n in range(60_000)])
    write(
        {
            "in": stored({"text": texts}, use_dictionary=False, write_batch_size=100),
            "tiny": stored(numbered(1)),
        }
    )
    subprocess.run(["cc", "-x", "c", "-", "-o", "launcher"], input=LAUNCHER, text=True, check=True)

    def peak(name):
        flags = "--memory=64M", "--format", form
        outcome = warpmill.run(
            KEEP, name, "-", *flags, launcher=["./launcher"], stdout=subprocess.DEVNULL
        )
        outcome.succeeded()
        return int(outcome.errors.split()[-1]) << 10

    peak("tiny")  # Or the compiler would be measured.
    assert peak("in") < peak("tiny") + (64 << 20)


@pytest.mark.nvrtc
@pytest.mark.parametrize("source", ["in.parquet", "in.csv"])
@pytest.mark.parametrize("job", [CHANGE, "group-by", "wordcount"], ids=["change", "group", "pairs"])
def test_writing_a_table_compiles_for_the_gpu(warpmill, job, source):
    write({"in.parquet": stored(numbered(1)), "in.csv": "id\n1\n"})
    shutil.copy(WARPMILL, "warpmill")
    env = os.environ | false_gpu_here() | {"WARPMILL_ARROW": os.path.dirname(pa.__file__)}
    command = "./warpmill", "run", job, source, "out", "--format=csv", "--backend=cuda"
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "given sm_90 and sm_90" in done.stderr
