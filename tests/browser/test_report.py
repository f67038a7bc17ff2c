"""Opens the report of a panel in Chromium, and picks other series.

python tests/browser/test_report.py target/debug/lstm-forecast
"""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

SERIES = 300
HOSTILE = "</script><img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def report(binary: Path, folder: Path) -> Path:
    """Series grow with their number. The hostile one is the smallest, and turns wild at the end."""
    rng = random.Random(0)
    lines = ["item,date,sales"]
    for number, name in enumerate([HOSTILE, "東京"] + [f"item {n}" for n in range(2, SERIES)]):
        for month in range(48):
            noise = 6 if number == 0 and month > 38 else 1
            lines.append(
                f"{name},{2020 + month // 12}-{month % 12 + 1:02}-01,{20 * (number + 1) + rng.gauss(0, noise):.2f}"
            )
    (folder / "sales.csv").write_text("\n".join(lines), encoding="utf-8")
    command = [str(binary), "forecast", "sales.csv", "--horizon", "3", "--out", "out", "--quiet"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "out/report.html"


def check(page: Page, file: Path, width: int) -> None:
    complaints: list[object] = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: None if request.url == file.as_uri() else complaints.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(file.as_uri())
    shown = page.locator("#view figcaption")
    expect(shown).to_contain_text("item 299")
    page.get_by_role("button", name="item 250").click()
    expect(shown).to_contain_text("item 250")
    page.get_by_label("Order").select_option("error")
    expect(shown).to_contain_text(HOSTILE)
    page.get_by_label("Find a series").fill("東京")
    expect(shown).to_contain_text("東京")
    expect(page.locator("#view tbody tr")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not complaints, complaints


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = report(Path(sys.argv[1]).resolve(), Path(folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for width in (1200, 360):
            check(browser.new_page(), file, width)
    print("The report works at desktop and phone widths.")


if __name__ == "__main__":
    main()
