rowhook_folder(targets/sqlite PUBLIC rowhook_targets_sql PRIVATE SQLite::SQLite3 PkgConfig::xxhash)
