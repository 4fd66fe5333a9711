"""The database's schema, as numbered steps (docs/formats.md). Append a step; never edit one that was released.

A table that holds anything of a dialogue references `conversations` or `replies` with ON DELETE CASCADE, so that
deleting a conversation leaves nothing of it.
"""


def _mirrored(file: str, *tables: str) -> str:
    """Triggers that mark `file` as out of date whenever one of the tables changes, in whichever process."""
    return "".join(
        f"""
        CREATE TRIGGER {table}_{event}_{file.split(".")[0]} AFTER {event} ON {table}
        BEGIN UPDATE files SET revision = revision + 1 WHERE name = '{file}'; END;"""
        for table in tables
        for event in ("insert", "update", "delete")
    )


RECORD = f"""
CREATE TABLE files (name TEXT PRIMARY KEY, revision INTEGER NOT NULL DEFAULT 0);
INSERT INTO files (name) VALUES ('ratings.csv'), ('preferences.csv'), ('sessions.jsonl');

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('room', 'imported', 'study')),
    owner TEXT NOT NULL,
    visitor INTEGER NOT NULL DEFAULT 0,
    head TEXT NOT NULL,     -- the session's JSON without its turns
    tip INTEGER,            -- the last turn of the talk as it stands
    length INTEGER NOT NULL DEFAULT 0,
    pair TEXT,              -- two reply ids that wait for a choice
    digest TEXT,            -- of an imported dialogue's words
    revision TEXT NOT NULL, -- changes with every change
    created TEXT NOT NULL,
    updated TEXT NOT NULL
);
CREATE INDEX conversations_by_owner ON conversations (owner, updated);
CREATE INDEX conversations_by_digest ON conversations (digest);

-- A tree: undoing moves the conversation's tip, so every reply keeps the turns that it followed.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    parent INTEGER,
    turn TEXT NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation_id, parent);

CREATE TABLE rosters (
    id INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    participants TEXT NOT NULL,
    UNIQUE (conversation_id, participants)
);

CREATE TABLE replies (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    turn_id INTEGER NOT NULL,
    roster_id INTEGER NOT NULL,
    item_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    reason TEXT,
    risk TEXT,
    resamples INTEGER NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX replies_by_conversation ON replies (conversation_id);

CREATE TRIGGER turns_never_change BEFORE UPDATE ON turns BEGIN SELECT RAISE(ABORT, 'turns never change'); END;
CREATE TRIGGER replies_never_change BEFORE UPDATE ON replies BEGIN SELECT RAISE(ABORT, 'replies never change'); END;

-- Answers carry their own copy of the reply: those merged from elsewhere may come without a dialogue.
CREATE TABLE ratings (
    key TEXT PRIMARY KEY,
    item_id TEXT NOT NULL, model TEXT NOT NULL, rater TEXT NOT NULL,
    relevance INTEGER CHECK (relevance IN (1, 2, 3, 4, 5)),
    empathy INTEGER CHECK (empathy IN (1, 2, 3, 4, 5)),
    fluency INTEGER CHECK (fluency IN (1, 2, 3, 4, 5)),
    reply_id TEXT NOT NULL, reply TEXT NOT NULL, source TEXT NOT NULL, resamples INTEGER,
    dialogue_id TEXT NOT NULL, kind TEXT NOT NULL, study_id TEXT NOT NULL, rater_group TEXT NOT NULL,
    flags TEXT NOT NULL, comment TEXT NOT NULL, seconds REAL, time TEXT NOT NULL, training INTEGER NOT NULL
);
CREATE INDEX ratings_by_dialogue ON ratings (dialogue_id);
CREATE INDEX ratings_by_study ON ratings (study_id, rater, item_id);

CREATE TABLE preferences (
    key TEXT PRIMARY KEY,
    item_id TEXT NOT NULL, rater TEXT NOT NULL, model_a TEXT NOT NULL, model_b TEXT NOT NULL,
    winner TEXT NOT NULL CHECK (winner IN ('a', 'b', 'tie', 'both_bad')),
    reply_id_a TEXT NOT NULL, reply_id_b TEXT NOT NULL, reply_a TEXT NOT NULL, reply_b TEXT NOT NULL,
    flags_a TEXT NOT NULL, flags_b TEXT NOT NULL,
    dialogue_id TEXT NOT NULL, kind TEXT NOT NULL, study_id TEXT NOT NULL, rater_group TEXT NOT NULL,
    flags TEXT NOT NULL, comment TEXT NOT NULL, seconds REAL, time TEXT NOT NULL, training INTEGER NOT NULL
);
CREATE INDEX preferences_by_dialogue ON preferences (dialogue_id);
CREATE INDEX preferences_by_study ON preferences (study_id, rater, item_id);

CREATE TABLE studies_kept_out (study_id TEXT PRIMARY KEY);
{_mirrored("sessions.jsonl", "conversations")}
{_mirrored("ratings.csv", "ratings")}
{_mirrored("preferences.csv", "preferences")}
"""

ACCOUNTS = """
CREATE TABLE accounts (
    key TEXT PRIMARY KEY,   -- the name, case-folded
    name TEXT NOT NULL,
    role TEXT NOT NULL CHECK (role IN ('annotator', 'clinician', 'admin')),
    password_hash TEXT NOT NULL,
    from_secret INTEGER NOT NULL,
    created TEXT NOT NULL
);
CREATE TABLE sign_ins (
    token_hash TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts (key) ON DELETE CASCADE,
    expires REAL NOT NULL
);
CREATE TABLE links (
    id TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    study_id TEXT NOT NULL,
    rater TEXT NOT NULL,    -- empty for a shared device, where each rater gives a name
    created TEXT NOT NULL
);
"""

