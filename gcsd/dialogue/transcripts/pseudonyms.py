"""Replacing people's names, as speakers and wherever they are said. Titles stay: Mrs Chan becomes Mrs Okafor."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

from gcsd.dialogue.session import Session, Turn
from gcsd.dialogue.transcripts import labels
from gcsd.dialogue.transcripts.transcript import HAN

# Transcripts seldom say who is a man or a woman, so the given names suit either.
GIVEN_NAMES = "Robin Leslie Francis Jesse Sidney Morgan Jamie Lindsay Terry Dana Casey Kerry Jody Ashley Noel Alex"
FAMILY_NAMES = "Ashby Barlow Carver Denton Ellis Farley Garner Holt Ingram Jarvis Keane Lowell Marsh Norris Oakes Pryce"
CHINESE_GIVEN = "華明安嘉家欣樂平永瑞德惠寶文健偉慧志碧少國潔耀康"
CHINESE_FAMILY = "霍岑鄺駱甄翁邵倫詹阮龐符鮑尹祁費聶卓柯戚"

_COMPOUND_SURNAME = "歐陽|欧阳|司徒|上官|諸葛|司馬"
_CALLED = f"(?:{labels.CHINESE_TITLES})"
_GENERIC = re.compile(
    rf"{labels.TITLES}|{labels.ROLES}|the|of|and|co|lead|social|worker|occupational|child|lady|gentleman|voice"
    "|iphone|ipad|room|day|centre|center|no",
    re.IGNORECASE,
)
# Romanised Chinese names that also start English sentences.
_ALSO_OPENERS = ("so", "to", "do", "he", "go", "on", "an", "oh", "ah", "ha", "sit")
# These are names only with their capital.
_ALSO_WORDS = (
    "may will mark rose grace joy bill pat sue june april hope faith frank bob art ray dawn lily daisy violet ivy "
    "jack rob don max man long young white brown black green king cook baker hall wood law low "
    "sun tin fan ma ho lie hung sung song mine kin wing ping pin page bell hill rich penny "
    "cherry iris"
)


class Pseudonyms:
    """One mapping for all of a file's dialogues. A part of a name that two people share stays shared."""

    def __init__(self, names: Iterable[str], talk: str) -> None:
        names = list(names)
        taken = f"{talk} {' '.join(names)}"
        self._pools = {
            "given": _unused(GIVEN_NAMES.split(), taken),
            "family": _unused(FAMILY_NAMES.split(), taken),
            "名": _unused(list(CHINESE_GIVEN), " ".join(names)),
            "姓": _unused(list(CHINESE_FAMILY), taken),
        }
        self._parts: dict[tuple[str, str], str] = {}
        self._rules: dict[str, str] = {}  # From a pattern to what replaces it.
        for name in names:
            self._add_english(name)
            for chinese in re.findall(f"[{HAN}]+", re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", labels.without_note(name))):
                self._add_chinese(chinese, whole=chinese == name.strip())
        # Whole names first, so that 陳大文 is not caught as 陳 alone.
        self._ordered = sorted(self._rules, key=lambda rule: -len(re.sub(r"\(\?[=!<].*", "", rule)))
        self._pattern = re.compile("|".join(f"({rule})" for rule in self._ordered) or "(?!)")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._rules[self._ordered[(found.lastindex or 1) - 1]], text)

    def _stand_in(self, pool: str, part: str) -> str:
        if (pool, part) not in self._parts:
            self._parts[pool, part] = next(self._pools[pool])
        return self._parts[pool, part]

    def _add_english(self, name: str) -> None:
        words = re.findall(rf"[^\W\d_{HAN}]{{2,}}", name)
        parts = [
            word
            for word in words
            if not (labels.is_facilitator(word) or labels.is_staff(word) or re.fullmatch("XX.|PAR|CHI", word))
            and (name.islower() or not word.islower())  # `Lady in red`, `Mary (daughter)`
            and not (_GENERIC.fullmatch(word) and (word.lower() != "man" or len(words) == 1 or words[1:] == ["Man"]))
        ]
        titled = re.match(r"(?:mr|mrs|ms|miss|mx|madam|mdm|dr|prof)\b", name, re.IGNORECASE)
        for index, part in enumerate(parts):
            is_family = index == (0 if "," in name else len(parts) - 1) and (len(parts) > 1 or titled)
            forms = f"(?i:{part})"
            if part.lower() in _ALSO_OPENERS:
                following = "|".join(parts[index + 1 :]) or "$"
                written = f"(?:{part.capitalize()}|{part.upper()})"
                forms = rf"(?:(?:(?<=\w )|(?<=M[rs]\. )|(?<=Mrs\. )){written}|{written}(?=[, -]*(?i:{following})))"
            elif part.lower() in _ALSO_WORDS.split():
                forms = f"(?:{part.capitalize()}|{part.upper()})(?! (?:I|we|you|the|it)\\b)"
            rule = rf"(?<![^\W\d_{HAN}]){forms}(?![^\W\d_{HAN}]|['’]t\b)"
            if ("word", part.lower()) not in self._parts:
                self._parts["word", part.lower()] = self._rules[rule] = next(
                    self._pools["family" if is_family else "given"]
                )
            if titled and is_family:  # "mrs so" in an automatic transcript.
                self._rules[rf"(?i:(?<=\b{titled[0]} ){part})\b"] = self._parts["word", part.lower()]

    def _add_chinese(self, name: str, whole: bool) -> None:
        name = re.sub(f"{labels.CHINESE_ROLES}|治療師|治疗师|職業|主持人?|導師|帶領員|社工|護士|[的嘅].*", "", name)
        found = re.fullmatch(rf"([阿老])?(.*?)({labels.CHINESE_TITLES}|婆婆|婆)?", name)
        core = found[2] if found else ""
        if not found or not core or re.fullmatch("[甲乙丙丁戊己庚辛一二三四五六七八九]", core):
            return
        family = re.match(f"{_COMPOUND_SURNAME}|[{labels.SURNAMES}]", core)
        surname = family[0] if family else core[0] if len(core) > 2 else ""
        given = core[len(surname) :]
        new_surname = self._stand_in("姓", surname) if surname else ""
        new_given = "".join(self._stand_in("名", character) for character in given)
        if surname:
            self._rules[f"{surname}(?= ?{_CALLED})"] = self._rules[f"(?<=[阿老姓]){surname}"] = new_surname
        if len(core) > 1:
            self._rules[core] = new_surname + new_given
        elif whole and name == core:
            self._rules[f"^{core}$"] = new_surname + new_given
        if len(given) > 1:
            self._rules[given] = new_given
        if given:  # 陳大文 is also 阿文 and 文叔.
            self._rules[f"(?<=阿){given[-1]}"] = self._rules[f"{given[-1]}(?= ?{_CALLED})"] = new_given[-1]


def _unused(pool: Sequence[str], taken: str) -> Iterator[str]:
    free = [name for name in pool if name not in taken] or pool
    return chain(free, (f"{name}{lap}" for lap in count(2) for name in free))


def pseudonymise(sessions: Sequence[Session], others: Iterable[str] = ()) -> list[Session]:
    """`others` are people who have no seat: facilitators, speakers left out, and anyone who is only spoken of."""
    names = dict.fromkeys([*(elder.name for session in sessions for elder in session.participants), *others])
    rename = Pseudonyms(names, " ".join(turn.dialogue for session in sessions for turn in session.turns))

    def renamed(turns: Sequence[Turn]) -> tuple[Turn, ...]:
        return tuple(turn.replace(dialogue=rename(turn.dialogue)) for turn in turns)

    return [
        session.replace(
            theme=rename(session.theme),
            participants=tuple(
                elder.replace(name=rename(elder.name), about=elder.about and rename(elder.about))
                for elder in session.participants
            ),
            turns=renamed(session.turns),
            branches=tuple(branch.replace(turns=renamed(branch.turns)) for branch in session.branches),
        )
        for session in sessions
    ]
