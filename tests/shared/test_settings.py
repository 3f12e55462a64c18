from ipaddress import ip_network

import pytest

from sitewarden.errors import InvalidInput
from sitewarden.settings import load_settings


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("ALLOW_NETWORKS", "127.0.0.0/8,office", "'office' does not appear to be"),
        ("NOTIFY_ALLOW_NETWORKS", "127.0.0.0/99", "127.0.0.0/99"),
        ("MAX_RATE", "fast", "valid number"),
        ("MAX_RATE", "0", "greater than"),
        ("MAX_RATE", "nan", "finite"),
        ("SECRET_KEY", "sesame", "32 or more"),
        ("BROKER_URL", "http://user:sesame@host/", "amqp://"),
        ("MYSQL_URL", "mysql://user:sesame@host:port/x", "mysql://"),
        ("MYSQL_URL", "mysql://user:sesame@host", "names no database"),
        ("MONGO_URL", "sesame", "mongodb://"),
        ("LOG_LEVEL", "loud", "'debug', 'info'"),
    ],
)
def test_a_bad_setting_is_named_with_the_cause_and_without_its_secret(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"SITEWARDEN_{name}", value)
    with pytest.raises(InvalidInput, match=f"^SITEWARDEN_{name}: .*{cause}") as refusal:
        load_settings()
    assert "sesame" not in str(refusal.value)


def test_settings_are_read_as_people_write_them(monkeypatch):
    given = {
        "ALLOW_NETWORKS": " 127.0.0.1/8, ::1,",
        "BROKER_URL": "",
        "LOG_LEVEL": "DEBUG",
        "MONGO_URL": "mongodb://one:27017,two:27017/?replicaSet=set",
    }
    for name, value in given.items():
        monkeypatch.setenv(f"SITEWARDEN_{name}", value)
    settings = load_settings()
    assert settings.allow_networks == (ip_network("127.0.0.0/8"), ip_network("::1"))
    assert (settings.broker_url, settings.notify_allow_networks, settings.log_level) == (None, None, "debug")
