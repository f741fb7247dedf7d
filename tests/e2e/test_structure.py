"""Each rule of scripts/structure.py can fail, and lets what is allowed pass."""

import subprocess
import sys

import pytest

from lab import ROOT


def including(*headers):
    return "#pragma once\n" + "".join(f'#include "{header}.h"\n' for header in headers)


SOUND = {
    "base/a.h": including(),
    "base/b.h": including("base/a"),
    "engine/cycle.h": including(),
    "engine/cycle.c": including("engine/plugins/fit"),
    "engine/state.h": including(),
    "engine/plugins/fit.h": including("engine/state"),
    "engine/plugins/plugins.h": including("engine/plugins/fit"),
    "plan/drain/drain.h": including("plan/drain/rules"),
    "plan/drain/rules.h": including("base/b"),
    "plan/drain/rules.c": '/* "--force" */ char quote = \'"\'; int f(int n) { return --n + *"---"; }',
    "plan/roll/roll.h": including("plan/drain/drain"),
    "control/loop.c": 'void f(char *s) { snprintf(s, 9, "stdout"); } // not printf',
    "cli/main.c": including("plan/roll/roll", "engine/plugins/plugins") + 'void f(void) { puts("--force"); }',
}

BREACHES = {
    "tools: is not a layer": {"tools/a.c": ""},
    "base/a.c:2: engine/state.h is in a later layer": {"base/a.c": including("engine/state")},
    "base/a.c:2: ../engine/state.h is not the path of a header": {"base/a.c": including("../engine/state")},
    "cli/a.c:2: plan/drain/rules.h is private": {"cli/a.c": including("plan/drain/rules")},
    "plan/roll/a.c:2: plan/drain/rules.h is private": {"plan/roll/a.c": including("plan/drain/rules")},
    "plan/a.c:2: engine/plugins/fit.h is private": {"plan/a.c": including("engine/plugins/fit")},
    "base/a_parts.h: give each file a header": {"base/a_parts.h": including()},
    "include each other: base/a -> base/b -> base/a": {"base/a.c": including("base/b")},
    "include each other: engine/cycle -> engine/plugins/fit": {"engine/plugins/fit.c": including("engine/cycle")},
    "in a circle: plan/drain/ -> plan/roll/ -> plan/drain/": {"plan/drain/a.c": including("plan/roll/roll")},
    "base/c.h: does not compile alone": {"base/c.h": "size_t f(void);"},
    "(with all headers together)": {"base/c.h": "struct s { int a; };", "cli/c.h": "struct s { int b; };"},
    "control/a.c:2: control/ prints nothing, but this uses printf": {"control/a.c": '/*\n*/ f() { printf("a"); }'},
    "control/a.c:1: control/ prints nothing, but this uses stderr": {"control/a.c": "void *out = stderr;"},
    "plan/a.c:1: plan/ names no flag, but this says --force": {"plan/a.c": 'char *s = "\\"a\\": use --force";'},
    "engine/a.c:1: engine/ names no flag": {"engine/a.c": 'char *s = "--v";'},
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    result = subprocess.run([sys.executable, ROOT / "scripts/structure.py", folder], capture_output=True, text=True)
    assert result.stderr == ""
    return result.returncode, result.stdout.splitlines()


def test_a_sound_tree_passes_and_an_empty_one_does_not(tmp_path):
    assert check(tmp_path, {}) == (1, [f"{tmp_path}: has no sources"])
    assert check(tmp_path, SOUND) == (0, [])


@pytest.mark.parametrize("said", BREACHES)
def test_a_breach_is_reported_once(tmp_path, said):
    status, lines = check(tmp_path, SOUND | BREACHES[said])

    assert (status, len(lines)) == (1, 1), lines
    assert said in lines[0]
