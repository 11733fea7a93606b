/* A checkout charges at a payment provider and sends a receipt, both at a port where kontrak listens. */
#pragma once

#include "parts.h"

struct service_call;
typedef void service_done(void *context, bool has_worked);

/* service.c: POSTs to that port until it works or the attempts run out. `key` may be NULL. `done` runs later,
 * and the call is gone by then. */
struct service_call *demo_service_call(struct demo *demo, const char *path, const char *key,
                                       const json_t *body, service_done *done, void *context);
/* `done` is then never run. Takes NULL. */
void demo_service_cancel(struct service_call *call);
/* Takes a free port for the services, and keeps others off it. */
int demo_services_reserve(struct demo *demo, struct error *err);

/* checkout.c */
call_step demo_create_checkout, demo_crash;
void demo_checkouts_stop(struct demo *demo);
