"""Two short, model-written dialogues: one shows the export how large each channel runs, the other checks it."""

from gcsd.dialogue.session import SEATS, Participant, Session, Turn


def _session(people: list[tuple[str, str]], lines: list[tuple[str, str]]) -> Session:
    return Session(
        id="probe",
        language="en",
        theme="Childhood",
        participants=tuple(
            Participant(speaker=seat, name=name, about=about)
            for seat, (name, about) in zip(SEATS, people, strict=False)
        ),
        turns=tuple(Turn(speaker=speaker, dialogue=text) for speaker, text in lines),
    )


CALIBRATION = _session(
    [("Olive", "Kept a wool shop"), ("何伯", "退休電車司機")],
    [
        ("Human_1", "We skipped in the street till dark, um, 1952 that was. What day is it?"),
        ("Assistant", "It's Tuesday, Olive. Skipping until dark sounds fun. Did you sing while you skipped?"),
        ("Human_2", "我細個喺天台放紙鷂。"),
        ("Assistant", "何伯，紙鷂係自己整定買嘅？"),
    ],
)
CHECK = _session(
    [("Mr Patel", "Drove a bus; likes cricket")],
    [
        ("Human_1", "My brother and I had one bicycle between us. He always took it."),
        ("Assistant", "One bicycle for two brothers, Mr Patel. Where did you like to ride?"),
    ],
)
