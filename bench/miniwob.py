"""Thirty MiniWoB++ tasks, solved by scripts that see only the tree and use only the named tools."""

import re
from collections.abc import Callable
from datetime import datetime

from bench.browser_drivers import Firedrill


class Page:
    """One task's page. A call that is refused raises `Stuck`."""

    def __init__(self, firedrill: Firedrill) -> None:
        self.firedrill, self.tree = firedrill, ""
        self.click("START")
        self.task = re.findall(r"- text: (.*)", self.tree)[0]
        self.quoted = re.findall(r'"(.*?)"', self.task)

    def do(self, tool: str, **arguments: str) -> None:
        reply = self.firedrill.ask("call", tool=tool, arguments=arguments)
        if not reply["ok"]:
            raise Stuck(reply["text"])
        self.tree = reply["text"].split("\nTab ", 1)[-1]

    def click(self, *names: str) -> None:
        for name in names:
            self.do("click", element=name)

    def submit(self, *texts: str) -> None:
        """Types into the last fields, and presses the last button."""
        fields = self.controls("textbox|spinbutton")
        for field, text in zip(reversed(fields), reversed(texts), strict=False):
            self.do("type", element=field, text=text)
        self.click(self.controls("button")[-1])

    def controls(self, role: str, name: str = ".*?") -> list[str]:
        return re.findall(rf'- (?:{role}) "{name}" \[(e\d+)\]', self.tree)

    def asks(self, pattern: str) -> tuple[str, ...]:
        return first(pattern, self.task)

    def shows(self, pattern: str) -> tuple[str, ...]:
        return first(pattern, self.tree)

    def is_solved(self) -> bool:
        return bool(re.search(r"Last reward:\s+(0\.\d*[1-9]|1\.)", self.tree))


class Stuck(Exception):
    pass


def first(pattern: str, text: str) -> tuple[str, ...]:
    if found := re.search(pattern, text):
        return found.groups()
    raise Stuck(f"nothing fits {pattern}")


def checkboxes(page: Page) -> None:
    names = page.asks(r"Select (.*) and click")[0].split(", ")
    page.click(*(name for name in names if name != "nothing"), "Submit")


def choose(page: Page) -> None:
    for option in page.asks(r"Select (.*) from the")[0].split(", "):
        page.do("select", element=page.controls("combobox|listbox")[0], option=option)
    page.submit()


def look_behind(page: Page, role: str) -> None:
    for opener in page.controls(role):
        if not page.controls("button", re.escape(page.quoted[0])):
            page.click(opener)
    page.click(page.controls("button", re.escape(page.quoted[0]))[0])


def menu(page: Page) -> None:
    *way, last = page.asks(r"Select (.*)")[0].split(">")
    for name in way:
        page.do("hover", element=name)
    page.click(last)


def calendar(page: Page) -> None:
    date = datetime.strptime(page.asks(r"(\d+/\d+/\d+)")[0], "%m/%d/%Y")
    page.click(page.controls("textbox")[0])
    while f"{date:%B %Y}" not in page.tree:
        page.click("Prev")
    page.click(page.controls("link", str(date.day))[0], "Submit")


def autocomplete(page: Page) -> None:
    start, end = (*page.quoted, "")[:2]
    page.do("type", element="Tags", text=start)
    page.click(page.shows(rf'(?i)"{start}[^"\n]*(?<={end})" \[(e\d+)\]\n')[0], "Submit")


def slider(page: Page) -> None:
    wanted = int(page.asks(r"Select (-?\d+)")[0])
    page.click("ui-slider-handle")

    def gap() -> int:
        return wanted - int(page.shows(r"text: (-?\d+)\n")[0])

    stride = 0
    while before := gap():
        keys = ["pgdn", "pgup"] if abs(before) > stride / 2 else ["left", "right"]
        page.do("press", key=keys[before > 0])
        stride = max(stride, abs(gap() - before))
    page.click("Submit")


