rowhook_folder(sources/postgres PUBLIC rowhook_load rowhook_state rowhook_config_read rowhook_schema
               OPTION ROWHOOK_WITH_POSTGRES rowhook_clients_postgres
               PRIVATE rowhook_formats rowhook_mapping PkgConfig::xxhash Threads::Threads)
