import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patterns.remotes import reduce_remote


@pytest.mark.parametrize(
    "remote",
    [
        "git@git.example:Acme/Shop.git",
        "git.example:acme/shop",
        "git@git.example:/acme/shop.git",
        "ssh://git@git.example:2222/acme/shop.git",
        "git+ssh://git@git.example/acme/shop",
        "git://git.example/acme/shop.git/",
        "https://u:pw@git.example/acme/shop/",
        "https://token@git.example:8443/acme/shop/.git",
        "HTTP://Git.Example/acme//shop?ref=main#readme",
        "git.example/acme/shop",
        "git.example:8443/acme/shop.git",
        "u:pw@git.example/acme/shop",
        "  https://git.example/acme/shop\n",
    ],
)
def test_every_spelling_of_a_remote_reduces_to_one(remote):
    assert reduce_remote(remote) == "git.example/acme/shop"


@pytest.mark.parametrize("password", ["p/w", "p@w", "p#w", "p?w", "12/34", "p:w", "p w"])
def test_no_part_of_an_unescaped_password_is_kept(password):
    assert reduce_remote(f"https://u:{password}@git.example/acme/shop") == "git.example/acme/shop"


@pytest.mark.parametrize(
    ("remote", "reduced"),
    [
        ("git@work:shop.git", "work/shop"),
        ("work:acme/shop", "work/acme/shop"),
        ("https://work/acme/shop", "work/acme/shop"),
        ("ssh://git@[::1]:22/shop", "[::1]/shop"),
        ("https://git.example/group/sub/My Shop", "git.example/group/sub/my%20shop"),
    ],
)
def test_hosts_without_a_dot_and_deep_paths_are_remotes(remote, reduced):
    assert reduce_remote(remote) == reduced


@pytest.mark.parametrize(
    "text",
    [
        *["", "shop", "acme/shop", "my app", "next.js", "shop:api", "Shop: the a/b test", "设计"],
        *["/srv/git/shop.git", "../shop", "./a.b/shop", "~/shop", r"C:\code\shop", "C:/code/shop"],
        *["file:///srv/shop.git", "file://host/srv/shop", "https://git.example", "https://u:pw@git.example/"],
    ],
)
def test_names_and_local_paths_are_not_remotes(text):
    assert reduce_remote(text) is None


@settings(derandomize=True, max_examples=200, database=None)
@given(st.lists(st.sampled_from(["a", "B", "/", ".git", ".", " ", "?", "#", ":", "é", "%20"])))
def test_reducing_twice_changes_nothing(parts):
    once = reduce_remote("https://git.example/x" + "".join(parts))
    assert once.startswith("git.example/x")
    assert reduce_remote(once) == once
