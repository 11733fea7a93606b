# Every key of a contract, as named shapes. harness/contract/ merges, checks and fills in defaults by this file.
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
#   not_empty, exactly_one: [KEY], at_most_one: [KEY]
#   required, default, needs: KEY                 on a key; they apply after merging
#   whole, append        a later layer replaces the mapping, or adds to the list
#   late: [NAME]         templates are left for the run, where these names are set; f(SHAPE) is a function
#   sees: [KEY]          so are the variables that these neighbours capture or declare
#   fixed                filled in at load even so, if it uses only vars and the environment
#   rule: NAME           more to check, in harness/contract/rules.c
#   experimental         a key that needs `experimental: true`; in a `lenient` shape it turns off names and rules

value: {type: any}
text: {type: text, wants: text}
word: {is: text, fixed: true, pattern: '[^\x00-\x1f]+', wants: one line of text}
words: {list: word, not_empty: true}
boolean: {type: boolean, fixed: true, wants: true or false}
off: {is: boolean, one_of: [false], wants: false or a mapping}
number: {type: number, fixed: true, wants: a number}
natural: {type: integer, fixed: true, min: 0, wants: "a whole number, 0 or more"}
count: {is: natural, min: 1, max: 1000000000, wants: a whole number from 1 to 1000000000}
duration: {type: duration, fixed: true, wants: "a duration, such as 250ms, 5s, 2m, 24h or 30d"}
period: {is: duration, positive: true, wants: "a duration above zero, such as 250ms, 5s, 2m, 24h or 30d"}
date: {is: word, format: date, pattern: '\d{4}-\d\d-\d\d', wants: "a date, such as 2030-01-31"}
utc_offset: {is: text, pattern: 'Z|[+-]([01]\d|2[0-3]):[0-5]\d', wants: "an offset from UTC, such as +07:00"}
file: {is: word, format: file, wants: the path of a file}
url: {is: text, format: url, wants: "a URL that starts with http:// or https://"}
base_url:
  is: url
  pattern: '[^?#\s]*'
  wants: "a URL that starts with http:// or https:// and has no query"
path: {is: text, pattern: '/[^\x00-\x1f]*', wants: "a path that starts with /"}
jsonpath: {is: text, format: jsonpath, wants: "a JSONPath, such as $.id"}
regex: {is: text, format: regex, wants: a regular expression}
token: {is: text, pattern: '[-!#$%&''*+.^_`|~0-9A-Za-z]+'}
method: {is: token, fixed: true, wants: "an HTTP method, such as POST"}
header_name: {is: token, wants: "a header name, with no space or colon"}
header_value: {is: text, pattern: '[^\r\n\x00]*', wants: text with no line break or NUL}
credential: {is: text, pattern: '[^\r\n\x00]+', wants: text that is not empty and has no line break or NUL}
headers: {each: header_value, names: header_name}
variable: {is: text, pattern: '(?!env\.)[-\w.]+', wants: "a name of letters, digits, _ and -"}
vars: {each: value, names: variable}
argument: {is: text, pattern: '[^\x00]*', wants: text with no NUL}
command: {list: argument, not_empty: true, wants: "a list: the program, then its arguments"}
form: {each: value, whole: true}
level: {is: word, one_of: [must, should]}
checklist_item:
  is: word
  pattern: 'contract-([1-9]|1[0-2])|release-[1-8]'
  wants: one of contract-1 to contract-12, or release-1 to release-8
signal: {is: word, one_of: [replay, duplicate, rejected, retry, transition]}
schema: {type: any, format: schema, whole: true}

status:
  type: status
  fixed: true
  pattern: '[1-5](\d\d|xx)'
  wants: a status from 100 to 599, or a class such as 4xx
exact_status: {is: count, min: 200, max: 599, wants: a status from 200 to 599}
statuses: {any: [status, {list: status, not_empty: true}], wants: "a status, a class such as 4xx, or a list of them"}

