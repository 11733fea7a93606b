"""`make install`, `make uninstall` and `make deb`, with the binary that is already built."""

import json
import os

from support import KONTRAK, ROOT, Skip

FILES = {
    "bin/kontrak",
    "share/bash-completion/completions/kontrak",
    "share/fish/vendor_completions.d/kontrak.fish",
    "share/kontrak/kontrak.schema.json",
    "share/doc/kontrak/docs/contract.md",
    "share/doc/kontrak/scenarios/examples/minimal.yaml",
    "share/doc/kontrak/scenarios/examples/signatures/twilio.yaml",
}


def make(bench, *words):
    if "ASAN_OPTIONS" in os.environ:
        raise Skip("a sanitized binary is not installed")
    build = os.path.relpath(KONTRAK.parent, ROOT)
    # What is installed must be readable by all, whatever the umask.
    return bench.start("sh", "-c", 'umask 077; exec make "$@"', "sh", "-C", ROOT, f"BUILD={build}", *words).finish().exits(0)


def files_under(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def assert_works(bench, prefix):
    for path in prefix.rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() or path.parent.name == "bin" else 0o644), path
        assert path.stat().st_size > 0, path
    for folder, pattern in (("docs", "*.md"), ("scenarios/examples", "*.yaml")):
        for file in (ROOT / folder).rglob(pattern):
            assert (prefix / "share/doc/kontrak" / file.relative_to(ROOT)).is_file(), file
    assert "base_url" in json.loads((prefix / "share/kontrak/kontrak.schema.json").read_text())["properties"]
    audit = bench.start(prefix / "bin/kontrak", "demo", "--only", "idempotency.replay", "--report", "result.json")
    audit.finish().exits(0).finds({"idempotency.replay": "pass"})


def test_install_then_uninstall(bench):
    places = (f"DESTDIR={bench.folder}/a stage", "PREFIX=/opt/k")
    prefix = bench.folder / "a stage/opt/k"
    make(bench, "install", *places)
    assert FILES | {"share/man/man1/kontrak.1", "share/zsh/site-functions/_kontrak"} <= files_under(prefix)
    assert_works(bench, prefix)

    bench.write("a stage/opt/k/bin/another", "not ours")
    make(bench, "uninstall", *places)
    assert files_under(prefix) == {"bin/another"}


def test_prefix_is_usr_local_unless_given(bench):
    make(bench, "install", f"DESTDIR={bench.folder}/stage")
    assert FILES <= files_under(bench.folder / "stage/usr/local")


def test_deb(bench):
    make(bench, "deb")
    version = bench.kontrak("--version").stdout.split()[1]
    (package,) = KONTRAK.parent.glob(f"kontrak_{version}_*.deb")

    def dpkg_deb(action, *words):
        return bench.start("dpkg-deb", action, package, *words).finish().exits(0).stdout

    depends = dpkg_deb("--field", "Depends")
    for library in ("libc6", "libcurl", "libjansson", "libyaml", "libpcre2-8", "libevent-openssl", "libssl"):
        assert library in depends, depends
    assert {line.split()[1] for line in dpkg_deb("--contents").splitlines()} == {"root/root"}

    dpkg_deb("--extract", "root")
    prefix = bench.folder / "root/usr"
    debian = {"share/man/man1/kontrak.1.gz", "share/zsh/vendor-completions/_kontrak", "share/doc/kontrak/copyright"}
    assert FILES | debian <= files_under(prefix)
    assert b".symtab" not in (prefix / "bin/kontrak").read_bytes()
    assert_works(bench, prefix)
