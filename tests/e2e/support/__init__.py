"""What the end-to-end and interop tests share."""
from .bench import KONTRAK, PING, ROOT, Bench, Skip, each, every_report, only
from .server import BAD_GATEWAY, DROP, Response, in_turn, reply

__all__ = ["BAD_GATEWAY", "DROP", "KONTRAK", "PING", "ROOT", "Bench", "Response", "Skip", "each", "every_report", "in_turn",
           "only", "reply"]