header_location:
  keys:
    header: {is: header_name, doc: "The header that holds it."}
location:
  whole: true
  wants: "a JSONPath, or {header: Name}"
  any: [jsonpath, {is: header_location, exactly_one: [header]}]
request_location:
  whole: true
  wants: "a JSONPath, {header: Name} or {query: name}"
  any:
    - jsonpath
    - is: header_location
      exactly_one: [header, query]
      keys:
        query: {is: word, doc: "The query parameter that holds it."}
captures: {each: location, names: variable}
edits: {each: value, names: jsonpath, whole: true, not_empty: true}

matcher:
  whole: true
  any:
    - not_empty: true
      hint: "to compare with an object, put it under \"equals\""
      keys:
        equals: {is: value, doc: "Is this value."}
        not_equals: {is: value, doc: "Is not this value."}
        one_of: {list: value, not_empty: true, doc: "Is one of these values."}
        matches: {is: regex, doc: "Has a match for this PCRE2 pattern."}
        contains: {is: value, doc: "Holds this text or item."}
        exists: {is: boolean, doc: "Is there, or is not."}
        type: {is: word, one_of: ["null", boolean, number, integer, string, array, object], doc: "Has this JSON type."}
        length: {is: natural, doc: "Has this length."}
        gt: {is: number, doc: "Is above this number."}
        ge: {is: number, doc: "Is this number or above."}
        lt: {is: number, doc: "Is below this number."}
        le: {is: number, doc: "Is this number or below."}
        schema: {is: schema, doc: "Fits this JSON Schema."}
    - value
answer:
  not_empty: true
  keys:
    status: {is: statuses, doc: "The statuses that fit."}
    headers: {each: matcher, names: header_name, not_empty: true, doc: "A matcher for each header."}
    json: {each: matcher, names: jsonpath, not_empty: true, doc: "A matcher for each JSONPath."}
outcome:
  whole: true
  any:
    - is: answer
      rule: outcome
      keys:
        code: {any: [word, words], doc: "The error codes that fit, read at errors.code."}
    - statuses

payload:
  at_most_one: [json, form, body]
  keys:
    headers: {is: headers, doc: "Headers to send."}
    json: {is: value, doc: "A body to send as JSON."}
    form: {is: form, doc: "A body to send as a form."}
message:
  is: payload
  whole: true
  rule: request
  keys:
    path: {is: path, doc: "Where it goes, under base_url."}
    url: {is: url, doc: "Where it goes, in full."}
    method: {is: method, doc: "GET unless given, or POST if there is a body."}
    query: {each: value, doc: "Query parameters."}
    body: {is: text, doc: "A body to send byte for byte."}
    as: {is: word, doc: "The identity that sends it, or nobody."}
request: {is: message, exactly_one: [path, url]}
action:
  is: message
  exactly_one: [path, url, command]
  keys:
    command: {is: command, doc: "A program to run in place of a request, with no shell."}
actions:
  in_order: true
  list:
    is: action
    keys:
      capture: {is: captures, doc: "Variables to take from the response."}
probe:
  is: action
  exactly_one: [count, items, value]
  keys:
    count: {is: location, doc: "Where the response has the number."}
    items: {is: jsonpath, doc: "The number is how many nodes this matches."}
    value: {is: location, doc: "Where the response has the value."}

