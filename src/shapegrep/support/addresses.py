"""Recognises the address of a database server, and writes it without its password.

A password that is not percent-encoded can look like a host, a database or a setting. So only an
address that can be read in just one way is taken apart, and of any other only the start is shown.
"""

import os
import re
from typing import TypeGuard

_WELL_FORMED = r"""(?xs)
    (?P<scheme> postgres(?:ql)?:// )
    (?: (?P<user> [^:@/?]* )
        (?: : (?! [^@]* password= ) [^@/]* )?     # A password, unless this is a port and a setting.
        @
    )?
    (?P<hosts>
        (?: (?: \[ [\w:.%]+ \] | [^:@/?&=,]*+ )   # An IPv6 address, or a name.
            (?: :\d+ )?                           # Its port.
            (?: , | (?= [/?] | \Z ) )
        )+
    )
    (?P<database> / [^@?&=]* | )
    (?: \? (?P<settings> (?: password=.* | user=[^&]* | [^@] )*+ ) )?  # Only those two may hold @.
"""
# Only these settings are shown. Any other may be a secret, or the rest of a password with an "&".
_PUBLIC_SETTING = r"""(?x)
    (?: host | hostaddr | port | dbname | user | service | options | passfile | application_name
      | connect_timeout | target_session_attrs | channel_binding | gssencmode
      | sslmode | sslrootcert | sslcert | sslkey
    ) = [^=]*
"""
# In any other text, a password may follow the first group.
_BEFORE_A_PASSWORD = r"""(?xsi)
    ( postgres(?:ql)?:/+ | \w:/+ (?= [^/:]*+ : .* @ ) | (?: ^ | [\s?&;'"] ) password \s* = ) .*
"""


def is_address(data: object) -> TypeGuard[str]:
    """Whether the data is the address of a PostgreSQL database, rather than a path."""
    return isinstance(data, str) and data.startswith(("postgresql://", "postgres://"))


def is_well_formed(address: str) -> bool:
    """Whether it is certain where the password of an address begins and ends."""
    return re.fullmatch(_WELL_FORMED, address) is not None


def without_password(text: str) -> str:
    """A text that is safe to show. A well-formed address stays usable, and a path is unchanged."""
    parts = re.fullmatch(_WELL_FORMED, text)
    if parts is None:
        return re.sub(_BEFORE_A_PASSWORD, r"\1…", text)
    user = f"{parts['user']}@" if parts["user"] else ""
    address = parts["scheme"] + user + parts["hosts"] + parts["database"]
    settings = (parts["settings"] or "").split("&")
    public = [setting for setting in settings if re.fullmatch(_PUBLIC_SETTING, setting)]
    return f"{address}?{'&'.join(public)}" if public else address


def short_name(path: str) -> str:
    """What a picture calls a file or a database. It never holds a password."""
    shown = without_password(path)
    return os.path.basename(shown.partition("?")[0] if is_address(path) else shown)


def with_defaults(address: str, defaults: str) -> str:
    """A well-formed address with settings like "port=5432" before its own, which override them."""
    parts = re.fullmatch(_WELL_FORMED, address)
    assert parts is not None
    # Without a slash after the hosts, libpq would take an @ in a setting for the end of the user.
    start = address[: parts.end("hosts")] + (parts["database"] or "/")
    settings = filter(None, [defaults, parts["settings"]])
    return f"{start}?{'&'.join(settings)}"


def absolute(path: str) -> str:
    """A path that means the same in any working folder. An address does so already."""
    return path if is_address(path) else os.path.abspath(os.path.expanduser(path))
