""".ci/layers, on a copy of the tree."""

import shutil

from support import ROOT, each


@each({
    "as it is": ("harness/data/value.c", "", 0),
    "an include that points up": ("harness/data/value.c", '#include "kontrak/model/exchange.h"', 1),
    "one in a header": ("include/kontrak/judges/judge.h", '#include "kontrak/io/task.h"', 1),
    "one that goes round": ("harness/demo/auth.c", '#include "../sign/scheme.h"', 1),
    "a judge with a clock": ("harness/judges/gaps.c", "double now = clock_monotonic();", 1),
    "a folder with no row": ("harness/extra/thing.c", "", 1),
})
def test_layers(bench, case):
    path, line, status = case
    for folder in ("docs", "harness", "include", "reports"):
        shutil.copytree(ROOT / folder, bench.folder / folder)
    (bench.folder / path).parent.mkdir(exist_ok=True)
    with (bench.folder / path).open("a") as file:
        print(line, file=file)
    bench.start("sh", ROOT / ".ci/layers").finish().exits(status)


@each({"one way": ("return 0;", 0), "a circle": ("return a();", 1)})
def test_circles(bench, case):
    (bench.folder / "part").mkdir()
    for name, body in (("a", "return b();"), ("b", case[0])):
        bench.write(f"part/{name}.c", f"int a(void), b(void);\nint {name}(void) {{ {body} }}\n")
        bench.start("gcc", "-c", f"part/{name}.c", "-o", f"part/{name}.o").finish().exits(0)
    bench.start("sh", ROOT / ".ci/circles", ".", "part").finish().exits(case[1])
