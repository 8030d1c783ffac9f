#include "compare/verify/stale_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "compare/dry_run/pending_changes.hpp"
#include "state/bookmarks.hpp"
#include "support/posix_file.hpp"

namespace rh::comparison {
namespace {

/// Follows the stream's changes to the rows on which one table and its file disagree.
class Testimony {
public:
    explicit Testimony(Findings& table) : table_(table) {
        table.each_finding([&](const PartitionedHashes::Entry& entry) { disputes_[entry.key] = {entry}; });
    }

    void take(DryRun& dry_run, const Change& change) {
        if (change.operation == Operation::Clear && is_record(change)) {
            for (auto& each : disputes_) each.second.deleted();
        }
        if (!is_about_a_row(change.operation)) return;
        const Result& result = dry_run.take(change, DryRun::Manner::ForKeys);
        if (result.target == nullptr) return;
        Dispute* const from = find(result.old_final, result.old_final);
        Dispute* const to = find(result.final, result.old_final);
        if (from != nullptr && from != to) from->deleted();
        if (to == nullptr) return;
        change.operation == Operation::Delete ? to->deleted() : written(*to, result.final);
    }

    /// Without `is_whole`, the stream may have had changes that it no longer shows.
    void conclude(bool is_whole, bool is_file_older) {
        const RowComparator& comparator = table_.comparator;
        // One change does not tell a sum, or how many equal rows there are.
        const bool tells_rows = comparator.has_key() && comparator.rule().mapping != MappingKind::Summarize;
        bool is_any_stale = is_file_older && !is_whole;
        if (is_any_stale) table_.excuse_all(Excuse::CannotTell);
        for (const auto& [key, dispute] : disputes_) {
            if (tells_rows ? !dispute.is_against_file() : !(dispute.is_touched && is_file_older)) continue;
            table_.excuse(key, Excuse::CannotTell, 0);
            is_any_stale = true;
        }
        if (!is_any_stale) return;
        table_.report.note(fmt::format(
            "{} is older than the stream, or at odds with it, so rows that the stream may have changed are not "
            "repaired; export it again, or use `rowhook refresh` if it is right",
            comparator.rule().refresh->csv));
    }

private:
    struct Dispute {
        PartitionedHashes::Entry entry{};
        bool is_touched = false;
        bool is_deleted = false;
        std::set<std::size_t> contradicted;  ///< Columns whose last value in the stream is not the file's.

        void deleted() {
            is_touched = is_deleted = true;
            contradicted.clear();
        }
        [[nodiscard]] bool is_against_file() const {
            const bool is_in_file = Findings::kind_of(entry) != Finding::Kind::Extra;
            return is_touched && (is_deleted == is_in_file || !contradicted.empty());
        }
    };

    Dispute* find(Row image, Row fallback) {
        const std::optional<std::uint64_t> key =
            image.empty() ? std::nullopt : table_.comparator.key_of(image, fallback);
        const auto found = key ? disputes_.find(*key) : disputes_.end();
        return found == disputes_.end() ? nullptr : &found->second;
    }

    void written(Dispute& dispute, Row row) {
        dispute.is_touched = true;
        dispute.is_deleted = false;
        const Finding finding = table_.read(dispute.entry, storage_);
        if (finding.kind > Finding::Kind::Differing) return;
        const Row in_file = finding.kind == Finding::Kind::Missing ? finding.row : finding.mend;
        for (std::size_t column = 0; column < std::min(in_file.size(), row.size()); ++column) {
            if (in_file[column].is_absent() || row[column].is_absent() || !table_.comparator.is_compared(column))
                continue;
            dispute.contradicted.erase(column);
            if (table_.comparator.differs(in_file[column], row[column], column)) dispute.contradicted.insert(column);
        }
    }

    Findings& table_;
    std::unordered_map<std::uint64_t, Dispute> disputes_;
    SpiltRow storage_;
};

/// Reads the stream from its beginning. True where it has come by every bookmark with all the changes that they count.
bool hear_stream(DryRun& dry_run, const Bookmarks& applied, std::map<std::size_t, Testimony>& by_slot) {
    const SourceConfig& source = *dry_run.pipeline().source;
    if (source.driver->rereading(source) != Rereading::Possible) return false;
    std::map<std::string, std::set<std::pair<std::uint64_t, std::uint64_t>>, std::less<>> awaited;
    for (const std::vector<Bookmark>& of_target : applied) {
        for (const Bookmark& bookmark : of_target) {
            if (bookmark.sequence != 0) awaited[bookmark.part].emplace(bookmark.sequence, bookmark.offset);
        }
    }
    try {
        PendingChanges stream(dry_run);
        stream.start(Bookmarks(applied.size()));
        stream.read([&](const Batch& batch) {
            for (const Change& change : batch.changes) {
                if (change.table == nullptr || change.rejection != nullptr) continue;
                if (const auto table = by_slot.find(change.table->slot); table != by_slot.end())
                    table->second.take(dry_run, change);
            }
            for (const Boundary& boundary : batch.boundaries) {
                if (const auto part = awaited.find(boundary.bookmark.part); part != awaited.end())
                    part->second.erase({boundary.bookmark.sequence, boundary.bookmark.offset});
            }
        });
    } catch (const Error& error) {
        dry_run.require_no_stop();
        if (error.failure().fault == Fault::Transient) throw;
        return false;
    }
    return std::ranges::all_of(awaited, [](const auto& part) { return part.second.empty(); });
}

bool is_file_older(DryRun& dry_run, const TableRule& rule) {
    const std::optional<FileStamp> file = stamp_of(rule.refresh->csv);
    state::BookmarkTable bookmarks(dry_run.target(rule.into).real(), dry_run.pipeline().name);
    return !file || file->modified / 1'000 < bookmarks.last_saved_at();
}

}  // namespace

void excuse_stale_rows(DryRun& dry_run, const Bookmarks& applied, std::deque<Findings>& tables) {
    const auto has_applied = [](const std::vector<Bookmark>& of_target) {
        return std::ranges::any_of(of_target, [](const Bookmark& bookmark) { return bookmark.sequence != 0; });
    };
    std::map<std::size_t, Testimony> by_slot;
    for (Findings& table : tables) {
        const TableRule& rule = table.comparator.rule();
        if (!table.empty() && rule.refresh && !rule.refresh->csv.empty() && has_applied(applied[rule.into]))
            by_slot.try_emplace(table.slot, table);
    }
    if (by_slot.empty()) return;
    const bool is_whole = !source_traits(dry_run.pipeline()).can_load && hear_stream(dry_run, applied, by_slot);
    for (Findings& table : tables) {
        if (const auto testimony = by_slot.find(table.slot); testimony != by_slot.end())
            testimony->second.conclude(is_whole, is_file_older(dry_run, table.comparator.rule()));
    }
}

}  // namespace rh::comparison
