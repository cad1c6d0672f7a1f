import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ls_tempura import TempuraError
from ls_tempura.corpus import encoding
from ls_tempura.corpus.encoding import decode, encode_like

WESTERN = [
    "café",
    "what’s",
    "£5",
    "€5 fee",
    "naïve",
    "¿dónde?",
    "x\xa0y",
    "½ cup",
    "São Paulo",
    "NESCAFÉ®\nthé",
    "„groß“",
]


@pytest.mark.parametrize("name", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("before", [0, 100])
def test_short_western_texts_are_read_and_written_back(monkeypatch, name, before):
    monkeypatch.setattr(encoding, "BLOCK_SIZE", 64)
    for text in ("plain\r\n" * before + words for words in WESTERN):
        assert decode(content := text.encode(name)) == text
        assert encode_like(text, content) == content


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
def test_any_unicode_text_is_read_and_written_back(text):
    text = f"text\n{text}"
    big_endian = codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    for content in text.encode(), text.encode("utf-8-sig"), text.encode("utf-16"), big_endian:
        assert decode(content) == text
        assert encode_like(text, content) == content


@pytest.mark.parametrize("word", ["thé", "привет", "你好"])
@pytest.mark.parametrize("before", [0, 1, 200])
def test_a_stray_byte_is_refused_with_its_line(monkeypatch, word, before):
    monkeypatch.setattr(encoding, "BLOCK_SIZE", 64)
    line = f"{word},a\n".encode()
    with pytest.raises(TempuraError, match=f"Line {before + 2} is not in the encoding"):
        decode(b"text,label\n" + line * before + b"it\x92s,b\n" + line)


def test_what_an_encoding_cannot_hold_is_refused():
    with pytest.raises(TempuraError, match="cannot hold '好'"):
        encode_like("thé 好", "thé".encode("cp1252"))
    with pytest.raises(TempuraError, match="damaged UTF-16"):
        decode("text\nhi".encode("utf-16")[:-1])
