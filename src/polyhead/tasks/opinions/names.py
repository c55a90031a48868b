"""What a target is called."""

import re

from polyhead.data.fields import Record, fold
from polyhead.tasks.anaphora import pronouns

_DETERMINERS = re.compile(r"^((the|an?|this|that|these|those|my|our|your|his|her|its|their) )+|['\u2019]s$")


def name_of(span: Record) -> str | None:
    """In lower case and without determiners. A pronoun has the name of what it refers to, or else none."""
    name = fold(span.get("refers_to", span)["text"])
    return None if name in pronouns.ALL else _DETERMINERS.sub("", name)


def agree(one: str, other: str) -> bool:
    """Whether one name's words are among the other's and make up half of them or more. Plurals do not count."""
    fewer, more = sorted(({w.removesuffix("s") for w in re.findall(r"\w+", name)} for name in (one, other)), key=len)
    return fewer <= more and 2 * len(fewer) >= len(more)
