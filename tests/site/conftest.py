from site_fixtures import broker, camera, site  # noqa: F401
