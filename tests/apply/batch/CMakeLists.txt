rowhook_test_exit(exit_modes libraries/modes.cpp)
rowhook_test_exit(exit_modes_after libraries/modes.cpp)
rowhook_test_exit(exit_modes_both libraries/modes.cpp)
rowhook_test_exit(exit_modes_idle libraries/idle.c)
rowhook_test_exit(exit_reader libraries/reader.cpp)
rowhook_test_exit(exit_reader_after libraries/reader.cpp)
target_compile_definitions(exit_reader PRIVATE AFTER=0)
target_compile_definitions(exit_reader_after PRIVATE AFTER=1)
target_compile_definitions(exit_modes PRIVATE BEFORE=1 AFTER=0)
target_compile_definitions(exit_modes_after PRIVATE BEFORE=0 AFTER=1)
target_compile_definitions(exit_modes_both PRIVATE BEFORE=1 AFTER=1)
rowhook_test(apply_batch LINK rowhook_servers rowhook_apply
    NEEDS rowhook exit_reader exit_reader_after stock_history stock_lookup stock_mask stock_soft_delete
          exit_modes exit_modes_after exit_modes_both exit_modes_idle)
