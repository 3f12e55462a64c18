"""How do typed messages travel between services, and what happens when handling one fails?"""

from sitewarden.broker.broker import Broker, Origin, Poison

__all__ = ["Broker", "Origin", "Poison"]
