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
query: {each: value}
form: {each: value, whole: true}
level: {is: word, one_of: [must, should]}
checklist_item:
  is: word
  pattern: 'contract-([1-9]|1[0-2])|release-[1-8]'
  wants: one of contract-1 to contract-12, or release-1 to release-8
signal: {is: word, one_of: [replay, duplicate, rejected, retry, transition]}
schema: {type: any, format: schema, whole: true}
