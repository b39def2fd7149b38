"""WebHDFS's own matters: a real NameNode and DataNode, and a proxy before both."""

import json
import threading
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest
from command.support import joined, parts, write

from .servers import USER
from .test_s3 import cut
from .test_stores import OLD, parts_in
from .web import RESET, Answer, forward


def exception(status, name):
    return Answer(
        status, json.dumps({"RemoteException": {"exception": name, "message": "No."}}).encode()
    )


def query_of(asked):
    return {name: values[0] for name, values in parse_qs(urlsplit(asked.target).query).items()}


def is_for_data_node(asked):
    return asked.target.startswith("/to/")


@pytest.fixture
def proxy(web, folder, certificate, monkeypatch):
    """With TLS, as swebhdfs:// needs. See test_s3.py for `spoil`."""

    def answer(asked):
        def ask():
            origin, inner = folder.server.origin, type(asked)(**vars(asked))
            if is_for_data_node(asked):
                _, _, address, rest = asked.target.split("/", 3)
                origin, inner.target = f"http://{address}", f"/{rest}"
            given = forward(origin, inner)
            if "Location" in given.headers and given.status == 307:
                given.headers["Location"] = f"{server.origin}/to/{given.headers['Location'][7:]}"
            return given

        return server.spoil(asked, ask) or ask()

    server = web(answer, certificate)
    server.spoil, server.url = lambda asked, ask: None, f"swebhdfs://{server.address}{folder.path}"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    return server


