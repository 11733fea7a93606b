<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Payouts (staging)" tests="7" failures="2" errors="2" skipped="2" time="2.100">
  <testsuite name="idempotency" tests="2" failures="1" errors="1" skipped="0" time="0.000">
    <testcase classname="idempotency" name="idempotency.replay [pay_out]" time="0.000">
      <failure type="fail" message="a replay paid out again">fail: a replay paid out again
expected: 1 effect
actual: 2 effects
fix: Look the Idempotency-Key up first.
contract: ./contracts/api, v2.yaml:7
exchange: #2 EXEC ./count-payouts 'ref 1' -&gt; 2
again: ./count-payouts 'ref 1'
</failure>
    </testcase>
    <testcase classname="idempotency" name="idempotency.restart [pay_out]" time="0.000">
      <error type="skip" message="required, but skipped: add hooks.restart">skip: add hooks.restart
contract: api.yaml:7
</error>
    </testcase>
  </testsuite>
  <testsuite name="errors" tests="1" failures="1" errors="0" skipped="0" time="0.000">
    <testcase classname="errors" name="errors.envelope" time="0.000">
      <failure type="warn" message="100% of errors had no code">warn: 100% of errors had no code
exchange: #3 GET http://127.0.0.1:8080/payouts/1 -&gt; connection refused
again: curl --url http://127.0.0.1:8080/payouts/1
</failure>
    </testcase>
  </testsuite>
  <testsuite name="trace" tests="1" failures="0" errors="0" skipped="1" time="0.000">
    <testcase classname="trace" name="trace.unique" time="0.000">
      <skipped message="waived (until 2026-03-01: The gateway assigns ids): 2 answers shared an id"/>
    </testcase>
  </testsuite>
  <testsuite name="rate" tests="1" failures="0" errors="0" skipped="1" time="0.000">
    <testcase classname="rate" name="rate.enforced" time="0.000">
      <skipped message="deselected: it is in shard 4"/>
    </testcase>
  </testsuite>
  <testsuite name="auth" tests="1" failures="0" errors="0" skipped="0" time="0.000">
    <testcase classname="auth" name="auth.required [pay_out]" time="0.000"/>
  </testsuite>
  <testsuite name="kontrak" tests="1" failures="0" errors="1" skipped="0" time="0.000">
    <testcase classname="kontrak" name="kontrak.run" time="0.000">
      <error type="inconclusive" message="shards 2, 4 are missing">inconclusive: shards 2, 4 are missing
</error>
    </testcase>
  </testsuite>
  <testsuite name="notes" tests="0" failures="0" errors="0" skipped="0" time="0.000">
    <system-out>note: The waiver of idempotency.replay expired on 2026-01-01.
note: The waiver of auth.scope was not needed.
checklist: release-1 attested by the platform team on 2026-01-20: docs/vault.md
</system-out>
  </testsuite>
</testsuites>
