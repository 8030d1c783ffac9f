rowhook_folder(source PUBLIC rowhook_ports rowhook_catalog PRIVATE rowhook_format ZLIB::ZLIB PkgConfig::xxhash)
