rowhook_test_exit(foreign_unruly libraries/unruly.cpp)
target_link_libraries(foreign_unruly PRIVATE Threads::Threads)

rowhook_test(exits_foreign LINK rowhook_servers NEEDS rowhook rowhook-exit-host stock_mask foreign_unruly)
target_compile_definitions(test_exits_foreign PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
