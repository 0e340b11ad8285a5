"""Removing credentials from URLs before they are stored or shown."""

import hashlib
import re
from urllib.parse import unquote

_WEB_SCHEMES = ("http", "https")
_LINK_SEPARATOR = re.compile(r"::(?=[\w+.-]+(?:://|::))")
"""Separates the links of an fsspec chain, and does not match inside an IPv6 address."""
_LINK = re.compile(
    r"(?P<scheme>[a-zA-Z][\w+.-]*)://"
    # The first alternative is a password with an unescaped delimiter, which a port rules out.
    r"(?:(?P<userinfo>[^/?#:@\[]*:(?!\d+[/?#])[^/?#@]*[/?#][^@]*(?:@[^/?#]*)?|[^/?#]*)@)?"
    r"(?P<rest>.*)",
    re.DOTALL,
)
_URL_IN_TEXT = re.compile(r"""\b[a-zA-Z][\w+.-]{0,30}://\S*[^\s'".,:;)>\]]""")
_PARAMETERS = re.compile(r"\?(?=[\w.-]+=)")
"""Starts a query where `?` may also be a wildcard or part of a name."""
_QUERY_DIGEST = re.compile(r"query-[0-9a-f]{8}(?:/|$)")
_CREDENTIAL_PARAMETER = re.compile(
    r"x-(?:amz|goog|oss)-.*|.*(?:token|secret|signature|accesskeyid|api[-_]?key)|googleaccessid"
    r"|pass(?:word|wd)?|pwd?|auth(?:orization)?|jwt|expires|policy|key-pair-id"
    r"|s(?:ig|v|s|r|rt|p|pr|t|e|i|ip|k\w+)",  # Azure's shared access signatures.
    re.IGNORECASE,
)


def redact_url(url: str) -> str:
    """Return `url` without its password, query and fragment. A path is returned unchanged.

    Any query parameter may be a secret, so none is kept. Those that are not known to be credentials
    become a digest, which distinguishes two files at one path and survives a new signature.

    >>> redact_url("https://ann:secret@example.org/a.txt?X-Amz-Signature=secret")
    'https://example.org/a.txt'
    >>> redact_url("zip://nets::sftp://ann:secret@example.org/all.zip")
    'zip://nets::sftp://ann@example.org/all.zip'
    >>> redact_url("https://host/get?id=1&token=a") == redact_url("https://host/get?token=b&id=1")
    True
    """
    return "::".join(map(_redact_link, split_chain(url))) if "://" in url else url


def redact_text(text: str, url: str = "") -> str:
    """Redact every URL in a message, and the password of `url` wherever a library repeats it.

    >>> redact_text("GET 'http://ann:pw@host/a?sig=1' failed")
    "GET 'http://host/a' failed"
    """
    text = text.replace(url, redact_url(url))
    text = _URL_IN_TEXT.sub(lambda match: redact_url(match[0]), text)
    for link in split_chain(url):
        if password := get_userinfo(link).partition(":")[2]:
            text = text.replace(password, "***").replace(unquote(password), "***")
    return text


def split_chain(url: str) -> list[str]:
    """Return the links of a chained URL such as `zip://nets::s3://bucket/all.zip`."""
    return _LINK_SEPARATOR.split(url)


def get_userinfo(link: str) -> str:
    """Return the `user:password` of a single URL, or an empty string."""
    match = _LINK.fullmatch(link)
    return (match and match["userinfo"]) or ""


def _redact_link(link: str) -> str:
    match = _LINK.fullmatch(link)
    if match is None or match["scheme"] == "file":
        return link
    scheme, userinfo, rest = match.groups("")
    if scheme.lower() in _WEB_SCHEMES:
        # Web servers also take a token in place of the user name.
        user, (path, _, query) = "", rest.partition("#")[0].partition("?")
    else:
        user, (path, query) = userinfo.partition(":")[0], [*_PARAMETERS.split(rest, 1), ""][:2]
    return f"{scheme}://{user}{'@' * bool(user)}{path}{_redact_query(query)}"


def _redact_query(query: str) -> str:
    if _QUERY_DIGEST.match(query):
        return f"?{query}"
    parameters = sorted(
        parameter
        for parameter in query.split("&")
        if parameter and not _CREDENTIAL_PARAMETER.fullmatch(parameter.partition("=")[0])
    )
    digest = hashlib.sha256(ascii(parameters).encode()).hexdigest()[:8]
    return f"?query-{digest}" if parameters else ""
