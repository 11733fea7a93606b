#include "transfer.h"

#include "kontrak/base/clock.h"
#include "kontrak/io/descriptors.h"
#include "kontrak/model/memory_budget.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each long string in a token endpoint's response becomes a secret, which every text is then searched for. */
enum { MAX_TOKEN_BODY_BYTES = 64 << 10, BYTES_PER_HEADER = 96 };

static const double PAUSE_IN_BODY = 0.1;

static struct transfer *transfer_of(void *handle)
{
    return ((struct handle *)handle)->transfer;
}

static void become_ready(struct transfer *transfer)
{
    transfer->is_ready = true;
    if (transfer->needs_own_connection)
        task_wake_all(transfer->progress);
}

static curl_socket_t on_socket_wanted(void *argument, curlsocktype purpose, struct curl_sockaddr *address)
{
    struct transfer *transfer = transfer_of(argument);

    (void)purpose;
    if (transfer->has_connection)
        return transfer->socket;
    transfer->socket = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    transfer->exchange->lacked_socket = transfer->socket < 0 && descriptors_ran_out(errno);
    return transfer->socket;
}

static int on_socket_made(void *argument, curl_socket_t socket, curlsocktype purpose)
{
    struct transfer *transfer = transfer_of(argument);
    bool is_connected = transfer->has_connection;

    (void)socket, (void)purpose;
    transfer->has_connection = false;
    return is_connected ? CURL_SOCKOPT_ALREADY_CONNECTED : CURL_SOCKOPT_OK;
}

/* A second call means that libcurl is about to send the request again, unasked. */
static int on_connected(void *argument, char *peer, char *local, int peer_port, int local_port)
{
    struct transfer *transfer = transfer_of(argument);
    struct exchange *exchange = transfer->exchange;

    (void)peer, (void)local, (void)peer_port, (void)local_port;
    if (transfer->connects_for) {
        transfer->connects_for->socket = fcntl(transfer->socket, F_DUPFD_CLOEXEC, 0);
        transfer->connects_for->has_connection = transfer->connects_for->socket >= 0;
        return CURL_PREREQFUNC_ABORT;
    }
    if (exchange->sent > 0) {
        exchange->lost_to_reuse = true;
        return CURL_PREREQFUNC_ABORT;
    }
    exchange->sent = clock_monotonic();
    if (transfer->hold == HOLD_LAST_BYTE)
        return CURL_PREREQFUNC_OK;
    if (transfer->hold == HOLD_WHOLE)
        transfer_hold_whole(transfer);
    become_ready(transfer);
    return CURL_PREREQFUNC_OK;
}

static size_t on_body_wanted(char *into, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = transfer_of(argument);
    struct bytes body = transfer->exchange->request.body;
    size_t end = body.length, split_at = transfer->exchange->split_at;

    if (transfer->hold == HOLD_LAST_BYTE)
        end--;
    else if (split_at > 0 && split_at < end && transfer->resumes_at >= 0)
        end = split_at;

    size_t length = end - transfer->body_offset;

    if (length == 0 && end < body.length) {
        if (transfer->hold == HOLD_NOTHING)
            transfer->resumes_at = clock_monotonic() + PAUSE_IN_BODY;
        become_ready(transfer);
        return CURL_READFUNC_PAUSE;
    }
    length = length < size * count ? length : size * count;
    memcpy(into, body.data + transfer->body_offset, length);
    transfer->body_offset += length;
    return length;
}

static char *trimmed(struct arena *arena, const char *from, const char *to)
{
    while (from < to && (*from == ' ' || *from == '\t'))
        from++;
    while (to > from && strchr(" \t\r\n", to[-1]))
        to--;
    return arena_copy(arena, from, (size_t)(to - from));
}

/* Returns what makes libcurl stop. */
static size_t refuse(struct transfer *transfer, const char *why)
{
    transfer->exchange->failure = why;
    transfer->exchange->was_too_large = true;
    return 0;
}

/* Clean-up must get through, and there are few of those at once. */
static bool has_room(const struct transfer *transfer, size_t size)
{
    return transfer->exchange->role == ROLE_CLEANUP || memory_budget_allows(size);
}

