<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Payments API" tests="17" failures="1" errors="2" skipped="9" time="4.210">
  <testsuite name="idempotency" tests="9" failures="1" errors="0" skipped="4" time="1.070">
    <testcase classname="idempotency" name="idempotency.replay [create_payment]" time="0.120"/>
    <testcase classname="idempotency" name="idempotency.replay [create_refund]" time="0.000"/>
    <testcase classname="idempotency" name="idempotency.mismatch [create_payment]" time="0.000"/>
    <testcase classname="idempotency" name="idempotency.faithful [create_payment]" time="0.000">
      <system-out>warn: a replay had another body
expected: $.created is 1700000000
actual: $.created is 1700000002
fix: Store the first response and send it again.
</system-out>
    </testcase>
    <testcase classname="idempotency" name="idempotency.concurrent [create_payment]" time="0.950">
      <failure type="fail" message="20 copies of one request made 2 payments">fail: 20 copies of one request made 2 payments
expected: 1 effect
actual: 2 effects: pay_81 (exchange 41), pay_82 (exchange 42)
why: Retries overlap.
fix: Insert the key under a unique constraint before the work starts, and let the copies that lose wait or get a 409.
contract: api.yaml:14
exchange: #42 POST http://127.0.0.1:8080/payments -&gt; 201 { &quot;id&quot;: &quot;pay_82&quot; }
again: curl -X POST --url http://127.0.0.1:8080/payments
</failure>
    </testcase>
    <testcase classname="idempotency" name="idempotency.retention [create_payment]" time="0.000">
      <skipped message="not-applicable: the ttl is past max_wait"/>
    </testcase>
    <testcase classname="idempotency" name="idempotency.restart [create_payment]" time="0.000">
      <skipped message="missing: add hooks.restart"/>
    </testcase>
    <testcase classname="idempotency" name="idempotency.restart [create_refund]" time="0.000">
      <skipped message="missing: add hooks.restart"/>
    </testcase>
    <testcase classname="idempotency" name="idempotency.after-failure [create_payment]" time="0.000">
      <skipped message="missing"/>
    </testcase>
  </testsuite>
  <testsuite name="errors" tests="1" failures="0" errors="0" skipped="0" time="0.000">
    <testcase classname="errors" name="errors.envelope" time="0.000"/>
  </testsuite>
  <testsuite name="lifecycle" tests="2" failures="0" errors="2" skipped="0" time="0.000">
    <testcase classname="lifecycle" name="lifecycle.initial [create_refund]" time="0.000">
      <error type="inconclusive" message="the plain request did not succeed">inconclusive: the plain request did not succeed
expected: a 2xx
actual: 422
fix: Advice that does not apply.
exchange: #50 POST http://127.0.0.1:8080/refunds -&gt; 422 {&quot;code&quot;:&quot;unknown_payment&quot;,&quot;message&quot;:&quot;no such payment&quot;}
again: curl -X POST --url http://127.0.0.1:8080/refunds
</error>
    </testcase>
    <testcase classname="lifecycle" name="lifecycle.readable [create_refund]" time="0.000">
      <error type="inconclusive" message="the plain request did not succeed">inconclusive: the plain request did not succeed
expected: a 2xx
actual: 422
fix: Advice that does not apply.
exchange: #50 POST http://127.0.0.1:8080/refunds -&gt; 422 {&quot;code&quot;:&quot;unknown_payment&quot;,&quot;message&quot;:&quot;no such payment&quot;}
again: curl -X POST --url http://127.0.0.1:8080/refunds
</error>
    </testcase>
  </testsuite>
  <testsuite name="receiver" tests="2" failures="0" errors="0" skipped="2" time="0.000">
    <testcase classname="receiver" name="receiver.future" time="0.000">
      <skipped message="inconclusive: the receiver could not be reached"/>
    </testcase>
    <testcase classname="receiver" name="receiver.after-failure" time="0.000">
      <skipped message="missing"/>
    </testcase>
  </testsuite>
  <testsuite name="trace" tests="1" failures="0" errors="0" skipped="1" time="0.000">
    <testcase classname="trace" name="trace.unique" time="0.000">
      <skipped message="waived: 2 answers shared the id req_1"/>
    </testcase>
  </testsuite>
  <testsuite name="rate" tests="2" failures="0" errors="0" skipped="2" time="0.000">
    <testcase classname="rate" name="rate.quota" time="0.000">
      <skipped message="deselected"/>
    </testcase>
    <testcase classname="rate" name="rate.enforced" time="0.000">
      <skipped message="deselected"/>
    </testcase>
  </testsuite>
  <testsuite name="notes" tests="0" failures="0" errors="0" skipped="0" time="0.000">
    <system-out>note: 1 of 38 resources could not be cleaned up: pay_82.
</system-out>
  </testsuite>
</testsuites>
