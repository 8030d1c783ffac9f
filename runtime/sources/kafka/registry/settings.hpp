#pragma once

#include <string>

namespace rh::kafka {

/// The source's `registry:`.
struct RegistrySettings {
    std::string place;
    std::string origin;  ///< The scheme, the host and the port of `url`.
    std::string path;    ///< The rest of it, with no slash at its end.
    std::string username;
    std::string password;
    std::string ca_file;
    std::string cert_file;
    std::string key_file;
};

}  // namespace rh::kafka
