"""Which parts of a URL choose the content, and which only tell one request or build from another?"""

import re
from urllib.parse import unquote

from sitewarden import urls
from sitewarden.detect.recall import recalled

UNKNOWN_SITE = "https://unknown.invalid"
"""Stands in for the site of a saved file, so that its relative links can be compared."""

_SESSION = re.compile(
    r"(?:php|asp|j|cf)?_?sess(?:ion)?_?(?:id|key)?\w{0,8}|cfid|cftoken|oscsid|zenid|_?wpnonce|nonce|form_?key"
    r"|\w*[cx]srf\w*|authenticity_token|sectok|x-(?:amz|goog)-(?:date|signature|credential|expires|security-token)"
    r"|_|_t|_ts|cb|cache_?bust(?:er)?|no_?cache|rand(?:om)?|rnd|trk\w*|tracking_?id|request_?id|spm|wt_\w+|wt\.\w+",
    re.IGNORECASE,
)
# These names choose the content on some sites, so they go only with a value that looks drawn at random.
_SESSION_IF_RANDOM = re.compile(
    r"s|sid|\w*token|sig(?:nature)?|c?hash|h?mac|state|code_challenge|auth|ref|rid|qid|click_?id|ved|ei|usg|policy",
    re.IGNORECASE,
)
_TIME_NAMES = re.compile(r"t|ts|time(?:stamp)?|exp(?:ires?)?|qid", re.IGNORECASE)
_MIXED = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z0-9]{6,}")
_EPOCH = re.compile(r"[12]\d{9}(?:\d{3}|\.\d+)?")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/?#]*|/\((?:[A-Z]\(\w+\))+\)", re.IGNORECASE)
_CACHE_BUSTER = re.compile(r"_?(?:v|ve?r|version|rev|t|ts|time(?:stamp)?|m?time|h|hash|build|dpl|itok|gtm|\d*)", re.I)
_ENDS_AS_A_VERSION = re.compile(r"\w*(?:v|ver|version|cache)=[\d.]+", re.IGNORECASE)
_NAMES_THE_ASSET = re.compile(r"(?:\w*[_-])?(?:id|key|account|merchant|url|src|file|path)", re.IGNORECASE)
_ASSET = re.compile(r"\.(?:m?js|css|png|jpe?g|gif|webp|avif|svg|ico|woff2?)$", re.IGNORECASE)
_HEX = re.compile(r"(?<![a-zA-Z0-9])(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*(?![a-zA-Z0-9])")
_SHORT_HASH = re.compile(r"(?<=[.-])[\w-]{8}(?=(?:\.min|\.chunk)?\.\w{2,5}$)")
_DOTTED_HASH = re.compile(r"(?<=\.)(?:[0-9a-f]{8}|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{5,7})(?=\.\w)")
_BUNDLE_HASH = re.compile(r"(?<=[_-])(?:[0-9a-f]{8}|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{5,7})(?=\.\w)")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|[_-])++\d{0,4}|[\d_x-]+")
_NUMBERED_CHUNK = re.compile(r"(?<=/)(?:\d+|chunk)[.-]\*")
_BUILD_FOLDER = re.compile(
    r"(?<=/)(?:version|v|_?)\d{9,}(?=/)|(?<=/)\d+(?=/assets/)"
    r"|(?:(?<=/_next/static/)|(?<=/releases/)|(?<=/builds/))[\w-]{16,}(?=/)"
    r"|(?<=/)[a-z]{1,3}=[^/]{8,}(?=/)"
)
_RUNS = re.compile(r"[a-z]+|[A-Z][a-z]{2,}|[A-Z]+|\d+")
_TOKEN = re.compile(r"[\w+/=.:~%-]{12,}", re.ASCII)


def looks_random(text: str) -> bool:
    """Whether a string without spaces is a hash, UUID or token rather than words, a date or a plain number."""
    if not _TOKEN.fullmatch(text):
        return False
    if _HEX.fullmatch(text.lower()):
        return not text.replace("-", "").isdigit()
    runs = _RUNS.findall(text)
    in_words = sum(len(run) for run in runs if len(run) > 3 and run[-1].islower())
    return len(runs) >= 6 and sum(map(str.isalpha, runs)) >= 3 and in_words < 0.45 * len(text)


def without_session(url: str) -> str:
    """The URL less its tracking parameters, session ids and signatures."""
    if ";" in url or "/(" in url:
        url = _PATH_SESSION.sub("", url)
    return _without_visit(url) if "?" in url else url


