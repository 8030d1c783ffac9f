#include "compare/verify/pairing.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "model/types/time.hpp"

namespace rh::comparison {
namespace {

using Kind = Finding::Kind;
using Group = PartitionedHashes::Group;

bool have_same_digests(Group a, Group b) {
    const auto digests = [](Group group) {
        std::vector<std::uint64_t> sorted;
        for (const PartitionedHashes::Entry& entry : group) sorted.push_back(entry.digest);
        std::sort(sorted.begin(), sorted.end());
        return sorted;
    };
    return a.size() == b.size() && digests(a) == digests(b);
}

bool is_all_absent(Row row) {
    return std::all_of(row.begin(), row.end(), [](Value value) { return value.is_absent(); });
}

class Pairing {
public:
    Pairing(DryRun& dry_run, const SourceTable& source, Sides& sides, std::string why_extras_may_stay,
            Findings& findings)
        : dry_run_(dry_run),
          source_(source),
          sides_(sides),
          why_extras_may_stay_(std::move(why_extras_may_stay)),
          findings_(findings),
          comparator_(findings.comparator),
          entry_(comparator_.rule()),
          columns_(comparator_.table().columns),
          mend_(columns_.size()) {
        // The last exit is the dry run's own.
        for (std::size_t exit = 0; exit + 1 < entry_.exits.size(); ++exit)
            deletes_pass_exits_ =
                deletes_pass_exits_ || (dry_run.points_of(source.rule, exit) & bit_of(Point::BeforeDelete)) != 0;
    }

    void take(Group expected, Group found) {
        dry_run_.require_no_stop();
        if (have_same_digests(expected, found)) return;
        key_ = (expected.empty() ? found : expected).front().key;
        if (expected.empty()) return take_surplus(found, 0);
        const Row row = expected_.read(sides_.expected.rows, expected.back().place);
        if (!comparator_.has_key()) {
            for (std::size_t have = found.size(); have < expected.size(); ++have)
                add({.kind = Kind::Missing, .row = row, .wanted = expected.size()});
            if (found.size() > expected.size()) take_surplus(found.subspan(expected.size()), expected.size());
        } else if (expected.size() > 1 && entry_.mapping == MappingKind::Standard) {
            findings_.report.note("the source has several rows with one key");
            add({.kind = Kind::Unexplained, .row = row});
        } else if (found.empty()) {
            if (entry_.mapping != MappingKind::ConsolidateMany) add({.kind = Kind::Missing, .row = row});
        } else {
            take_pair(row, found);
            if (entry_.mapping != MappingKind::ConsolidateMany) take_surplus(found.subspan(1), 1);
        }
    }

private:
    /// Adds a finding about the expected row that was read last.
    void add(Finding finding) {
        finding.number = expected_.number() & ~ExpectedRows::doubtful;
        if (finding.number != expected_.number()) {
            findings_.report.note(
                "an exit's `run`, or `sql` that writes, was left out, and its result may depend on that");
            finding.kind = Kind::Unexplained;
        }
        findings_.add(key_, finding);
    }

    void take_pair(Row expected, Group found) {
        std::fill(mend_.begin(), mend_.end(), Value());
        Row row;
        for (const PartitionedHashes::Entry& entry : found) {
            row = sides_.found.read(entry.place);
            for (std::size_t index = 0; index < columns_.size(); ++index) {
                if (!comparator_.differs(expected[index], row[index], index) || is_respelt(expected, row, index))
                    continue;
                mend_[index] = expected[index];
            }
        }
        if (!is_all_absent(mend_)) add({.kind = Kind::Differing, .row = row, .mend = mend_});
    }

    /// Only the database can tell whether it takes two spellings for one value.
    bool is_respelt(Row expected, Row found, std::size_t column) {
        if (!comparator_.is_respelt(column) || !expected[column].has_value() || !found[column].has_value())
            return false;
        Table narrow{.name = comparator_.table().name, .key = comparator_.table().key};
        std::vector<Value> match;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            if (index != column && !comparator_.is_in_key(index)) continue;
            narrow.columns.push_back(columns_[index]);
            match.push_back(expected[index]);
        }
        std::unique_ptr<TargetTable>& table = by_column_[column];
        if (!table) table = dry_run_.target(entry_.into).real().open_table(narrow);
        try {
            return table->count(match) > 0;
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            return false;
        }
    }

    void take_surplus(Group found, std::uint64_t wanted) {
        for (const PartitionedHashes::Entry& entry : found) {
            Finding finding{.kind = Kind::Extra, .row = sides_.found.read(entry.place), .wanted = wanted};
            std::fill(mend_.begin(), mend_.end(), Value());
            arena_.clear();
            if (wanted == 0 && !judge_extra(finding)) continue;
            if (finding.kind == Kind::Extra && !why_extras_may_stay_.empty()) keep(finding, why_extras_may_stay_);
            findings_.add(key_, finding);
        }
    }

