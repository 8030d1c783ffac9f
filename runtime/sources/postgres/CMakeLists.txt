rowhook_folder(sources/postgres PUBLIC rowhook_config_read rowhook_schema
               OPTION ROWHOOK_WITH_POSTGRES rowhook_clients_postgres
               PRIVATE rowhook_mapping rowhook_state PkgConfig::xxhash Threads::Threads)
