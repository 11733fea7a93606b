/* The connections of a listener. evhttp limits one request, but not how many come, nor all that it buffers,
 * and it refuses a request without a word to its owner. */
#pragma once

#include "kontrak/io/listener.h"

#include <event2/listener.h>
#include <openssl/ssl.h>

struct callers;

/* Make it before the server, so that the arena frees it after. `tls` may be NULL. */
struct callers *callers_new(struct arena *arena, SSL_CTX *tls, struct listener_trouble *trouble);

/* For evhttp_set_bevcb, with the callers as its argument. */
struct bufferevent *callers_admit(struct event_base *loop, void *argument);

/* Keeps a want of file descriptors from making the loop spin. Only while the server lives. */
void callers_guard(struct callers *callers, struct evconnlistener *acceptor);
void callers_stop_guarding(struct callers *callers);

/* A whole request is in. False if its body is too large, which is then noted. */
bool callers_deliver(struct callers *callers, const struct bufferevent *connection, size_t body_length);
