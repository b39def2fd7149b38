"""A compiled pattern of `re` in, a program for matching.h out. CPython's own parser reads it.

RUN, LAZY_RUN set least most   So many characters of the set.
FORK first second; JUMP to     Goes on at an instruction.
SAVE slot latest               Notes the place, and after a group's end the group.
AT kind words in_empty         Tests the place.
SAME group                     The group's text again.
MARK slot; CUT slot returns    Drops the choices since the mark, and may return to its place.
BACK count; FAIL; MATCH
"""

import importlib
import re
import sys
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from .characters import END, Characters, Edges, edges_of, is_member, negated, toggled, united
from .values import Unsupported

IS_PACKAGE = sys.version_info >= (3, 11)
parser = importlib.import_module("re._parser" if IS_PACKAGE else "sre_parse")
compiler = importlib.import_module("re._compiler" if IS_PACKAGE else "sre_compile")

Step = IntEnum("Step", "RUN LAZY_RUN FORK JUMP SAVE AT SAME MARK CUT BACK FAIL MATCH", start=0)
At = IntEnum("At", "START LINE_START END LAST_LINE_END LINE_END EDGE NO_EDGE", start=0)
MOST_STEPS, MOST_SLOTS = 20_000, 96
SINGLES = "LITERAL", "NOT_LITERAL", "ANY", "IN"
REPEATS = "MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT"
ASCII_SETS = {
    "DIGIT": edges_of(b"0123456789"),
    "SPACE": edges_of(b" \t\n\r\f\v"),
    "WORD": [48, 58, 65, 91, 95, 96, 97, 123],
}
Node = tuple[Any, Any]


def changed_flags(flags: int, added: int, removed: int) -> int:
    kinds = re.ASCII | re.UNICODE
    return (flags & ~kinds if added & kinds else flags) & ~removed | added


def is_one_run(pattern: object) -> bool:
    tree = parser.parse(pattern.pattern, pattern.flags) if isinstance(pattern, re.Pattern) else []
    if len(tree) != 1 or tree[0][0].name != "MAX_REPEAT":
        return False
    least, _, nodes = tree[0][1]
    return bool(least and len(nodes) == 1 and nodes[0][0].name in SINGLES)


