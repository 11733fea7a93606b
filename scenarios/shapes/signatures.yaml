signature_template: {is: text, late: [timestamp, body, event_id, url, secret, signature, signatures, field(jsonpath)]}
signature:
  keys:
    scheme: {is: word, suggests: scenarios/schemes.yaml, doc: "A built-in scheme, which the other keys go over."}
    secret: {is: text, pattern: '[\s\S]+', wants: text that is not empty, required: true, doc: "The signing secret."}
    algorithm: {is: word, one_of: [hmac-sha256, hmac-sha1, hmac-sha512, sha512, ed25519, token], doc: "How it is computed."}
    key: {is: word, one_of: [text, hex, base64], doc: "How the secret is turned into a key."}
    key_prefix: {is: text, doc: "A prefix to drop from the secret first."}
    signed: {is: signature_template, doc: "The bytes that are signed."}
    encoding: {is: word, one_of: [hex, base64], doc: "How the signature is written."}
    headers: {each: signature_template, names: header_name, whole: true, doc: "The headers that carry it."}
    into: {is: jsonpath, doc: "The member of the body that carries it."}
    list:
      doc: "How several signatures are sent together."
      keys:
        item: {is: signature_template, doc: "One of them."}
        separator: {is: header_value, doc: "What stands between two."}
