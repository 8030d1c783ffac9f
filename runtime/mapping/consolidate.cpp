#include "mapping/kinds.hpp"
#include "mapping/rows.hpp"

namespace rh {
namespace {

/// Keeps one source's columns in rows that other sources write to as well.
class Consolidation : public Mapping {
public:
    explicit Consolidation(const MappingParts& parts)
        : rows_(parts),
          table_(parts.table),
          creates_rows_(parts.rule.mapping == MappingKind::ConsolidateOne),
          nulls_(parts.shape.final.columns.size()) {
        for (const auto& [index, planned] : parts.shape.fills) nulls_[index] = Value::null();
        for (const std::size_t index : parts.images.key()) nulls_[index] = Value();
    }

    Written write(const Write& write) override {
        if (deletes(write.kind)) return withdraw(write.old_row);
        if (write.kind != WriteKind::Insert && !rows_.same_key(write.old_row, write.new_row)) {
            // The values move to another row, where one that was not sent would be lost.
            rows_.require_whole(write);
            withdraw(write.old_row);
        }
        if (!creates_rows_)
            return {Written::Kind::Updated, table_.update(rows_.match(write.new_row), write.new_row, Reach::All)};
        if (!rows_.update(write.new_row, write.new_row)) rows_.create(write);
        return {Written::Kind::Merged};
    }

    Written clear(const Change& /*change*/, Arena& /*arena*/) override {
        table_.update(std::vector<Value>(nulls_.size()), nulls_, Reach::All);
        return {Written::Kind::Cleared};
    }

    [[nodiscard]] bool is_atomic() const override { return false; }

private:
    Written withdraw(Row image) {
        const Row key = rows_.match(image);
        withdrawn_ = nulls_;
        for (std::size_t index = 0; index < key.size(); ++index) {
            if (!key[index].is_absent()) withdrawn_[index] = key[index];
        }
        return {Written::Kind::Updated, table_.update(key, withdrawn_, Reach::All), withdrawn_};
    }

    Rows rows_;
    TargetTable& table_;
    bool creates_rows_;
    std::vector<Value> nulls_;  ///< NULL in this source's columns, and absent in all others.
    std::vector<Value> withdrawn_;
};

}  // namespace

std::unique_ptr<Mapping> make_consolidation(const MappingParts& parts) {
    return std::make_unique<Consolidation>(parts);
}

}  // namespace rh
