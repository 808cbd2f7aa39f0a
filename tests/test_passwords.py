"""One pattern finds a URL's secrets, for every place that hides them."""

import pytest

from generator.job.template import _without_password
from generator.passwords import split_secrets, without_logins
from generator.source.locations import shown

URLS = [
    "postgresql://me:hunter2@host/db",
    "postgresql://me@corp:hunter2 @/?#:hunter2@host:5/db?sslmode=require",
    "mysql://host/db?user=me&PASSWORD=hunter2 &hunter2@&ssl_ca=x",
    "postgresql://host/db?sslpassword=hunter2",
    "s3://key:12/hunter2+x@host/a.csv",
]


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize(
    "hide",
    [
        shown,
        _without_password,
        lambda url: split_secrets(url)[0],
        lambda url: without_logins(f"Not {url!r}."),
    ],
    ids=["label", "job file", "connection", "message"],
)
def test_the_password_goes_and_the_host_stays(url, hide):
    assert "hunter2" not in hide(url) and "host" in hide(url)


def test_a_signature_is_a_secret_too():
    assert without_logins("abfs://box@host/a?sv=1&sig=hunter2&se=2") == "abfs://box@host/a?sv=1&se=2"


@pytest.mark.parametrize(
    "text", ["postgresql://me@host:5/db?user=me@corp", "C:/a:b@c", "password=x is no rule"]
)
def test_text_without_a_secret_stays(text):
    assert without_logins(text) == text
