"""A job's module in, its C and its constants out."""

import ast
import hashlib
import json
import linecache
import operator
import sys
from dataclasses import dataclass
from typing import Any

from . import calls, library
from .characters import Characters
from .constants import Constants
from .scopes import Scope, body_of, own_nodes, parameters_of
from .sources import function_of, source_of
from .state import check_state, find_singletons, reachable
from .unit import Frame, Job, Unit
from .values import Constant

# In the order of their bits in value.h.
EXCEPTIONS = (
    ValueError,
    KeyError,
    IndexError,
    ZeroDivisionError,
    json.JSONDecodeError,
    StopIteration,
    TypeError,
    AttributeError,
)
FOLDS = {"{a} + {b}": "wm_sum", "min({a}, {b})": "wm_min", "max({a}, {b})": "wm_max"}
ENTRY = """static void wm__python_{name}(wm_task *task, {parameters}) {{
    using namespace wm__py;
    context state, *const c = &state;
    if (!py_begin(c, task, {subject}))
        return;
{body}}}
"""


@dataclass(frozen=True)
class Functions:
    mapper: Any
    combiner: Any
    reducer: Any
    is_table: bool

    @property
    def groups(self) -> bool:
        return bool(self.combiner or self.reducer)


@dataclass(frozen=True)
class Translation:
    code: str
    constants: bytes
    identity: str
    macros: dict[str, Any]
    notices: list[str]
    host_only: str
    singletons: list[Any]


def find_fold(combiner: Any, may_swap: bool = True) -> str | None:
    """The engine's own combiner that does the same to ints."""
    function = source_of(combiner)
    if not function:
        known = (operator.add, "wm_sum"), (min, "wm_min"), (max, "wm_max")
        return next((name for each, name in known if each is combiner), None)
    names = parameters_of(function.node)
    body = [
        each
        for each in body_of(function.node)
        if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
    ]
    if len(names) != 2 or function.names["min"] is not min or function.names["max"] is not max:
        return None
    forms = {
        f"return {form}".format(a=a, b=b): fold
        for form, fold in FOLDS.items()
        for a, b in ([names, names[::-1]] if may_swap else [names])
    }
    return forms.get("\n".join(map(ast.unparse, body)))


def yields_rows(made: Any, has_row: bool) -> bool:
    """By the look of it. Any dict is written as JSON, but only rows can take another format."""
    function = source_of(made)
    if not function:
        return False
    nodes = [*own_nodes(body_of(function.node))]
    rows = {*parameters_of(function.node)[:has_row]}

    def is_row(node: ast.AST | None) -> bool:
        if isinstance(node, ast.Call):
            return ast.unparse(node.func) in ("dict", *(f"{name}.copy" for name in rows))
        if isinstance(node, ast.BinOp):
            return is_row(node.left) and isinstance(node.op, ast.BitOr)
        return isinstance(node, ast.Dict | ast.DictComp) or getattr(node, "id", None) in rows

    for node in nodes:
        if isinstance(node, ast.Assign) and is_row(node.value):
            rows |= {target.id for target in node.targets if isinstance(target, ast.Name)}
    return any(isinstance(node, ast.Yield) and is_row(node.value) for node in nodes)


def translate_entry(job: Job, entry: Any, *functions: Any) -> Unit:
    unit = Unit(job)
    code = getattr(functions[-1] or functions[0], "__code__", None)
    unit.place = f"{code.co_filename}:{code.co_firstlineno}" if code else "the job"
    with unit.inside(Frame(Scope(function_of(entry)))):
        calls.call(unit, Constant(entry), [*map(Constant, functions)])
    if not unit.has_results and job.notices:
        job.host_only = job.host_only or "CPython makes all the calls of one of its functions"
    return unit


def write_code(job: Job, given: Functions) -> str:
    jobs = library.jobs
    mapping = translate_entry(
        job, jobs.emit_pairs if given.groups else jobs.write_results, given.mapper
    )
    entries = [
        ENTRY.format(
            name="map", parameters="wm_bytes record", subject="record, nullptr", body=mapping.text()
        )
    ]
    if given.groups:
        is_sum = find_fold(given.combiner, may_swap=False) == "wm_sum"
        combiner = jobs.add_to_own if is_sum and not job.has_plain_values else given.combiner
        reducing = translate_entry(job, jobs.reduce_group, combiner, given.reducer)
        parameters, subject = "wm__key key, wm_values *values", "py_grouped_by(key), values"
        entries.append(
            ENTRY.format(
                name="reduce", parameters=parameters, subject=subject, body=reducing.text()
            )
        )
    masks = [
        sum(issubclass(kind, classes) << bit for bit, kind in enumerate(job.exceptions[:32]))
        for classes in job.masks
    ]
    shared = [
        f"constexpr uint32_t caught_{number} = {mask}u;\n" for number, mask in enumerate(masks)
    ]
    return "".join(
        ["#include <python/call.h>\nnamespace wm__py {\n", *shared, *job.texts, "}\n", *entries]
    )


def translate(given: Functions, file: str, characters: Characters) -> Translation:
    functions = [*reachable([given.mapper, given.combiner, given.reducer])]
    check_state(functions)
    unrolled: set[object] = set()
    code = None
    while code is None:
        job = Job(Constants(characters), unrolled, [*EXCEPTIONS])
        try:
            code = write_code(job, given)
        except calls.Unroll:
            continue
    rows = yields_rows(
        given.reducer if given.groups else given.mapper, given.is_table and not given.groups
    )
    macros: dict[str, Any] = {
        "TABLE": int(given.is_table),
        "ROWS": int(rows),
        "GROUPS": int(given.groups),
        "BIG_INTS": int(job.constants.has_large_int),
        "COUNTERS": int(job.constants.has_counter or job.makes_counter),
    }
    fold = find_fold(given.combiner)
    # Folded ints come first, and of 2 and 2.0, min and max give the first.
    if fold == "wm_sum" or (fold and job.has_plain_values and not job.notices):
        macros["FOLD"] = fold
        macros |= {"FOLDS_ALL": 1} if job.folds_all and not job.notices else {}
    # The engine keeps a job's programs while its code is the same, so that names the macros too.
    code = f"// {macros}\n{code}"
    sources = [
        "".join(linecache.getlines(name))
        for name in sorted({file, *(each.file for each in functions)})
    ]
    identity = hashlib.sha256(repr([sys.version_info[:2], sources]).encode() + job.constants.data)
    notices = [
        f"{place} is not compiled, so calls that get there run in CPython: {cause}"
        for place, cause in job.notices.items()
    ]
    return Translation(
        code,
        bytes(job.constants.data),
        identity.hexdigest(),
        macros,
        notices,
        job.host_only,
        find_singletons(functions),
    )
