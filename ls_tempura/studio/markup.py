"""The words that a browser shows for a piece of HTML."""

import re

from lxml import etree

_UNSEEN = {"head", "title", "script", "style", "template", "noscript", "iframe", "svg"}
_INLINE = {"a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "q", "s", "small"}
_INLINE |= {"span", "strong", "sub", "sup", "time", "u", "wbr"}
"""The tags that can stand inside a word. Any other parts two words."""
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_ELEMENT = re.compile(r"</[a-z][a-z0-9]*>|<(?:br|hr|img|embed)\b[^<>]*>", re.IGNORECASE)


def is_markup(text: str) -> bool:
    return bool(_ELEMENT.search(text))


def visible_words(html: str) -> str:
    collector = _Collector()
    parser = etree.HTMLParser(target=collector, encoding="utf-8")  # type: ignore[arg-type]
    parser.feed(b"<body>" + html.encode())
    parser.close()
    return collector.close()


class _Collector:
    """A target for lxml's parser, which builds no tree and so has no limit of depth."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._hidden = [False]
        """For each open element, whether it or one around it is hidden."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        is_hidden = tag in _UNSEEN or "hidden" in attributes or bool(_HIDING.search(attributes.get("style", "")))
        self._hidden.append(self._hidden[-1] or is_hidden)
        self.data(" " * (tag not in _INLINE))

    def end(self, tag: str) -> None:
        self.data(" " * (tag not in _INLINE))
        self._hidden.pop()

    def data(self, text: str) -> None:
        if not self._hidden[-1]:
            self._parts.append(text)

    def close(self) -> str:
        return " ".join("".join(self._parts).split())
