import pytest

from summarizers.text import count_words, stems, stop_words, words
from summarizers.text.languages import first_words


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "Flooded", "floods"),
        ("de-AT", "Häuser", "Haus"),
        ("fr", "inondées", "inonde\u0301"),
        ("el", "ΣΕΙΣΜΟΣ", "σεισμού"),
        ("ar", "المزارع", "مَزارع"),
        ("hi", "खेतों", "खेत"),
        ("cs", "přehrady", "přehradou"),
        ("tr", "IRMAK", "ırmak"),
    ],
)
def test_forms_of_a_word_share_a_stem(language, one, other):
    assert len(stems(one, language)) == 1
    assert stems(one, language) == stems(other, language)


def test_a_language_without_resources_keeps_its_words_as_they_are():
    assert stems("Dams broke", "xx") == ["dams", "broke"]
    assert not stop_words("xx")


def test_stop_words_match_what_words_gives_and_spare_content():
    assert set(words("The don't ΤΗΣ")) <= stop_words("en") | stop_words("el")
    assert not {"fire", "world", "million"} & stop_words("en")


def test_a_script_without_spaces_gives_a_word_a_character():
    assert words("大坝2024年broke。", "zh") == ["大", "坝", "2024", "年", "broke"]


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 0), ("U.S. aid — late", 4), ("बाँध टूट गया।", 3), ("大坝决堤了。", 5), ("เขื่อนแตก", 2)],
)
def test_a_budget_counts_white_space_words_or_else_characters(text, count):
    assert count_words(text) == count


def test_a_limit_cuts_by_the_budgets_words():
    assert first_words("a b\nc d", 3) == "a b\nc"
    assert first_words("大坝，决堤了。", 3) == "大坝，决"
