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
  wants: "a JSONPath, {header: Name}, {cookie: name} or {regex: PATTERN}"
  any: [jsonpath, text_location]
text_location:
  is: header_location
  not_empty: true
  at_most_one: [header, cookie]
  keys:
    cookie: {is: token, wants: "a cookie's name", doc: "The cookie that holds it."}
    regex: {is: regex, doc: "Its first group holds it: in the body, or in the header or cookie."}
items: {whole: true, wants: "a JSONPath, or {regex: PATTERN}", any: [jsonpath, {is: text_location, exactly_one: [regex]}]}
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
response:
  not_empty: true
  keys:
    status: {is: statuses, doc: "The statuses that fit."}
    headers: {each: matcher, names: header_name, not_empty: true, doc: "A matcher for each header."}
    json: {each: matcher, names: jsonpath, not_empty: true, doc: "A matcher for each JSONPath."}
outcome:
  whole: true
  any:
    - is: response
      rule: outcome
      keys:
        code: {any: [word, words], doc: "The error codes that fit, read at errors.code."}
    - statuses
