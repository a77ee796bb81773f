from tests.anchors.checkout import checkout  # noqa: F401
