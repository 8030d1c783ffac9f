#include "exit_host/native/journal_header.hpp"

namespace rh::exits {

rh_journal_header journal_header(const Change& change, Side side, const std::uint8_t* absent, rh_call* call) {
    const Origin& origin = change.origin;
    rh_journal_header header{.size = sizeof(rh_journal_header),
                             .code = journal_code(change).front(),
                             .entry_type = {' ', ' ', '\0'},
                             .sequence = origin.sequence,
                             .record_number = origin.record_number,
                             .timestamp = origin.timestamp,
                             .library = change.table->schema.c_str(),
                             .object = change.table->name.c_str(),
                             .member = origin.member,
                             .commit_id = origin.commit_id,
                             .position = origin.position,
                             .journal = origin.journal,
                             .system = origin.system,
                             .user = origin.user,
                             .job = origin.job,
                             .job_user = origin.job_user,
                             .job_number = origin.job_number,
                             .program = origin.program,
                             .absent = absent,
                             .call = call,
                             .source_position = origin.source_position};
    if (change.operation == Operation::Clear || is_around_changes(change) || has_image(change.operation, side))
        entry_type(change, side == Side::Before).copy(header.entry_type, 2);
    return header;
}

}  // namespace rh::exits
