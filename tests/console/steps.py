"""What a person does on a page."""

from playwright.sync_api import expect

BOXES = """all => all.map(part => {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    return { left, right, top, bottom };
})"""


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).first.click()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def search(page, query):
    page.get_by_label("Search the catalog").fill(query)
    page.keyboard.press("Enter")


def classify(page, column, kind):
    follow(page.locator("#columns"), column)
    follow(page, "Classify")
    page.get_by_label("Kind").select_option(label=kind)
    press(page, "Save")
    expect(page.get_by_role("article", name="Sensitivity")).to_contain_text("By a person")


def publish(page):
    follow(page.locator(".tabs"), "Insights")
    press(page, "Generate and publish")
    expect(page.get_by_text("The insights are published.")).to_be_visible()


def edit_first_query(page, sql):
    page.locator(".query summary").first.click()
    follow(page.locator(".query[open]"), "Edit")
    page.get_by_label("SQL").fill(sql)
    press(page, "Save")
    expect(page.locator(".query[open] code")).to_have_text(sql)


def click_on_wire(page, edge):
    """The middle of a curve's box need not be on the curve."""
    edge.scroll_into_view_if_needed()
    point = edge.locator(".wire").evaluate(
        """wire => {
            const { x, y } = wire.getPointAtLength(12).matrixTransform(wire.getScreenCTM());
            return [x, y];
        }"""
    )
    page.mouse.click(*point)


def assert_apart(boxes):
    for at, one in enumerate(boxes):
        for other in boxes[:at]:
            beside = one["left"] > other["right"] or other["left"] > one["right"]
            assert beside or one["top"] > other["bottom"] or other["top"] > one["bottom"]
