rowhook_folder(compare PUBLIC rowhook_wiring PRIVATE rowhook_format rowhook_source PkgConfig::xxhash Threads::Threads)
