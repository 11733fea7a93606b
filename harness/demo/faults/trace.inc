FAULT(NO_REQUEST_ID, "no-request-id", "trace.request-id", "A successful read has no request id.")
FAULT(ONE_REQUEST_ID, "one-request-id", "trace.unique", "Every response has the same request id.")
FAULT(TWO_REQUEST_IDS, "two-request-ids", "trace.matches", "An error's body and header give different request ids.")
FAULT(NO_TRACE_ID, "no-trace-id", "trace.trace-id", "An error has no trace id.")
