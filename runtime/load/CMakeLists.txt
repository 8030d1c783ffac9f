rowhook_folder(load PUBLIC rowhook_ports PRIVATE PkgConfig::xxhash)
