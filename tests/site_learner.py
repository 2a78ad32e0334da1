"""What a learner does in the site, and what their browser keeps."""

import re
import time

from tests.chromium import PATIENCE

_WITH_SAVED_FILES = """async ([path, model]) => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open(`JupyterLite Storage - ${new URL("..", location).pathname}`));
    const files = database.transaction("files", "readwrite").objectStore("files");
    const result = await done(model ? files.put(model, path) : files.get(path));
    database.close();
    return result;
}"""

# With no graphics card, drawing these takes as much time as starting Python.
_STOP_SPINNERS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("#galaxy, .jp-KernelStatus-spinner, .jp-SpinnerContent { display: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""


class Learner:
    def __init__(self, page, site_url):
        self.page, self.site_url = page, site_url
        page.add_init_script(_STOP_SPINNERS)
        self.document = page.locator(".jp-Document:visible")

    def visit(self, path, entrance="lab"):
        self.page.goto(f"{self.site_url}{entrance}/index.html?path={path}")
        self.sees_file(path)

    def sees_file(self, path):
        self.tab(path).and_(self.page.locator(".lm-mod-current")).wait_for()
        self.document.locator(".jp-Cell, .cm-content, .jp-RenderedMarkdown > *").first.wait_for()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def tab(self, path):
        return self.page.locator(f'.lm-DockPanel-tabBar .lm-TabBar-tab[title*="Path: {path}"]')

    def turn_to(self, path):
        self.tab(path).click(position={"x": 10, "y": 10})
        self.sees_file(path)

    def open(self, path):
        self.choose("File", "Open from Path…")
        self.page.locator(".jp-Dialog input").fill(path)
        self.confirm()

    def follow(self, link):
        self.document.locator(f'a[href*="{link}"]').last.click()

    def choose(self, menu, item):
        self.page.locator(".lm-MenuBar-itemLabel", has_text=menu).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def press(self, label):
        self.document.locator(".jp-ToolbarButtonComponent").get_by_text(label, exact=True).click()

    def confirm(self):
        self.page.locator(".jp-Dialog .jp-mod-accept").click()

    def notice(self, text):
        return self.page.locator(".Toastify__toast", has_text=text)

    def wait_for_kernel(self):
        self.document.locator(".jp-KernelStatus-success").wait_for()

    def run_all(self, path):
        """The lesson's outputs as text, once every cell has run. An exception fails the test."""
        self.wait_for_kernel()
        self.choose("Run", "Run All Cells")

        def finished():
            cells = [cell for cell in self.saved_cells(path) if cell["cell_type"] == "code" and cell["source"]]
            outputs = [output for cell in cells for output in cell["outputs"]]
            assert [output for output in outputs if output["output_type"] == "error"] == []
            return cells and all(cell["execution_count"] for cell in cells) and str(outputs)

        return self.until(finished)

    def run(self, source):
        """Type over the first code cell, run it, and return what it shows."""
        self.wait_for_kernel()
        cell = self.type_in_first_cell(source)
        self.choose("Edit", "Clear Cell Output")
        cell.locator(".jp-InputPrompt", has_text="[ ]").wait_for()
        cell.locator(".cm-content").press("Control+Enter")
        cell.locator(".jp-InputPrompt", has_text=re.compile(r"\d")).wait_for()
        return cell.locator(".jp-OutputArea").inner_text()

    def type_in_first_cell(self, source):
        cell = self.document.locator(".jp-CodeCell").first
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(source)
        return cell

    def add_to_file(self, text):
        self.document.locator(".cm-content").click()
        self.page.keyboard.press("Control+End")
        self.page.keyboard.insert_text(text)

    def saved(self, path):
        """The browser's own copy of a file, if it has one."""
        return (self.page.evaluate(_WITH_SAVED_FILES, [path, None]) or {}).get("content")

    def saved_cells(self, path):
        return (self.saved(path) or {}).get("cells", [])

    def wait_until_saved(self, path, text):
        self.until(lambda: text in str(self.saved(path)))

    def put_in_storage(self, model):
        self.page.evaluate(_WITH_SAVED_FILES, [model["path"], model])

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE / 1000
        while not (result := condition()):
            assert time.monotonic() < deadline, self.page.locator("body").inner_text()
            self.page.wait_for_timeout(250)
        return result
