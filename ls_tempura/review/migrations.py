"""The statements that make the store's format 1, then 2, and so on. Lists and details are stored as JSON."""

MIGRATIONS = [
    [
        """CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, kind TEXT NOT NULL, reviewer TEXT NOT NULL,
            at TEXT NOT NULL, detail TEXT NOT NULL, choices TEXT NOT NULL, edits TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0)""",
        "CREATE INDEX actions_of_source ON actions (source)",
        "CREATE TABLE patterns (source TEXT, name TEXT, pattern TEXT NOT NULL, PRIMARY KEY (source, name))",
        "CREATE TABLE facts (source TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (source, name))",
    ],
    [
        "ALTER TABLE actions ADD scope TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE actions ADD failure TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE actions ADD undone_by TEXT",
        """CREATE TABLE edits (
            action INTEGER NOT NULL REFERENCES actions, query TEXT NOT NULL, annotation INTEGER NOT NULL,
            annotator TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, state TEXT NOT NULL,
            undo TEXT NOT NULL, sent_at REAL, UNIQUE (action, annotation))""",
        # Format 1 did not say which edits were sent, so those of standing fixes are settled against the server.
        """INSERT INTO edits SELECT
            actions.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
            json_extract(value, '$[3]'), json_extract(value, '$[4]'),
            CASE WHEN undone THEN 'done' ELSE 'unknown' END, CASE WHEN undone THEN 'done' ELSE '' END, NULL
            FROM actions, json_each(actions.edits) ORDER BY actions.id, key""",
        "UPDATE actions SET undone_by = '' WHERE undone",
        "ALTER TABLE actions DROP edits",
        "ALTER TABLE actions DROP undone",
        "UPDATE facts SET name = 'sentinels' || substr(name, 10) WHERE name LIKE 'witnesses of %'",
    ],
]
