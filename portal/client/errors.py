class PortalError(Exception):
    """The portal cannot be used. The message names the cause and holds no secret."""


class LoginEnded(PortalError):
    def __init__(self, url: str) -> None:
        super().__init__(f"The login to {url} has ended. Ask the user to run `teamlore login {url}` again.")


class GitError(Exception):
    """Git failed, or the repository is in no state for what was asked."""
