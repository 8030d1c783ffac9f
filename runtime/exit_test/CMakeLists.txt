rowhook_folder(exit_test PUBLIC rowhook_drivers PRIVATE rowhook_formats yaml-cpp)
