#pragma once

#include <string_view>

namespace rh::mariadb {

/// The two servers that speak this protocol. A connection asks which one it has reached, whatever its URL says.
enum class Flavor { Mariadb, Mysql };

constexpr std::string_view title_of(Flavor flavor) {
    return flavor == Flavor::Mysql ? "MySQL" : "MariaDB";
}

}  // namespace rh::mariadb
