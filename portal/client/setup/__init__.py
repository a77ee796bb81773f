"""Registers Teamlore in the config files of coding agents, and takes it out again."""
