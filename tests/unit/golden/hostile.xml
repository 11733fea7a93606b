<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;" tests="4" failures="2" errors="0" skipped="1" time="0.000">
  <testsuite name="a" tests="3" failures="1" errors="0" skipped="1" time="0.000">
    <testcase classname="a" name="a.pass [\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;]" time="0.000"/>
    <testcase classname="a" name="a.skip" time="0.000">
      <skipped message="missing: \u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;"/>
    </testcase>
    <testcase classname="a" name="a.spaces" time="0.000">
      <failure type="fail" message="  ::error::after a wide space">fail:   ::error::after a wide space
actual: yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy
</failure>
    </testcase>
  </testsuite>
  <testsuite name="\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;" tests="1" failures="1" errors="0" skipped="0" time="0.000">
    <testcase classname="\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;" name="\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot; [\u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;]" time="0.000">
      <failure type="fail" message="::error::first">fail: ::error::first
expected: \u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;
actual: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx::error::wrapped
fix: 支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い支払い
contract: \u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;
exchange: #1 GET \u001b[2J\u0007 ::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot; -&gt; 500 \u001b[2J\u0007 ::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;
again: \u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;
</failure>
    </testcase>
  </testsuite>
  <testsuite name="notes" tests="0" failures="0" errors="0" skipped="0" time="0.000">
    <system-out>note: \u001b[2J\u0007\r\n::error::x \u007f\u009b\u202e\u2028\uffff ##\[group] ##vso\[task] ]]&gt;&lt;b&gt;&amp;&quot;
</system-out>
  </testsuite>
</testsuites>