/* A few bytes of either make libcurl set aside up to 128 MiB. */
static bool is_costly_coding(const struct exchange *exchange, struct header header)
{
    return (strcasecmp(header.name, "Content-Encoding") == 0 ||
            strcasecmp(header.name, "Transfer-Encoding") == 0) &&
           (strcasestr(header.value, "br") || strcasestr(header.value, "zstd")) &&
           !message_header(exchange->arena, &exchange->request, "Accept-Encoding");
}

static size_t on_header(char *line, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = transfer_of(argument);
    struct arena *arena = transfer->exchange->arena;
    struct message *response = &transfer->exchange->response;
    size_t length = size * count;
    const char *end = line + length, *colon = memchr(line, ':', length);

    if ((transfer->header_bytes += length) > HTTP_MAX_HEADER_BYTES)
        return refuse(transfer, arena_printf(arena, "the response's headers are over %d KiB",
                                             HTTP_MAX_HEADER_BYTES >> 10));
    if (transfer->header_bytes > ORDINARY_HEADER_BYTES && !has_room(transfer, HTTP_MAX_HEADER_BYTES))
        return refuse(transfer, memory_budget_is_spent);
    /* libcurl keeps a copy of each header. */
    transfer->budget_taken += length + BYTES_PER_HEADER;
    memory_budget_take(length + BYTES_PER_HEADER);
    if (length > 5 && memcmp(line, "HTTP/", 5) == 0) {
        response->header_count = 0; /* those so far belonged to an interim response */
    } else if (colon && *line != ' ' && *line != '\t') {
        struct header header = {trimmed(arena, line, colon), trimmed(arena, colon + 1, end)};

        if (response->header_count == HTTP_MAX_HEADERS)
            return refuse(transfer,
                          arena_printf(arena, "the response has over %d headers", HTTP_MAX_HEADERS));
        if (is_costly_coding(transfer->exchange, header))
            return refuse(transfer,
                          "the response is in Brotli or Zstandard, which the request did not ask for");
        ARENA_PUSH(arena, response->headers, response->header_count, header);
    }
    return length;
}

static size_t on_body(char *data, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = transfer_of(argument);
    struct arena *arena = transfer->exchange->arena;
    size_t length = size * count, total = evbuffer_get_length(transfer->handle->body) + length;

    if (total > HTTP_MAX_BODY_BYTES)
        return refuse(transfer,
                      arena_printf(arena, "the response's body is over %d MiB", HTTP_MAX_BODY_BYTES >> 20));
    if (total > MAX_TOKEN_BODY_BYTES && transfer->exchange->role == ROLE_TOKEN &&
        !transfer->exchange->is_in_session)
        return refuse(transfer,
                      arena_printf(arena, "the response's body is over %d KiB", MAX_TOKEN_BODY_BYTES >> 10));
    if (!has_room(transfer, total))
        return refuse(transfer, memory_budget_is_spent);
    transfer->budget_taken += length;
    memory_budget_take(length);
    return evbuffer_add(transfer->handle->body, data, length) == 0 ? length : 0;
}

/* With these methods, no body is an empty one. */
static bool sends_body(const struct exchange *exchange)
{
    const char *method = exchange->method;

    return exchange->has_body || !strcmp(method, "POST") || !strcmp(method, "PUT") ||
           !strcmp(method, "PATCH");
}

static struct curl_slist *with_line(struct arena *arena, char *line, struct curl_slist *rest)
{
    struct curl_slist *lines = ARENA_NEW(arena, struct curl_slist);

    *lines = (struct curl_slist){line, rest};
    return lines;
}

