/* Keeping a request, or its last byte, from leaving until its race is released. */
#include "transfer.h"

#include "kontrak/base/clock.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

/* The kernel lets go of corked data after this. */
static const double LONGEST_CORK = 0.2;

static void cork(const struct transfer *transfer, bool corked)
{
    int on = corked;

    setsockopt(transfer->socket, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
}

static SSL *tls_of(const struct transfer *transfer)
{
    const struct curl_tlssessioninfo *session = NULL;

    curl_easy_getinfo(transfer->handle->curl, CURLINFO_TLS_SSL_PTR, &session);
    return session && session->backend == CURLSSLBACKEND_OPENSSL ? session->internals : NULL;
}

/* A handshake cannot be made ahead, so the records of the request gather in memory. */
void transfer_hold_whole(struct transfer *transfer)
{
    SSL *tls = tls_of(transfer);

    if (!tls) {
        cork(transfer, true);
        transfer->corked_at = clock_monotonic();
        return;
    }
    transfer->wire = SSL_get_wbio(tls);
    BIO_up_ref(transfer->wire);
    SSL_set0_wbio(tls, must_have(BIO_new(BIO_s_mem())));
}

static void write_held_records(struct transfer *transfer)
{
    SSL *tls = tls_of(transfer);
    char *records;
    long length = BIO_get_mem_data(SSL_get_wbio(tls), &records);

    /* It is small enough for an idle socket to take whole. A failure shows as a connection that closed. */
    if (send(transfer->socket, records, (size_t)length, MSG_NOSIGNAL) != length)
        shutdown(transfer->socket, SHUT_RDWR);
    SSL_set0_wbio(tls, transfer->wire);
    transfer->wire = NULL;
}

void transfer_unhold(struct transfer *transfer)
{
    enum hold hold = transfer->hold;

    transfer->hold = HOLD_NOTHING;
    transfer->was_held = transfer->is_ready && !transfer->is_done;
    if (!transfer->was_held)
        return;
    cork(transfer, true);
    if (hold == HOLD_LAST_BYTE)
        curl_easy_pause(transfer->handle->curl, CURLPAUSE_CONT);
    else if (transfer->wire)
        write_held_records(transfer);
}

void transfer_uncork(struct transfer *transfer)
{
    if (!transfer->was_held || transfer->is_done)
        return;
    cork(transfer, false);
    transfer->exchange->sent = clock_monotonic();
    if (transfer->corked_at > 0)
        transfer->exchange->sent = fmin(transfer->exchange->sent, transfer->corked_at + LONGEST_CORK);
}

void transfer_drop_hold(struct transfer *transfer)
{
    BIO_free(transfer->wire);
    transfer->wire = NULL;
}
