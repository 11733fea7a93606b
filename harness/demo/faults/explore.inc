FAULT(CHECK_IN_DROPS_KEY, "check-in-drops-key", "explore.keys", "Checking in forgets the key that confirmed the booking.")
FAULT(HUNG_UP_REFUND, "hung-up-refund", "explore.effects", "A refund whose caller has hung up gives its key back.")
FAULT(EVENT_RACES_CANCEL, "event-races-cancel", "explore.states", "An event writes over a cancel that came while it ran.")
