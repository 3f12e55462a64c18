"""Does a text say where money is to be sent?"""

import re

from sitewarden.detect.noise.cues import Cue
from sitewarden.detect.noise.lexicon import fold

_MAY_HOLD_ONE = re.compile(r"[A-Z][A-Z]\d\d|:\S|\b\w{26}")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]{4}){2,7}(?:[ -]?[A-Z0-9]{1,3})?\b")
_WALLET = re.compile(
    r"\b(?:(?:bc1|ltc1)[02-9ac-hj-np-z]{25,87}|0x[0-9a-fA-F]{40}|[48][1-9A-HJ-NP-Za-km-z]{94}"
    r"|(?=\w*[a-z])(?=\w*[A-Z])[13T][1-9A-HJ-NP-Za-km-z]{32,33})\b"
)
_PAYMENT_LINK = re.compile(
    r"(?:bitcoin|ethereum|litecoin|monero|upi|payto|lightning):\S+"
    r"|https?://(?:www\.)?(?:paypal\.me|(?:buy|donate)\.stripe\.com"
    r"|paypal\.com/(?:donate|paypalme|cgi-bin|ncp)|venmo\.com|cash\.app|revolut\.me|ko-fi\.com|buymeacoffee\.com)\S+"
)
_NAMES_DESTINATION = Cue(
    r"pay(?:ment|out)s? (?:destination|address|account)|pay to\b|payable to|payee|beneficiary|remit to|wallet address"
    r"|(?:bank|destination|receiving) account|account (?:number|no\b|name|holder|#)|acct\b|a/c\b|sort code|iban\b|bic\b"
    r"|account(?=: ?\d[\d -]{5})|routing (?:number|no\b)|swift(?: code|/bic|:)|bsb\b|upi id"
    r"|(?:transfer|wire|pay|send)\w* .{0,30}to account",
    r"kontonummer|kontoinhaber|konto-nr|bankverbindung|zahlungsempfänger|blz\b|numéro de compte|rib\b|bénéficiaire",
    r"número de cuenta|clabe\b|conta bancária|chave pix|numero di conto|rekeningnummer|numer (?:konta|rachunku)",
    r"номер сч[её]та|расч[её]тный сч[её]т|口座番号|振込先|账号|帳號|收款|계좌",
)
_VALUE = re.compile(r"[^:：|=\d]{0,12}?[:：|=]\s?(.{1,60}?)(?:[.;,|] |\.?$)|\D{0,20}?(\d[\d -]{4,}\d)")


def destinations(text: str) -> set[str]:
    """The IBANs, wallet addresses and payment links in a text."""
    if not _MAY_HOLD_ONE.search(text):
        return set()
    found = {*_WALLET.findall(text), *_PAYMENT_LINK.findall(text)}
    ibans = (re.sub("[ -]", "", candidate) for candidate in _IBAN.findall(text))
    return found | {
        iban for iban in ibans if len(iban) >= 15 and (_is_valid(iban) or "IBAN" in text or _is_grouped(iban, text))
    }


def _is_grouped(iban: str, text: str) -> bool:
    return sum(map(str.isdigit, iban)) >= 12 and f"{iban[:4]} {iban[4:8]} {iban[8:12]}" in text


def _is_valid(iban: str) -> bool:
    return int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 == 1


def labelled_destinations(text: str, label: str) -> set[str]:
    """What follows words such as "account number", in the text or in the block before it."""
    is_labelled = len(label) < 30 and _NAMES_DESTINATION(fold(label)) and not re.search(r"\d|[:：] ?\w", label)
    folded = fold(f"{label.rstrip(':：')}: {text}" if is_labelled and len(text) < 60 else text)
    values = (_VALUE.match(folded, cue.end()) for cue in _NAMES_DESTINATION.pattern.finditer(folded))
    return {re.sub("[ -]", "", value[1] or value[2]) for value in values if value}
