rowhook_test_exit(pipeline_script libraries/script.cpp)
rowhook_test_exit(pipeline_witness libraries/witness.c)
rowhook_test_exit(pipeline_gatherer libraries/gatherer.cpp)
rowhook_test_exit(pipeline_auditor libraries/auditor.c)
rowhook_test_exit(pipeline_future libraries/future.c)

rowhook_test(apply LINK rowhook_servers rowhook_drivers Threads::Threads
                      NEEDS rowhook rowhook_exits exit_prices pipeline_script pipeline_witness pipeline_future
                            pipeline_gatherer pipeline_auditor rowhook-exit-host)
