rowhook_test_exit(authoring_ledger exits/ledger.cpp)
rowhook_test_exit(authoring_watch exits/watch.c)
rowhook_test(exit_test LINK rowhook_testing rowhook_servers
                       NEEDS rowhook_installed authoring_ledger authoring_watch pipeline_gatherer pipeline_auditor)
target_compile_definitions(test_exit_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" CXX_FLAGS="${CMAKE_CXX_FLAGS}")
