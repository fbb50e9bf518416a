"""Which language a page in the Latin script is written in, told by its function words."""

from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_LANGUAGES = (
    *("danish", "dutch", "finnish", "french", "german", "hungarian"),
    *("italian", "norwegian", "portuguese", "spanish", "swedish"),
)
_SAMPLE_CHARS = 600
_LEAST_SHARE = 0.15  # Of the sample's words. Running text has about twice as many.
_LEAST_WORDS = 3


@cache
def _without_function_words(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()


def other_language(prose: str) -> str:
    """The language's name, or nothing for English and for text that does not tell."""
    words = {word for word in prose[:_SAMPLE_CHARS].lower().split() if len(word) > 1 and word.isalpha()}
    sample = " ".join(words)

    def function_words(language: str) -> int:
        return len(words) - len(_without_function_words(language).analyze(sample))

    english = function_words("english")
    if english >= _LEAST_WORDS:
        return ""
    count, language = max((function_words(language), language) for language in _LANGUAGES)
    return language if count >= max(_LEAST_WORDS, _LEAST_SHARE * len(words)) else ""
