"""Which plugin serves an Apprise URL, and may it be used?"""

from functools import cache
from typing import Any

from apprise import AppriseAsset, AppriseAttachment, NotifyBase
from apprise.plugins import N_MGR, url_to_dict

from sitewarden.alerts.apprise.vetting import can_be_guarded
from sitewarden.alerts.failure import quotable, secrets_in
from sitewarden.errors import InvalidInput


@cache
def _tamed(plugin: Any) -> Any:
    def nothing(*_: object, **__: object) -> None:
        return None

    # Some sleep for as long as a provider says, and some log out when collected, in whichever thread that happens.
    return type(plugin.__name__, (plugin,), {"throttle": nothing, "__del__": nothing})


def open_plugin(url: str) -> NotifyBase:
    scheme = url.partition("://")[0].lower()
    if scheme in N_MGR:
        _check_guarded(scheme)
    try:
        options = url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:
        options = None
    if not options:
        cause = f"cannot read this {scheme}:// URL" if scheme in N_MGR else f"knows no service at this {scheme}:// URL"
        raise InvalidInput(f"Apprise {cause}; its manual gives each service's form")
    _check_guarded(options["schema"])
    asset = AppriseAsset(
        app_id="Sitewarden", app_desc="Sitewarden", image_url_mask="", image_url_logo="", image_path_mask=False
    )
    try:
        plugin: NotifyBase = _tamed(N_MGR[options["schema"]])(**options | {"asset": asset})
    except Exception as error:
        raise InvalidInput(f"Apprise refuses the URL: {quotable(str(error), secrets_in(url))}") from None
    if any(isinstance(value, AppriseAttachment) and len(value) for value in vars(plugin).values()):
        raise InvalidInput("options that read a file, such as `template` and `keyfile`, are not allowed")
    if not plugin.enabled:
        raise InvalidInput(f"Apprise needs another package for {scheme}://, which is not installed")
    return plugin


def log_out(plugin: NotifyBase) -> None:
    if finish := getattr(type(plugin).__base__, "__del__", None):
        finish(plugin)


def _check_guarded(scheme: str) -> None:
    if not can_be_guarded(N_MGR[scheme].__module__):
        hint = "; e-mail goes through SITEWARDEN_SMTP_URL" if scheme.startswith("mailto") else ""
        raise InvalidInput(f"{scheme}:// is not allowed: only services that are reached over HTTP can be guarded{hint}")
