"""Syncs memory banks with a git working tree."""
