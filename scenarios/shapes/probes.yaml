probe:
  is: action
  exactly_one: [count, items, value]
  keys:
    count: {is: location, doc: "Where the response has the number."}
    items: {is: jsonpath, doc: "The number is how many nodes this matches."}
    value: {is: location, doc: "Where the response has the value."}
