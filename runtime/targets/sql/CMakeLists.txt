rowhook_folder(targets/sql PUBLIC rowhook_ports PRIVATE PkgConfig::xxhash)
