#pragma once

#include <rowhook/abi.h>

#include <array>
#include <cstddef>
#include <cstring>

#include "model/change.hpp"

namespace rh::exits {

enum class Side { Before, After };

/// Whether the operation has that image, whether or not the source sent it.
constexpr bool has_image(Operation operation, Side side) {
    return operation == Operation::Update || operation == (side == Side::After ? Operation::Insert : Operation::Delete);
}

/// The first members of a header.
struct alignas(8) JournalLead {
    std::uint32_t size = sizeof(rh_journal_header);
    char code = ' ';
    std::array<char, 3> entry_type = {' ', ' ', '\0'};
};
static_assert(sizeof(JournalLead) == offsetof(rh_journal_header, sequence));

constexpr std::size_t operation_count = static_cast<std::size_t>(Operation::RefreshEnd) + 1;
constexpr std::size_t delivery_count = static_cast<std::size_t>(Delivery::Refresh) + 1;
/// By operation, delivery and side.
using JournalLeads = std::array<std::array<std::array<JournalLead, 2>, delivery_count>, operation_count>;
extern const JournalLeads journal_leads;

/// Copies `count` members of eight bytes that follow each other in both structs, in wide moves.
template <std::size_t count>
[[gnu::always_inline]] inline void copy_members(rh_journal_header& header, std::size_t to, const Origin& origin,
                                                std::size_t from) {
    std::memcpy(reinterpret_cast<char*>(&header) + to, reinterpret_cast<const char*>(&origin) + from, count * 8);
}

/// A classic exit gets two for every call.
[[gnu::always_inline]] inline void fill_header(rh_journal_header& __restrict header, Side side, const Change& change,
                                               const std::uint8_t* absent, rh_call* call) {
    using Header = rh_journal_header;
    static_assert(sizeof(const char*) == 8);
    const Origin& origin = change.origin;
    const auto& leads =
        journal_leads[static_cast<std::size_t>(change.operation)][static_cast<std::size_t>(change.delivery)];
    std::memcpy(&header, &leads[static_cast<std::size_t>(side)], sizeof(JournalLead));
    header.sequence = origin.sequence;
    copy_members<2>(header, offsetof(Header, record_number), origin, offsetof(Origin, record_number));
    header.library = change.table->schema.c_str();
    header.object = change.table->name.c_str();
    copy_members<2>(header, offsetof(Header, member), origin, offsetof(Origin, member));
    header.position = origin.position;
    copy_members<7>(header, offsetof(Header, journal), origin, offsetof(Origin, journal));
    header.absent = absent;
    header.call = call;
}

}  // namespace rh::exits