@recalled
def _without_visit(url: str) -> str:
    address, _, query = url.partition("?")
    kept = sorted((pair for pair in query.split("&") if pair and not _is_per_visit(pair)), key=_name)
    return f"{address}?{'&'.join(kept)}" if kept else address


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _is_per_visit(pair: str) -> bool:
    name, _, value = pair.partition("=")
    if urls.is_tracking_parameter(name):
        return True
    if _SESSION.fullmatch(name):
        # A conference's `session=12` is content.
        return not name.lower().startswith("session") or len(value) >= 10 or _MIXED.fullmatch(value) is not None
    if _TIME_NAMES.fullmatch(name) and _EPOCH.fullmatch(value):
        return True
    if re.fullmatch(r"sid|\w*token", name, re.IGNORECASE) and _MIXED.fullmatch(value):
        return True
    return _SESSION_IF_RANDOM.fullmatch(name) is not None and looks_random(unquote(value))


def is_asset(url: str) -> bool:
    return _ASSET.search(url.partition("?")[0]) is not None


def without_build(url: str, *, nameless: bool = False) -> str:
    """An asset's URL with `*` for the hashes that a build puts in it, and no cache-busting parameters.

    A file whose whole name is a hash is told from others by nothing else, so it keeps it unless `nameless`.
    """
    # A static export of a site writes `app.js?ver=2` as `app.js@ver=2`.
    address, _, query = re.sub(r"(?<=\.js)@(?=\w+=)", "?", url).partition("?")
    if address.count("/") < 3 or "://" not in address:
        return url
    origin = urls.origin_of(address)
    if nameless and address.count("/") > 6 and "." not in (path := address[len(origin) :]) and looks_random(path):
        return f"{origin}/*"  # Bot defences serve their script from a path that is drawn anew.
    folder, _, name = address[len(origin) :].rpartition("/")
    masked = _SHORT_HASH.sub(_mask_unless_words, _HEX.sub(_mask_hash, name))
    masked = _DOTTED_HASH.sub("*", _BUNDLE_HASH.sub("*", masked) if nameless else masked)
    masked = _SHORT_HASH.sub(_mask_unless_words, f".{masked}")[1:] if nameless else masked
    if nameless and looks_random(masked.partition(".")[0]):
        masked = f"*.{masked.partition('.')[2]}"
    masked = re.sub(r"\*(?:[.-]\*)+", "*", masked)
    if nameless or re.search(r"[^\W\d_]{2}", masked.rpartition(".")[0]):
        name, folder = masked, _HEX.sub(_mask_hash, _BUILD_FOLDER.sub("*", f"{folder}/"))[:-1]
    kept = [pair for pair in query.split("&") if pair and not _busts_cache(pair, is_asset(address) or nameless)]
    if nameless and query.count("&") >= 8:
        # So many parameters describe the visit to a beacon. Only those that name an account are kept.
        kept = [pair for pair in kept if re.fullmatch(r"(?:client.)?id|key|account|merchant.?id", _name(pair))]
    return f"{origin}{_NUMBERED_CHUNK.sub('*', f'{folder}/{name}')}{'?' if kept else ''}{'&'.join(kept)}"


def _mask_hash(found: re.Match[str]) -> str:
    return found[0] if found[0].replace("-", "").isdigit() and len(found[0]) < 16 else "*"


def _mask_unless_words(found: re.Match[str]) -> str:
    text = found[0]
    is_name = _WORDS.fullmatch(text) and not re.search(r"[A-Z]{2}|[A-Z].*[A-Z].*[A-Z]", text)
    return text if is_name or not re.search(r"[A-Z]|\d[a-z]", text[1:]) else "*"


def _busts_cache(pair: str, is_file: bool) -> bool:
    name, equals, value = pair.partition("=")
    if _CACHE_BUSTER.fullmatch(name) or (not equals and _HEX.fullmatch(name)):
        return True
    if is_file and _ENDS_AS_A_VERSION.fullmatch(pair):
        return True
    if _NAMES_THE_ASSET.fullmatch(name):
        return (
            name == "id"
            and is_file
            and (len(value) >= 20 or (len(value) == 8 and not value.isdigit()))
            and _HEX.fullmatch(value) is not None
        )
    return is_file and (not equals or re.fullmatch(r"[\d.]{5,}", value) is not None or looks_random(unquote(value)))


def differ_in_one_value(one: str, other: str) -> bool:
    """Of their queries, and not one that chooses an account or a file. With two, a random one could hide the other."""
    ours, theirs = (set(url.partition("?")[2].split("&")) for url in (one, other))
    names = [_name(pair) for pair in (*(ours - theirs), *(theirs - ours))]
    is_one = len(ours) == len(theirs) and len(names) == 2 and names[0] == names[1]
    return is_one and not _NAMES_THE_ASSET.fullmatch(names[0])


def is_elsewhere(url: str, page: str) -> bool:
    """Whether a URL is on a host other than the page's, with or without `www`."""
    return url.startswith(("http://", "https://")) and urls.server_of(url) != urls.server_of(page or f"{UNKNOWN_SITE}/")


def shown(text: str) -> str:
    return text.replace(UNKNOWN_SITE, "")
