#include "formats/change_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include <xxhash.h>
#include "config/policy.hpp"
#include "support/log.hpp"

namespace rh {
namespace {

std::uint64_t digest_of(std::string_view record, std::uint64_t seed) {
    if (record.find('\r') == std::string_view::npos) return XXH3_64bits_withSeed(record.data(), record.size(), seed);
    std::string plain(record);
    std::erase(plain, '\r');
    return XXH3_64bits_withSeed(plain.data(), plain.size(), seed);
}

}  // namespace

ChangeStream::ChangeStream(const SourceConfig& config, const Limits& limits, Catalog& catalog, Input& input)
    : catalog_(catalog),
      input_(input),
      decoder_(config, limits, catalog.wire_types()),
      drops_resent_(config.drop_resent) {}

void ChangeStream::resume(std::uint64_t sequence, std::string_view state) {
    constexpr std::size_t state_nesting = 8;
    sequence_ = sequence;
    is_state_stale_ = true;
    if (state.empty()) return;
    JsonParser parser(state_nesting);
    const Json* saved = parser.parse_copy(state);
    if (!saved) fail(Fault::Fatal, code::source, "the stored bookmark is damaged", "forget it with `rowhook reset`");
    snapshots_.load((*saved)["snapshots"], sequence);
    resends_.load((*saved)["logs"]);
    decoder_.load(*saved, catalog_);
    rows_mark_commits_ = (*saved)["rows_mark_commits"].is_true();
    for (const Json& table : (*saved)["tables"]) catalog_.meet(table.at(0).text, table.at(1).text);
}

void ChangeStream::set_names(Names names) {
    names_ = std::move(names);
    // Equal records can have one sequence in two parts, and must not share a change id.
    if (names_.has_own_sequence) digest_seed_ = XXH3_64bits(names_.part.data(), names_.part.size());
    if (!batch_) return;
    origin_.part = batch_->arena.copy(names_.part).data();
    origin_.journal = batch_->arena.copy(names_.journal).data();
}

void ChangeStream::set_state_lead(std::string lead) {
    state_lead_ = std::move(lead);
    is_state_stale_ = true;
}

void ChangeStream::fill(Batch& batch) {
    batch_ = &batch;
    state_in_batch_ = {};
    origin_ = {origin_.sequence, origin_.digest, 0, origin_.timestamp};
    origin_.part = batch.arena.copy(names_.part).data();
    origin_.journal = batch.arena.copy(names_.journal).data();
}

void ChangeStream::start_record(std::string_view record, std::uint64_t number) {
    record_ = record;
    record_number_ = number;
    is_first_of_record_ = true;
}

void ChangeStream::take(std::string_view record, std::uint64_t number) {
    start_record(record, number);
    decoder_.decode(record, *this);
}

bool ChangeStream::take_if_json(std::string_view record, std::uint64_t number) {
    start_record(record, number);
    return decoder_.decode_if_json(record, *this);
}

void ChangeStream::refuse(std::string_view record, std::uint64_t number, const Failure& failure) {
    start_record(record, number);
    decoder_.refuse(record, failure, *this);
}

void ChangeStream::end_record() {
    if (has_commit_mark_) return close(true);
    // The end of an unmarked snapshot belongs in the transaction of its last row, which this may be.
    const bool stands_alone = commit_id_.empty() && !has_begin_mark_ && !snapshots_.has_unmarked();
    if (open_records_ != 0 && stands_alone) close(false);
}

void ChangeStream::pause() {
    if (has_begin_mark_ || (rows_mark_commits_ && !commit_id_.empty())) return;
    if (open_records_ != 0 && !commit_id_.empty() && snapshots_.empty()) require_no_judge_of_transactions();
    if (open_records_ != 0) return close(false);
    if (input_.settled().offset != closed_offset_) close(true);
}

/// A pause in the input can come in the middle of a transaction.
void ChangeStream::require_no_judge_of_transactions() const {
    const ExitConfig* const exit = exit_that_sees_transactions(catalog_.pipeline());
    if (exit == nullptr) return;
    fail_usage(
        exit->place,
        fmt::format("exit {} needs whole source transactions, and this input does not mark where they end", exit->name),
        "have the capture tool send begin and end marks, or write whole transactions to the files of a spool");
}

void ChangeStream::finish() {
    if (open_records_ != 0 && snapshots_.has_unmarked()) {
        if (*origin_.position == '\0') {
            origin_.position = batch_->arena.copy(names_.position_lead + std::to_string(input_.settled().line)).data();
        }
        add_ends(snapshots_.end_unmarked());
    }
    close(false, true);
}

void ChangeStream::begin(std::string_view commit_id) {
    // A begin mark from a topic of its own can come after the first rows.
    if (open_records_ != 0 && (has_begin_mark_ || commit_id.empty() || commit_id != commit_id_)) close(false);
    has_begin_mark_ = true;
    commit_id_ = commit_id;
}

void ChangeStream::commit(std::string_view commit_id) {
    has_commit_mark_ = commit_id.empty() || commit_id_.empty() || commit_id == commit_id_;
}

void ChangeStream::join_transaction(const Event& event) {
    const bool is_untold =
        event.commit_id.empty() && (has_begin_mark_ || (event.change.failure && !commit_id_.empty()));
    if (is_untold || (!event.commit_id.empty() && event.commit_id == commit_id_)) return;
    if (!has_begin_mark_ || !commit_id_.empty()) {
        if (open_records_ != 0) close(false);
        has_begin_mark_ = false;
    }
    commit_id_ = event.commit_id;
}

void ChangeStream::change(const Event& event) {
    if (is_first_of_record_) join_transaction(event);
    describe(event);
    ++open_records_;
    if (event.commits) {
        has_commit_mark_ = true;
        if (!std::exchange(rows_mark_commits_, true)) is_state_stale_ = true;
    }

    if (drops_resent_ && event.change.dialect == Dialect::Canal) return refuse_drop_resent(event.change);
    const bool is_dropped = drops_resent_ && is_resent(event);
    if (is_dropped) catalog_.omit_resent(*batch_, event.change);
    if (event.snapshot == SnapshotMark::None && snapshots_.empty()) {
        if (!is_dropped) catalog_.add(*batch_, event.change, origin_, decoder_);
        return;
    }
    const Snapshots::Step step = snapshots_.follow(event, is_dropped);
    add_ends(step.end_before);
    if (step.begins) add_mark(event.change, Operation::RefreshBegin);
    if (!is_dropped && (event.change.operation <= Operation::Clear || event.change.table.empty())) {
        Origin origin = origin_;
        origin.record_number = step.record_number;
        catalog_.add(*batch_, event.change, origin, decoder_);
    }
    add_ends(step.end_after);
}

void ChangeStream::refuse_drop_resent(RawChange change) {
    const Failure failure{Fault::Fatal, code::config,
                          "`drop_resent` cannot work on Canal's messages, which tell no position in the binary log",
                          "remove it; `mapping: adaptive` makes a resent change harmless"};
    change.failure = &failure;
    catalog_.add(*batch_, change, origin_, decoder_);
}

bool ChangeStream::is_resent(const Event& event) {
    if (event.snapshot != SnapshotMark::None || event.change.table.empty()) return false;
    if (event.log_position != LogPosition{}) {
        is_state_stale_ = true;
        return resends_.is_resent(event, catalog_.has_key(event.change));
    }
    if (!std::exchange(has_warned_, true)) {
        log::warning(fmt::format("{}: `drop_resent` cannot drop changes such as this, which tell no source position",
                                 origin_.position));
    }
    return false;
}

void ChangeStream::keep(const char*& kept, std::string_view text) {
    const bool is_same = text.empty() ? *kept == '\0' : text == kept;
    if (!is_same) kept = batch_->arena.copy(text).data();
}

void ChangeStream::describe(const Event& event) {
    if (std::exchange(is_first_of_record_, false)) {
        constexpr std::size_t most_digits = 20;
        const std::string& lead = names_.position_lead;
        char* position = batch_->arena.allocate(lead.size() + most_digits + 1);
        char* digits = std::copy(lead.begin(), lead.end(), position);
        *std::to_chars(digits, digits + most_digits, record_number_).ptr = '\0';
        origin_.position = position;
        origin_.digest = digest_of(record_, digest_seed_);
    }
    origin_.sequence = ++sequence_;
    origin_.timestamp = event.timestamp;
    keep(origin_.commit_id, commit_id_);
    keep(origin_.system, event.system);
    keep(origin_.user, event.user);
    keep(origin_.job_number, event.job_number);
    if (event.source_file.empty()) return keep(origin_.source_position, event.source_position);
    char* const joined = batch_->arena.allocate(event.source_file.size() + event.source_position.size() + 2);
    char* const colon = std::copy(event.source_file.begin(), event.source_file.end(), joined);
    *colon = ':';
    *std::copy(event.source_position.begin(), event.source_position.end(), colon + 1) = '\0';
    origin_.source_position = joined;
}

void ChangeStream::add_mark(RawChange mark, Operation operation) {
    mark.operation = operation;
    mark.delivery = Delivery::Snapshot;
    mark.failure = nullptr;
    // It shares its sequence with a row, and must not share its change id.
    const std::string name = fmt::format("{} {}.{}", name_of(operation), mark.schema, mark.table);
    Origin origin = origin_;
    origin.digest = XXH3_64bits_withSeed(name.data(), name.size(), origin.digest);
    catalog_.add(*batch_, mark, origin, decoder_);
}

void ChangeStream::add_ends(const std::vector<Snapshots::Open>& ended) {
    for (const Snapshots::Open& open : ended) {
        add_mark({.schema = open.schema, .table = open.table}, Operation::RefreshEnd);
    }
}

void ChangeStream::close(bool is_commit_mark, bool ends_input) {
    const InputPlace place = input_.settled();
    const auto records = static_cast<std::uint32_t>(std::min<std::uint64_t>(open_records_, UINT32_MAX));
    batch_->boundaries.push_back(
        {static_cast<std::uint32_t>(batch_->changes.size()),
         records,
         is_commit_mark,
         ends_input,
         {origin_.part, sequence_, place.offset, place.line, place.digest, place.epoch, state()}});
    closed_offset_ = place.offset;
    open_records_ = 0;
    has_begin_mark_ = false;
    has_commit_mark_ = false;
    commit_id_.clear();
}

std::string_view ChangeStream::state() {
    if (decoder_.take_changed()) is_state_stale_ = true;
    const auto& tables = catalog_.bare_matches();
    if (snapshots_.take_changed() || is_state_stale_ || bare_matches_ != tables.size()) {
        JsonObject json;
        if (!snapshots_.empty()) json.add("snapshots", snapshots_.save(sequence_));
        if (drops_resent_) json.add("logs", resends_.save());
        if (rows_mark_commits_) json.add("rows_mark_commits", true);
        decoder_.save(json);
        std::vector<std::array<std::string, 2>> names;
        for (const auto& [schema, table] : tables) names.push_back({schema, table});
        if (!names.empty()) json.add("tables", names);
        state_.assign(state_lead_).append(json.str());
        is_state_stale_ = false;
        bare_matches_ = tables.size();
        state_in_batch_ = {};
    }
    if (state_in_batch_.empty()) state_in_batch_ = batch_->arena.copy(state_);
    return state_in_batch_;
}

}  // namespace rh
