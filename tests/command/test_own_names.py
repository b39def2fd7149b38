"""A job may use any name that does not start with wm_, whatever its runtime uses."""

import re

from library import ROOT

from .support import false_gpu_here, write

RESERVED = """alignas alignof and asm auto bool break case char class const constexpr continue
    decltype default do double else enum explicit extern false float for goto if inline int long
    namespace not nullptr operator or register requires restrict return short signed size_t sizeof
    static static_assert static_cast struct switch template this thread_local true typedef typename
    union unsigned using void volatile while""".split()
JOB = """
WM_PAIRS(wm_bytes, int64_t);
WM_REGEX(wm_pattern, "a");
static void wm_map(wm_task *wm_own, wm_bytes wm_line) { wm_emit(wm_own, wm_line, 1); }
WM_JOB(.map = wm_map, .combine = wm_sum);
"""


def test_every_name_of_the_runtime(warpmill):
    headers = [*ROOT.glob("src/job/*.h"), *ROOT.glob("include/warpmill/job*.h")]
    headers += [*ROOT.glob("src/job/numbers/*.h"), *ROOT.glob("src/job/table/*.h")]
    code = "".join(header.read_text() for header in headers)
    code = re.sub(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"', "", code)
    standard = r"wm_|WM_|WARPMILL_|u?int(\d+|ptr)_t|.*_M(AX|IN)$|NULL|NAN|HUGE_VAL"
    words = {word for word in re.findall(r"\b[A-Za-z]\w*", code) if not re.match(standard, word)}
    types = [f"typedef struct {{ int wm_x; }} {word};\n" for word in sorted(words - {*RESERVED})]
    assert len(types) > 500
    write({"job.c": "#include <warpmill/job.h>\n" + "".join(types) + JOB, "in": "a\n"})
    assert warpmill.run("job.c", "in", "-").succeeded() == b"a\t1\n"
    warpmill.run("job.c", "in", "-", backend="cuda", env=false_gpu_here()).failed("given sm_90")
