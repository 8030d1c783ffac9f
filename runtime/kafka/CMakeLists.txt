if(ROWHOOK_WITH_KAFKA)
    rowhook_folder(kafka PUBLIC rowhook_ports rowhook_catalog
                         PRIVATE rowhook_format rowhook_store PkgConfig::rdkafka PkgConfig::xxhash)
    target_compile_definitions(rowhook_kafka PUBLIC ROWHOOK_WITH_KAFKA)
endif()