auth:
  whole: true
  exactly_one: [bearer, basic, header, command, oauth2]
  keys:
    bearer: {is: credential, doc: "A bearer token."}
    basic:
      doc: "HTTP Basic credentials."
      keys:
        user: {is: text, pattern: '[^:\r\n\x00]*', wants: text with no colon or line break, required: true, doc: "The user name."}
        password: {is: header_value, default: "", doc: "The password."}
    header: {each: credential, names: header_name, not_empty: true, doc: "Headers that carry the credentials."}
    command: {is: command, doc: "A program that prints a bearer token."}
    oauth2:
      doc: "Tokens from the client credentials grant."
      exactly_one: [client_secret, private_key]
      keys:
        token_url: {is: url, required: true, doc: "The token endpoint."}
        client_id: {is: word, required: true, doc: "The client's id."}
        client_secret: {is: credential, doc: "The client's secret."}
        private_key: {is: text, doc: "The PEM key, or its file, that signs the client's assertion."}
        key_id: {is: word, needs: private_key, doc: "The assertion's kid."}
        audience: {is: word, doc: "The audience to ask for."}
        scope: {is: text, doc: "The scope to ask for."}
identity:
  is: auth
  keys:
    vars: {is: vars, doc: "Variables that differ for this identity."}

hook: {is: action, late: &intent [ref, callback_url, uuid(), now()]}

idempotency:
  wants: false or a mapping
  any:
    - off
    - keys:
        key: {is: request_location, default: {header: Idempotency-Key}, doc: "Where a request carries its key."}
        quoted: {is: boolean, default: false, doc: "Whether the key is sent in double quotes."}
        required: {is: boolean, default: false, doc: "Whether a request with no key is refused."}
        max_length: {is: count, max: 65536, wants: a whole number from 1 to 65536, doc: "The longest key that is taken."}
        ttl: {is: period, doc: "How long a key is remembered."}
        replay: {is: outcome, doc: "The response to a duplicate, if its status differs from the first."}
        marker: {is: location, doc: "Something that only a replay has."}
        volatile: {list: jsonpath, doc: "Parts of the body that a replay may change."}
        mismatch: {is: outcome, default: [409, 422], doc: "The response to a used key with another payload."}
        in_flight: {is: outcome, default: 409, doc: "The response while the first copy is still running."}
        missing: {is: outcome, default: 400, doc: "The response when a required key is left out."}

lifecycle:
  wants: false or a mapping
  any:
    - off
    - rule: lifecycle
      keys:
        initial: {is: words, required: true, doc: "The states that a new resource may be in."}
        transitions: {each: {list: word}, names: word, default: {}, doc: "The states that may follow each state."}
        final: {list: word, doc: "The states that stay; unless given, those that nothing follows."}
        settles_within: {is: period, doc: "How soon a resource reaches a final state by itself."}

about_resource: &about_resource {late: [*intent, key, id, version], sees: [setup, capture]}
operation:
  rule: operation
  keys:
    setup: {is: actions, late: *intent, doc: "What must exist before the request, made once for each intent."}
    request: {is: request, required: true, late: [*intent, key], sees: [setup], doc: "The write under test."}
    success: {is: outcome, default: 2xx, doc: "The response when it works."}
    id: {is: location, default: $.id, doc: "Where a response has the resource's id."}
    state: {is: location, default: $.status, doc: "Where a response has the resource's state."}
    version: {is: location, doc: "Where a response has the resource's version."}
    capture: {is: captures, doc: "More variables, from the responses to request and read."}
    vary: {is: edits, late: [*intent, key], sees: [setup], doc: "Other valid values for the body, tried one at a time."}
    effects: {is: probe, late: [*intent, key, id], sees: [setup, capture], doc: "Counts how often an intent took effect."}
    read: {<<: *about_resource, is: request, doc: "Fetches the resource."}
    update: {<<: *about_resource, is: request, doc: "Changes the resource, if its version is current."}
    cleanup: {<<: *about_resource, is: action, doc: "Removes a resource that the run made."}
    idempotency: {is: idempotency, doc: "Goes over the top-level section; false turns it off."}
    lifecycle: {is: lifecycle, doc: "Stands in for the top-level section; false turns it off."}
    request_schema: {is: schema, doc: "The JSON Schema of the request's body."}
    response_schema: {is: schema, doc: "The JSON Schema of a success."}
    actions:
      doc: "Requests that move the resource to another state, by name."
      sees: [setup, capture]
      names: word
      each:
        keys:
          request: {is: request, required: true, late: [*intent, key, id, version], doc: "What to send."}
          from: {is: words, required: true, doc: "The states in which it is allowed."}
          to: {is: word, required: true, doc: "The state that it leads to."}
    rollback:
      doc: "How the operation is undone when it fails part-way."
      sees: [setup, capture]
      keys:
        failing: {is: edits, required: true, late: [*intent, key], doc: "Edits that make it fail part-way."}
        failed: {is: words, doc: "The states that show such a failure."}
        compensate: {is: action, late: [*intent, key, id, version], doc: "Undoes what was done."}
        applied: {is: probe, late: [*intent, key, id, version], doc: "Counts the steps that still stand."}

