"""Each shell, on a terminal, completes what is typed. The man page renders, and has all that the help has."""

import os
import pty
import re
import select
import subprocess

from support import each
from support.bench import PATIENCE

# How the shell starts, and how it takes the script. There, `kontrak` only shows the words that it was given.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source ./script; kontrak() { echo \"<<\"\"$*>>\"; }"),
    "zsh": (["zsh", "-fi"], "autoload compinit; compinit -u -D; source ./script; kontrak() { echo \"<<\"\"$*>>\"; }"),
    "zsh from fpath": (["zsh", "-fi"], "cp script _kontrak; fpath=($PWD $fpath); autoload compinit; compinit -u -D; "
                                       "kontrak() { echo \"<<\"\"$*>>\"; }"),
    "fish": (["fish", "--no-config", "-i"], "source ./script; function kontrak; echo \"<<\"\"$argv>>\"; end"),
}
COMPLETED = {
    "vali": "validate",
    "--vers": "--version",
    "run --allow-e": "run --allow-exec",
    "validate --pri": "validate --print",
    "certify --stri": "certify --stri",
    "run payme": "run payments.yaml",
    "run --strict payme": "run --strict payments.yaml",
    "verify --key sign": "verify --key signer.pem",
    "run --base-url payme": "run --base-url payme",
    "run payments.yaml --only idempotency.conc": "run payments.yaml --only idempotency.concurrent",
    "demo --skip=receiver.forg": "demo --skip=receiver.forged",
    "demo --fault rac": "demo --fault race",
    "explain rate.enf": "explain rate.enforced",
    "completions z": "completions zsh",
}


class Terminal:
    def __init__(self, bench, words):
        self.screen, device = pty.openpty()
        bench.callback(os.close, self.screen)
        env = {"PATH": os.environ["PATH"], "HOME": str(bench.folder), "TERM": "xterm", "LANG": "C.UTF-8"}
        shell = subprocess.Popen(["setsid", "--ctty", *words], stdin=device, stdout=device, stderr=device,
                                 cwd=bench.folder, env=env)
        bench.callback(shell.wait)
        bench.callback(shell.kill)
        os.close(device)

    def words_after(self, keys):
        os.write(self.screen, keys.encode())
        shown = ""
        while not (found := re.search(r"<<([^\"<]*)>>", shown)):
            assert select.select([self.screen], [], [], PATIENCE)[0], f"the shell stopped at {shown!r}"
            shown += os.read(self.screen, 4096).decode(errors="replace")
        return found[1]


@each(SHELLS)
def test_tab(bench, case):
    start, setup = case
    bench.write("script", bench.kontrak("completions", start[0]).exits(0).stdout)
    bench.write("payments.yaml", "")
    bench.write("signer.pem", "")
    terminal = Terminal(bench, start)
    assert terminal.words_after(f"{setup}; kontrak ready\n") == "ready"
    for typed, expected in COMPLETED.items():
        words = terminal.words_after(f"kontrak {typed}\t\n")
        assert words == expected, f"{typed!r} became {words!r}"


def test_unknown_shell_is_refused(bench):
    bench.kontrak("completions", "csh").refuses('"csh"', "bash, zsh or fish")


def test_man_page_renders_with_every_command_and_flag(bench):
    page = bench.write("kontrak.1", bench.kontrak("man").exits(0).stdout)
    rendered = bench.start("groff", "-man", "-ww", "-Tascii", "-P-cbou", page).finish().exits(0)
    assert rendered.stderr == ""

    commands = re.findall(r"^  ([a-z]+) ", bench.kontrak("--help").stdout, re.MULTILINE)
    helps = "".join(bench.kontrak(command, "--help").exits(0).stdout for command in commands)
    flags = re.findall(r"^  ((?:-\w, )?--[-\w]+)", helps, re.MULTILINE)
    assert "run" in commands and "--only" in flags
    for entry in (*commands, *flags, "race"):
        assert re.search(rf"^ +{entry}\b", rendered.stdout, re.MULTILINE), f"the page has no entry for {entry}"
