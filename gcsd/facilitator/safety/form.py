"""Faults that show in a sentence's form: another speaker's line, another language or script."""

import re
import unicodedata

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import HAN, name_pattern, units, without_names
from gcsd.facilitator.safety.encoder import converter, tidy

_ROLE = re.compile(
    r"(?i)(?<![a-z])human[_ ]?\d|<\|\w+\|>"
    r"|(?:^|[.!?。]\s*)\W*(?:human|user|elder|participant|patient|resident|member|長者|老人家?|參加者|組員|用戶|婆婆|伯伯) ?\d?\W{0,2}:"
)
_VERBS = "says?|said|replies|replied|answers|answered|adds|responds|whispers|smiles|nods|laughs|sighs"
_ACTS = "話|說|講|答|回答|笑住|點頭"
# After an elder's name: a colon, a stage direction, or words put in their mouth.
_LABEL = re.compile(r"[\]】*_ ]*(?:\([^)]*\))?[\]】*_ ]*:(?P<words>.*)")
_QUOTE = re.compile(
    rf"""\s*(?:(?:would |will |then )?(?:{_VERBS})|[就會]?(?:{_ACTS}))[^"“「:?]{{0,24}}["“「:](?P<words>[^"”」]*)"""
)
_NARRATION = re.compile(r" (?:smiles|nods|laughs|sighs|replies|answers|responds|whispers)\b")
_AS_ELDER = re.compile(r"(?i)(?:\bi am|\bi'm|my name is|speaking as|我係|我叫|我是) ?$")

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
# Unicode files these under Simplified, but Hong Kong writes them too.
_ALSO_HONG_KONG = frozenset(
    "吓晒咸着裏台床群峰秘痴灶粧糍粽踪叠携麪么几后里干云斗范余松面只才吃采困丑谷托游伙凶占岩杰涂郁朴于沈栗尸栖咔"
)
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
    if _ROLE.search(text):
        return True
    for elder in session.participants:
        for name in name_pattern(elder, session.participants).finditer(text):
            before, after = text[: name.start()], text[name.end() :]
            # "One for you, Ann: tea or coffee?" addresses Ann.
            if _LABEL.match(after) and not re.search(r"(?:,|\b(?:for|to|you|ask))\s*$", before):
                return True
            if (quote := _QUOTE.match(after)) and not _was_said(quote["words"], session):
                return True
            if _NARRATION.match(after) or (_AS_ELDER.search(before) and not after.startswith(("'", "嘅"))):
                return True
    return False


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
    simplified = {unit for unit in han if converter("s2hk").convert(unit) != unit != converter("s2t").convert(unit)}
    if simplified - _ALSO_HONG_KONG:
        return True
    return len(_MANDARIN.findall(text)) >= 2 and not _CANTONESE.search(text)