signature_template: {is: text, late: [timestamp, body, event_id, url, secret, signature, signatures, field(jsonpath)]}
signature:
  keys:
    scheme: {is: word, suggests: scenarios/schemes.yaml, doc: "A built-in scheme, which the other keys go over."}
    secret: {is: text, pattern: '[\s\S]+', wants: text that is not empty, required: true, doc: "The signing secret."}
    algorithm: {is: word, one_of: [hmac-sha256, hmac-sha1, hmac-sha512, sha512, ed25519, token], doc: "How it is computed."}
    key: {is: word, one_of: [text, hex, base64], doc: "How the secret is turned into a key."}
    key_prefix: {is: text, doc: "A prefix to drop from the secret first."}
    signed: {is: signature_template, doc: "The bytes that are signed."}
    encoding: {is: word, one_of: [hex, base64], doc: "How the signature is written."}
    headers: {each: signature_template, names: header_name, whole: true, doc: "The headers that carry it."}
    into: {is: jsonpath, doc: "The member of the body that carries it."}
    list:
      doc: "How several signatures are sent together."
      keys:
        item: {is: signature_template, doc: "One of them."}
        separator: {is: header_value, doc: "What stands between two."}

route:
  keys:
    method: {is: method, doc: "The method that it answers."}
    path: {is: path, required: true, doc: "The path that it answers."}
    status: {is: exact_status, doc: "The response's status."}
    headers: {is: headers, doc: "The response's headers."}
    json: {is: value, doc: "The response's body."}
retry:
  keys:
    max_attempts: {is: count, default: 5, doc: "The most attempts, with the first."}
    within: {is: period, default: 30s, doc: "The time in which they all happen."}
    min_delay: {is: duration, default: 100ms, doc: "The least wait before the last."}

about_event: &about_event
  sees: [setup, states]
  late: &event
    - *intent
    - [event_id, event_type, state, version, resource_id, occurred_at, occurred_unix]
    - occurred(text)
    - occurred(text,utc_offset)
receiver:
  rule: receiver
  exactly_one: [path, url]
  keys:
    path: {is: path, doc: "Where events go, under base_url."}
    url: {is: url, doc: "Where events go, in full."}
    signature: {is: signature, required: true, doc: "How events are signed."}
    tolerance: {is: period, default: 5m, doc: "How old a signed timestamp may be."}
    setup: {is: actions, late: *intent, doc: "Makes the resource that events are about."}
    sequence: {is: words, default: [done], doc: "The resource's states, in their true order."}
    states:
      doc: "More about a state of sequence."
      default: {}
      sees: [setup]
      names: word
      each:
        keys:
          type: {is: word, doc: "The type of its event; the state's name unless given."}
          stored: {is: matcher, late: *event, sees: [vars], doc: "What the state probe shows; the state's name unless given."}
          vars: {is: vars, late: *event, doc: "Variables for its event."}
    event: {<<: *about_event, is: payload, exactly_one: [json, form], required: true, doc: "What an event looks like."}
    routes: {<<: *about_event, list: route, doc: "Fixed responses for a receiver that asks its provider."}
    effects: {is: probe, late: [*intent, event_id, resource_id], sees: [setup], doc: "Counts how often an event took effect."}
    state: {is: probe, late: [*intent, resource_id], sees: [setup], doc: "Reads the state that the receiver holds."}