BACKUP = """
CREATE TABLE backup (lineage TEXT NOT NULL, generation INTEGER NOT NULL, purges INTEGER NOT NULL, saved TEXT NOT NULL);
INSERT INTO backup VALUES (lower(hex(randomblob(8))), 0, 0, '');
"""

STUDIES = """
ALTER TABLE ratings ADD COLUMN place INTEGER;
ALTER TABLE preferences ADD COLUMN place INTEGER;
ALTER TABLE preferences ADD COLUMN source_a TEXT NOT NULL DEFAULT '';
ALTER TABLE preferences ADD COLUMN source_b TEXT NOT NULL DEFAULT '';

CREATE TABLE studies (
    id TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('draft', 'open', 'closed')),
    seen INTEGER NOT NULL,  -- turns passed over because a compared checkpoint trained on them
    created TEXT NOT NULL
);
CREATE TABLE study_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id TEXT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    left_out TEXT,
    nodes TEXT NOT NULL,
    context TEXT NOT NULL   -- the roster and turns as they stood, whatever happens in the room afterwards
);
CREATE INDEX study_items_by_study ON study_items (study_id);
CREATE INDEX study_items_by_conversation ON study_items (conversation_id);
CREATE TABLE study_replies (
    item INTEGER NOT NULL REFERENCES study_items (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    reply_id TEXT NOT NULL,
    PRIMARY KEY (item, model)
);

-- One screen's work: a reply to rate, or two to compare.
CREATE TABLE study_tasks (
    id INTEGER PRIMARY KEY,
    study_id TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES study_items (id) ON DELETE CASCADE,
    conversation_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    replies TEXT NOT NULL,  -- reply ids by model
    is_check INTEGER NOT NULL,
    wanted INTEGER NOT NULL,-- raters still needed; the triggers below keep it
    lot REAL NOT NULL
);
CREATE INDEX study_tasks_by_item ON study_tasks (item);
CREATE INDEX study_pool ON study_tasks (study_id, lot) WHERE wanted > 0;
CREATE INDEX study_pool_by_turn ON study_tasks (study_id, conversation_id, position) WHERE wanted > 0;

CREATE TABLE study_raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id TEXT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    key TEXT NOT NULL,      -- the name, case-folded
    name TEXT NOT NULL,
    rater_group TEXT NOT NULL,
    simple INTEGER NOT NULL,
    verified INTEGER NOT NULL,
    consented TEXT NOT NULL,
    device TEXT UNIQUE,     -- the account or browser at which they are now rating
    sitting INTEGER NOT NULL DEFAULT 1,
    practised INTEGER NOT NULL DEFAULT 0,
    viewing INTEGER,        -- the place that they have gone back to
    answered INTEGER NOT NULL DEFAULT 0,
    goal INTEGER NOT NULL DEFAULT 0,
    recount_at INTEGER NOT NULL DEFAULT 0,
    check_in INTEGER NOT NULL DEFAULT 0,
    firsts TEXT NOT NULL DEFAULT '{}',
    UNIQUE (study_id, key)
);
CREATE TABLE study_assignments (
    token TEXT PRIMARY KEY,
    rater INTEGER NOT NULL REFERENCES study_raters (id) ON DELETE CASCADE,
    task INTEGER NOT NULL REFERENCES study_tasks (id) ON DELETE CASCADE,
    place INTEGER NOT NULL, -- in this rater's order
    first TEXT NOT NULL,    -- the model on the left
    state TEXT NOT NULL CHECK (state IN ('held', 'done', 'skipped', 'lapsed')),
    shown REAL NOT NULL,
    sitting INTEGER,        -- in which it was answered or skipped
    answer TEXT,
    UNIQUE (task, rater),
    UNIQUE (rater, place)
);
CREATE INDEX study_assignments_by_state ON study_assignments (rater, state, place);
CREATE INDEX study_assignments_by_sitting ON study_assignments (rater, sitting, place);
CREATE INDEX study_holds ON study_assignments (shown) WHERE state = 'held';
CREATE TRIGGER seat_taken AFTER INSERT ON study_assignments WHEN new.state IN ('held', 'done')
BEGIN UPDATE study_tasks SET wanted = wanted - 1 WHERE id = new.task; END;
CREATE TRIGGER seat_freed AFTER DELETE ON study_assignments WHEN old.state IN ('held', 'done')
BEGIN UPDATE study_tasks SET wanted = wanted + 1 WHERE id = old.task; END;
CREATE TRIGGER seat_changed AFTER UPDATE OF state ON study_assignments BEGIN
    UPDATE study_tasks SET wanted = wanted + (old.state IN ('held', 'done')) - (new.state IN ('held', 'done'))
    WHERE id = new.task;
END;
"""

ROOMS = """
CREATE TABLE rooms (
    conversation_id TEXT PRIMARY KEY REFERENCES conversations (id) ON DELETE CASCADE, settings TEXT NOT NULL
);
"""

# A database's `user_version` is the number of these that it has had.
MIGRATIONS = (
    RECORD,
    ACCOUNTS,
    STUDIES,
    BACKUP,
    ROOMS,
)
