# Every key of a contract, as named shapes. harness/contract/ merges, checks and fills in defaults by the files of
# this folder, which share one set of names.
#
# A shape is the name of another, or a mapping of:
#   is: NAME             takes over that shape's words; `keys` and the groups below add up
#   doc, wants           one line on a key; what an error says that the value must be
#   type                 any, text, boolean, number, integer, status or duration
#   format               jsonpath, regex, url, date, schema, or file (readable, and relative to the file that names it)
#   may_be_absent        a file that need not exist yet
#   pattern, one_of      what a scalar's whole text must match, or be; editors read a pattern as ECMAScript
#   suggests: FILE       editors offer the keys of this file
#   min, max, positive   bounds of a number or a duration
#   keys: {KEY: SHAPE}   a mapping with these keys; `hint` ends the error for any other
#   each, names          a mapping with any keys: the shape of its values, and of its keys
#   list: SHAPE          a list; with `in_order`, an item's captures are in reach of the later ones
#   any: [SHAPE]         the first that is a scalar, a list or a mapping as the value is
#   not_empty, exactly_one: [KEY], at_most_one: [KEY], at_least_one: [KEY]
#   required, default, needs: KEY                 on a key; they apply after merging
#   whole, append        a later layer replaces the mapping, or adds to the list
#   keeps_null           on a key: a null stays in the loaded contract, where it removes what a named scheme gives
#   late: [NAME]         templates are left for the run, where these names are set; f(SHAPE) is a function,
#                        NAME.* has members, and {is: SHAPE} stands for that one's names
#   sees: [KEY]          so are the variables that these neighbours capture or declare
#   fixed                filled in at load even so, if it uses only vars and the environment
#   rule: NAME           more to check, in harness/contract/rules.c
#   compiled             left as written, for harness/script; each verb of harness/steps names the shapes of its keys
#   also: [WORD]         words that it takes beside what its other words allow
#   built_in: [WORD]     more words that a built-in check may have here

