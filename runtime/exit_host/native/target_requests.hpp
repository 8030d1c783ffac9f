#pragma once

#include <rowhook/abi.h>

#include <span>
#include <string_view>
#include <vector>

#include "ports/exit.hpp"

namespace rh::exits {

class Frame;

/// What one call of an exit asks of the target, passed on to the services in its order.
///
/// A deferred statement waits here, with all that is written after it, until it is known whether its result is read.
/// One that is never read becomes `Services::execute`, which need not wait for the target.
class TargetRequests {
public:
    explicit TargetRequests(Frame& frame) : frame_(frame) {}

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind);
    void execute(std::string_view statement, Row parameters);
    /// Returns the number to give `result`.
    std::size_t defer(std::string_view statement, Row parameters);
    const rh_rows* result(std::size_t deferred);
    const rh_rows* query(std::string_view statement, Row parameters);

    /// Comes before anything else that reads the target.
    void catch_up() {
        if (is_holding()) pass_on(held_.size(), true);
    }
    /// The call has ended, so no more results are read.
    void finish() {
        if (is_holding()) pass_on(held_.size(), false);
    }
    void clear() {
        held_.clear();
        next_ = 0;
    }

private:
    struct Request {
        enum class Kind { Emit, Execute, Deferred };

        Kind kind;
        std::string_view subject;  ///< The table or the statement.
        Row parameters;
        std::span<const NamedValue> row;
        WriteKind write = WriteKind::Insert;
        const rh_rows* result = nullptr;
    };

    [[nodiscard]] bool is_holding() const { return next_ < held_.size(); }
    [[nodiscard]] Services& services() const;
    void hold(Request::Kind kind, std::string_view statement, Row parameters);
    void pass_on(std::size_t end, bool keeps_results);
    const rh_rows* collect(std::string_view statement, Row parameters);

    Frame& frame_;
    std::vector<Request> held_;
    std::size_t next_ = 0;  ///< Those before it have been passed on.
};

}  // namespace rh::exits
