from site_fixtures import broker  # noqa: F401
