if(ROWHOOK_WITH_POSTGRES)
    rowhook_test_exit(migrations_witness libraries/witness.cpp)
    rowhook_test(migrations LINK rowhook_servers rowhook_sources_postgres PkgConfig::httplib
                 NEEDS rowhook rowhook_exits migrations_witness)
    target_include_directories(test_migrations PRIVATE ..)
    target_sources(test_migrations PRIVATE ../sources/postgres/link.cpp)
endif()