class Program:
    def __init__(
        self, pattern: re.Pattern[Any], characters: Characters, place: Callable[[Edges], int]
    ):
        """`place` stores a set, and gives its offset."""
        self.characters, self.place = characters, place
        self.is_text = isinstance(pattern.pattern, str)
        self.latest_slot = 2 * pattern.groups + 2
        self.slots = self.latest_slot + 1
        self.steps: list[list[int]] = []
        self.known_sets: dict[str, Edges] = {}
        if pattern.flags & re.LOCALE:
            raise Unsupported("a pattern has re.LOCALE")
        tree = parser.parse(pattern.pattern, pattern.flags)
        self.add_all(tree, pattern.flags)
        self.add(Step.MATCH)
        if self.slots > MOST_SLOTS:
            raise Unsupported(
                "a pattern has over 40 groups and look-arounds; write (?:...) for some"
            )
        first = self.first_of(tree, pattern.flags) if tree.getwidth()[0] else None
        self.first_set = place(first) if first else 0
        self.is_anchored = self.steps[0][:2] == [Step.AT, At.START]

    # ---- Sets ----

    def category(self, name: str, flags: int) -> Edges:
        kind = name.rpartition("_")[2]
        edges = ASCII_SETS[kind]
        if flags & re.UNICODE:
            fact = {"DIGIT": "decimal", "SPACE": "space", "WORD": "alnum"}[kind]
            edges = united(edges, self.characters.having(fact))
        return negated(edges) if "_NOT_" in name else edges

    def exact_set(self, node: Node, flags: int) -> Edges:
        kind, given = node[0].name, node[1]
        if kind == "ANY":
            return negated([] if flags & re.DOTALL else [10, 11])
        if kind in ("LITERAL", "NOT_LITERAL"):
            return [given, given + 1] if kind == "LITERAL" else negated([given, given + 1])
        if kind == "RANGE":
            return [given[0], given[1] + 1]
        if kind == "CATEGORY":
            return self.category(given.name, flags)
        is_negated = given[0][0].name == "NEGATE"
        edges: Edges = []
        for part in given[is_negated:]:
            edges = united(edges, self.exact_set(part, flags))
        return negated(edges) if is_negated else edges

    def set_of(self, node: Node, flags: int) -> Edges:
        """Where case is ignored, `re` itself is asked about each character that has one."""
        key = f"{node} {flags}"
        if key not in self.known_sets:
            edges = self.exact_set(node, flags)
            if flags & re.IGNORECASE:
                state = parser.State()
                state.flags = flags
                cased = self.characters.with_case if self.is_text else "".join(map(chr, range(256)))
                found = compiler.compile(parser.SubPattern(state, [node]), flags).findall(cased)
                exact = {code for code in map(ord, cased) if is_member(edges, code)}
                edges = toggled(edges, edges_of(exact ^ {*map(ord, found)}))
            self.known_sets[key] = edges
        return self.known_sets[key]

    def first_of(self, nodes: Any, flags: int) -> Edges:
        """Has every character that a match of the nodes can start with."""
        edges: Edges = []
        for node in nodes:
            kind, given = node[0].name, node[1]
            if kind in SINGLES:
                more = self.set_of(node, flags)
            elif kind == "SUBPATTERN":
                more = self.first_of(given[3], changed_flags(flags, given[1], given[2]))
            elif kind in REPEATS:
                more = self.first_of(given[2], flags)
            elif kind == "BRANCH":
                more = []
                for choice in given[1]:
                    more = united(more, self.first_of(choice, flags))
            else:
                more = [] if kind in ("AT", "ASSERT", "ASSERT_NOT") else [0, END]
            edges = united(edges, more)
            if parser.SubPattern(nodes.state, [node]).getwidth()[0]:
                break
        return edges

    # ---- Instructions ----

    def add(self, kind: int, *operands: int) -> list[int]:
        if len(self.steps) == MOST_STEPS:
            raise Unsupported(
                f"a pattern has over {MOST_STEPS:,} parts; repeat its groups less often"
            )
        self.steps.append([kind, *operands, 0, 0, 0][:4])
        return self.steps[-1]

    def add_all(self, nodes: Any, flags: int) -> None:
        for node in nodes:
            kind, given = node[0].name, node[1]
            if kind in SINGLES:
                self.add(Step.RUN, self.place(self.set_of(node, flags)), 1, 1)
            elif kind in REPEATS[:2]:
                self.add_repeat(given[0], given[1], given[2], flags, kind == "MIN_REPEAT")
            elif kind == "SUBPATTERN":
                self.add_group(given[0], given[3], changed_flags(flags, given[1], given[2]))
            elif kind == "BRANCH":
                self.add_choices(given[1], flags)
            elif kind == "AT":
                self.add_test(given.name.removeprefix("AT_"), flags)
            elif kind in ("ASSERT", "ASSERT_NOT"):
                self.add_look(given[1], flags, given[0] < 0, kind == "ASSERT_NOT")
            elif kind == "GROUPREF" and not flags & re.IGNORECASE:
                self.add(Step.SAME, given)
            elif kind == "FAILURE":
                self.add(Step.FAIL)
            else:
                raise Unsupported(f"a pattern has a rare form ({kind}); write it in another way")

    def add_group(self, number: int | None, nodes: Any, flags: int) -> None:
        if number:
            self.add(Step.SAVE, 2 * number)
        self.add_all(nodes, flags)
        if number:
            self.add(Step.SAVE, 2 * number + 1, self.latest_slot)

    def add_choices(self, choices: list[Any], flags: int) -> None:
        jumps = []
        for choice in choices[:-1]:
            fork = self.add(Step.FORK, len(self.steps) + 1)
            self.add_all(choice, flags)
            jumps.append(self.add(Step.JUMP))
            fork[2] = len(self.steps)
        self.add_all(choices[-1], flags)
        for jump in jumps:
            jump[1] = len(self.steps)

    def add_repeat(self, least: int, most: int, nodes: Any, flags: int, is_lazy: bool) -> None:
        if len(nodes) == 1 and nodes[0][0].name in SINGLES:
            place = self.place(self.set_of(nodes[0], flags))
            self.add(Step.LAZY_RUN if is_lazy else Step.RUN, place, least, most)
            return
        if most > 1 and not nodes.getwidth()[0]:
            raise Unsupported(
                "a pattern repeats a group that may be empty; make it need a character"
            )
        if is_lazy and not IS_PACKAGE and "SUBPATTERN" in repr(nodes):
            raise Unsupported("Python 3.10 keeps stale groups in a lazy repeat; use a later Python")
        for _ in range(least):
            self.add_all(nodes, flags)
        starts = []
        for _ in range(1 if most == parser.MAXREPEAT else most - least):
            starts.append(len(self.steps))
            self.add(Step.FORK)
            self.add_all(nodes, flags)
        if most == parser.MAXREPEAT:
            self.add(Step.JUMP, starts[0])
        for start in starts:
            ways = start + 1, len(self.steps)
            self.steps[start][1:3] = ways[::-1] if is_lazy else ways

    def add_test(self, name: str, flags: int) -> None:
        by_lines = flags & re.MULTILINE
        kinds = {
            "BEGINNING": At.LINE_START if by_lines else At.START,
            "BEGINNING_STRING": At.START,
            "END": At.LINE_END if by_lines else At.LAST_LINE_END,
            "END_STRING": At.END,
            "BOUNDARY": At.EDGE,
            "NON_BOUNDARY": At.NO_EDGE,
        }
        words = self.place(self.category("WORD", flags)) if "BOUNDARY" in name else 0
        self.add(Step.AT, kinds[name], words, name == "NON_BOUNDARY" and bool(re.match(r"\B", "")))

    def add_look(self, nodes: Any, flags: int, is_behind: bool, is_negated: bool) -> None:
        slot, start = self.slots, len(self.steps)
        self.slots += 2
        self.add(Step.MARK, slot)
        fork = self.add(Step.FORK, start + 2) if is_negated else None
        if is_behind:
            self.add(Step.BACK, nodes.getwidth()[0])
        self.add_all(nodes, flags)
        self.add(Step.CUT, slot, True)
        if any(step[0] == Step.SAVE for step in self.steps[start:]) and is_negated:
            raise Unsupported("a pattern has a group inside (?!...); write (?:...) for it")
        if fork:
            self.add(Step.FAIL)
            fork[2] = len(self.steps)
