rowhook_folder(exit PUBLIC rowhook_ports PRIVATE rowhook_headers Boost::filesystem ${CMAKE_DL_LIBS})
