set(libraries exit_prices exit_tour exit_plain exit_watch exit_hide exit_hide_released exit_pseudonyms exit_bulk)
rowhook_test_exit(exit_bulk libraries/bulk.c)
rowhook_test_exit(exit_pseudonyms libraries/pseudonyms.c)
rowhook_test_exit(exit_prices libraries/prices.cpp)
rowhook_test_exit(exit_tour libraries/tour.cpp)
rowhook_test_exit(exit_plain libraries/plain.c)
rowhook_test_exit(exit_watch libraries/watch.c)
rowhook_test_exit(exit_hide libraries/hide.c)
rowhook_test_exit(exit_hide_released libraries/hide.c)
target_include_directories(exit_hide_released BEFORE PRIVATE ../promises/frozen/1/include)

foreach(fault bad_pointer overrun abort exit loop stack leak load)
    rowhook_test_exit(exit_fault_${fault} libraries/faults.c)
    target_compile_definitions(exit_fault_${fault} PRIVATE FAULT=${fault}_fault)
    list(APPEND libraries exit_fault_${fault})
endforeach()

# A runtime in miniature, for the tests in which it dies.
add_executable(exit_driver driver/main.cpp rig.cpp)
target_link_libraries(exit_driver PRIVATE rowhook_exit_host Threads::Threads)
target_compile_options(exit_driver PRIVATE -O0)

rowhook_test(exit_host LINK rowhook_exit_host OpenSSL::Crypto
                       NEEDS rowhook-exit-host exit_driver rowhook_exits ${libraries})
target_compile_definitions(test_exit_host PRIVATE C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}")
