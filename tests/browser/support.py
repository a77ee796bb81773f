def follow(page, start, name):
    """Open a page, and follow its first link of this name."""
    page.goto(start)
    page.goto(page.get_by_role("link", name=name).first.get_attribute("href"))
    return page.url


def add_pattern(page, title, content):
    page.goto("/patterns/new/")
    page.get_by_label("Title").fill(title)
    page.get_by_label("Content").fill(content)
    page.get_by_role("button", name="Add pattern").click()
    page.get_by_role("heading", name=title).wait_for()
    return page.url