sender:
  rule: sender
  keys:
    operation: {is: word, required: true, doc: "The operation that causes events."}
    subscribe: {is: actions, late: *intent, doc: "Registers the callback URL."}
    unsubscribe: {is: hook, sees: [subscribe], doc: "Takes the registration back."}
    signature: {is: signature, doc: "How its events are signed."}
    tolerance: {is: period, default: 5m, doc: "How old a signed timestamp may be."}
    retry: {is: retry, default: {}, doc: "How it repeats a delivery."}
    event:
      required: true
      doc: "Where an event has its fields."
      keys:
        id: {is: location, required: true, doc: "The event's id."}
        type: {is: location, doc: "The event's type."}
        time: {is: location, doc: "When it happened."}
        resource: {is: location, required: true, doc: "The resource's id."}
        version: {is: location, doc: "The resource's version."}
        state: {is: location, doc: "The resource's state."}

client:
  keys:
    command: {is: command, required: true, late: &client [*intent, server_url, secret], doc: "Makes one business call."}
    env: {each: argument, late: *client, doc: "More of its environment."}
    call:
      doc: "The request that is judged."
      keys:
        method: {is: method, doc: "Its method."}
        path: {is: path, doc: "Its path."}
    routes: {list: route, late: *client, doc: "Fixed responses to its other requests."}
    key: {is: request_location, doc: "Where the call has its idempotency key."}
    success:
      doc: "The response that ends the call well."
      late: *client
      default: {status: 201, json: {id: "${ref}"}}
      keys:
        status: {is: exact_status, doc: "Its status."}
        json: {is: value, doc: "Its body."}
    retry: {is: retry, default: {}, doc: "How it repeats the call."}
    timeout: {is: period, doc: "How long it waits for one attempt."}
    token_path: {is: path, doc: "Where it asks for a token."}

expect:
  is: answer
  keys:
    body: {is: matcher, doc: "A matcher for the body as text."}
    schema: {is: schema, doc: "A JSON Schema for the body."}
