"""How does another service ask for a crawl, await its result, and hear of changes?"""

from sitewarden.client.amqp import AmqpClient
from sitewarden.client.errors import ApiError, Unreachable
from sitewarden.client.http import Client

__all__ = ["AmqpClient", "ApiError", "Client", "Unreachable"]
