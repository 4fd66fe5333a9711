import re

import pytest
from playwright.sync_api import expect

TALK = "Date: 3 May\n\nAmy: Good morning, Mrs Quill.\nMrs Quill: <b>Congee</b>.\n"
TALK += "Mrs Quil: With fish, at 9 Mill Lane.\nAmy: Lovely.\n"
RATINGS = "item_id;model;rater;relevance;empathy;fluency\n1;imported-model;Ann;4;{};3\n"


def upload(page, button, **files):
    with page.expect_file_chooser() as chooser:
        page.locator(button).click()
    chooser.value.set_files(
        [{"name": n.replace("_", "."), "mimeType": "text/plain", "buffer": text.encode()} for n, text in files.items()]
    )


@pytest.mark.weights
def test_a_transcript_is_checked_saved_once_and_deleted(app, page):
    page.get_by_role("tab", name="Import").click()
    tab, turns = page.locator("#tab-import"), page.locator("#import-turns")
    upload(page, "#import-upload", week_txt=TALK, old_doc="x", again_txt=f"{TALK}\n")
    expect(page.locator("#import-outcome")).to_contain_text("save a copy as .docx")
    expect(page.locator("#import-skipped")).to_contain_text("Date: 3 May")
    expect(page.locator("#import-save")).to_be_disabled()

    page.locator("#import-facilitator").get_by_label("Amy").check()
    expect(turns).to_contain_text("<b>Congee</b>.")
    # Opened well before it is typed in: Gradio draws a closed section's box only when it opens.
    tab.get_by_role("button", name="Correct the words").click()
    words = page.locator("#import-words textarea")
    expect(words).to_have_value(re.compile("Lovely"))
    tab.get_by_role("button", name="Leave out, join or correct speakers").click()
    for box, name in (("#import-misspelt", "Mrs Quil"), ("#import-meant", "Mrs Quill")):
        page.locator(f"{box} input").click()
        page.locator(box).get_by_role("option", name=name, exact=True).click()
    expect(turns).to_contain_text("elders: 1")
    tab.get_by_label("Replace names with pseudonyms").check()
    expect(turns).to_contain_text("Good morning, Mrs Ashby.")
    expect(turns).to_contain_text("With fish, at [address].")
    page.locator("#import-found").get_by_label("9 Mill Lane").uncheck()
    expect(turns).to_contain_text("With fish, at 9 Mill Lane.")
    tab.get_by_label("Other names to replace").focus()
    page.keyboard.insert_text("Lovely")  # No key is pressed, as in a paste from the menu.
    expect(turns).not_to_contain_text("Lovely")
    words.press("Control+End")
    words.press_sequentially("\nDoris: I came with Mrs Quill.", delay=20)
    expect(words).to_have_value(re.compile(r"Lovely\.\nDoris: I came with Mrs Quill\.$"))
    words.blur()
    expect(turns).to_contain_text("I came with Mrs Ashby.")
    tab.get_by_label("Keep for testing").check()
    expect(page.locator("#import-who")).to_contain_text("Doris")
    page.locator("#import-save").click()
    expect(page.locator("#import-outcome")).to_contain_text("week.txt is saved")
    expect(tab.get_by_label("Keep for testing")).not_to_be_checked()

    page.locator("#import-facilitator").get_by_label("Amy").check()
    expect(turns).to_contain_text("listed as again.txt")
    page.locator("#import-save").click()
    expect(page.locator("#import-outcome")).to_contain_text("again.txt was imported before")
    assert not any(b"Quill" in path.read_bytes() for path in app.home.rglob("*") if path.is_file())

    page.locator("#import-chosen input").click()
    page.get_by_role("option", name="week.txt").click()
    expect(page.locator("#import-talk")).to_contain_text("I came with Mrs Ashby.")
    tab.get_by_label("Delete it and its ratings for good").check()
    tab.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator("#import-talk")).to_contain_text("Deleted, with")


def test_a_merge_names_the_bad_row_and_can_be_tried_again(page):
    page.get_by_role("tab", name="Import").click()
    upload(page, "#merge-upload", ratings_csv=RATINGS.format(7))
    expect(page.locator("#merge-outcome")).to_contain_text("ratings.csv, row 2: empathy is 7")
    upload(page, "#merge-upload", ratings_csv=RATINGS.split("\n")[0])
    expect(page.locator("#merge-outcome")).to_contain_text("0 of 0 ratings")


def test_the_example_opens_in_the_pages_language(app, visit):
    page = visit(app.url, locale="zh-HK")
    page.get_by_role("tab", name="匯入").click()
    page.locator("#import-example").click()
    expect(page.locator("#import-turns")).to_contain_text("菠蘿包")
