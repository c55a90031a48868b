"""The pronouns of English and Hindi."""

import unicodedata

_HINDI_CASES = ("ने", "को", "से", "में", "पर", "का", "की", "के")
_HINDI_STEMS = ("इस", "उस", "इन", "उन")

POSTPOSITIONS = {
    **dict.fromkeys(("यह", "वह", "ये", "वे", *_HINDI_STEMS), ""),
    **{stem + case: case for stem in _HINDI_STEMS for case in _HINDI_CASES},
    **dict.fromkeys(("इसे", "उसे", "इन्हें", "उन्हें"), "को"),
    **dict.fromkeys(("इन्होंने", "उन्होंने"), "ने"),
}
"""Hindi's personal pronouns, and the postposition that a noun takes in the place of each."""

POSSESSIVES = frozenset(("his", "hers", "its", "their", "theirs"))
REPLACEABLE = frozenset(
    ("he", "him", "she", "her", "it", "they", "them", "this", "that", "these", "those", *POSSESSIVES, *POSTPOSITIONS)
)
"""Those that a name can stand in for."""

THIRD_PERSON = REPLACEABLE | {
    *("himself", "herself", "itself", "themselves"),
    *("जो", "जिस", "जिसे", "जिन्हें", "जिन्होंने", *(stem + case for stem in ("जिस", "जिन") for case in _HINDI_CASES)),
    *("अपना", "अपनी", "अपने", "खुद", "स्वयं", "यही", "वही", "इसी", "उसी", "ऐसा", "ऐसे", "इसलिए", "इसीलिए"),
}
"""Those that are scored as anaphors."""

ALL = THIRD_PERSON | {
    *("i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves", "you", "your", "yours", "yourself"),
    *("मैं", "मैंने", "मुझे", "मेरा", "मेरी", "मेरे", "हम", "हमने", "हमें", "हमारा", "हमारी", "हमारे", "आप", "आपके", "तुम"),
}


def plain(form: str) -> str:
    """A word as the lists have it."""
    return form.lower() if form.isascii() else unicodedata.normalize("NFC", form).casefold()
