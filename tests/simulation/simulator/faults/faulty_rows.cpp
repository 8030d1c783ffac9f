#include "faults/faulty_rows.hpp"

#include <utility>

namespace sim {
namespace {

class FaultyRows final : public rh::RefreshRows {
public:
    FaultyRows(std::unique_ptr<rh::RefreshRows> rows, Faults& faults, Flaw flaw)
        : rows_(std::move(rows)), dice_(faults.dice().fork()), failure_(faults.for_reading()), flaw_(flaw) {}

    [[nodiscard]] const rh::SourceTable& table() const override { return rows_->table(); }
    [[nodiscard]] std::optional<double> progress() const override { return rows_->progress(); }

    bool read(rh::Batch& batch) override {
        const std::size_t before = batch.changes.size();
        const bool has_more = rows_->read(batch);
        if (!failure_) return has_more;
        batch.changes.resize(dice_.between(before, batch.changes.size()));
        if (flaw_ == Flaw::ShortLoad) return false;
        throw rh::Error(*failure_);
    }

private:
    std::unique_ptr<rh::RefreshRows> rows_;
    Dice dice_;
    std::optional<rh::Failure> failure_;
    Flaw flaw_;
};

}  // namespace

std::unique_ptr<rh::RefreshRows> with_faults(std::unique_ptr<rh::RefreshRows> rows, Faults& faults, Flaw flaw) {
    return std::make_unique<FaultyRows>(std::move(rows), faults, flaw);
}

}  // namespace sim
