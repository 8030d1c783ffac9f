rowhook_folder(support PUBLIC fmt::fmt PRIVATE spdlog::spdlog)
