FAULT(ANY_CURRENCY, "any-currency", "schema.request", "A currency outside the enum is accepted.")
FAULT(BOOKED_UNCHECKED, "booked-unchecked", "schema.request", "An invalid request is refused, but booked.")
FAULT(LOCAL_TIME, "local-time", "schema.response", "created_at is no RFC 3339 time.")
FAULT(LOOSE_SCHEMA, "loose-schema", "schema.explicit", "The contract's schemas leave the states open.")
