#include "model/change.hpp"

#include <fmt/core.h>

namespace rh {

std::string_view name_of(Operation operation) {
    switch (operation) {
        case Operation::Insert: return "insert";
        case Operation::Update: return "update";
        case Operation::Delete: return "delete";
        case Operation::Clear: return "clear";
        case Operation::RefreshBegin: return "refresh_begin";
        case Operation::RefreshEnd: return "refresh_end";
    }
    return {};
}

std::string change_id(std::string_view source_id, const Origin& origin) {
    return fmt::format("{}-{}-{:016x}", source_id, origin.sequence, origin.digest);
}

}  // namespace rh
