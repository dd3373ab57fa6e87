"""HTML as a tree of elements, and Markdown as a code-hosting site renders it."""

import html.parser
import subprocess


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children, self.text = tag, dict(attributes), [], ""

    def find(self, tag=None, css_class=None):
        found = []
        for child in self.children:
            classes = child.attributes.get("class", "").split()
            if tag in (None, child.tag) and css_class in (None, *classes):
                found.append(child)
            found += child.find(tag, css_class)
        return found

    def number(self, name):
        return float(self.attributes[name])


class Page(html.parser.HTMLParser):
    """Stricter than a browser: each element must be closed, and in order."""

    def __init__(self, text):
        super().__init__()
        self.root = Element("", {})
        self.open = [self.root]
        self.feed(text)
        assert self.open == [self.root], [element.tag for element in self.open]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, attrs))
        if tag not in ("meta", "br"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, (tag, self.getpos())

    def handle_data(self, data):
        for element in self.open[-4:]:
            element.text += data


def render_markdown(path):
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", path]
    return Page(subprocess.check_output(command).decode()).root
