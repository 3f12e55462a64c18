"""What does an alert look like as an e-mail?"""

from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from urllib.parse import quote

import jinja2

from sitewarden.alerts.gist import gist
from sitewarden.alerts.outline import Outline
from sitewarden.clock import utc_now
from sitewarden.excerpts import are_addresses, difference, sides
from sitewarden.mailboxes import parse_mailbox

MAX_SUBJECT = 150

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sitewarden.alerts"),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(are_addresses=are_addresses, difference=difference, sides=sides)


def _subject(outline: Outline) -> str:
    start = f"[{outline.severity}] {outline.headline}"
    subject = gist(f"{start}:", outline.entries[0], MAX_SUBJECT, {}) if outline.entries else start
    # What follows =? would be decoded, to a line break if the page so wishes.
    header = Header(subject.replace("=?", "= ?"), header_name="Subject")
    # The newer folding may move all of it to a second line, and then it is read with a space in front.
    return header.encode(splitchars=" ")


def letter(outline: Outline, alert_id: str, sender: str, to: str) -> EmailMessage:
    name, address = parse_mailbox(sender)
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = Address(name or "Sitewarden", addr_spec=address)
    message["To"] = to
    message.set_raw("Subject", _subject(outline))
    message["Date"] = format_datetime(utc_now())
    message["Message-ID"] = f"<{quote(alert_id, safe='')}@{address.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(_TEMPLATES.get_template("letter.txt").render(outline=outline))
    message.add_alternative(_TEMPLATES.get_template("letter.html").render(outline=outline), subtype="html")
    return message
