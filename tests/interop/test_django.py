"""The example login.yaml against Django's own login view, sessions and CSRF protection."""

from pathlib import Path

from support import ROOT, each

PASSWORD = "pw-django-5c17e0"


def audit(bench, password, *switches):
    port = bench.reserve_port()
    process = bench.start("/usr/bin/python3", "-B", Path(__file__).with_name("tickets.py"), str(port), PASSWORD, *switches)
    process.wait_for_port(port)
    quick = bench.write("quick.yaml", "limits: {settle: 1s}")
    return bench.run(ROOT / "scenarios/examples/login.yaml", quick, "--base-url", f"http://127.0.0.1:{port}",
                     "--only", "auth.*", env={"LOGIN_PASSWORD": password})


@each({"guarded": ((), "pass"), "an open read": (("open",), "fail")})
def test_login_is_required(bench, case):
    switches, verdict = case
    audit(bench, PASSWORD, *switches).finds({"auth.required": verdict, "auth.no-echo": "pass"})
    assert PASSWORD not in bench.read("result.json")


def test_wrong_password_is_a_failed_login(bench):
    run = audit(bench, "pw-wrong-83a1").finds({"auth.required": "inconclusive"})
    assert "the login of auth failed" in run.check("auth.required")["message"]