    void keep(Finding& finding, const std::string& reason) {
        finding.kind = Kind::Kept;
        findings_.report.note("rows that only the target has: " + reason);
    }

    /// Works out what the row's delete would have done. False where it is as that would leave it.
    bool judge_extra(Finding& finding) {
        if (entry_.mapping == MappingKind::Summarize || is_consolidation(entry_.mapping)) {
            vacate(finding.row);
        } else if (!deletes_pass_exits_ || !why_extras_may_stay_.empty() || !dry_run_delete(finding)) {
            return true;
        }
        finding.mend = mend_;
        return !is_all_absent(mend_);
    }

    /// A group stays with sums of 0, and a consolidated row with NULL in this source's columns.
    void vacate(Row row) {
        const bool sums = entry_.mapping == MappingKind::Summarize;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            const bool is_own = sums ? comparator_.is_total(index) : comparator_.fill_of(index) != nullptr;
            if (!is_own || comparator_.is_in_key(index) || !row[index].has_value()) continue;
            const Value vacant = sums ? conform(Value::integer(0), columns_[index], arena_) : Value::null();
            if (comparator_.differs(vacant, row[index], index)) mend_[index] = vacant;
        }
    }

    /// The source's row is gone, so the exits get the target's values in its place. True where they mark the row and
    /// do not remove it.
    bool dry_run_delete(Finding& finding) {
        const std::vector<Value> image = source_image(finding.row);
        Change change{.operation = Operation::Delete, .table = &source_, .before = image};
        change.origin.position = "verify";
        change.origin.timestamp = time::now_micros();
        const Result& result = dry_run_.take(change);
        if (result.failed) {
            findings_.report.note("the delete of a row that only the target has fails as " +
                                  result.failed->failure.code);
            finding.kind = Kind::Unexplained;
        } else if (result.verdict != Verdict::Ok) {
            // A row that could not have come in either is not one that was kept.
            change.operation = Operation::Insert;
            std::swap(change.before, change.after);
            if (dry_run_.take(change).verdict != Verdict::Skip) keep(finding, "an exit keeps them from a delete");
        } else {
            const bool is_same_row = comparator_.key_of(result.final) == key_;
            const bool marks = result.write_as == WriteKind::Update || result.write_as == WriteKind::Upsert;
            if (marks && is_same_row) return note_marks(result.final, finding.row);
            if (marks || (!is_same_row && result.has_read_target))
                keep(finding, "an exit may keep them, and its key is not the source's");
        }
        return false;
    }

    [[nodiscard]] std::vector<Value> source_image(Row row) {
        std::vector<Value> image;
        for (const Column& column : source_.columns) image.push_back(column.nullable ? Value::null() : Value());
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            const PlannedColumn* const fill = comparator_.fill_of(index);
            if (fill == nullptr || fill->from != PlannedColumn::From::Source) continue;
            try {
                image[fill->source] = conform(row[index], source_.columns[fill->source], arena_);
            } catch (const Error&) {
                // An exit has made it something that the source's column could not hold.
            }
        }
        return image;
    }

    bool note_marks(Row marked, Row row) {
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            const bool is_stamped = columns_[index].type.is_time() && row[index].has_value();
            if (comparator_.fill_of(index) == nullptr && !is_stamped &&
                comparator_.differs(marked[index], row[index], index))
                mend_[index] = copy_into(arena_, marked[index]);
        }
        return true;
    }

    DryRun& dry_run_;
    const SourceTable& source_;
    Sides& sides_;
    std::string why_extras_may_stay_;
    Findings& findings_;
    const RowComparator& comparator_;
    const TableRule& entry_;
    const std::vector<Column>& columns_;
    bool deletes_pass_exits_ = false;
    std::map<std::size_t, std::unique_ptr<TargetTable>> by_column_;

    std::uint64_t key_ = 0;
    SpiltRow expected_;
    std::vector<Value> mend_;
    Arena arena_;
};

}  // namespace

void pair_rows(DryRun& dry_run, const SourceTable& source, Sides& sides, const std::string& why_extras_may_stay,
               Findings& findings) {
    Pairing pairing(dry_run, source, sides, why_extras_may_stay, findings);
    PartitionedHashes::pair_unequal(sides.expected.hashes, sides.found.hashes(),
                                    [&](Group expected, Group found) { pairing.take(expected, found); });
}

}  // namespace rh::comparison
