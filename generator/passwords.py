"""Where a URL holds its secrets. Whatever hides a password, or takes it out of a URL, finds it here."""

import re
from urllib.parse import unquote

# People leave @, / and ? unescaped in a password, so it runs to the last @ ahead of the parameters.
# A parameter's value runs to the next parameter. `sig` is the signature of an Azure token.
_SECRET = re.compile(
    r"(?<=://)(?P<user>[^:/?]*):(?P<login>[^/]*(?:/(?:(?!\?[a-z_]{4,}=).)*)?)@"
    r"|(?<=[?&;])(?P<name>(?i:(?:ssl)?password|sig))=(?P<value>.*?)(?:&(?=\w+=)|$)",
    re.DOTALL,
)


def without_logins(text: str) -> str:
    """Any text, with each `USER:PASSWORD@` and each secret parameter taken out of its URLs."""
    return _SECRET.sub("", text)


def split_secrets(url: str) -> tuple[str, dict[str, str]]:
    """The URL with its user's name but no secrets, and the secrets, decoded, by their parameters' names."""
    secrets = {}

    def take(found: re.Match[str]) -> str:
        if found["name"]:
            secrets[found["name"].lower()] = unquote(found["value"])
            return ""
        secrets["password"] = unquote(found["login"])
        return found["user"].replace("@", "%40") + "@"

    return _SECRET.sub(take, url).rstrip("?&"), secrets


def password_spans(url: str) -> list[tuple[int, int]]:
    """Where each password starts and stops, in order."""
    passwords = (found for found in _SECRET.finditer(url) if (found["name"] or "").lower() != "sig")
    return [found.span("value" if found["name"] else "login") for found in passwords]
