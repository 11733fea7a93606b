"""The built-in checks against the demo: no false alarm when it is correct, and each fault is caught."""

import subprocess

from support import KONTRAK, ROOT, each

MIDTRANS = ROOT / "tests/e2e/contracts/midtrans.yaml"
# Checks that apply only under another contract of the demo.
OTHER_CONTRACTS = {"receiver.unsigned-state": MIDTRANS, "receiver.batch": ROOT / "tests/e2e/contracts/batch.yaml"}
SENDS_NOTHING = "schema.explicit"
CLIENT_SECRET = "demo-secret-e83b16d0"


def list_faults():
    usage = subprocess.run([KONTRAK, "demo", "--help"], capture_output=True, text=True, check=True).stdout
    rows = [line.split() for line in usage.partition("Faults:\n")[2].splitlines()]
    return {row[0]: (row[0], row[1]) for row in rows if row and not row[1].startswith("explore.")}


FAULTS = list_faults()


def test_clean_demo_passes_everything(bench):
    run = bench.kontrak("demo", "--strict", "--report", "result.json").exits(0)
    assert run.result["verdict"] == "pass"
    run.is_clean()
    assert run.selected() == {check for _, check in FAULTS.values()} - set(OTHER_CONTRACTS)
    assert len(run.result["checklist"]) == 20
    assert [item["id"] for item in run.result["checklist"] if item["status"] != "pass"] == ["release-1"]


@each({check_id: check_id for check_id in OTHER_CONTRACTS})
def test_other_clean_receivers_pass(bench, case):
    run = bench.run(OTHER_CONTRACTS[case], "--strict", env={"DEMO_URL": bench.serve_demo().url})
    run.exits(0).finds({case: "pass"})


@each(FAULTS)
def test_fault_is_caught(bench, case):
    fault, check_id = case
    if check_id in OTHER_CONTRACTS:
        run = bench.run(OTHER_CONTRACTS[check_id], "--only", check_id, env={"DEMO_URL": bench.serve_demo("--fault", fault).url})
    else:
        run = bench.kontrak("demo", "--fault", fault, "--only", check_id, "--report", "result.json")

    must = run.checks(check_id)[0]["level"] == "must"
    findings = [check for check in run.checks(check_id) if check["verdict"] == ("fail" if must else "warn")]
    assert findings, run.checks(check_id)
    for finding in findings:
        assert finding["message"] and finding["why"] and finding["fix"], finding
        assert finding["evidence"] or check_id == SENDS_NOTHING, finding
        assert set(finding["evidence"]) <= {exchange["id"] for exchange in run.result["exchanges"]}
    run.exits(1 if must else 0)


def test_served_contract_audits_the_served_demo(bench):
    demo = bench.serve_demo()
    run = bench.run(bench.write("demo.yaml", demo.contract), "--only", "idempotency.replay")
    run.exits(0).finds({"idempotency.replay": "pass"})
    demo.process.child.terminate()
    assert demo.process.finish().status in (0, 143)


def test_a_file_over_the_demo_needs_allow_exec(bench):
    extra = bench.write("extra.yaml", "kontrak: 1\nclient: {command: [touch, started]}\n")
    bench.kontrak("demo", extra, "--only", "client.key").refuses("--allow-exec")
    assert not (bench.folder / "started").exists()


def test_client_pays_at_the_served_demo(bench):
    url = bench.serve_demo().url
    assert "paid" in bench.kontrak("demo", "--client", url, env={"DEMO_CLIENT_SECRET": CLIENT_SECRET}).exits(0).stdout
    assert "401" in bench.kontrak("demo", "--client", url, env={"DEMO_CLIENT_SECRET": "wrong"}).exits(1).stderr
    bench.kontrak("demo", "--client", url).refuses("DEMO_CLIENT_SECRET")
    bench.kontrak("demo", "--client", url.replace("127.0.0.1", "localhost")).refuses("127.0.0.1")


def test_unknown_fault_gets_a_suggestion(bench):
    bench.kontrak("demo", "--fault", "key-ignord").refuses("key-ignord", 'did you mean "key-ignored"')


def test_a_finding_shows_the_exchange_that_decided_it(bench):
    run = bench.kontrak("demo", "--fault", "client-leaks", "--only", "client.no-secret-leak", "--report", "result.json")
    check = run.check("client.no-secret-leak")
    decisive = check["evidence"][check["decisive"]]
    assert decisive != check["evidence"][-1] and f"exchange  #{decisive} EXEC " in run.stdout


def test_the_listing_says_which_faults_need_another_contract(bench):
    rows = [line.split() for line in bench.kontrak("demo", "--help").stdout.splitlines() if "Needs its own contract" in line]
    assert {row[1] for row in rows} == set(OTHER_CONTRACTS)
    assert all(f"`{row[0]}` needs" in (ROOT / "docs/demo.md").read_text() for row in rows)
