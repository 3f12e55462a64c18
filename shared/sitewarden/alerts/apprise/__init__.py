"""How is an alert sent through Apprise? Its plugins word the requests, and we make them."""

from sitewarden.alerts.apprise.sending import check_url, send_through_apprise

__all__ = ["check_url", "send_through_apprise"]
