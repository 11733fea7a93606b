"""Parts of servers whose behaviour would otherwise rest on how fast the machine is."""
import threading
from collections import Counter
from dataclasses import dataclass

from .server import Request, Response, Script

COMPANY_WAIT = 0.5  # seconds; only a request that is in no race waits this long


class Rendezvous:
    """Holds a race open until a second request is in it, however late its thread runs."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.arrived: Counter[object] = Counter()
        self.left: Counter[object] = Counter()

    def meet(self, subject: object) -> bool:
        """Tells whether another request for the subject was here at the same time."""
        with self.changed:
            gone = self.left[subject]
            self.arrived[subject] += 1
            self.changed.notify_all()
            has_met = self.changed.wait_for(lambda: self.arrived[subject] - gone > 1, COMPANY_WAIT)
            self.left[subject] += 1
            return has_met


@dataclass
class NotYet:
    """Refuses the first request, and any that follows it within `seconds`."""

    seconds: float
    refusal: Response
    then: Script
    refused: int = 0
    opens_at: float = 0

    def __call__(self, request: Request) -> Response:
        self.opens_at = self.opens_at or request.arrived + self.seconds
        if request.arrived >= self.opens_at:
            return self.then(request)
        self.refused += 1
        return self.refusal
