"""How is one alert sent to one channel?"""

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.failure import Failure
from sitewarden.alerts.senders import LONGEST_SEND_SECONDS, Senders

__all__ = ["LONGEST_SEND_SECONDS", "Alert", "Failure", "Senders"]
