rowhook_folder(config PUBLIC rowhook_model PRIVATE yaml-cpp)
