rowhook_folder(sources/file PUBLIC rowhook_sources_common rowhook_formats PRIVATE PkgConfig::xxhash)
