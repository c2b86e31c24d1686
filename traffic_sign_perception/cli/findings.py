"""What a run found, in one line for the person who started it."""

from collections import Counter

from ..core.signs import UNKNOWN
from ..feeding import Answer

_MAX_NAMES = 8


class Findings:
    def __init__(self) -> None:
        self._frames = self._limited = 0
        self._is_drive = False
        self._untracked: Counter[str] = Counter()
        self._tracked: dict[int, str] = {}  # each track's last name

    def add(self, answer: Answer) -> None:
        self._frames += 1
        self._limited += answer.speed_limit is not None
        self._is_drive |= bool(answer.speed_limit or answer.limit_problem)
        for sign in (sign for sign in answer.signs if sign.class_id != UNKNOWN):
            if sign.track_id is None:
                self._untracked[sign.class_id] += 1
            else:
                self._tracked[sign.track_id] = sign.class_id

    def __str__(self) -> str:
        counts = self._untracked + Counter(self._tracked.values())
        names = [f"{count} {name}" for name, count in counts.most_common(_MAX_NAMES)]
        named = ", ".join(names + ["and others"] * (len(counts) > _MAX_NAMES)) or "no sign"
        limit = f"; the limit was known in {self._limited}" * self._is_drive
        return f"named {named} in {self._frames} frame{'s' * (self._frames != 1)}{limit}"
