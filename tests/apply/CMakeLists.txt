rowhook_test_exit(pipeline_script libraries/script.cpp)
rowhook_test_exit(pipeline_witness libraries/witness.c)
rowhook_test_exit(pipeline_future libraries/future.c)

rowhook_test(apply LINK rowhook_servers rowhook_drivers Threads::Threads
                      NEEDS rowhook rowhook_exits exit_prices pipeline_script pipeline_witness pipeline_future)
