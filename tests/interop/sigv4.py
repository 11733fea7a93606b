"""Prints the Authorization that botocore gives each request in a JSON file. Usage: sigv4.py FILE SERVICE SECRET."""

import json
import sys

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

file, service, secret = sys.argv[1:]
signer = (S3SigV4Auth if service == "s3" else SigV4Auth)(Credentials("AKIDAUDIT", secret), service, "eu-west-1")
with open(file) as requests:
    for sent in json.load(requests):
        request = AWSRequest(sent["method"], sent["url"], sent["headers"], sent["body"].encode("latin-1"))
        request.context["timestamp"] = request.headers["X-Amz-Date"]
        request.headers["X-Amz-Content-SHA256"] = signer.payload(request)
        signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        names = signer.signed_headers(signer.headers_to_sign(request))
        print(f"AWS4-HMAC-SHA256 Credential={signer.scope(request)}, SignedHeaders={names}, Signature={signature}")