def half_written(asked, ask):
    if not asked.body:
        return None
    asked.body = asked.body[: len(asked.body) // 3]
    asked.headers["content-length"] = str(len(asked.body))
    return ask() and RESET


FAULTS = {
    "503": lambda asked, ask: Answer(503),
    "safe mode": lambda asked, ask: exception(403, "SafeModeException"),
    "cut body": lambda asked, ask: (
        None if "op=OPEN" in asked.target and not is_for_data_node(asked) else cut(ask())
    ),
    "half written": half_written,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_requests_fail_once(warpmill, folder, proxy, fault):
    data = b"".join(b"%099d\n" % n for n in range(180_000))
    folder.write(OLD | {"in/a": data})
    seen, lock = Counter(), threading.Lock()

    def spoil(asked, ask):
        with lock:
            seen[asked.target] += 1
            is_first = seen[asked.target] == 1
        return FAULTS[fault](asked, ask) if is_first else None

    proxy.spoil = spoil
    warpmill.run("sort", f"{proxy.url}/in", f"{proxy.url}/out", "--overwrite").succeeded()
    assert folder.names() == ["in/a", "out/_SUCCESS", "out/part-r-00000"] and parts_in(folder) == [
        data
    ]


@pytest.mark.parametrize("more", [["--reducers=1"], ["--reducers=40", "--memory=64M"]])
def test_an_erasure_coded_folder(warpmill, folder, proxy, large, more):
    """Hadoop's FSDirAppendOp refuses to append to a striped file. This HDFS has none."""
    proxy.spoil = lambda asked, ask: (
        exception(400, "UnsupportedOperationException") if "op=APPEND" in asked.target else None
    )
    warpmill.run("sort", large, f"{proxy.url}/out", *more).succeeded()
    warpmill.run("sort", large, "out", *more).succeeded()
    written = [asked for asked in proxy.asked if is_for_data_node(asked)]
    assert parts_in(folder) == parts("out") and len(written) == 1 + len(parts("out"))


def test_a_file_that_is_replaced(warpmill, folder, proxy):
    folder.write({"in": b"old\n"})
    proxy.spoil = lambda asked, ask: (
        folder.write({"in": b"new\n"}) if is_for_data_node(asked) else None
    )
    warpmill.run("sort", f"{proxy.url}/in", "-").failed("/in was changed")


def test_an_output_that_appears_at_the_last_moment(warpmill, folder, proxy):
    proxy.spoil = lambda asked, ask: folder.write(OLD) if "op=RENAME" in asked.target else None
    warpmill.run("sort", "/dev/null", f"{proxy.url}/out").failed("cannot rename")
    assert folder.names() == sorted(OLD)


def test_a_listing_in_batches(warpmill, folder, proxy):
    """This HDFS is too old for them, so the proxy cuts its listing up."""
    folder.write({f"in/{n} +": b"a\n" for n in range(7)})

    def spoil(asked, ask):
        if query_of(asked)["op"] != "LISTSTATUS_BATCH":
            return None
        whole = json.loads(folder.server.call("GET", f"{folder.path}/in", "LISTSTATUS"))
        after = query_of(asked).get("startAfter", "")
        rest = [each for each in whole["FileStatuses"]["FileStatus"] if each["pathSuffix"] > after]
        page = {"FileStatuses": {"FileStatus": rest[:3]}}
        batch = {"partialListing": page, "remainingEntries": len(rest[3:])}
        return Answer(200, json.dumps({"DirectoryListing": batch}).encode())

    proxy.spoil = spoil
    assert warpmill.run("wordcount", f"{proxy.url}/in", "-").succeeded() == b"a\t7\n"
    assert warpmill.run("wordcount", f"{proxy.url}/in/4*", "-").succeeded() == b"a\t1\n"


def test_tls_is_not_dropped_for_a_data_node(warpmill, folder, proxy):
    folder.write({"in": b"x\n"})
    proxy.spoil = lambda asked, ask: forward(folder.server.origin, asked)
    warpmill("cat", f"{proxy.url}/in").failed("without TLS")
    warpmill.run("sort", "/dev/null", f"{proxy.url}/out").failed("without TLS")


def test_who_the_user_is(warpmill, folder, proxy):
    folder.write({"in": b"x\n"})
    other = {"HADOOP_USER_NAME": "eve"}
    outcome = warpmill.run("sort", "/dev/null", f"{folder.url}/out", env=other)
    outcome.failed("Permission denied: user=eve", "HADOOP_USER_NAME")
    lent = folder.server.call("GET", "/", "GETDELEGATIONTOKEN", renewer=USER)
    token = json.loads(lent)["Token"]["urlString"]
    assert (
        warpmill("cat", f"{proxy.url}/in", env={"WARPMILL_HDFS_TOKEN": token}).succeeded() == b"x\n"
    )
    assert query_of(proxy.asked[0]) == {"op": "GETFILESTATUS", "delegation": token}
    proxy.spoil = lambda asked, ask: exception(403, f"InvalidToken {token}")
    outcome = warpmill("cat", f"{proxy.url}/in", env={"WARPMILL_HDFS_TOKEN": token})
    outcome.failed("InvalidToken")
    assert token not in outcome.errors


def test_kerberos_without_a_ticket(warpmill, proxy):
    proxy.spoil = lambda asked, ask: Answer(401, headers={"WWW-Authenticate": "Negotiate"})
    env = {"KRB5CCNAME": "FILE:none", "KRB5_CONFIG": "/dev/null"}
    warpmill("cat", f"{proxy.url}/in", env=env).failed("kinit")


# ---- HADOOP_CONF_DIR ----


def configure(settings):
    rows = (
        f"<property><value>\n {v}</value><name>{n}</name></property>" for n, v in settings.items()
    )
    write({"conf/hdfs-site.xml": f"<configuration>{''.join(rows)}</configuration>"})
    return {"HADOOP_CONF_DIR": "conf"}


def test_hdfs_urls(warpmill, folder):
    folder.write({"in": b"x\n"})
    env = {"HADOOP_CONF_DIR": folder.server.conf}
    for authority in "", folder.server.rpc:
        assert warpmill("cat", f"hdfs://{authority}{folder.path}/in", env=env).succeeded() == b"x\n"
    for known in env, {}:
        outcome = warpmill("cat", "hdfs://other.test:8020/in", env=known)
        outcome.failed("write webhdfs://other.test:9870/in instead", status=2)
    write({"conf/core-site.xml": "<configuration>\n<oops</configuration>"})
    warpmill("cat", "hdfs:///in", env={"HADOOP_CONF_DIR": "conf"}).failed("core-site.xml, line 2")


def test_a_standby_name_node(warpmill, folder, web):
    folder.write({"in": b"x\n"})
    standby = web(lambda asked: exception(403, "StandbyException"))
    env = configure(
        {
            "dfs.ha.namenodes.main": "one, two",
            "dfs.namenode.http-address.main.one": standby.address,
            "dfs.namenode.http-address.main.two": folder.server.web,
        }
    )
    assert warpmill("cat", f"hdfs://main{folder.path}/in", env=env).succeeded() == b"x\n"
    assert len(standby.asked) == 1


def test_bare_paths_in_a_streaming_command(warpmill, folder):
    folder.write({"in": b"remote\n"}), write({"in": "local\n"})
    env = {"HADOOP_CONF_DIR": folder.server.conf}
    job = "streaming", "--backend=cpu", "-mapper", "sh -c 'cat; echo $mapreduce_map_input_file'"
    warpmill(*job, "-input", f"{folder.path}/in", "-output", folder.path[1:], env=env).succeeded()
    written = folder.server.call("GET", f"/user/{USER}{folder.path}/part-00000", "OPEN")
    assert written.split() == [f"hdfs://{folder.server.rpc}{folder.path}/in".encode(), b"remote"]
    warpmill(*job, "-fs", "local", "-input", "in", "-output", "out", env=env).succeeded()
    assert b"local" in joined("out").split()
    assert warpmill.run("sort", "in", "-", env=env).succeeded() == b"local\n"
    env = configure({"fs.defaultFS": "hdfs://nn.test"})
    outcome = warpmill(*job, "-input", "in", "-output", "out2", env=env)
    outcome.failed("webhdfs://nn.test:9870", "-fs local", status=3)


def test_an_overwrite_keeps_the_permissions(warpmill, folder):
    def permissions(path):
        found = json.loads(folder.server.call("GET", path, "GETFILESTATUS"))["FileStatus"]
        acl = json.loads(folder.server.call("GET", path, "GETACLSTATUS"))["AclStatus"]["entries"]
        return found["permission"], found["group"], acl

    out = f"{folder.path}/out"
    folder.write({"out/part-r-00000": b"old\n", "out/_SUCCESS": b""})
    folder.server.call("PUT", out, "SETPERMISSION", permission="750")
    folder.server.call("PUT", out, "SETOWNER", group="analysts")
    for acl in None, "user:reader:r-x,default:user:reader:r-x":
        if acl:
            folder.server.call("PUT", out, "MODIFYACLENTRIES", aclspec=acl)
        before = permissions(out)
        warpmill.run("sort", "/dev/null", f"{folder.url}/out", "--overwrite").succeeded()
        assert permissions(out) == before and before[:2] == ("750", "analysts")
        assert permissions(f"{out}/part-r-00000")[1] == "analysts"