/* To libcurl, "Name;" is an empty header, and "Name:" keeps it from adding its own. */
static void set_headers(const struct transfer *transfer)
{
    static const struct {
        const char *name;
        char *line;
        bool is_about_body;
    } unasked[] = {{"Expect", "Expect:", true},
                   {"Content-Type", "Content-Type:", true},
                   {"Accept-Encoding", "Accept-Encoding:", false}};
    struct arena *arena = transfer->scratch;
    const struct message *request = &transfer->exchange->request;
    struct curl_slist *lines = NULL;

    for (size_t i = 0; i < COUNT_OF(unasked); i++) {
        if (unasked[i].is_about_body && !sends_body(transfer->exchange))
            continue;
        if (!message_header(arena, request, unasked[i].name))
            lines = with_line(arena, unasked[i].line, lines);
    }
    for (size_t i = request->header_count; i-- > 0;) {
        struct header header = request->headers[i];
        char *line = arena_alloc(arena, strlen(header.name) + strlen(header.value) + sizeof ": ");

        stpcpy(stpcpy(stpcpy(line, header.name), *header.value ? ": " : ";"), header.value);
        lines = with_line(arena, line, lines);
    }
    curl_easy_setopt(transfer->handle->curl, CURLOPT_HTTPHEADER, lines);
}

static void set_method_and_body(struct transfer *transfer)
{
    const struct exchange *exchange = transfer->exchange;
    const char *method = exchange->method;
    CURL *handle = transfer->handle->curl;

    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    if (strcmp(method, "HEAD") == 0) {
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    } else if (sends_body(exchange)) {
        bool is_held_back = transfer->hold == HOLD_LAST_BYTE || exchange->split_at > 0;

        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)exchange->request.body.length);
        /* With no fields, libcurl asks on_body_wanted. */
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, is_held_back ? NULL : exchange->request.body.data);
    }
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
}

static void set_tls(CURL *handle, const struct http_settings *settings)
{
    if (settings->ca) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, settings->ca);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    if (settings->cert)
        curl_easy_setopt(handle, CURLOPT_SSLCERT, settings->cert);
    if (settings->key)
        curl_easy_setopt(handle, CURLOPT_SSLKEY, settings->key);
    if (settings->insecure) {
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static void set_callbacks(struct handle *handle)
{
    static const CURLoption contexts[] = {CURLOPT_PRIVATE,     CURLOPT_OPENSOCKETDATA, CURLOPT_PREREQDATA,
                                          CURLOPT_SOCKOPTDATA, CURLOPT_READDATA,       CURLOPT_HEADERDATA,
                                          CURLOPT_WRITEDATA};
    CURL *curl = handle->curl;

    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, on_socket_wanted);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket_made);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_body_wanted);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        curl_easy_setopt(curl, contexts[i], handle);
}

struct handle *transfer_handle_new(const struct http_settings *settings)
{
    struct handle *handle = must_have(calloc(1, sizeof *handle));
    CURL *curl = handle->curl = must_have(curl_easy_init());

    handle->body = must_have(evbuffer_new());
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, handle->problem);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    /* Races and hang-ups need a connection for each request. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* A server is most likely to close a connection under us when it has long been idle. */
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, 1L);
    set_callbacks(handle);
    set_tls(curl, settings);
    return handle;
}

void transfer_handle_free(struct handle *handle)
{
    curl_easy_cleanup(handle->curl);
    curl_url_cleanup(handle->parsed_url);
    evbuffer_free(handle->body);
    free(handle->url);
    free(handle);
}

/* Parsing a URL is a sixth of libcurl's work on a request. One that does not parse is left to libcurl, for
 * its message. So is an IPv6 address, whose zone libcurl 7 drops from a parsed URL. */
static void set_url(struct handle *handle, const char *url)
{
    if (handle->url && strcmp(handle->url, url) == 0)
        return;
    free(handle->url);
    curl_url_cleanup(handle->parsed_url);
    handle->url = must_have(strdup(url));
    handle->parsed_url = must_have(curl_url());

    CURLUcode code = curl_url_set(handle->parsed_url, CURLUPART_URL, handle->url, CURLU_PATH_AS_IS);
    bool is_usable = code == CURLUE_OK && !strchr(url, '[');

    curl_easy_setopt(handle->curl, CURLOPT_CURLU, is_usable ? handle->parsed_url : NULL);
    curl_easy_setopt(handle->curl, CURLOPT_URL, handle->url);
}

