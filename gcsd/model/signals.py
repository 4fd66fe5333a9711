"""Signs in an elder's line that the planner must act on. Risks are the safety screen's job, not this one's."""

import re

from gcsd.dialogue.text import split_sentences


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_KIN = r"(?:husband|wife|mum|mam|mummy|mom|mother|dad|daddy|father|son|daughter|sister|brother|children|kids|baby)"
_KIN_YUE = "(?:老公|老婆|先生|太太|老伴|阿媽|媽媽|阿爸|爸爸|老竇|個仔|個女|啲仔女|細路)"
_DISTRESS = _any_of(
    r"\b(?:i'?m|i am|i feel|feeling|i get|makes me|i've been)(?: \w+){0,2},? (?:scared|frightened|afraid(?! (?:i|not|so)\b)"
    r"|worried|sad|upset|lonely|alone|lost|confused|muddled|stupid|useless|silly|daft|angry|cross|tired|fed up|anxious"
    r"|nervous|ashamed|embarrassed|no good|hopeless|a fool|a nuisance|a burden|miserable|unhappy|low|cry|crying)\b",
    r"\b(?:wan(?:t|na)|need|got|have|must|like|ought|let me|can i|should|gotta)(?: to)?(?: be)? (?:go|get|going|getting)"
    r"(?: back)? (?:home|hom|back|now|out of here)\b|\btake me home\b|\b(?:want|need|have) to leave\b|\bi'?m (?:going home|leaving)\b",
    rf"\bwhere(?:'?s| is| are| has| did) (?:my|our) {_KIN}|\b(?:seen|find) my {_KIN}|\bi (?:do |still |really )?miss (?:him|her|them|my|home)\b",
    rf"\bmy {_KIN}(?: \w+)? (?:died|passed|is dead|has gone|is gone|hasn'?t come|should be here|is coming)"
    r"|(?:'ll| will) be (?:waiting|wondering|worried|wanting|worrying|looking for me)\b",
    r"\bleave me (?:alone|be|out)\b|\bshut (?:up|your)\b|\bi (?:don'?t|do not) want to\b|\bi'?m not (?:doing|playing|singing|joining)\b"
    r"|\bi won'?t do\b|\bi'?d rather not\b|\bdon'?t (?:ask|make) me\b|\bcount me out\b|\bwaste of time\b"
    r"|\b(?:this|it|that)(?:'?s| is) (?:so |all |just )?(?:stupid|childish|for children|for babies|pointless)\b",
    r"\b(?:no ?one|nobody) (?:ever )?(?:visits|comes|cares|listens|asks|wants|tells)\b|\bi can'?t (?:do (?:it|this|anything)|remember anything)\b"
    r"|\bi don'?t (?:know where i am|like (?:it here|this place))\b|\bwhat'?s (?:wrong with|the matter with) me\b"
    r"|\byou(?:'?re| are) (?:a )?(?:liar|wrong|rude|stupid|lying)\b|\b(?:stop|keeps?|always) interrupting\b|\bdon'?t you (?:dare|tell me|call me)\b"
    r"|\bmind your own\b|\bi(?:'ve| have)? lost my\b|\b(?:taken|took|stole|stolen|can'?t find) my\b",
    "(?:想|要|俾我|畀我|帶我|送我)(?:返|番)(?:屋企|去|歸)|我(?:要|想)走|我走先|好驚|我驚|擔心|唔開心|傷心|想喊|孤單|孤獨|寂寞|好嬲|激氣|心煩|好煩|好攰|掛住",
    "冇用|好蠢|咁蠢|冇人(?:理|探|嚟|聽|要)|唔(?:想|要)(?:玩|講|做|唱|畫|參加)|我唔玩|唔好(?:搞|煩|問|叫|理)我|咪(?:搞|煩|嘈)|收聲|關你|無聊|嘥時間|講大話|唔見咗|偷咗",
    rf"{_KIN_YUE}.{{0,4}}(?:喺邊|去咗邊|呢[？?]|未返|未嚟|過咗身|走咗|死咗|等緊|等我)",
)

_ASKS_WITHOUT_MARK = _any_of(
    r"^(?:(?:sorry|eh|pardon|so|and|but|oh|well)\W+)?(?:(?:what|wat|wot|where|when|who|why|how)(?:'?s| (?:is|are|was|did|do|does|can|will|time|day))"
    r"|(?:can|could|shall|may|do|did|is|are|will) (?:i|we|you|it|there|this|that)\b|pardon\b)(?!.*[.!]$)",
    r"\b(?:didn'?t|can'?t|couldn'?t) (?:hear|catch)\b|\bsay (?:that|it) again\b|\bspeak up\b",
    "聽唔(?:到|清)|講多次|^(?!.*[。！]$).*(?:係咪|幾點|幾時|點解|喺邊|講(?:咩|乜))",
)
# "Lovely, isn't it?" and "Me? I like tea." ask for nothing.
_ONLY_SOUNDS_LIKE_ONE = _any_of(
    r",\s*(?:(?:is|was|are|were|do|does|did|would|could|has|have|ca|wo)(?:n'?t)? (?:i|it|he|she|they|we|you|there)"
    r"|you know|you see|eh|right|see|no|yes|ah|lah?)\?$",
    r"^(?!.*\b(?:what|pardon|sorry|eh|who|why|where|when|how)\b)[A-Za-z']+(?: [A-Za-z']+)?\?$",
    "[，,](?:係咪|係嘛|係咪先|你知啦|啱唔啱)[？?]$|^我呀?[？?]$",
)
_GOODBYE = _any_of(
    r"\b(?:good-? ?bye|bye|cheerio|see you (?:all )?(?:next|on|then)|time to (?:finish|stop))\b",
    "拜拜|再見|下次見|夠鐘|散會",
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


def says_goodbye(text: str) -> bool:
    return bool(_GOODBYE.search(text))
