# An application behind Django's login form, with a session cookie and a CSRF token.
#   LOGIN_PASSWORD=... kontrak run login.yaml --base-url URL
kontrak: 1
name: Tickets
base_url: http://127.0.0.1:8080
auth:
  login:
    steps:
      - path: /accounts/login/
        capture: {csrf: {cookie: csrftoken}}
      - path: /accounts/login/
        form:
          username: audit
          password: ${env.LOGIN_PASSWORD}
          csrfmiddlewaretoken: ${csrf}
        capture: {csrf: {cookie: csrftoken}} # a login changes it
    headers:
      X-CSRFToken: ${csrf}
idempotency: false
operations:
  open_ticket:
    request:
      path: /tickets/
      json: {subject: "${ref}"}
    read:
      path: /tickets/${id}/
    effects:
      path: /tickets/
      query: {subject: "${ref}"}
      items: $.tickets[*]