step:
  rule: step
  late: [*intent, n]
  exactly_one: [send, wait, call, deliver, probe, hook, prepare, follow, reach, storm, wait_for, token, listen, log, signal, run]
  keys:
    send: {is: request, doc: "A request to send."}
    wait: {is: duration, doc: "A pause."}
    repeat: {is: count, doc: "How many times it is sent."}
    concurrency: {is: count, doc: "How many of those are in flight."}
    together: {is: boolean, doc: "Whether they are all released at one instant."}
    until: {is: period, doc: "How long it is polled for expect to hold."}
    hold: {is: duration, doc: "How long expect must then go on holding."}
    expect: {is: expect, doc: "What each response must be like."}
    capture: {is: captures, doc: "Variables to take from the response."}
    call: {is: trial_word, one_of: [request, read, update, action, compensate], doc: "One of the operation's requests."}
    deliver: {is: trial_value, doc: "Signed events: earlier, first, last, late, or a list of places in sequence."}
    probe: {is: trial_word, one_of: [effects, state, applied], doc: "A probe to read."}
    hook: {is: trial_word, one_of: [restart, drain, fail_next], doc: "A hook to run."}
    prepare: {is: trial_word, doc: "An intent whose set-up runs now."}
    follow: {is: trial_value, doc: "Polls read for: final, new-version, unchanged, failed, succeeded, or {to: STATE}."}
    reach: {is: trial_value, doc: "States to bring the resource to, by waiting or by actions."}
    storm: {is: trial_word, one_of: [full, until-refused], doc: "A storm at the rate limit."}
    wait_for: {is: trial_word, one_of: [retry-after], doc: "Waits as long as the last refusal asked."}
    token: {is: trial_word, one_of: [auth], doc: "Records how long the token of auth lives."}
    run: {is: trial_value, doc: "Runs the client against a server that gives these responses."}
    listen: {is: trial_value, doc: "Calls the operation, and gives each event's attempts these responses."}
    calls: {is: count, experimental: true, doc: "For how many intents."}
    awaits: {is: trial_word, one_of: [first, retry, exhaustion], doc: "What ends the watch early."}
    signal: {is: trial_word, one_of: [before, after], doc: "Marks, or looks for, the check's signal."}
    log: {is: trial_word, one_of: [request-ids, no-secrets], doc: "What to look for in the log."}
    intent: {is: trial_word, doc: "The intent that it acts on; main unless given."}
    name: {is: trial_word, doc: "A label for its exchanges."}
    gets: {is: trial_value, doc: "The outcomes that fit, by name."}
    says: {is: trial_word, doc: "The message if it fails."}
    otherwise: {is: trial_word, one_of: [inconclusive, stop], doc: "What its failure means, if not a failed check."}
    action: {is: trial_word, doc: "The action that is called."}
    as: {is: trial_word, doc: "Other credentials for the same intent."}
    key: {is: trial_word, one_of: [none, empty], doc: "What stands in for the intent's key."}
    id: {is: trial_word, doc: "unknown, or the intent whose id is used."}
    only_if_invalid: {is: trial_flag, doc: "Whether it is sent only if request_schema rejects it."}
    version: {is: trial_value, doc: "stale for the version that the last update used, or the first event's version."}
    edits: {is: trial_value, doc: "Changes to the body."}
    removals: {is: trial_value, doc: "JSONPaths of members to leave out of the body."}
    altered: {is: trial_flag, doc: "Whether the credentials are altered in the middle."}
    encode: {is: trial_word, one_of: [reordered, spaced, odd, broken], doc: "Another way to write the body."}
    hangup: {is: trial_flag, doc: "Whether the connection is closed once the request has left."}
    raw: {is: trial_flag, doc: "Whether a throttled response stands."}
    unless_moved: {is: trial_flag, doc: "Whether to try again if the resource moved on by itself."}
    not_after: {is: duration, experimental: true, doc: "How long after the first request a failure still counts."}
    forge: {is: trial_word, doc: "What is wrong with the signature."}
    age: {is: number, experimental: true, doc: "How many seconds old the signed timestamp is."}
    timestamp: {is: trial_word, doc: "What stands in for the signed timestamp."}
    change: {is: trial_word, one_of: [unknown-type, extra-fields, promoted], doc: "A change to the event."}
    rank: {is: natural, experimental: true, doc: "The place in sequence of a late event's state."}
    redeliver: {is: trial_flag, doc: "Whether refused events are delivered once more."}
    shows: {is: trial_value, doc: "The probe gets to at least this."}
    becomes: {is: trial_value, doc: "The probe gets to exactly this."}
    stays: {is: trial_value, doc: "The probe gets to this, and is proved to go no further."}
    at_most: {is: trial_value, doc: "The probe is proved to stay within this."}
    falls_to: {is: trial_value, doc: "The probe gets down to this, and is proved to stay."}
    marks: {is: trial_flag, doc: "Whether the present count becomes the baseline."}
    keeps: {is: trial_value, doc: "The probe is proved not to fall below this."}
    without_probe: {is: trial_value, doc: "The outcomes that fit the last response if there is no probe."}
    beside: {is: trial_word, doc: "An identity that must be admitted during the storm."}
steps: {list: step, in_order: true}

