#pragma once

#include <rowhook/abi.h>

#include <cstring>

#include "model/change.hpp"

namespace rh::exits {

enum class Side { Before, After };

/// Whether the operation has that image, whether or not the source sent it.
constexpr bool has_image(Operation operation, Side side) {
    return operation == Operation::Update || operation == (side == Side::After ? Operation::Insert : Operation::Delete);
}

/// Fills all but `absent`. A classic exit gets both for every call, and they differ in little.
[[gnu::always_inline]] inline void fill_headers(rh_journal_header& __restrict before,
                                                rh_journal_header& __restrict after, const Change& change,
                                                rh_call* call) {
    const Origin& origin = change.origin;
    before.size = after.size = sizeof(rh_journal_header);
    before.code = after.code = journal_code(change).front();
    const auto set_entry_type = [&](rh_journal_header& header, Side side) {
        const bool has_type = change.operation == Operation::Clear || has_image(change.operation, side);
        const char* const type = has_type ? entry_type(change, side == Side::Before).data() : "  ";
        std::memcpy(header.entry_type, type, sizeof header.entry_type);
    };
    set_entry_type(before, Side::Before);
    set_entry_type(after, Side::After);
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
