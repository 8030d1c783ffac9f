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

std::string_view journal_code(const Change& change) {
    if (is_around_changes(change)) return "C";
    if (!is_about_a_row(change.operation)) return "F";
    return change.delivery == Delivery::Streamed ? "R" : "U";
}

std::string_view entry_type(const Change& change, bool of_old_image) {
    if (is_around_changes(change)) return change.occasion->point == Point::TransactionBegin ? "SC" : "CM";
    const bool streamed = change.delivery == Delivery::Streamed;
    switch (change.operation) {
        case Operation::Insert: return streamed ? "PT" : "RR";
        case Operation::Update: return of_old_image ? "UB" : "UP";
        case Operation::Delete: return "DL";
        case Operation::Clear: return streamed ? "CR" : "RS";
        default: return "";
    }
}

std::string change_id(std::string_view source_id, const Origin& origin) {
    return fmt::format("{}-{}-{:016x}", source_id, origin.sequence, origin.digest);
}

}  // namespace rh