trial_value: {is: value, experimental: true}
trial_word: {is: word, experimental: true}
trial_flag: {is: boolean, experimental: true}
check:
  rule: check
  lenient: true
  keys:
    id: {is: word, pattern: '[^\x00-\x20]+', wants: a name with no space, required: true, doc: "Its name in reports and flags."}
    title: {is: word, doc: "What it shows; its id unless given."}
    level: {is: level, default: must, doc: "Whether a failure fails the run or warns."}
    checklist: {list: checklist_item, doc: "The checklist items that it counts for."}
    why: {is: text, doc: "Why it matters, for reports."}
    fix: {is: text, doc: "How to fix a failure, for reports."}
    does: {is: trial_word, doc: "What it sends and wants, for explain."}
    saw: {is: trial_word, doc: "The message when it passes."}
    for: {is: trial_word, one_of: [operation, operations, rate_limit, receiver, sender, client, logs, metrics], doc: "What it is about."}
    with: {is: trial_word, doc: "The section that an operation must have."}
    needs: {is: words, experimental: true, doc: "What the contract must give."}
    alone: {is: trial_flag, doc: "Whether nothing else runs beside it."}
    turn: {is: natural, max: 3, experimental: true, doc: "It runs after the checks of lower turns."}
    turn_if_alone: {is: natural, max: 3, experimental: true, doc: "Its turn if it has to run alone."}
    causes: {is: trial_value, doc: "Recordings whose steps stand in for its own, or signals for one for each."}
    control: {is: trial_word, doc: "The recording that must pass first, and that is its witness."}
    uses: {is: words, experimental: true, doc: "Recordings to judge."}
    cases: {is: trial_value, doc: "A generator, {rounds: N}, or a list."}
    intents: {is: trial_value, doc: "How its named intents differ from fresh ones."}
    judge: {is: trial_value, doc: "A judge and its parameters."}
    watch: {is: trial_value, doc: "A watcher and its parameters."}
    steps: {is: steps, doc: "What it does, in order."}
    finally: {is: steps, sees: [steps], doc: "Steps that run whatever happened."}
checks: {list: check, append: true, rule: checks}

contract:
  rule: contract
  keys:
    kontrak: {is: natural, one_of: [1], wants: "1, the only version of this format", required: true, doc: "The format's version."}
    experimental: {is: boolean, doc: "Allows steps that are not yet a public interface."}
    name: {is: word, doc: "The target's name in reports."}
    base_url: {is: base_url, doc: "What each path is under."}
    preset: {is: word, one_of: [ietf, stripe, paypal, adyen, square, open-banking], doc: "The defaults of a known dialect."}
    vars: {is: vars, doc: "Variables for templates."}
    secrets: {list: text, doc: "More values to keep out of all output."}
    headers: {is: headers, late: *intent, doc: "Headers for each request to base_url."}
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
        max_requests: {is: count, default: 10000, doc: "The most requests in a run."}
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
        drain: {is: hook, doc: "Returns once it has no queued work."}
        fail_next: {is: hook, doc: "Makes it fail once on the intent at hand."}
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
        malformed: {is: outcome, default: 400, doc: "The response to a body that does not parse."}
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
        request: {is: request, late: *intent, doc: "The request that is limited."}
        limit: {is: count, required: true, doc: "How many are admitted in one burst."}
        window: {is: period, required: true, doc: "How long a used-up limit takes to come back."}
        per: {is: word, one_of: [global, tenant], default: global, doc: "Who shares the limit."}
        limited: {is: outcome, default: 429, doc: "The response past the limit."}
    receiver: {is: receiver, doc: "An endpoint that takes webhooks."}
    sender: {is: sender, doc: "An API that sends webhooks."}
    client: {is: client, doc: "A program that calls an API."}
    logs:
      doc: "The target's log."
      is: message
      late: *intent
      exactly_one: [file, path, url, command]
      keys:
        file: {is: file, may_be_absent: true, doc: "The file that holds it."}
        command: {is: command, doc: "A program that prints it."}
        signals: {each: regex, names: signal, doc: "A pattern for each signal's line."}
    metrics:
      doc: "A request for the target's Prometheus metrics."
      is: request
      late: *intent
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
