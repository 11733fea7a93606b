probe:
  is: action
  exactly_one: [count, items, value]
  keys:
    count: {is: location, doc: "Where the response has the number."}
    items: {is: jsonpath, doc: "The number is how many nodes this matches."}
    next: {is: location, needs: items, doc: "Where the response has the URL of its next page."}
    value: {is: location, doc: "Where the response has the value."}
effects: {any: [probe, {list: probe, not_empty: true}], whole: true, wants: a probe or a list of them}
