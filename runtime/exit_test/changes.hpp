#pragma once

#include "exit_test/case.hpp"
#include "schema/catalog.hpp"

namespace rh::exit_test {

/// Turns the steps of one case, in their order, into changes for its table.
class ChangeMaker {
public:
    explicit ChangeMaker(Catalog& catalog) : catalog_(catalog) {}

    /// `step` must outlive the batch.
    void add(const Step& step, Batch& batch);

private:
    Origin next_origin(const Step& step);
    void add_reload(const Step& step, Batch& batch);

    Catalog& catalog_;
    std::uint64_t sequence_ = 0;
};

}  // namespace rh::exit_test
