#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "mapping/kinds.hpp"
#include "mapping/row_copy.hpp"
#include "model/types/conform.hpp"

namespace rh {
namespace {

using Rule = ConflictRule::Kind;

/// The `standard` mapping, looking at the target's row before it writes.
class ConflictSettling : public RowCopy {
public:
    explicit ConflictSettling(const MappingParts& parts)
        : RowCopy(parts),
          winner_(parts.rule.conflict.kind),
          images_(parts.images),
          host_(parts.conflicts),
          compared_(images_.table().find(parts.rule.conflict.column).value_or(0)),
          current_(images_.table().columns.size()) {}

    [[nodiscard]] std::vector<std::size_t> columns_read() const override {
        std::vector<std::size_t> all(current_.size());
        std::iota(all.begin(), all.end(), 0);
        return all;
    }

    WantedWrite first(Write& write) override {
        if (write.kind == WriteKind::Upsert || write.kind == WriteKind::DeleteIfPresent) return RowCopy::first(write);
        const bool inserts = write.kind == WriteKind::Insert;
        const MutableRow finder = inserts ? write.new_row : write.old_row;
        const bool found = rows_.find(finder, current_, write.arena);
        if (inserts ? !found : found && !differs(write)) return RowCopy::first(write);

        const ConflictKind kind = !found    ? ConflictKind::Missing
                                  : inserts ? ConflictKind::Present
                                            : ConflictKind::Differs;
        const Row current = found ? Row(current_) : Row();
        const bool source_won = source_wins(write, kind, current);
        host_.record(kind, source_won, current);
        if (!source_won) return {};
        write.kind = deletes(write.kind) ? WriteKind::DeleteIfPresent : WriteKind::Upsert;
        write.old_row = finder;
        return RowCopy::first(write);
    }

    [[nodiscard]] bool is_atomic() const override { return false; }

private:
    [[nodiscard]] bool differs(const Write& write) const {
        if (write.change.before.empty()) return false;
        return std::any_of(images_.copies().begin(), images_.copies().end(), [&](const ImageMapper::Copy& copy) {
            const Value before = write.old_row[copy.to];
            return !before.is_absent() &&
                   compare(before, current_[copy.to], images_.table().columns[copy.to].type) != 0;
        });
    }

    bool source_wins(const Write& write, ConflictKind kind, Row current) {
        if (winner_ == Rule::Exit) return host_.exit_lets_source_win(kind, current);
        if (winner_ == Rule::SourceWins || winner_ == Rule::TargetWins) return winner_ == Rule::SourceWins;
        if (current.empty()) return true;

        const Column& column = images_.table().columns[compared_];
        const Value incoming =
            write.new_row[compared_].is_absent() ? write.old_row[compared_] : write.new_row[compared_];
        if (incoming.is_absent()) {
            fail(Fault::Row, code::absent,
                 fmt::format("`conflict` compares {}, which the source did not send", column.name),
                 "have the source send whole rows, or choose another rule");
        }
        const int order = compare(incoming, current[compared_], column.type);
        return winner_ == Rule::Largest ? order > 0 : order < 0;
    }

    Rule winner_;
    const ImageMapper& images_;
    ConflictHost& host_;
    std::size_t compared_;
    std::vector<Value> current_;
};

}  // namespace

std::unique_ptr<Mapping> make_conflict_settling(const MappingParts& parts) {
    return std::make_unique<ConflictSettling>(parts);
}

}  // namespace rh
