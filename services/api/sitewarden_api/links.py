"""Which addresses are handed out?"""

from urllib.parse import urlencode

SIGN_IN = "/sign-in"


def sign_in_link(url: str, token: str) -> str:
    """Opening it signs the browser in to the dashboard at `url`."""
    return f"{url.rstrip('/')}{SIGN_IN}?{urlencode({'token': token})}"
