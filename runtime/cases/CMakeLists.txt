rowhook_folder(cases PUBLIC rowhook_wiring PRIVATE rowhook_format)
