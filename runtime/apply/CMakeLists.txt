rowhook_folder(apply PUBLIC rowhook_ports rowhook_catalog rowhook_mapping rowhook_store
                     PRIVATE rowhook_format PkgConfig::xxhash Threads::Threads)
