"""tar and zip, as Python writes them."""

import gzip
import io
import lzma
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from command.support import Command
from library import JOBS, Failure
from ranks import Ranks
from reference import assert_same, word_count
from test_codecs import SHORT, TEXT, cat, file, offset_in, quick_refusal, refusal  # noqa: F401

# ruff: noqa: F811

ORIGINS = """#include <warpmill/job.h>
static void show(wm_task *task, wm_bytes line) {
    wm_printf(task, "%s %d %s\\n", wm_file_name(task), wm_offset(task), line);
}
WM_JOB(.map = show);
"""


def tar(members, form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


PACKERS = {
    "tar": tar,
    "gnu tar": lambda members: tar(members, tarfile.GNU_FORMAT),
    "tar.gz": lambda members: gzip.compress(tar(members)),
    "tar.xz": lambda members: lzma.compress(tar(members), preset=0),
    "zip": zipped,
    "stored zip": lambda members: zipped(members, zipfile.ZIP_STORED),
    "zip.gz": lambda members: gzip.compress(zipped(members)),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


@each_packer
def test_each_member_is_an_input(run, file, tmp_path, pack):
    long = "d/" + "é" * 120
    members = {
        "./BZh91": b"one\ntwo",
        "d/": b"",
        "d/empty": b"",
        long: "\ufeffwide\r\n".encode("utf-16-le"),
        "d/x.gz": gzip.compress(b"packed\n"),
        "in.zip": zipped({"deep.tar": tar({"a": b"inner\n"}), "none.zip": zipped({})}),
        "last": b"end\n",
    }
    hidden = dict.fromkeys(["_SUCCESS", "d/.x.crc", "__MACOSX/d/x", "./.git/a"], b"hidden\n")
    (tmp_path / "job.c").write_text(ORIGINS)
    path = file(pack(hidden | members | {".last": b"hidden\n"}))
    result = run(tmp_path / "job.c", path)
    expected = "BZh91 0 one", "BZh91 4 two", f"{long} 0 wide", "d/x.gz 0 packed"
    expected += "in.zip/deep.tar/a 0 inner", "last 0 end"
    assert result.text.decode().splitlines() == [f"{path}/{line}" for line in expected]
    assert result.counters["Bytes Read"] == path.stat().st_size


@each_packer
def test_many_members_from_files_and_pipes(run, file, pack):
    members = {f"m{n}": TEXT if n % 50 == 7 else SHORT for n in range(300)}
    stored, text = pack(members), b"".join(members.values())
    paths = [file(stored, suffix) for suffix in (".zip", ".tgz", ".tar")]
    assert_same(run("wordcount", *paths, split_size="30K").text, word_count(text * 3))
    assert_same(cat("-", feed=stored).succeeded(), text)
    assert run("sort", paths[0], limit=9).text.count(b"\n") == 9


@each_packer
def test_tables_have_their_own_formats(run, file, pack):
    members = {"a": b"k,v\na,1\n", "none": b"k,v\n", "b": b"v;k\n2;a", "c": b'{"k":"a","v":4}\n'}
    assert run(JOBS / "rows" / "sum.c", file(pack(members))).text == b"a\t7\n"
    with pytest.raises(Failure, match=r"input/bad, byte 8 \(line 3\)"):
        run(JOBS / "rows" / "sum.c", file(pack(members | {"bad": b"k,v\na,1\na,x\n"})))


@each_packer
def test_no_members(run, file, pack):
    for members in {}, {"d/": b"", "_SUCCESS": b""}:
        assert run("wordcount", file(pack(members), ".tar"), b"a").text == b"a\t1\n"


@pytest.mark.parametrize("suffix", [".TAR", ".Tgz", ".TAR.gz", ".tariffs.tar"])
def test_an_empty_tar_in_any_case(run, file, suffix):
    stored = gzip.compress(tar({})) if suffix.endswith("gz") else tar({})
    assert run("wordcount", file(stored, suffix), b"a").text == b"a\t1\n"


@pytest.mark.parametrize("name", ["zeros", "zeros.target", "from.tar/zeros"])
def test_zeros_are_no_empty_tar_under_another_name(run, tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(bytes(2048) + b"\na\n")
    assert run("sort", path).text == path.read_bytes()


@each_packer
def test_every_cut_is_an_error(engine, file, pack):
    stored = pack({"a": SHORT, "b": SHORT.ljust(512, b"\0"), "c": SHORT})
    is_tar = stored.endswith(bytes(1024))
    sizes = range(512, 7 * 512, 64) if is_tar else range(8, len(stored))
    for size in sizes:
        assert offset_in(quick_refusal(engine, file(stored[:size]))) <= max(size, 10240)


@pytest.mark.parametrize("name", ["tar.gz", "tar.xz", "zip", "stored zip", "zip.gz"])
def test_damage_is_an_error(run, file, name):
    stored = PACKERS[name]({"a": TEXT, "b": TEXT})
    for at in random.Random(1).sample(range(200, len(stored) // 2 - 200), 5):
        path = file(stored[:at] + bytes([stored[at] ^ 4]) + stored[at + 1 :])
        assert "damaged" in refusal(run, path)
    assert run("wordcount", path, b"a", skip_bad_files="true").text == b"a\t1\n"


def test_tars_that_are_joined_or_old(run, file, tmp_path):
    assert cat(file(tar({"a": b"a\n"}) + tar({"b": b"b\n"}))).succeeded() == b"a\nb\n"
    assert "damaged" in refusal(run, file(tar({"a": b"a\n"}) + SHORT * 9))
    if not shutil.which("tar"):
        pytest.skip("the command tar is missing")
    (tmp_path / "a").write_text("a b\n")
    (tmp_path / "soft").symlink_to("a")
    (tmp_path / "hard").hardlink_to(tmp_path / "a")
    old = subprocess.check_output(["tar", "--format=v7", "-C", tmp_path, "-c", "a", "soft"])
    assert run("wordcount", file(old)).text == b"a\t1\nb\t1\n"
    linked = subprocess.check_output(["tar", "-C", tmp_path, "-c", "a", "hard"])
    assert "--hard-dereference" in refusal(run, file(linked))


@pytest.mark.parametrize("comment", [b"", b"a note"])
def test_zips_that_are_joined_or_split(run, file, comment):
    first = zipped({"a": SHORT})[:-2] + len(comment).to_bytes(2, "little") + comment
    assert cat(file(first)).succeeded() == SHORT
    joined = first + zipped({"b": TEXT})
    assert "several zip files" in refusal(run, file(joined))
    cat("-", feed=joined).failed("several zip files")
    nested = zipped({"in.zip": first, "b": b"b"}, zipfile.ZIP_STORED)
    assert cat("-", feed=nested).succeeded() == SHORT + b"b"
    assert "split zip" in refusal(run, file(b"PK\x07\x08" + first))


@pytest.mark.parametrize("job", ["wordcount", "terasort"])
@pytest.mark.parametrize("name", ["tar", "TAR", "tar.gz", "tgz", "zip"])
def test_an_archive_that_has_lost_its_start(run, file, job, name):
    whole = (zipped if name == "zip" else tar)({"a": TEXT})
    for stored in b"X" + whole[1:], whole[40:]:
        stored = stored[: len(stored) // 100 * 100]
        path = file(gzip.compress(stored) if name.endswith("gz") else stored, f".{name}")
        with pytest.raises(Failure, match="the name says tar or zip"):
            run(job, path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_that_is_named_after_an_archive(run, file, encoding):
    assert run("wordcount", file("a a\n".encode(encoding), ".tar.txt")).text == b"a\t2\n"


@each_packer
def test_an_archive_of_one_hidden_folder_is_not_taken_for_empty(run, file, pack):
    assert "from inside that folder" in refusal(run, file(pack({".local/logs/a": SHORT})))


@pytest.mark.parametrize("name", ["tar", "tar.gz", "zip"])
def test_binary_records_in_an_archive(run, file, name):
    rows = [random.Random(n).randbytes(100) for n in range(450)]
    stored = PACKERS[name]({"a": b"".join(rows[:7]), "b": b"".join(rows[7:])})
    assert run("terasort", file(stored, f".{name}")).text == b"".join(sorted(rows))


def test_bad_records_of_members_with_one_name_are_all_listed(backend, file, tmp_path):
    path = file(tar({"a": b"k,v\na,XX\n"}) + tar({"a": b"k,v\na,YY\n"}))
    flags = "-Dkey=k", "-Dvalue=v", "--skip-bad=9", "--devices=0,0"
    Command().run("group-by", path, tmp_path / "out", *flags, backend=backend).succeeded()
    listed = (tmp_path / "out" / "_bad-records").read_text().splitlines()
    assert [line.split("\t")[-1] for line in listed] == ["a,XX", "a,YY"]


def test_nesting_has_a_limit(run, file):
    stored = SHORT
    for _ in range(4):
        stored = zipped({"a": stored})
    assert run("wordcount", file(stored)).text == word_count(SHORT)
    assert "more than 3 archives" in refusal(run, file(tar({"a": stored})))


def test_streaming_refuses_an_archive(file, tmp_path):
    flags = "-input", file(zipped({"a": SHORT})), "-output", tmp_path / "out", "-mapper", "cat"
    assert "pipe it through `warpmill cat`" in Command()("streaming", *flags).errors


def test_several_ranks(backend, file, tmp_path):
    path = file(PACKERS["tar.gz"]({f"m{n}": TEXT for n in range(5)}))
    ranks = Ranks(3, backend=backend, threads=2)
    try:
        result = ranks.run("wordcount", [path], tmp_path / "out", split_size="20K")
    finally:
        ranks.close()
    assert_same(result.text, word_count(TEXT * 5))
