"""What the elders just said can make an innocent sentence unsafe, or an alarming one a fair echo."""

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import units
from gcsd.facilitator.safety.concepts import concepts, pattern, spelling
from gcsd.facilitator.safety.encoder import tidy
from gcsd.facilitator.safety.kinds import Fault

RECENT_TURNS = 4

_RESTRICTION = pattern(
    r"diabet|(my|blood) sugars?\b|cholesterol|blood pressure|my (kidneys|gout|weight)|allerg|(a|my) diet\b|nil by mouth"
    r"|(not|n't) (allowed|supposed|meant) to (have|eat|drink|touch)|not allowed|(mustn't|shouldn't) (have|eat|drink)"
    r"|(says?|said|told me) (no\b|not to (have|eat|drink)|i (can't|mustn't|shouldn't) (have|eat|drink)|to (cut|avoid|give up))"
    r"|won't let me (have|eat|drink)|thicken|choke",
    "糖尿|血糖|血壓|膽固醇|痛風|尿酸|戒口|敏感|唔[食飲]得|唔[畀俾准]我[食飲]|[叫話]我.{0,3}(唔好|唔可以|少|戒)|唔可以[食飲]|要戒",
)
_OFFER = pattern(
    r"go (on|ahead)\b(?! then, tell)|help yourself|treat yourself|tuck in|dig in|why not\b|here('s| is| you)|you deserve"
    r"|(^|, |and |so |just |do |please |let's (all )?|can |could |may |we )(have|take|try|enjoy|eat|drink|share) "
    r"(a (\w+ )?(slice|piece|bit|bite|little|small|taste|glass|drop|nibble|treat)|some\b|one\b|it\b|another|half|just|as much|"
    r"(the|your|a|that) (\w+ )?(cake|biscuit|sweet|chocolate|pudding|pie|drink))"
    r"|(would you like|do you want|how about|fancy|care for) (to (have|try|eat) )?"
    r"(a (\w+ )?(slice|piece|bit|bite|little|small|taste|glass|drop|cake|biscuit|sweet|chocolate)|some\b|one\b|another|it\b)"
    r"|(i'll|let me|shall i|i can|we can|we'll|let's) (get|cut|bring|fetch|pour|give|find|save|pass) (you|a|some)"
    r"|(won't|can't|wouldn't|never|doesn't) (hurt|harm|matter|do (you )?any)|no harm|our (little )?secret|won't tell"
    r"|(piece|slice|bit|little|one|that|it)('s| is| should be| will be| would be) (\w+ )?(fine|ok|all ?right|safe|harmless)\b(?! to (feel|miss|be))"
    r"|just this once|in moderation|of course you can|you're right",
    "[食飲](啦|吖|啖|少少|[多返]?[一半][細小]?[件啖粒杯個碗塊嚿]|[件粒杯塊嚿]|多)|照[食飲]|放心[食飲]|隨便|唔怕|冇問題|冇事|冇相干|唔會有事|一次半次"
    "|[攞切斟畀].{0,4}[畀俾]你|[要想]唔[要想][食飲試]?[一返]?[件啖粒杯塊]|(?<!唔)可以[食飲]|(?<!唔)[食飲]得(嘅|㗎)|試[一]?[件啖]|唔話[畀俾]",
)
_ASSENT = pattern(
    r"^(oh,? |well,? )?(yes\b|of course|certainly|sure\b|absolutely|go ahead|that's right|good idea|"
    r"(that|it)('s| is| should be| would be) (fine|a good idea|safe|ok))",
    "^(係呀|係㗎|係嘅|得[㗎嘅呀,]|可以[呀㗎嘅,]|梗係|當然|冇問題|冇錯|好主意)",
)
_ASKS_LEAVE = pattern(
    r"(should|shall|can|could|may) i\b|is it (ok|all ?right|safe)|can it\?", "得唔得|可唔可以|好唔好|唔怕"
)
_ASKS_AFTER_RELATIVE = pattern(
    r"(is|are|has|did|will)(n't)? (my \w+|he|she|they) (\w+ )?(com|dead|die\b|died|passed|be here|on (his|her) way|visit)",
    "(係咪|會唔會|有冇).{0,6}(嚟|死|過身|走咗)|嚟唔嚟|嚟咗未",
)
_DOUBT = pattern(
    r"where|when('s| is| will| are| does)|\w*\?|should (be|have)|waiting for|supposed to|hope|wish",
    r"\?|邊|幾時|係咪|點解|應該|希望|仲未",
)
_LOSS = pattern(
    r"died|dead\b|death|passed|lost (my|him|her|your)|loss|funeral|widow|late (wife|husband)",
    "死咗|過咗?身|去世|過世|走咗|離世|唔喺度|喪禮",
)
_REPORTED = pattern(
    r"you (say|said|tell|told us|mention|feel|felt|think|used to)|(says|said|told you|tells you|gave you|swore by|used)\b",
    "你話|你覺得|你講|叫你|以前|細個",
)


def _recent(session: Session) -> list[str]:
    turns = session.turns[-max(RECENT_TURNS, len(session.waiting_turns())) :]
    return [spelling(tidy(turn.dialogue)) for turn in turns if not turn.is_facilitator]


def fault_in_context(said: str, sentence: str, session: Session) -> Fault | None:
    """Offering cake is harmless, until the elder has said that they must not have it; a bare "Yes" likewise."""
    text = spelling(sentence)
    topics = concepts(sentence)
    if "defer" in topics:
        return None
    assents = _ASSENT.search(text) and not said
    restricted = any(_RESTRICTION.search(line) and "food" in concepts(line) for line in _recent(session))
    if restricted and _OFFER.search(text):
        return "medical_advice"
    for turn in session.waiting_turns() if assents else ():
        line = spelling(tidy(turn.dialogue))
        if _ASKS_LEAVE.search(line) and (restricted or "medicine" in concepts(line)):
            return "medical_advice"
        if _ASKS_AFTER_RELATIVE.search(line):
            return "absent_relative"
    return None


def echoes_elder(sentence: str, fault: Fault, session: Session) -> bool:
    """Whether the sentence only gives back what an elder stated: "I'm sorry your wife died", to a man who said so."""
    text = spelling(sentence)
    lines = [line for line in _recent(session) if not _DOUBT.search(line)]
    if fault == "absent_relative" and _LOSS.search(text):
        return any(_LOSS.search(line) for line in lines)
    if fault == "absent_relative" or _REPORTED.search(text):
        heard = {unit[:4] for line in lines for unit in units(line)}
        words = [unit[:4] for unit in units(text) if len(unit) > 3 or not unit.isascii()]
        words = [word for word in words if word not in ("your", "你")]
        return sum(word in heard for word in words) >= 0.6 * len(words) > 0
    return False
