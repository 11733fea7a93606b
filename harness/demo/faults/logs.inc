FAULT(ERRORS_UNLOGGED, "errors-unlogged", "logs.request-id", "A refused request is not logged.")
FAULT(REPLAYS_UNLOGGED, "replays-unlogged", "logs.signals", "A replayed key is not logged.")
FAULT(TOKEN_LOGGED, "token-logged", "logs.no-secrets", "The Authorization header is logged.")
