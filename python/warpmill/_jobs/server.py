"""The process that the engine starts for a job. It imports and translates the job, and then forks a
worker for each socket that it is sent. It ends them when the engine has gone."""

import ast
import inspect
import os
import random
import re
import signal
import socket
import sys
import traceback
from functools import partial
from types import ModuleType
from typing import Any

from .._imports import PACKAGE
from . import messages
from .context import UsageError, run
from .identity import identify_modules, source_of
from .open_files import flush_open_files
from .watch import Watch
from .worker import Worker, describe

FORMS = {"mapper": ["record"], "combiner": ["a", "b"], "reducer": ["key", "values"]}


class Refusal(Exception):
    pass


def take_settings(data: bytes) -> None:
    run.is_check = data == b"C"
    for kind, name, value in re.findall(
        "(?s)([KPST])(.*?)\0(.*?)\0", data.decode(errors="surrogateescape")
    ):
        if kind == "T":
            run.separator = value
        elif kind == "K":
            run.has_checkpoint = True
        else:
            (run.parameters if kind == "P" else run.sides)[name] = value


def import_job(path: str) -> ModuleType:
    """From its source, since cached bytecode can miss an edit made within a second."""
    name = os.path.basename(path).removesuffix(".py")
    name = f"{name}_job" if name in sys.modules or name in sys.stdlib_module_names else name
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    sys.path.insert(1, os.path.dirname(os.path.abspath(path)))
    sys.argv = [path]
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return module


def count_uses(module: ModuleType, name: str) -> int:
    nodes = ast.walk(ast.parse(source_of(module)))
    return sum(isinstance(node, ast.Name) and node.id == name for node in nodes)


def takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


def find_functions(module: ModuleType) -> list[Any]:
    found = {name: getattr(module, name, None) for name in FORMS}
    if not callable(found["mapper"]) or not all(
        each is None or callable(each) for each in found.values()
    ):
        raise Refusal(
            f"{module.__file__} is not a job: it must define mapper(record), "
            "and may define combiner(a, b) and reducer(key, values)"
        )
    for name, parameters in FORMS.items():
        if found[name] and not takes(found[name], len(parameters)):
            form = f"{name}({', '.join(parameters)})"
            raise Refusal(f"{module.__file__}: {name} has other parameters; write {form}")
    if inspect.isgeneratorfunction(found["combiner"]):
        raise Refusal(
            f"{module.__file__}: combiner yields, but it is given two values of one key and must "
            "return them merged, as in `return a + b`"
        )
    for wrong, name in ("reduce", "reducer"), ("combine", "combiner"):
        is_own = getattr(getattr(module, wrong, None), "__module__", None) == module.__name__
        if is_own and not found[name] and count_uses(module, wrong) == 0:
            raise Refusal(f"{module.__file__}: nothing calls {wrong}; name it {name}")
    return [*found.values()]


def prepare(engine: socket.socket, path: str) -> Worker:
    from .._compiler.characters import Characters
    from .._compiler.job import Functions, translate
    from .._compiler.state import ChangesState

    unseeded = random.getstate()
    try:
        module = import_job(path)
    except UsageError:
        raise
    except BaseException as failure:
        raise Refusal(f"{path} cannot be imported:\n{describe(failure)}") from None
    is_seeded = random.getstate() != unseeded
    found = find_functions(module)
    functions = Functions(found[0], found[1], found[2], getattr(module, "table", False) is True)
    try:
        made = translate(functions, path, Characters(os.path.dirname(PACKAGE)))
    except ChangesState as cause:
        raise Refusal(str(cause)) from None
    # Code that is not compiled may ask for a name later.
    source = source_of(module)
    named = {
        name
        for name in (*run.parameters, *run.sides)
        if f'"{name}"' in source or f"'{name}'" in source
    }
    parts = [("m", f"-D{name}={value}") for name, value in made.macros.items()]
    parts += [("n", notice) for notice in made.notices]
    parts += [("p", name) for name in run.asked | named] + [
        ("s", name) for name in run.asked | named
    ]
    # A flow's checkpoint knows its steps by a check of each.
    needs_modules = made.notices and (run.has_checkpoint or run.is_check)
    identity = made.identity + (identify_modules() if needs_modules else "")
    for kind, text in [*parts, ("i", identity), ("h", made.host_only)]:
        messages.send(engine, kind, text)
    messages.send(engine, "k", made.constants)
    messages.send(engine, "c", made.code)
    create_watch = partial(Watch, module, is_seeded, flush_open_files(), made.singletons)
    return Worker(module, functions, made.macros, create_watch)


def work(worker: Worker, descriptor: int) -> None:
    """In a new process, which never returns."""
    try:
        worker.serve(socket.socket(fileno=descriptor))
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def fork_workers(engine: socket.socket, worker: Worker) -> None:
    children = []
    try:
        while descriptors := socket.recv_fds(engine, 1, 1)[1]:
            children.append(os.fork())
            if not children[-1]:
                engine.close()
                work(worker, descriptors[0])
            os.close(descriptors[0])
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def main(path: str, library: str) -> None:
    engine = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    os.environ["WARPMILL_LIBRARY"] = library
    # Ctrl-C is the engine's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        take_settings(messages.receive(engine))
        fork_workers(engine, prepare(engine, path))
    except (Refusal, UsageError) as cause:
        messages.send(engine, "C" if isinstance(cause, Refusal) else "A", str(cause))
    except (EOFError, ConnectionError):
        pass
    os._exit(0)
