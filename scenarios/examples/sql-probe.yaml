# With no endpoint that lists what was made, a command can count the rows.
# psql finds the database through its own PG* variables.
#   kontrak run sql-probe.yaml --allow-exec --base-url URL
kontrak: 1
name: Transfers API
base_url: http://127.0.0.1:8080
operations:
  create_transfer:
    request:
      path: /transfers
      json:
        reference: ${ref}
        cents: 1200
    effects:
      # ${ref} has only letters and digits, so it is safe inside the quotes.
      command: [psql, -XAtc, "select count(*) from transfers where reference = '${ref}'"]
      count: $
