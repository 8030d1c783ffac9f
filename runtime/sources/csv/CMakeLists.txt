rowhook_folder(sources/csv PUBLIC rowhook_sources_common PRIVATE PkgConfig::xxhash)
