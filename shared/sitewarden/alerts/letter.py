"""What does an alert look like as an e-mail?"""

from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from urllib.parse import quote

import jinja2

from sitewarden.alerts.outline import Outline, count, cut
from sitewarden.alerts.words import excerpts, word_diff
from sitewarden.clock import utc_now
from sitewarden.mailboxes import parse_mailbox

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sitewarden.alerts"),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(count=count, excerpts=excerpts, word_diff=word_diff)


def _subject(outline: Outline) -> str:
    subject = f"[{outline.severity}] {outline.headline}" + (f": {outline.entries[0].reason}" if outline.entries else "")
    # What follows =? would be decoded, to a line break if the page so wishes.
    return cut(subject, 150).replace("=?", "= ?")


def letter(outline: Outline, alert_id: str, sender: str, to: str) -> EmailMessage:
    name, address = parse_mailbox(sender)
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = Address(name or "Sitewarden", addr_spec=address)
    message["To"] = to
    message["Subject"] = _subject(outline)
    message["Date"] = format_datetime(utc_now())
    message["Message-ID"] = f"<{quote(alert_id, safe='')}@{address.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(_TEMPLATES.get_template("letter.txt").render(outline=outline))
    message.add_alternative(_TEMPLATES.get_template("letter.html").render(outline=outline), subtype="html")
    return message
