/* The server that a target calls. What it does comes from the roles that are added to it. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/io/listener.h"

struct mock_server;

/* False, with no wait, leaves the call to the next role; one that none takes gets a 404. Otherwise it may
 * wait, and what it uses after that must live as long as the server. */
typedef bool mock_role(struct incoming *call, void *context);

/* It listens for as long as the arena lives; see listener_open(). If the arena already has a server at that
 * address, and its port is not 0, that one is shared and keeps its settings. */
int mock_server_open(struct mock_server **out, struct arena *arena, const struct listener_settings *settings,
                     struct error *err);

/* The same for the run, at an address of the contract. `listen` may have a `cert` and a `key`. */
int mock_server_open_for_run(struct mock_server **out, struct run *run, const struct value *address,
                             const struct value *listen, struct error *err);

/* Roles are asked in the order in which they were added. */
void mock_server_add_role(struct mock_server *server, mock_role *role, void *context);

/* That one is asked after all others, whenever they were added. */
void mock_server_set_last_role(struct mock_server *server, mock_role *role, void *context);

/* With no path or final slash. */
const char *mock_server_url(const struct mock_server *server);