contract:
  rule: contract
  keys:
    kontrak: {is: natural, one_of: [1], wants: "1, the only version of this format", required: true, doc: "The format's version."}
    name: {is: word, doc: "The target's name in reports."}
    base_url: {is: base_url, doc: "What each path is under."}
    replicas: {list: base_url, needs: base_url, doc: "The instances behind base_url, over which copies, races and storms are spread."}
    preset: {is: word, one_of: [ietf, stripe, paypal, adyen, square, open-banking, snap-bi], doc: "The defaults of a known dialect."}
    vars: {is: vars, doc: "Variables for templates."}
    secrets: {list: text, doc: "More values to keep out of all output."}
    headers: {is: headers, late: [{is: in_intent}], doc: "Headers for each request to base_url."}
    tls:
      doc: "How HTTPS connections are made."
      keys:
        ca: {is: file, doc: "The certificates to trust, as PEM."}
        cert: {is: file, doc: "A client certificate, as PEM."}
        key: {is: file, needs: cert, doc: "That certificate's private key."}
        insecure: {is: boolean, default: false, doc: "Whether any server certificate is taken."}
    auth: {is: auth, doc: "The credentials for base_url's origin."}
    identities:
      doc: "Other credentials by name; checks look for other_tenant, read_only and expired."
      each: identity
      names: {is: word, pattern: '(?!nobody$).+', wants: "a name other than nobody, which means no credentials"}
    max_token_lifetime: {is: period, doc: "The longest that a token may live."}
    limits:
      doc: "Bounds on time and traffic."
      default: {}
      keys:
        timeout: {is: period, default: 10s, doc: "The longest that one request takes."}
        settle: {is: duration, default: 5s, doc: "How long an effect may take to show."}
        quiet: {is: duration, default: 300ms, doc: "How long a reading must then stay."}
        max_wait: {is: period, default: 60s, doc: "The longest that anything is waited for."}
        max_requests: {is: count, doc: "The most requests in a run. By default it follows the plan."}
        duplicates: {is: count, min: 2, max: 10000, wants: a whole number from 2 to 10000, default: 20, doc: "How many copies race."}
        pace:
          doc: "The fastest that requests go, storms aside."
          keys:
            requests: {is: count, required: true, doc: "This many."}
            per: {is: period, required: true, doc: "In this time."}
    listen:
      doc: "kontrak's own listener."
      default: {}
      keys:
        address:
          is: word
          pattern: '([-\w.]+|\[[\w:.%]+\]):([0-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])'
          wants: "a host and a port, such as 127.0.0.1:8099"
          default: "127.0.0.1:0"
          doc: "Where it listens; port 0 is any free one."
        public_url: {is: base_url, doc: "How the target reaches it."}
        cert: {is: file, needs: key, doc: "Its certificate, for HTTPS."}
        key: {is: file, needs: cert, doc: "That certificate's private key."}
    hooks:
      doc: "Ways to act on the target from outside its API."
      keys:
        restart: {is: hook, doc: "Restarts it, and returns once it is up."}
        crash: {is: hook, doc: "Kills it with no warning, and returns once it is up again."}
        drain: {is: hook, doc: "Returns once it has no queued work."}
        fail_next: {is: hook, doc: "Makes it fail once on the intent at hand."}
    trust_responses: {is: boolean, doc: "Whether ids and statuses are taken at their word where no probe can count effects."}
    request_id: {is: location, doc: "Where each response has its request id."}
    trace_id: {is: location, doc: "Where each response has its trace id."}
    errors:
      doc: "What errors look like."
      default: {}
      keys:
        when: {is: outcome, default: [4xx, 5xx], doc: "The responses that are errors."}
        code: {any: [{list: location, not_empty: true}, location], whole: true, doc: "Where an error has its code; of a list, the first found."}
        message: {is: location, doc: "Where an error has its message."}
        request_id: {is: location, doc: "Where an error has its request id."}
        retryable: {is: location, doc: "Where an error says whether to try again."}
        schema: {is: schema, doc: "The JSON Schema of an error."}
        malformed: {is: outcome, default: [400, 422], doc: "The response to a body that does not parse."}
        invalid: {is: outcome, default: [400, 422], doc: "The response to a body with wrong values."}
        unauthenticated: {is: outcome, default: [401, 403], doc: "The response to missing or bad credentials."}
        forbidden: {is: outcome, default: [403, 404], doc: "The response to an identity that lacks the right."}
        not_found: {is: outcome, default: 404, doc: "The response to an unknown id."}
        conflict: {is: outcome, default: [409, 412, 422], doc: "The response to a wrong state or an old version."}
    idempotency: {is: idempotency, default: {}, doc: "How every operation treats idempotency keys."}
    lifecycle: {is: lifecycle, doc: "The states of every operation's resource."}
    operations: {each: operation, names: word, doc: "The writes to audit, by name."}
    rate_limit:
      doc: "A rate limit to storm."
      rule: rate_limit
      exactly_one: [operation, request]
      keys:
        operation: {is: word, doc: "The operation that is limited."}
        request: {is: request, late: [{is: in_intent}], doc: "The request that is limited."}
        limit: {is: count, required: true, doc: "How many are admitted in one burst."}
        window: {is: period, required: true, doc: "How long a used-up limit takes to come back."}
        per: {is: word, one_of: [global, tenant], default: global, doc: "Who shares the limit."}
        limited: {is: outcome, default: 429, doc: "The response past the limit."}
    receiver: {is: receiver, doc: "An endpoint that takes webhooks."}
    sender: {is: sender, doc: "An API that sends webhooks."}
    client: {is: client, doc: "A program that calls an API."}
    dependencies: {is: dependencies, doc: "The services that the target calls, for which kontrak stands in, by name."}
    logs:
      doc: "The target's log."
      is: message
      late: [{is: in_intent}]
      exactly_one: [file, path, url, command]
      keys:
        file: {is: file, may_be_absent: true, doc: "The file that holds it."}
        command: {is: command, doc: "A program that prints it."}
        signals: {each: regex, names: signal, doc: "A pattern for each signal's line."}
    metrics:
      doc: "A request for the target's Prometheus metrics."
      is: request
      late: [{is: in_intent}]
      keys:
        signals: {each: word, names: signal, doc: "The counter of each signal."}
    levels: {each: {is: word, one_of: [must, should, off]}, names: word, doc: "Other levels for checks, by id or glob."}
    require: {list: word, doc: "Globs of checks that may not be skipped."}
    waivers:
      append: true
      doc: "Failures that are accepted for a time."
      list:
        keys:
          check: {is: word, required: true, doc: "A glob of check ids."}
          subject: {is: word, doc: "The one subject that it covers."}
          reason: {is: text, required: true, doc: "Why it is accepted."}
          until: {is: date, doc: "Its last day."}
    attestations:
      doc: "Checklist items that someone vouches for."
      names: checklist_item
      each:
        keys:
          by: {is: word, required: true, doc: "Who."}
          date: {is: date, doc: "When."}
          evidence: {is: text, doc: "On what grounds."}
    checks: {is: checks, doc: "Checks of your own."}
