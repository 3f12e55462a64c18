"""What is a plugin given to send, and how did it fare?"""

from contextlib import suppress
from functools import partial

import aiohttp
from apprise import NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between

from sitewarden.alerts.apprise.plugin import log_out, open_plugin
from sitewarden.alerts.apprise.relay import Relay
from sitewarden.alerts.failure import Failure, quotable, secrets_in
from sitewarden.alerts.outline import Outline
from sitewarden.alerts.replies import Reply
from sitewarden.alerts.texts import chat_text, chat_title, sms_text
from sitewarden.channels import Channel
from sitewarden.errors import InvalidInput
from sitewarden.severity import Severity

SMS_LENGTH = 160
# Some services take less than Apprise says: Slack 3,000 characters in a block, and ntfy 4,096 bytes.
MAX_CHAT_BYTES = 3000

_TYPES = {
    Severity.MEDIUM: NotifyType.WARNING,
    Severity.HIGH: NotifyType.FAILURE,
    Severity.CRITICAL: NotifyType.FAILURE,
}
# Throttled, and an internal error.
_VONAGE_TRANSIENT = ("1", "5")


async def check_url(session: aiohttp.ClientSession, url: str) -> None:
    await Relay(session).run(partial(open_plugin, url))


async def send_through_apprise(session: aiohttp.ClientSession, channel: Channel, outline: Outline) -> Failure | None:
    relay = Relay(session)
    try:
        sent = await relay.run(partial(_notify, channel, outline))
    except InvalidInput as error:
        return Failure(str(error), False)
    except Exception as error:
        # A plugin may trip over a reply that it does not expect, and its exception may quote anything.
        sent = False
        relay.warnings.append(f"its plugin failed with {type(error).__name__}")
    secrets = [*secrets_in(channel.url), *relay.credentials]
    replies = [outcome for outcome in relay.outcomes if isinstance(outcome, Reply)]
    if overlooked := next(filter(None, (_vonage_failure(reply, secrets) for reply in replies)), None):
        return overlooked
    return None if sent else _why(relay, secrets)


def _notify(channel: Channel, outline: Outline) -> bool:
    plugin = open_plugin(channel.url)
    written_as = plugin.resolve_format(NotifyFormat.TEXT)
    title, text = _message(plugin, outline, written_as, brief=channel.kind == "sms")
    kind = _TYPES.get(outline.severity, NotifyType.INFO)
    try:
        return plugin.notify(
            body=_written(text, written_as), title=title, notify_type=kind, overflow="truncate", body_format=written_as
        )
    finally:
        with suppress(Exception):
            log_out(plugin)


def _written(text: str, written_as: NotifyFormat) -> str:
    return str(convert_between(NotifyFormat.TEXT, written_as, text))  # type: ignore[no-untyped-call]


def _message(plugin: NotifyBase, outline: Outline, written_as: NotifyFormat, brief: bool) -> tuple[str, str]:
    title, limit = chat_title(outline), min(plugin.body_maxlen, MAX_CHAT_BYTES)

    def fits(text: str) -> bool:
        """Some services take the title from the same room, with a few characters of markup."""
        written = _written(f"{title}{' ' * 16}{text}", written_as)
        return all(len(form.encode()) <= limit for form in (written, plugin.dialect_convert(written, written_as)))

    if not brief and plugin.body_maxlen > 2 * SMS_LENGTH and (text := chat_text(outline, fits)):
        return title, text
    return "", sms_text(outline, min(plugin.body_maxlen, SMS_LENGTH))


def _why(relay: Relay, secrets: list[str]) -> Failure:
    """Of several requests, one that is worth repeating decides, since its recipient is still waiting."""
    failures = [
        outcome.failure(secrets) if isinstance(outcome, Reply) else outcome
        for outcome in relay.outcomes
        if isinstance(outcome, Failure) or not outcome.ok
    ]
    if failures:
        return max(reversed(failures), key=lambda failure: failure.transient)
    if relay.outcomes and isinstance(last := relay.outcomes[-1], Reply) and (words := last.words(secrets)):
        return Failure(f"refused with HTTP {last.status}: {words}", False)
    return Failure(f"Apprise: {quotable(relay.warnings[-1], secrets) if relay.warnings else 'nothing was sent'}", False)


def _vonage_failure(reply: Reply, secrets: list[str]) -> Failure | None:
    """Vonage refuses with HTTP 200, which Apprise takes for success."""
    match reply.json:
        case {"messages": [{"status": str(status), "error-text": str(words)}, *_]} if status != "0":
            return Failure(f"refused: {quotable(words, secrets)}", status in _VONAGE_TRANSIENT)
    return None
