signature_template:
  is: text
  late: [timestamp, body, event_id, event_type, url, method, path, authority, token, sorted_form, key_id, secret, signature,
         signatures, field(jsonpath), body_sha256(signature_encoding), time(text), "time(text,utc_offset)"]
signature_encoding: {is: word, one_of: [hex, base64, base64url]}
signature_key: {is: text, pattern: '[\s\S]+', wants: text that is not empty}
signature:
  keys:
    scheme: {is: word, suggests: scenarios/schemes.yaml, doc: "A built-in scheme, which the other keys go over."}
    secret: {is: signature_key, doc: "The shared secret, or a private key as PEM text or a file."}
    public_key: {is: signature_key, doc: "Verifies a sender with no private key: PEM text, a file, or written as `key` says."}
    algorithm:
      is: word
      one_of: [hmac-sha256, hmac-sha1, hmac-sha512, sha512, ed25519, rsa-sha256, ecdsa-p256-sha256, token]
      doc: "How it is computed."
    key: {is: word, one_of: [text, hex, base64], doc: "How the secret and the public key are written."}
    key_prefix: {is: text, keeps_null: true, doc: "A prefix to drop from the secret first."}
    public_key_prefix: {is: text, keeps_null: true, doc: "A prefix to drop from the public key first."}
    key_id: {is: text, doc: "The name under which the other side knows the key."}
    signed: {is: signature_template, doc: "The bytes that are signed."}
    minify: {is: boolean, doc: "Whether a JSON body is hashed without the space between its tokens."}
    encoding: {is: signature_encoding, doc: "How the signature is written."}
    format: {is: word, one_of: [plain, rfc9421], doc: "Under rfc9421, ECDSA is raw, and a sender's Signature-Input says what it signed."}
    headers: {each: signature_template, names: header_name, whole: true, keeps_null: true, doc: "The headers that carry it."}
    into: {is: jsonpath, keeps_null: true, doc: "The member of the body that carries it."}
    each: {is: jsonpath, keeps_null: true, doc: "The array whose items are signed one by one."}
    list:
      keeps_null: true
      doc: "How several signatures are sent together."
      keys:
        item: {is: signature_template, doc: "One of them."}
        separator: {is: header_value, doc: "What stands between two."}
