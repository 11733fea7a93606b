# A flood of searches is throttled cleanly, and a caller that waits as it is told gets in again.
#   kontrak run storm.yaml --base-url URL --allow-storm
kontrak: 1
name: Search
base_url: http://127.0.0.1:8080
checks:
  - id: search.throttled
    steps:
      - send: {path: /search, query: {q: "term-${n}"}}
        repeat: 200
        concurrency: 20
        expect:
          status: [200, 429]
          tally: {200: {ge: 1}, 429: {ge: 1}}
      - wait: retry-after
      - send: {path: /search, query: {q: again}}
        expect: {status: 200}
