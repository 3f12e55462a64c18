"""Which values are kept when there is room for only so many bytes? Those that were used last."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")

_BYTES_OF_AN_ENTRY = 500


class Lru(Generic[V]):
    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()
        self._writing = threading.Lock()

    def get(self, key: Hashable) -> V | None:
        try:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        except KeyError:
            return None

    def put(self, key: Hashable, value: V, size: int) -> None:
        with self._writing:
            _, replaced = self._entries.pop(key, (value, 0))
            self._entries[key] = value, size + _BYTES_OF_AN_ENTRY
            self._room += replaced - size - _BYTES_OF_AN_ENTRY
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1]
