#include "compare/verify/in_flight_keys.hpp"

#include <algorithm>

#include "formats/stored_change.hpp"

namespace rh::comparison {
namespace {

bool are_same(const Bookmarks& a, const Bookmarks& b) {
    const auto is_same = [](const Bookmark& x, const Bookmark& y) {
        return x.part == y.part && x.sequence == y.sequence;
    };
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](const auto& x, const auto& y) {
        return std::equal(x.begin(), x.end(), y.begin(), y.end(), is_same);
    });
}

}  // namespace

InFlightKeys::InFlightKeys(DryRun& dry_run) : dry_run_(dry_run) {
    try {
        pending_.emplace(dry_run);
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Usage || error.failure().fault == Fault::Transient) throw;
        trouble_ = describe(error.failure());
    }
    bookmarks_ = stored_bookmarks(dry_run);
    if (pending_) pending_->start(bookmarks_);

    // A replay can take them out of the error table while the sides are read.
    constexpr std::uint64_t page_rows = 64;
    for (std::size_t into = 0; into < bookmarks_.size(); ++into) {
        state::ErrorTable errors(dry_run.target(into).real(), dry_run.pipeline().name);
        for (auto rows = errors.page(0, page_rows, true); !rows.empty();
             rows = errors.page(rows.back().id, page_rows, true)) {
            for (const state::ErrorRow& row : rows)
                held_.push_back({into, row.target_table, payloads_.add(row.payload)});
        }
    }
}

void InFlightKeys::catch_up(std::deque<Findings>& tables) {
    if (std::all_of(tables.begin(), tables.end(), [](const Findings& table) { return table.empty(); })) return;
    excuse_held(tables);
    const SourceConfig& source = *dry_run_.pipeline().source;
    try {
        // What is read from a pipe is taken from the runtime that should have it.
        if (trouble_.empty() && source.driver->rereading(source) == Rereading::Possible) excuse_pending(tables);
    } catch (const Error& error) {
        dry_run_.require_no_stop();
        if (error.failure().fault == Fault::Transient) throw;
        trouble_ = describe(error.failure());
    }
    if (source.disposes_of_input && !are_same(bookmarks_, stored_bookmarks(dry_run_)))
        trouble_ = "files were applied and disposed of meanwhile; verify again while none comes";
    if (trouble_.empty()) return;
    for (Findings& table : tables) {
        table.excuse_all(Excuse::CannotTell);
        if (!table.empty()) table.report.note("the changes in flight cannot be read: " + trouble_);
    }
}

void InFlightKeys::excuse_held(std::deque<Findings>& tables) {
    state::PayloadCipher cipher(dry_run_.pipeline().error_key.value_or(""));
    std::string payload;
    Batch batch;
    for (const Held& held : std::exchange(held_, {})) {
        for (Findings& table : tables) {
            if (table.empty() || table.comparator.rule().into != held.into || table.report.target != held.target_table)
                continue;
            payloads_.read(held.place, payload);
            batch.clear();
            try {
                restore_change(cipher.decrypt(payload), dry_run_.catalog(), batch, dry_run_.limits());
            } catch (const Error& error) {
                table.report.note("a held change cannot be read: " + error.failure().cause);
                table.excuse_all(Excuse::Held);
            }
            for (const Change& change : batch.changes) {
                if (change.table == nullptr || change.table->slot == table.slot) excuse(table, change, Excuse::Held);
            }
        }
    }
}

void InFlightKeys::excuse_pending(std::deque<Findings>& tables) {
    std::map<std::size_t, Findings*> by_slot;
    for (Findings& table : tables) {
        if (!table.empty()) by_slot[table.slot] = &table;
    }
    pending_->read([&](const Batch& batch) {
        for (const Change& change : batch.changes) {
            if (change.table == nullptr) {
                trouble_ = std::string(change.origin.position) + " cannot be decoded, or is only half written";
            } else if (const auto table = by_slot.find(change.table->slot); table != by_slot.end()) {
                excuse(*table->second, change, Excuse::InFlight);
            }
        }
    });
}

void InFlightKeys::excuse(Findings& table, Change change, Excuse why) {
    if (change.operation >= Operation::RefreshBegin && change.rejection == nullptr) return;
    const auto excuse_all = [&] {
        table.report.note(why == Excuse::Held
                              ? "a held change names no single row, so it may explain any difference"
                              : "a change in flight names no single row, so it may explain any difference");
        table.excuse_all(why);
    };
    if (change.table == nullptr || !is_about_a_row(change.operation)) return excuse_all();
    change.rejection = nullptr;
    const Result* result = nullptr;
    try {
        result = &dry_run_.take(change, DryRun::Manner::ForKeys);
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Transient) throw;
        return excuse_all();
    }
    if (result->target == nullptr) return result->failed ? excuse_all() : void();
    const bool stays = why == Excuse::InFlight && change.operation == Operation::Update && !result->failed &&
                       table.report.has_key && table.comparator.rule().mapping != MappingKind::Summarize &&
                       (result->old_final.empty() || table.comparator.key_of(result->old_final, result->old_final) ==
                                                         table.comparator.key_of(result->final, result->old_final));
    // An exit's columns are absent too where it has not been called, so only what the source omits counts.
    const bool omits = std::ranges::any_of(change.after, &Value::is_absent);
    const std::uint64_t untouched = stays && omits ? absent_columns(result->final) : 0;
    for (const Row image : {result->old_final, result->final}) {
        if (image.empty()) continue;
        const std::optional<std::uint64_t> key = table.comparator.key_of(image, result->old_final);
        if (!key) return excuse_all();
        table.excuse(*key, why, untouched);
    }
}

}  // namespace rh::comparison
