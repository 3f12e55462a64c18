"""How many attempts may each channel have under way, so that none takes the room of the others?"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from sitewarden.deliveries import Claim, DeliveryStatus, Outage, Outcome

AT_ONCE = 512
# These two leave the rest to the first attempts of channels that work.
FURTHER_AT_ONCE = 192
PROBES_AT_ONCE = 128
FIRST_WIDTH = 4
WIDEST = 32
CHANNELS_AT_A_TURN = 32
IDLE_SECONDS = 5


@dataclass(slots=True)
class _Lane:
    width: int = FIRST_WIDTH
    """It grows with each success, and a failure makes it one."""
    under_way: int = 0
    is_probing: bool = False
    used_at: float = 0


class Lanes:
    def __init__(self) -> None:
        self._lanes: dict[int, _Lane] = {}
        self._ready: dict[int, None] = {}
        """The channels that may have work and room for it, in the order of their turns."""
        self._under_way = self._busy = self._probes = 0

    @property
    def has_turns(self) -> bool:
        return bool(self._ready) and self._under_way < AT_ONCE

    def wake(self, channel_ids: Iterable[int]) -> None:
        for channel_id in channel_ids:
            lane = self._lanes.get(channel_id)
            if lane is None or lane.under_way < lane.width:
                self._ready[channel_id] = None

    def survey(self, due: Sequence[tuple[int, bool]]) -> None:
        """Take in the channels that have work, each with whether it is failing."""
        recently = time.monotonic() - IDLE_SECONDS
        self._lanes = {key: lane for key, lane in self._lanes.items() if lane.under_way or lane.used_at > recently}
        self.wake(channel_id for channel_id, is_failing in due if not is_failing)
        unprobed = (key for key, is_failing in due if is_failing and not self._lanes.get(key, _Lane()).under_way)
        self.wake(islice(unprobed, PROBES_AT_ONCE - self._probes))

    def next_turn(self) -> list[int]:
        turn = list(islice(self._ready, min(CHANNELS_AT_A_TURN, AT_ONCE - self._under_way)))
        for channel_id in turn:
            del self._ready[channel_id]
        return turn

    def allot(self, turn: Sequence[int], outages: Mapping[int, Outage], now: datetime) -> dict[int, int]:
        probes = PROBES_AT_ONCE - self._probes
        further = min(FURTHER_AT_ONCE - (self._under_way - self._busy), AT_ONCE - self._under_way - len(turn))
        rooms = {}
        for channel_id in turn:
            lane = self._lanes.setdefault(channel_id, _Lane())
            first = int(not lane.under_way)
            if outage := outages.get(channel_id):
                room = int(first and probes > 0 and outage.rests_until <= now)
                probes -= room
            else:
                room = first + max(0, min(lane.width - lane.under_way - first, further))
                further -= room - first
            if room:
                rooms[channel_id] = room
        return rooms

    def begin(self, claim: Claim, is_probe: bool) -> None:
        lane = self._lanes[claim.channel_id]
        if not lane.under_way:
            lane.is_probing = is_probe
            self._busy += 1
            self._probes += is_probe
        lane.under_way += 1
        self._under_way += 1

    def end(self, outcome: Outcome) -> None:
        lane = self._lanes[outcome.claim.channel_id]
        lane.under_way -= 1
        self._under_way -= 1
        if not lane.under_way:
            self._busy -= 1
            self._probes -= lane.is_probing
        lane.used_at = time.monotonic()
        if outcome.status is DeliveryStatus.PENDING and outcome.attempted:
            # Its next turn comes from the survey, behind the failing channels that have waited longer.
            lane.width = 1
        else:
            lane.width = min(WIDEST, lane.width + 1)
            self.wake([outcome.claim.channel_id])
