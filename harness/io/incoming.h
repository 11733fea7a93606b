/* What a listener does with a call, beside what its handler may. */
#pragma once

#include "kontrak/io/incoming.h"
#include "kontrak/io/task.h"

#include <event2/http.h>

/* Takes the request over. The caller holds its arrival, and ends it with incoming_drop() at the latest. */
struct incoming *incoming_new(struct evhttp_request *request);

/* Notices a hang-up from now on. */
void incoming_watch(struct incoming *call);
