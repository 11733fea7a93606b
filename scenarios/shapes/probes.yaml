counting_source: {is: message, exactly_one: [path, url, command, dependency], keys: {command: {is: command, doc: "A program to run in place of a request, with no shell."}}}
probe:
  is: action
  exactly_one: [count, items, value]
  keys: &reading
    count: {is: location, doc: "Where the response has the number."}
    items: {is: items, doc: "The number is how many matches this has."}
    next: {is: location, needs: items, doc: "Where the response has the URL of its next page."}
    value: {is: location, doc: "Where the response has the value."}
counting_probe:
  is: counting_source
  exactly_one: [count, items, value, dependency]
  keys:
    <<: *reading
    dependency: {is: route_name, doc: "Counts the intent's calls to this route of a dependency that had an effect."}
effects: {any: [counting_probe, {list: counting_probe, not_empty: true}], whole: true, wants: a probe or a list of them}
