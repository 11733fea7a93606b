auth:
  whole: true
  rule: auth
  at_most_one: [bearer, basic, header, command, oauth2, login, aws_sigv4]
  at_least_one: [bearer, basic, header, command, oauth2, login, aws_sigv4, signature]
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
        assertion_audience: {is: word, needs: private_key, doc: "The assertion's aud, where it is not token_url."}
        audience: {is: word, doc: "The audience to ask for."}
        scope: {is: text, doc: "The scope to ask for."}
    login:
      doc: "A session from a login, with a cookie jar of its own."
      late: [uuid(), now()]
      sees: [vars]
      keys:
        steps: {is: actions, required: true, not_empty: true, doc: "What logs in. A step may end in a 3xx."}
        headers: {is: headers, sees: [steps], doc: "Headers for each request, which may use what the steps capture."}
    aws_sigv4:
      doc: "AWS Signature Version 4."
      keys:
        access_key: {is: aws_name, required: true, doc: "The access key's id."}
        secret_key: {is: credential, required: true, doc: "The secret access key."}
        region: {is: aws_name, required: true, doc: "The region, such as us-east-1."}
        service: {is: aws_name, required: true, doc: "The service's signing name, such as s3 or execute-api."}
    signature: {is: signature, doc: "Signs each request last. It may stand beside another kind of credentials."}
aws_name: {is: text, pattern: '[^\x00-\x20/,]+', wants: "text with no space, slash or comma"}
identity:
  is: auth
  keys:
    vars: {is: vars, doc: "Variables that differ for this identity."}