/* The handle is not reset, so whatever one request sets here, every request must. */
void transfer_prepare(struct transfer *transfer)
{
    struct handle *handle = transfer->handle;

    if (!transfer->has_connection)
        transfer->socket = CURL_SOCKET_BAD;
    transfer->scratch = arena_new();
    handle->transfer = transfer;
    set_url(handle, transfer->exchange->url);
    curl_easy_setopt(handle->curl, CURLOPT_NOPROXY, transfer->exchange->is_loopback ? "*" : NULL);
    curl_easy_setopt(handle->curl, CURLOPT_FRESH_CONNECT, (long)transfer->needs_own_connection);
    curl_easy_setopt(handle->curl, CURLOPT_FORBID_REUSE, (long)transfer->needs_own_connection);
    set_method_and_body(transfer);
    set_headers(transfer);
}

bool transfer_has_left(const struct transfer *transfer)
{
    curl_off_t uploaded = 0;

    curl_easy_getinfo(transfer->handle->curl, CURLINFO_SIZE_UPLOAD_T, &uploaded);
    return transfer->exchange->sent > 0 && (size_t)uploaded >= transfer->exchange->request.body.length;
}

static void keep_response(struct transfer *transfer)
{
    struct exchange *exchange = transfer->exchange;
    size_t length = evbuffer_get_length(transfer->handle->body);
    char *body = arena_alloc(exchange->arena, length + 1);
    long status = 0;

    curl_easy_getinfo(transfer->handle->curl, CURLINFO_RESPONSE_CODE, &status);
    evbuffer_remove(transfer->handle->body, body, length);
    exchange->response.body = (struct bytes){body, length};
    exchange->status = (int)status;
    if (status < 200) {
        exchange->status = 0;
        exchange->failure = "the response had no final status";
    }
}

/* A connection that is refused while others are open has met a cap, and not a target that is down. */
static bool is_reset(const struct transfer *transfer, CURLcode code)
{
    long cause = 0;

    if (code != CURLE_COULDNT_CONNECT && code != CURLE_SSL_CONNECT_ERROR)
        return code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING;
    curl_easy_getinfo(transfer->handle->curl, CURLINFO_OS_ERRNO, &cause);
    return cause == ECONNRESET || (cause == ECONNREFUSED && transfer->exchange->in_flight > 1);
}

/* libcurl 8 has CURLE_TOO_LARGE for it, and the library that runs may be newer than its headers. */
bool is_line_too_long(CURLcode code)
{
    enum { TOO_LARGE = 100 };

    return code == CURLE_OUT_OF_MEMORY || (int)code == TOO_LARGE;
}

void transfer_finish(struct transfer *transfer, CURLcode code)
{
    struct exchange *exchange = transfer->exchange;
    const char *problem = transfer->handle->problem;

    exchange->finished = clock_monotonic();
    exchange->finished_unix = clock_unix();
    exchange->was_sent = transfer_has_left(transfer);
    exchange->was_dropped = exchange->was_sent && (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR);
    exchange->was_reset = code != CURLE_OK && code != CURLE_ABORTED_BY_CALLBACK && is_reset(transfer, code);
    if (code == CURLE_OK)
        keep_response(transfer);
    else if (exchange->lost_to_reuse)
        exchange->failure = "the server closed a kept-alive connection without answering";
    else if (exchange->lacked_socket)
        exchange->failure = descriptors_are_too_few;
    else if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        exchange->failure = arena_printf(exchange->arena, "what came is not HTTP (%s)", problem);
    else if (is_line_too_long(code) && exchange->was_sent)
        exchange->failure = "a line of the response's headers is too long";
    else if (!exchange->failure)
        exchange->failure = arena_strdup(exchange->arena, *problem ? problem : curl_easy_strerror(code));
    transfer->is_done = true;
    transfer_drop_hold(transfer);
    if (transfer->has_connection)
        close(transfer->socket);
    evbuffer_drain(transfer->handle->body, SIZE_MAX);
    memory_budget_give_back(transfer->budget_taken);
    arena_free(transfer->scratch);
}
