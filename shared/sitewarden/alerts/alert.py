"""What is a channel told, at one time?"""

from dataclasses import dataclass

from sitewarden.messages import ChangeDetected


@dataclass(frozen=True, slots=True)
class Alert:
    id: str
    """The delivery's id. Every attempt carries it, so that a receiver can drop a repeat."""
    events: tuple[ChangeDetected, ...]
    """Oldest first, with only the changes that the channel wants. A digest has several, perhaps of several websites."""
    digest: bool = False
