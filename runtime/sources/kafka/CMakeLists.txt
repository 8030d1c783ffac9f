rowhook_folder(sources/kafka PUBLIC rowhook_clients_common rowhook_config_read rowhook_schema
               OPTION ROWHOOK_WITH_KAFKA PkgConfig::rdkafka
               PRIVATE rowhook_formats rowhook_state PkgConfig::xxhash PkgConfig::httplib OpenSSL::Crypto)
