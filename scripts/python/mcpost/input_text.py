"""Questions about the XML that a results file holds. Letter case does not matter, as in mcrun."""

import codecs
import re
from collections.abc import Sequence
from xml.etree import ElementTree

YES = "yes|true"
# The element of a UPF file, in version 2 and in version 1. Neither need be well-formed XML.
UPF_ELEMENT = re.compile(
    r"""<PP_HEADER\s[^>]*?\belement\s*=\s*["']\s*(\w+)|<PP_HEADER>\s*\n[^\n]*\n\s*(\w+)"""
)


def decode(content: bytes) -> str:
    """By the byte order mark, else the XML declaration, else as UTF-8."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", content)
    try:
        return content.decode(declared[1].decode() if declared else "utf-8-sig", errors="replace")
    except LookupError:
        return content.decode("latin-1")


class Input:
    """The main input and its includes, from each stored file's content and checksum."""

    def __init__(self, files: Sequence[tuple[bytes, str]]) -> None:
        from_upf, from_xml = {}, {}
        self._elements: list[tuple[str, dict[str, str]]] = []
        self.varied: set[str] = set()  # the parts that any section's `vary` names
        for content, checksum in files:
            text = decode(content)
            if upf := UPF_ELEMENT.search(text):
                from_upf[upf[1] or upf[2]] = checksum
                continue
            try:
                root = ElementTree.fromstring(text)
            except ElementTree.ParseError:  # a geometry, a basis, or a file that was not stored
                continue
            if root.tag.lower() == "pseudo" and (header := root.find("header")) is not None:
                from_xml[header.get("symbol", "?")] = checksum
            for element in root.iter():
                attributes = {k.lower(): v.strip().lower() for k, v in element.attrib.items()}
                self._elements.append((element.tag.lower(), attributes))
                if "vary" in (element.tag.lower(), attributes.get("name")):
                    self.varied |= set(re.findall(r"\w+", (element.text or "").lower()))
        # Checksums, by chemical symbol. An XML table replaces the UPF file in pw.x's folder.
        self.pseudopotentials: dict[str, str] = from_upf | from_xml

    def values(self, tags: str, attribute: str) -> set[str]:
        """In lower case. `tags` is a regular expression."""
        found = (given for tag, given in self._elements if re.fullmatch(tags, tag))
        return {given[attribute] for given in found if attribute in given}

    def has(self, tags: str, attribute: str = "", value: str = ".*") -> bool:
        """`tags` and `value` are regular expressions."""
        if not attribute:
            return any(re.fullmatch(tags, tag) for tag, _ in self._elements)
        return any(re.fullmatch(value, given) for given in self.values(tags, attribute))

    def choice_for(self, symbol: str, attribute: str) -> str | None:
        """A <molecule>'s basis or pseudopotential for one element, without any folder."""
        own = [
            g for tag, g in self._elements if tag == "element" and g.get("name") == symbol.lower()
        ]
        general = [given for tag, given in self._elements if tag == "molecule"]
        names = [given[attribute] for given in own + general if attribute in given]
        return names[0].rpartition("/")[2] if names else None

    @property
    def uses_spinors(self) -> bool:
        """Their one group of electrons is stored as if it were the up spin."""
        return self.has("particleset", "spinor", YES)

    @property
    def uses_dla(self) -> bool:
        return self.has(".*", "dla", YES)
