#pragma once

#include <rowhook/abi.h>

#include <array>
#include <cstring>

#include "model/change.hpp"

namespace rh::exits {

enum class Side { Before, After };

/// Whether the operation has that image, whether or not the source sent it.
constexpr bool has_image(Operation operation, Side side) {
    return operation == Operation::Update || operation == (side == Side::After ? Operation::Insert : Operation::Delete);
}

/// What the headers of one operation and delivery spell out.
struct JournalLetters {
    char code = ' ';
    std::array<char, 3> before_type = {' ', ' ', '\0'};
    std::array<char, 3> after_type = before_type;
};

constexpr std::size_t operation_count = static_cast<std::size_t>(Operation::RefreshEnd) + 1;
constexpr std::size_t delivery_count = static_cast<std::size_t>(Delivery::Refresh) + 1;
using JournalLetterTable = std::array<std::array<JournalLetters, delivery_count>, operation_count>;
extern const JournalLetterTable journal_letters;

/// Fills all but `absent`. A classic exit gets both for every call, and they differ in little.
[[gnu::always_inline]] inline void fill_headers(rh_journal_header& __restrict before,
                                                rh_journal_header& __restrict after, const Change& change,
                                                rh_call* call) {
    const Origin& origin = change.origin;
    before.size = after.size = sizeof(rh_journal_header);
    const JournalLetters& letters =
        journal_letters[static_cast<std::size_t>(change.operation)][static_cast<std::size_t>(change.delivery)];
    before.code = after.code = letters.code;
    std::memcpy(before.entry_type, letters.before_type.data(), sizeof before.entry_type);
    std::memcpy(after.entry_type, letters.after_type.data(), sizeof after.entry_type);
    before.sequence = after.sequence = origin.sequence;
    before.record_number = after.record_number = origin.record_number;
    before.timestamp = after.timestamp = origin.timestamp;
    before.library = after.library = change.table->schema.c_str();
    before.object = after.object = change.table->name.c_str();
    before.member = after.member = origin.member;
    before.commit_id = after.commit_id = origin.commit_id;
    before.position = after.position = origin.position;
    before.journal = after.journal = origin.journal;
    before.system = after.system = origin.system;
    before.user = after.user = origin.user;
    before.job = after.job = origin.job;
    before.job_user = after.job_user = origin.job_user;
    before.job_number = after.job_number = origin.job_number;
    before.program = after.program = origin.program;
    before.call = after.call = call;
}

}  // namespace rh::exits
