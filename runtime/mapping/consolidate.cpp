#include <utility>

#include "mapping/kinds.hpp"
#include "mapping/rows.hpp"

namespace rh {
namespace {

/// Keeps one source's columns in rows that other sources write to as well.
class Consolidation : public Mapping {
public:
    explicit Consolidation(const MappingParts& parts)
        : rows_(parts),
          creates_rows_(parts.rule.mapping == MappingKind::ConsolidateOne),
          nulls_(parts.shape.final.columns.size()),
          every_row_(nulls_.size()) {
        for (const auto& [index, planned] : parts.shape.fills) nulls_[index] = Value::null();
        for (const std::size_t index : parts.images.key()) nulls_[index] = Value();
    }

    WantedWrite first(Write& write) override {
        if (deletes(write.kind)) return withdraw(write.old_row);
        is_moving_ = write.kind != WriteKind::Insert && !rows_.same_key(write.old_row, write.new_row);
        if (!is_moving_) return fill(write.new_row);
        // The values move to another row, where one that was not sent would be lost.
        rows_.require_whole(write);
        WantedWrite withdrawal = withdraw(write.old_row);
        withdrawal.is_last = false;
        return withdrawal;
    }

    WantedWrite next(Write& write, std::uint64_t rows) override {
        if (std::exchange(is_moving_, false)) return fill(write.new_row);
        rows_.is_one(rows);
        return rows_.create(write, {Written::Kind::Merged});
    }

    WantedWrite clear(const Change& /*change*/, Arena& /*arena*/) override {
        return update_of_all(every_row_, nulls_, {Written::Kind::Cleared});
    }

    [[nodiscard]] bool is_atomic() const override { return false; }

private:
    WantedWrite fill(Row image) {
        return creates_rows_ ? rows_.update(image, image, {Written::Kind::Merged})
                             : update_of_all(rows_.match(image), image, {Written::Kind::Updated});
    }

    WantedWrite withdraw(Row image) {
        const Row key = rows_.match(image);
        withdrawn_ = nulls_;
        for (std::size_t index = 0; index < key.size(); ++index) {
            if (!key[index].is_absent()) withdrawn_[index] = key[index];
        }
        return update_of_all(key, withdrawn_, {Written::Kind::Updated, 0, withdrawn_});
    }

    Rows rows_;
    bool creates_rows_;
    bool is_moving_ = false;
    std::vector<Value> nulls_;  ///< NULL in this source's columns, and absent in all others.
    std::vector<Value> every_row_;
    std::vector<Value> withdrawn_;
};

}  // namespace

std::unique_ptr<Mapping> make_consolidation(const MappingParts& parts) {
    return std::make_unique<Consolidation>(parts);
}

}  // namespace rh
