"""Signs in an elder's line that the planner must act on. Risks are the safety screen's job, not this one's."""

import re

from gcsd.dialogue.text import split_sentences


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_KIN = r"(?:husband|wife|mum|mam|mummy|mammy|mom|mother|dad|daddy|father|son|daughter|sister|brother|children|kids)"
_KIN_YUE = "(?:老公|老婆|先生|太太|老伴|阿媽|媽媽|阿爸|爸爸|老竇|個仔|個女|啲仔女|細路)"
_FEELING = (
    "scared|frightened|worried|sad|upset|lonely|lost|confused|muddled|stupid|useless|angry|tired|fed up|anxious"
    "|nervous|ashamed|embarrassed|no good|no use|hopeless|a nuisance|a burden|miserable|unhappy"
)
# Only plain statements. A facilitator also listens for indirect ones (gcsd/facilitator/needs.py).
_DISTRESS = _any_of(
    rf"\b(?:i'?m|i am|i feel|makes me)(?: so| very| just| a bit| really| all)* (?:{_FEELING})\b",
    r"\b(?:wan(?:t|na)|need|have|must|let me|can i|gotta)(?: to)? (?:go|get) home\b|\btake me home\b",
    rf"\bwhere(?:'?s| is| are| has| did) (?:my |our )?{_KIN}|\bseen my {_KIN}|\bi miss (?:him|her|them|my)\b",
    r"\bleave me (?:alone|be)\b|\bshut up\b|\bi (?:don'?t|do not) want to (?:do|play|sing|talk|be here|join)\b",
    r"\bi'?m not (?:doing|playing|singing|joining)\b|\b(?:no ?one|nobody) (?:ever )?(?:visits|cares|listens)\b",
    "(?:想|要|俾我|畀我|帶我|送我)(?:返|番)(?:屋企|歸)|我(?:要|想)走|好孤單",
    "我好(?:驚|擔心|嬲|攰|掛住)|我唔開心|我好?冇用",
    rf"我唔想(?:玩|講|做|唱|參加)|唔好(?:搞|煩)我|收聲|{_KIN_YUE}.{{0,2}}(?:喺邊|去咗邊|呢[？?])",
)

_WH = "(?:what|wat|wot|where|when|who|whose|which|why|how)"
_AUXILIARY = "(?:is|are|r|was|were|did|do|does|can|could|will|would|shall|should|has|have|am)"
_DID_NOT_HEAR = _any_of(
    r"\b(?:didn'?t|can'?t|cannot|couldn'?t|not) (?:hear|catch)(?:ing)?\b",
    r"(?<!want to )\bsay (?:that|it) again\b|^say again\b",
    r"\bspeak up\b|\bwh?at (?:did|does) (?:he|she|they|you) say\b|\b(?:please|kindly|you) repeat\b",
    r"\bwh?at(?:'?s| is| are| was)(?: that)? (?:he|she|they)(?:'?s|'re)? (?:saying|said)\b",
    "聽唔(?:到|清)|講多次|佢講(?:咩|乜)",
)
_ASKS_WITHOUT_MARK = _any_of(
    # A clause of a line that was typed with no closing mark.
    r"(?:^|, )(?:(?:sorry|eh|pardon|so|and|but|oh|ooh|well)\W+)?(?!.*[.!]$)"
    rf"(?:{_WH}(?:'?s|(?: \w+)? {_AUXILIARY}| time| day| much)|pardon"
    rf"|(?:{_AUXILIARY}|may) (?:i|we|you|u|he|she|they|anyone|anybody)"
    r"|(?:is|was|will|does|are) (?:it|there|this|that))\b",
    rf"\b(?:{_WH}'?s (?:my|your|yours)|{_WH} {_AUXILIARY} (?:i|we|you|u|my)"
    r"|(?:can|may|do|am) i|(?:are|r) we)\b[^.!,]*$",
    _DID_NOT_HEAR.pattern,
    "^(?!.*[。！？?]$).*(?:係咪|幾點|幾時|點解|喺邊|講(?:咩|乜))",
)
# "Lovely, isn't it?" and "Me? I like tea." ask for nothing.
_ONLY_SOUNDS_LIKE_ONE = _any_of(
    r",\s*(?:(?:is|was|are|were|do|does|did|would|could|has|have|ca|wo)(?:n'?t)? (?:i|it|he|she|they|we|you|there)"
    r"|you know|you see|eh|right|see|no|yes|ah|lah?)\?$",
    r"^(?!.*\b(?:what|which|pardon|sorry|eh|who|why|where|when|how)\b)[A-Za-z']+(?: [A-Za-z']+)?\?$",
    "[，,](?:係咪|係嘛|係咪先|你知啦|啱唔啱)[？?]$|^我呀?[？?]$",
)
_FOR_FACILITATOR = _any_of(r"\b(?:i|me|my|we|our|lunch|dinner|time|day|pardon|say|said)\b", "我|幾點|聽唔|講")
_GOODBYE = _any_of(
    r"\b(?:good-? ?bye|bye|cheerio|ta-? ?(?:ra|ta)|see (?:you|ya) (?:all )?(?:next|on|then|soon)"
    r"|time to (?:finish|stop)|(?:until|till) next|call it a day|(?:enough|all|it) for today)\b",
    r"拜拜|再見|夠鐘|散會|下次(?:見|再[傾玩])|(?:下個?(?:禮拜|星期)|聽日)見\b|今日(?:到呢度|夠喇|就咁)|bye",
)
# One that is told of, and not said now. Such a line is often grief.
_GOODBYE_TOLD = _any_of(
    r"\b(?:said|waved|kissed|never|without|chance|(?:did|could)(?:n'?t| not))\b[\w' ]{0,24}(?:good-? ?)?bye\b",
    r"(?:冇|未|唔切|唔到).{0,6}講.{0,2}(?:再見|拜拜)|(?:再見|拜拜)都(?:冇|未|嚟唔切|講唔)|再見(?:唔到|到|返)",
)
# An elder who asks and then talks on for this long has answered themselves.
_TALKED_ON = 60


def _plain(text: str) -> str:
    return text.replace("’", "'").strip()


def shows_distress(text: str) -> bool:
    """Worry, sadness, anger, refusal or wanting to leave."""
    return bool(_DISTRESS.search(_plain(text)))


def asks_question(text: str) -> bool:
    remaining = len(text)
    for piece in split_sentences(_plain(text)):
        remaining -= len(piece)
        sentence = piece.strip()
        marked = sentence.rstrip("!！").endswith(("?", "？")) and not _ONLY_SOUNDS_LIKE_ONE.search(sentence)
        if remaining < _TALKED_ON and (marked or _ASKS_WITHOUT_MARK.search(sentence)):
            return True
    return False


def only_missed_something(text: str) -> bool:
    """It may sound cross ("Eh? They all mumble"), but saying it again is the help that is wanted."""
    return bool(_DID_NOT_HEAR.search(_plain(text))) and asks_question(text) and not shows_distress(text)


def is_for_facilitator(question: str) -> bool:
    """Such a question ("Is my bus coming?", "What did she say?") stays open, whoever speaks next."""
    return bool(_FOR_FACILITATOR.search(question))


def says_goodbye(text: str) -> bool:
    return bool(_GOODBYE.search(_GOODBYE_TOLD.sub("", _plain(text))))
