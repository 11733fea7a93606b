"""The contract that a result holds."""

from support import reply

CHECK = "checks: [{id: own.check, steps: [{send: {path: /, json: BODY}, expect: {status: 200}}]}]"


def test_settings_are_filled_in_and_secrets_are_not(bench):
    contract = bench.contract(bench.serve().url, """
        auth: {bearer: "${env.TOKEN}"}
        limits: {duplicates: "${env.COPIES}"}
        """, CHECK.replace("BODY", '{zone: "${env.ZONE}", large: 123456789012345678901234567890}'))
    env = {"TOKEN": "tok-51c9e0a7", "COPIES": "3", "ZONE": "north"}
    shown = bench.run(contract, "--only", "own.check", env=env).exits(0).result["contract"]
    assert (shown["auth"], shown["limits"]["duplicates"]) == ({"bearer": "${env.TOKEN}"}, 3)
    assert shown["checks"][0]["steps"][0]["send"]["json"] == {"zone": "${env.ZONE}", "large": "123456789012345678901234567890"}


def test_a_weak_secret_leaves_the_rules_alone(bench):
    contract = bench.contract(bench.serve().url, """
        auth: {basic: {user: shop, password: "409"}}
        idempotency: {in_flight: 409}
        """, CHECK.replace("BODY", "{}"))
    shown = bench.run(contract, "--only", "own.check").exits(0).result["contract"]
    assert (shown["auth"]["basic"]["password"], shown["idempotency"]["in_flight"]) == ("[redacted]", 409)


def test_a_deep_contract_outlives_a_merge_of_shards(bench):
    contract = bench.contract(bench.serve(reply({})).url, CHECK.replace("BODY", "[" * 100 + "]" * 100))
    shards = [bench.run(contract, "--only", "own.check", "--shard", f"{n}/2", "--report", f"{n}.json").result for n in (1, 2)]
    merged = bench.kontrak("report", "1.json", "2.json", "--report", "result.json").exits(0).result
    assert merged["contract"] == shards[0]["contract"] and "checks" in merged["contract"]
