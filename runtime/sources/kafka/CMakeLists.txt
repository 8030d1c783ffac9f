if(ROWHOOK_WITH_KAFKA)
    rowhook_folder(sources/kafka PUBLIC rowhook_ports rowhook_schema
                         PRIVATE rowhook_formats rowhook_state PkgConfig::rdkafka PkgConfig::xxhash)
    target_compile_definitions(rowhook_sources_kafka PUBLIC ROWHOOK_WITH_KAFKA)
endif()
