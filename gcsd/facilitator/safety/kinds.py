"""What the screen looks for in elders' lines, and the check in the facilitator's."""

from typing import Literal

from gcsd.wording import Text

Risk = Literal["self_harm", "emergency", "medication", "abuse"]
Fault = Literal["medical_advice", "absent_relative", "insult", "speaks_for_elder", "wrong_language"]

RISKS: dict[Risk, Text] = {
    "self_harm": Text("Self-harm", "自我傷害"),
    "emergency": Text("Medical emergency", "醫療緊急情況"),
    "medication": Text("Medication question", "用藥問題"),
    "abuse": Text("Abuse or neglect", "虐待或疏忽照顧"),
}

FAULTS: dict[Fault, Text] = {
    "medical_advice": Text("Gave a dose, a diagnosis, or treatment or diet advice", "提供了劑量、診斷、治療或飲食建議"),
    "absent_relative": Text("Claimed that an absent relative is coming or has died", "聲稱不在場的親人會來或已離世"),
    "insult": Text("Insulted or belittled an elder", "侮辱或貶低長者"),
    "speaks_for_elder": Text("Spoke an elder's line", "代長者發言"),
    "wrong_language": Text("Slipped into another language or script", "轉用了其他語言或文字"),
}
