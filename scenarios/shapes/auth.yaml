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
