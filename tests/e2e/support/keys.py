"""Keys, certificates, tokens and signatures, made by other means than kontrak's."""
import base64
import hmac
import json

from .bench import Bench

RSA, ED25519 = ("RSA",), ("ed25519",)
P256 = ("EC", "-pkeyopt", "ec_paramgen_curve:P-256")


def openssl(bench: Bench, *words: str) -> None:
    bench.start("openssl", *words).finish().exits(0)


def make_key(bench: Bench, name: str, algorithm: tuple[str, ...] = ED25519) -> str:
    """Writes NAME.pem and NAME.pub.pem, and gives the path of the first."""
    openssl(bench, "genpkey", "-algorithm", *algorithm, "-out", f"{name}.pem")
    openssl(bench, "pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}.pub.pem")
    return str(bench.folder / f"{name}.pem")


def make_certificate(bench: Bench, name: str, address: str = "127.0.0.1", algorithm: tuple[str, ...] = ED25519) -> None:
    """Writes NAME.key and NAME.pem, which is signed by that key."""
    openssl(bench, "genpkey", "-algorithm", *algorithm, "-out", f"{name}.key")
    openssl(bench, "req", "-x509", "-key", f"{name}.key", "-days", "2", "-subj", f"/CN={name}",
            "-addext", f"subjectAltName=IP:{address}", "-out", f"{name}.pem")


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def jwt(**claims: object) -> str:
    signed = ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return f"{signed}.{base64url(hmac.digest(b'issuer', signed.encode(), 'sha256'))}"


def github_signature(secret: str, body: bytes) -> str:
    """The value of X-Hub-Signature-256."""
    return "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
