"""The OAuth server that agents sign in through."""

OAUTH_APPS: list[str] = []
