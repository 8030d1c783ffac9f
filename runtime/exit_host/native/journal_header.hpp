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

inline const JournalLead& lead_of(const Change& change, Side side) {
    const auto& leads =
        journal_leads[static_cast<std::size_t>(change.operation)][static_cast<std::size_t>(change.delivery)];
    return leads[static_cast<std::size_t>(side)];
}

[[gnu::always_inline]] inline void fill_header(rh_journal_header& __restrict header, Side side, const Change& change,
                                               const std::uint8_t* absent, rh_call* call) {
    using Header = rh_journal_header;
    static_assert(sizeof(const char*) == 8);
    const Origin& origin = change.origin;
    std::memcpy(&header, &lead_of(change, side), sizeof(JournalLead));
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

/// The two headers of a change, of which a classic exit gets fresh copies for every call.
class JournalHeaders {
public:
    struct Pair {
        alignas(32) rh_journal_header before;
        alignas(32) rh_journal_header after;
    };

    [[gnu::always_inline]] void describe(const Change& change, rh_call* call) {
        fill_header(row_template_, Side::Before, change, nullptr, call);
        after_lead_ = lead_of(change, Side::After);
    }

    [[gnu::always_inline]] void copy_to(Pair& pair, const std::uint8_t* absent_before,
                                        const std::uint8_t* absent_after) const {
        // `memcpy` would be made of narrower moves.
        using Piece = std::uint64_t __attribute__((vector_size(32), may_alias));
        constexpr std::size_t pieces = offsetof(rh_journal_header, absent) / sizeof(Piece);
        static_assert(sizeof row_template_ == pieces * sizeof(Piece) + sizeof row_template_.absent + sizeof(void*));
#pragma GCC unroll 4
        for (std::size_t at = 0; at < pieces; ++at) {
            const Piece piece = reinterpret_cast<const Piece*>(&row_template_)[at];
            reinterpret_cast<Piece*>(&pair.before)[at] = reinterpret_cast<Piece*>(&pair.after)[at] = piece;
        }
        std::memcpy(&pair.after, &after_lead_, sizeof after_lead_);
        pair.before.absent = absent_before;
        pair.after.absent = absent_after;
        pair.before.call = pair.after.call = row_template_.call;
    }

private:
    alignas(32) rh_journal_header row_template_ = {};
    JournalLead after_lead_;
};

}  // namespace rh::exits
