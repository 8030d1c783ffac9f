PRAGMA foreign_keys = ON;
PRAGMA cache_size = -32768;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = FAST;
PRAGMA journal_size_limit = 67108864;
