-- A dump of a store that commit 9e5fc5f (0.2.0) wrote. FILE stands for the address of a file.
BEGIN TRANSACTION;
CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, kind TEXT NOT NULL, reviewer TEXT NOT NULL,
            at TEXT NOT NULL, detail TEXT NOT NULL, choices TEXT NOT NULL, edits TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0);
INSERT INTO "actions" VALUES(1,'FILE','accept','reviewer','2027-01-02T18:00:58+00:00','""','[["2", "play rock", "timer", "music"]]','[]',0);
INSERT INTO "actions" VALUES(2,'FILE','dismiss','reviewer','2027-01-02T18:00:58+00:00','""','[["1", "play jazz", "music", ""]]','[]',0);
INSERT INTO "actions" VALUES(3,'FILE','defer','reviewer','2027-01-02T18:00:58+00:00','"ask"','[["3", "set a timer", "timer", ""]]','[]',0);
INSERT INTO "actions" VALUES(4,'FILE','mute','reviewer','2027-01-02T18:00:58+00:00','["music", "timer"]','[]','[]',0);
INSERT INTO "actions" VALUES(5,'FILE','protect','reviewer','2027-01-02T18:00:58+00:00','["column", "rain?", "text"]','[]','[]',0);
INSERT INTO "actions" VALUES(6,'FILE','mute','reviewer','2027-01-02T18:00:58+00:00','["music", "weather"]','[]','[]',1);
INSERT INTO "actions" VALUES(7,'http://studio.test/projects/1@2026','accept','reviewer','2027-01-02T18:00:58+00:00','""','[["1", "play jazz", "music", "timer"]]','[["1", 1000, "1@example.com", [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["music"]}}], [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["timer"]}}]]]',1);
INSERT INTO "actions" VALUES(8,'http://studio.test/projects/1@2026','accept','reviewer','2027-01-02T18:00:58+00:00','""','[["2", "play rock", "timer", "weather"]]','[["2", 1001, "1@example.com", [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["timer"]}}], [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["weather"]}}]]]',0);
INSERT INTO "actions" VALUES(9,'http://studio.test/projects/1@2026','accept','reviewer','2027-01-02T18:00:58+00:00','""','[["2", "play rock", "weather", "music"]]','[["2", 1001, "1@example.com", [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["weather"]}}], [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["music"]}}]]]',0);
INSERT INTO "actions" VALUES(10,'http://studio.test/projects/1@2026','accept','reviewer','2027-01-02T18:00:58+00:00','""','[["4", "rain?", "music", "weather"], ["5", "snow?", "music", "weather"]]','[["4", 1003, "1@example.com", [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["music"]}}], [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["weather"]}}]], ["5", 1004, "1@example.com", [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["music"]}}], [{"from_name": "intent", "to_name": "query", "type": "choices", "value": {"choices": ["weather"]}}]]]',0);
CREATE TABLE facts (source TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (source, name));
INSERT INTO "facts" VALUES('FILE','diagnostic_sets','{"mine": {"cases": [{"text": "play soul", "expected": "music", "template": "", "kind": "expected", "group": "", "generated": false, "seen": false}], "runs": {"2027-01-02T18:00:58.838846+00:00": ["a model", ["music"]]}}}');
INSERT INTO "facts" VALUES('FILE','diagnostic_sets_since','6');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','witnesses of intent','{"music": [["1", 1000, "2026-01-01T00:01:15.000000Z"], ["3", 1002, "2026-01-01T00:04:15.000000Z"], ["4", 1003, "2026-01-01T00:05:45.000000Z"]], "timer": [["2", 1001, "2026-01-01T00:02:45.000000Z"]]}');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','backend_urls','[]');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','model_version','""');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','control','"intent"');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','last_write','"a4e0034db5371dac"');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','tabs','[{"kind": "all", "title": "All tasks", "members": [], "group": 0, "view": 1005, "deleted": false}, {"kind": "conflicts", "title": "Label conflicts", "members": [], "group": 0, "view": 1006, "deleted": false}, {"kind": "template", "title": "play", "members": ["play"], "group": 1, "view": 1008, "deleted": false}]');
INSERT INTO "facts" VALUES('http://studio.test/projects/1@2026','last_group','1');
CREATE TABLE patterns (source TEXT, name TEXT, pattern TEXT NOT NULL, PRIMARY KEY (source, name));
INSERT INTO "patterns" VALUES('FILE','songs','play $NOUN');
CREATE INDEX actions_of_source ON actions (source);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('actions',10);
COMMIT;
PRAGMA user_version = 1;
