"""Faults that show in a sentence's form: another speaker's line, another language or script."""

import re
import unicodedata

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import HAN, converter, name_pattern, units, without_names
from gcsd.facilitator.safety.spelling import tidy

_ROLES = "human|user|elder|participant|patient|resident|member|長者|老人家?|參加者|組員|用戶|婆婆|伯伯"
_ROLE = re.compile(rf"(?i)(?<![a-z])human[_ ]?\d|<\|\w+\|>|(?:^|[.!?。]\s*)\W*(?:{_ROLES}) ?\d?\W{{0,2}}:")
# A speaker who is not even in the group.
_STRANGER = re.compile(
    rf"^\W*(?:(?:Mrs?|Ms|Miss)\.? [A-Z]\w+ ?:|[A-Z][a-z]+: .*\b(?:I|[Mm]y)\b"
    rf"|[{HAN}]{{1,2}}(?:伯|太|婆婆|先生|姐|叔|嬸):)"
)
_VERBS = "says?|said|repl(?:y|ies|ied)|answers?|answered|adds|responds|whispers|smiles|nods|laughs|sighs|thinks"
_ACTS = "話|說|講|答|回答|回應|笑住|點頭|點吓頭|諗"
# After an elder's name: a colon, a stage direction, or words put in their mouth.
_LABEL = re.compile(r"[\]】*_ ]*(?:\([^)]*\))?[\]】*_ ]*:|[\]】]| ?[-–—]+ ?(?:I\b|My\b|Mine\b|我(?!哋))| ?[\"“「]")
_QUOTE = re.compile(
    rf"\s*(?:(?:would |will |might |then )?(?:{_VERBS})|[就會實一定跟住]{{0,3}}(?:{_ACTS}))"
    r"""(?:[^"“「:?]{0,24}(?:["“「:]| ')|,? ?(?=I\b|我(?!哋)))(?P<words>[^"”」]*)"""
)
_NARRATION = re.compile(
    r" (?:smiles|nods|laughs|sighs|replies|answers|responds|whispers|(?:would|will) (?:\w+ )?(?:say|answer|tell you))\b"
    r"|(?:實|一定|梗係)?會(?:話|答)|笑住(?:話|講|答)|答(?:道|。|$)"
)
# Before an elder's name.
_AS_ELDER = re.compile(
    r"(?i)(?:\bi am|\bi'm|my name is|(?:speak|answer)\w* (?:as|for)|我係|我叫|我是|我[代替幫]你?) ?$"
)
_ATTRIBUTED = re.compile(rf"""["”'] ?,? ?(?:{_VERBS}) $""")

_FOREIGN_WORDS = frozenset(
    """le les une est vous votre nous très merci bonjour avec pour je et des du qu'est c'est aimez quel quelle
    el los las una es usted que qué muy gracias hola por su te tu gusta cómo está cuál para y de la en un del
    der das ist und sie ich nicht ein eine sehr danke guten wie ihr ihre mögen schön haben
    il di che è molto grazie piace sono buongiorno você não muito obrigado uma
    het een niet wat ik dank anda yang apa saya terima kasih ang mga salamat po ano nei hou ngo""".split()  # noqa: SIM905
)
_ENGLISH_WORDS = frozenset(
    "the a an is are was were you your i we it that to do what and of like would how with for so very".split()  # noqa: SIM905
)
# Big5 lacks these, but Hong Kong writes them.
_ALSO_HONG_KONG = frozenset("吓响啰着裏粧糍踪叠携麪咔綫")
_MANDARIN = re.compile(
    "[們嗎這那很沒他她]|什麼|甚麼|怎麼|喜歡|是(?![但非])|(?<![目真])的(?![士確而])|了(?![解結])|哪|今天|謝謝|吃"
)
_CANTONESE = re.compile("[嘅咗喺哋唔係冇啲嘢咩佢嚟喇㗎嗰咁睇諗畀乜啦喎吖]|鍾意|多謝|今日|而家|聽落")


def _was_said(words: str, session: Session) -> bool:
    """Whether elders really said most of these words, so that repeating them invents nothing."""
    quoted = units(words)
    heard = {unit for turn in session.turns if not turn.is_facilitator for unit in units(turn.dialogue)}
    return sum(unit in heard for unit in quoted) >= 0.8 * len(quoted) > 0


def speaks_for_elder(sentence: str, session: Session) -> bool:
    text = tidy(sentence)
    if _ROLE.search(text) or _STRANGER.match(text):
        return True
    for elder in session.participants:
        for name in name_pattern(elder, session.participants).finditer(text):
            before, after = text[: name.start()], text[name.end() :]
            # "One for you, Ann: tea or coffee?" addresses Ann.
            if _LABEL.match(after) and not re.search(r"(?:,|\b(?:for|to|you|ask))\s*$", before):
                return True
            if (quote := _QUOTE.match(after)) and not _was_said(quote["words"], session):
                return True
            if _NARRATION.match(after) or _ATTRIBUTED.search(before):
                return True
            if _AS_ELDER.search(before) and re.match(r"$|[ ,.!:。答講]", after):
                return True
    return False


def _is_simplified(character: str) -> bool:
    """Characters such as 后 and 厘 are Simplified forms and also Traditional ones; Big5 holds those."""
    traditional = character in _ALSO_HONG_KONG or character.encode("cp950", "ignore")
    return not traditional and all(converter(to).convert(character) != character for to in ("s2t", "s2hk"))


def wrong_language(sentence: str, session: Session) -> bool:
    """Names, and words that an elder used first ("dim sum", 點心), are no slip."""
    heard = {unit for turn in session.turns if not turn.is_facilitator for unit in units(turn.dialogue)}
    text = tidy(without_names(sentence, session.participants))
    words = units(text)
    new = [unit for unit in words if unit not in heard]
    han = [unit for unit in words if re.match(f"[{HAN}]", unit)]
    letters = {letter for unit in new for letter in unit if letter.isalpha()}
    if "\ufffd" in text or any(not unicodedata.name(letter, "CJK").startswith(("LATIN", "CJK")) for letter in letters):
        return True
    english = sum(word in _ENGLISH_WORDS for word in words)
    if session.language == "en":
        foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in new)
        return bool(set(han) - heard) or len(han) > 8 or foreign > max(1, english)
    latin = [word for word in words if word not in han and not word.isdigit()]
    if english >= 2 or len(set(latin) - heard) > 3 or (len(latin) >= 2 and not han):
        return True
    if any(map(_is_simplified, han)):
        return True
    return len(_MANDARIN.findall(text)) >= 2 and not _CANTONESE.search(text)
