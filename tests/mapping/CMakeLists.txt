rowhook_test_exit(streams_witness exits/witness.c)
rowhook_test_exit(streams_judge exits/judge.cpp)
rowhook_test(mapping LINK rowhook_servers NEEDS rowhook rowhook_exits streams_witness streams_judge)
