FAULT(RETRIES_UNCOUNTED, "retries-uncounted", "metrics.signals", "A webhook's retries are not counted.")
