"""What one finished kontrak command left behind."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    result: Any  # the JSON result, if one was written

    def exits(self, status: int) -> "Outcome":
        assert self.status == status, f"expected exit {status}, got {self.status}"
        return self

    def refuses(self, *words: str) -> "Outcome":
        """Asserts a usage or file error that has each of the words."""
        self.exits(2)
        for word in words:
            assert word in self.stderr, f"the error lacks {word!r}"
        return self

    def checks(self, check_id: str) -> list[Any]:
        return [check for check in self.result["checks"] if check["id"] == check_id]

    def check(self, check_id: str) -> Any:
        (only,) = self.checks(check_id)
        return only

    def finds(self, verdicts: dict[str, str]) -> "Outcome":
        """Asserts that each of these checks has that verdict, for all of its subjects."""
        for check_id, verdict in verdicts.items():
            found = self.checks(check_id)
            assert {check["verdict"] for check in found} == {verdict}, f"expected {check_id} to be {verdict}: {found}"
        return self

    def is_clean(self) -> "Outcome":
        """Asserts that every check passed or was skipped."""
        others = [check for check in self.result["checks"] if check["verdict"] not in ("pass", "skip")]
        assert not others, [(check["id"], check["verdict"], check["message"]) for check in others]
        return self

    def selected(self) -> set[str]:
        return {check["id"] for check in self.result["checks"] if check["verdict"] != "skip"}
