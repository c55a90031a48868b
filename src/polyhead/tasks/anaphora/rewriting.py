"""A text with its pronouns replaced by what they refer to."""

import re
from collections.abc import Sequence

from polyhead.data.chains import EVENT, Span
from polyhead.data.fields import Record
from polyhead.tasks.anaphora import pronouns

_DETERMINER = re.compile(r"(The|An?|This|That|These|Those|My|Our|Your|His|Her|Its|Their|Some|Many|All)\s")


def referents(text: str, clusters: Sequence[Sequence[Sequence[int]]]) -> dict[Span, Span]:
    """For each pronoun that a name can stand in for, the first mention of its chain that is no pronoun."""
    found = {}
    for cluster in clusters:
        forms = {(start, end): pronouns.plain(text[start:end]) for start, end in cluster}
        if name := min((span for span, form in forms.items() if form not in pronouns.ALL), default=None):
            outside = (span for span in forms if not name[0] <= span[0] < name[1])
            found.update({span: name for span in outside if forms[span] in pronouns.REPLACEABLE})
    return found


def rewrite(text: str, prediction: Record) -> str:
    """Nothing but the pronouns changes. An event is put in square brackets, as a clause cannot stand for a noun."""
    mentions = prediction.get("mentions", [])
    events = {(mention["start"], mention["end"]) for mention in mentions if mention["kind"] == EVENT}
    openers = {m["start"] for m in mentions if m["head"] and m["head"][0] > m["start"] and m["kind"] != EVENT}
    pieces, done = [], 0
    for (start, end), referent in sorted(referents(text, prediction["clusters"]).items()):
        name, form = " ".join(text[slice(*referent)].split()), pronouns.plain(text[start:end])
        if referent in events:
            name = f"[{name.rstrip('.')}]"
        elif text[start].isupper():
            name = name[0].upper() + name[1:]
        elif _DETERMINER.match(name):
            name = name[0].lower() + name[1:]
        name = name.removesuffix("'s").removesuffix("\u2019s")
        if form in pronouns.POSSESSIVES or (form == "her" and start in openers):
            name += "'" if name.endswith("s") and form.startswith("their") else "'s"
        pieces += [text[done:start], f"{name} {pronouns.POSTPOSITIONS.get(form, '')}".rstrip()]
        done = end
    return "".join(pieces) + text[done:]
