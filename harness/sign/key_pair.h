/* Signing and verifying with OpenSSL's keys: RSA and ECDSA over SHA-256, and Ed25519. */
#pragma once

#include "kontrak/base/buffer.h"

#include <openssl/evp.h>

enum { ED25519_KEY_BYTES = 32 };

enum key_kind { KEY_OTHER, KEY_RSA, KEY_P256, KEY_ED25519 };

enum key_kind key_kind(const EVP_PKEY *key);

/* These give a key that lives as long as the arena, or NULL. A public key in PEM may be a certificate. */
EVP_PKEY *key_from_pem(struct arena *arena, struct bytes pem, bool is_private);
EVP_PKEY *key_from_der(struct arena *arena, struct bytes der, bool is_private);
EVP_PKEY *key_from_ed25519(struct arena *arena, struct bytes raw, bool is_private);
EVP_PKEY *key_new_p256(struct arena *arena);

/* An ECDSA signature is DER. */
bool key_sign(struct bytes *out, struct arena *arena, EVP_PKEY *key, struct bytes message);
bool key_verifies(EVP_PKEY *key, struct bytes message, struct bytes signature);

/* Between DER and r and s side by side, as JWS and RFC 9421 have them. The second is empty for a wrong size.
 */
struct bytes ecdsa_to_raw(struct arena *arena, struct bytes der);
struct bytes ecdsa_to_der(struct arena *arena, struct bytes raw);
