#include "certificate.h"

#include <errno.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

enum { DAY_SECONDS = 24 * 60 * 60 };

struct extension {
    int id;
    const char *text;
};

/* Strict verifiers want each of these, and refuse a server whose certificate is its own authority. */
static const struct extension of_authority[] = {{NID_basic_constraints, "critical,CA:TRUE"},
                                                {NID_key_usage, "critical,keyCertSign"},
                                                {NID_subject_key_identifier, "hash"},
                                                {0}};
static const struct extension of_server[] = {{NID_basic_constraints, "critical,CA:FALSE"},
                                             {NID_key_usage, "critical,digitalSignature"},
                                             {NID_ext_key_usage, "serverAuth"},
                                             {NID_subject_alt_name, "IP:127.0.0.1,DNS:localhost"},
                                             {NID_subject_key_identifier, "hash"},
                                             {NID_authority_key_identifier, "keyid"},
                                             {0}};

struct party {
    EVP_PKEY *key;
    X509 *certificate;
};

/* The issuer may be the party itself. */
static void certify(struct party *party, const struct party *issuer, const char *name,
                    const struct extension *extensions)
{
    X509 *certificate = party->certificate = must_have(X509_new());
    X509V3_CTX context;

    party->key = must_have(EVP_EC_gen("P-256"));
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), party == issuer ? 1 : 2);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_SECONDS);
    X509_gmtime_adj(X509_getm_notAfter(certificate), DAY_SECONDS);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate));
    X509_set_pubkey(certificate, party->key);
    X509V3_set_ctx(&context, issuer->certificate, certificate, NULL, NULL, 0);
    for (const struct extension *each = extensions; each->text; each++) {
        X509_EXTENSION *extension = must_have(X509V3_EXT_conf_nid(NULL, &context, each->id, each->text));

        X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    X509_sign(certificate, issuer->key, EVP_sha256());
}

static int save(const char *path, const X509 *certificate, const EVP_PKEY *key, struct error *err)
{
    FILE *file = fopen(path, "wxe");

    if (!file)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    PEM_write_X509(file, certificate);
    if (key)
        PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL);
    if (fclose(file) != 0)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    return 0;
}

int certificate_make(struct certificate_files *out, struct arena *arena, const char *folder,
                     struct error *err)
{
    struct party authority = {0}, server = {0};

    certify(&authority, &authority, "kontrak's authority for one run", of_authority);
    certify(&server, &authority, "127.0.0.1", of_server);
    out->authority = arena_printf(arena, "%s/ca.pem", folder);
    out->server = arena_printf(arena, "%s/server.pem", folder);

    int rc = save(out->authority, authority.certificate, NULL, err);

    if (rc == 0)
        rc = save(out->server, server.certificate, server.key, err);
    X509_free(authority.certificate);
    X509_free(server.certificate);
    EVP_PKEY_free(authority.key);
    EVP_PKEY_free(server.key);
    return rc;
}
