rowhook_folder(compare PUBLIC rowhook_drivers PRIVATE rowhook_formats PkgConfig::xxhash Threads::Threads)