def search(page: Page) -> None:
    place = int(page.asks(r"the (\d+)")[0]) - 1
    page.submit(page.quoted[0])
    page.click(page.controls("link", str(place // 3 + 1))[0])
    page.click(page.controls("link|button", r"(?!Search)[A-Z].*?")[place % 3])


def tree(page: Page) -> None:
    for folder in re.findall(r"\[(e\d+)\] \(hitarea", page.tree):
        if not page.controls("button", page.quoted[0]):
            page.click(folder)
    page.click(page.quoted[0])


def delete_mail(page: Page) -> None:
    sender = page.asks(r"email by (\w+)")[0]
    page.click(page.shows(rf"(?s)text: {sender}\n.*?\[(e\d+)\] \(trash")[0])


def sort_numbers(page: Page) -> None:
    for place in range(4):
        numbers = re.findall(r"listitem\s+- text: (-?\d+)", page.tree)
        if (least := min(numbers[place:], key=int)) != numbers[place]:
            page.do("drag", element=least, onto=numbers[place])
    page.click("Submit")


def guess(page: Page) -> None:
    for number in range(10):
        if "Last reward: -" in page.tree:
            page.submit(str(number))


def arithmetic(page: Page) -> None:
    left, sign, right = page.shows(r"(\d+) ([-+x]) (\d+) =")
    a, b = int(left), int(right)
    page.submit(str({"+": a + b, "-": a - b, "x": a * b}[sign]))


def copy(page: Page) -> None:
    page.do("type", element="answer-input", text=page.shows(r'textbox .* = "(.*)"')[0])
    page.click("Submit")


def spinner(page: Page) -> None:
    wanted = int(page.asks(r"(-?\d+)")[0])
    up, down = re.findall(r"\[(e\d+)\] \(ui-button", page.tree)
    page.click(*[up if wanted > 0 else down] * abs(wanted), "Submit")


def drag_box(page: Page) -> None:
    page.do("drag", element="s", onto="L")
    page.click("Submit")


def when(page: Page, written: str, wanted: str) -> None:
    page.submit(datetime.strptime(page.asks(r"Enter (.*) as the")[0], written).strftime(wanted))


SOLVERS: dict[str, Callable[[Page], None]] = {
    "click-button": lambda p: p.click(p.controls("button", p.quoted[0])[0]),
    "click-link": lambda p: p.click(p.controls("button", re.escape(p.quoted[0]))[0]),
    "click-checkboxes": checkboxes,
    "click-option": checkboxes,
    "click-dialog": lambda p: p.click("Close"),
    "click-button-sequence": lambda p: p.click("ONE", "TWO"),
    "click-collapsible": lambda p: p.click(p.controls("tab")[0], p.controls("button", "Submit")[0]),
    "click-collapsible-2": lambda p: look_behind(p, "tab"),
    "click-tab-2": lambda p: look_behind(p, "tab"),
    "click-menu": menu,
    "choose-list": choose,
    "click-scroll-list": choose,
    "choose-date": calendar,
    "enter-text": lambda p: p.submit(p.quoted[0]),
    "enter-password": lambda p: p.submit(p.quoted[0], p.quoted[0]),
    "enter-date": lambda p: when(p, "%m/%d/%Y", "%Y-%m-%d"),
    "enter-time": lambda p: when(p, "%I:%M %p", "%H:%M"),
    "login-user": lambda p: p.submit(*p.quoted),
    "copy-paste": copy,
    "read-table": lambda p: p.submit(
        p.shows(rf'cell "{p.asks(r"value of (.*) into")[0]}"\s+- cell "(.*)"')[0]
    ),
    "use-autocomplete": autocomplete,
    "use-slider": slider,
    "use-spinner": spinner,
    "search-engine": search,
    "navigate-tree": tree,
    "email-inbox-delete": delete_mail,
    "drag-box": drag_box,
    "drag-sort-numbers": sort_numbers,
    "guess-number": guess,
    "simple-arithmetic": arithmetic,
}
