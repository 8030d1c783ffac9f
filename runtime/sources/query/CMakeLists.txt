rowhook_folder(sources/query PUBLIC rowhook_sources_common PRIVATE PkgConfig::xxhash)
