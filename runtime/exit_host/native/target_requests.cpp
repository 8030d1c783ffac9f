#include "exit_host/native/target_requests.hpp"

#include <string>

#include "exit_host/native/exit_setup_view.hpp"
#include "model/types/conform.hpp"

namespace rh::exits {
namespace {

/// Keeps the rows of a statement until the call ends.
class RowCollector final : public RowSink {
public:
    explicit RowCollector(Frame& frame) : frame_(frame) {}

    void columns(std::span<const std::string> names) override {
        for (const std::string& name : names) table_.columns.push_back({name, {.kind = TypeKind::Other}});
    }

    void row(Row values) override { rows_.push_back(view_of(copy_row_with_text(values, frame_.scratch()))); }

    [[nodiscard]] const rh_rows* result(std::uint64_t affected) const {
        Arena& arena = frame_.scratch();
        const rh_table* table = view_of(table_, arena);
        auto* images = arena.make_array<rh_image>(rows_.size());
        for (std::size_t i = 0; i < rows_.size(); ++i) images[i] = {&frame_, table, rows_[i]};
        auto* rows = arena.make_array<rh_rows>(1);
        *rows = {sizeof(rh_rows), affected, rows_.size(), images, table};
        return rows;
    }

private:
    Frame& frame_;
    Table table_;
    std::vector<const rh_value*> rows_;
};

}  // namespace

Services& TargetRequests::services() const {
    return *frame_.pipeline_call().services;
}

void TargetRequests::emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) {
    if (!is_holding()) return services().emit(table, row, kind);
    Arena& arena = frame_.scratch();
    auto* kept = arena.make_array<NamedValue>(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) kept[i] = {arena.copy(row[i].name), copy_into(arena, row[i].value)};
    held_.push_back(
        {.kind = Request::Kind::Emit, .subject = arena.copy(table), .row = {kept, row.size()}, .write = kind});
}

void TargetRequests::execute(std::string_view statement, Row parameters) {
    if (!is_holding()) return services().execute(statement, parameters);
    hold(Request::Kind::Execute, statement, parameters);
}

std::size_t TargetRequests::defer(std::string_view statement, Row parameters) {
    hold(Request::Kind::Deferred, statement, parameters);
    // Nothing can be queued ahead of a change's turn.
    if (frame_.shows_upcoming()) catch_up();
    return held_.size() - 1;
}

const rh_rows* TargetRequests::result(std::size_t deferred) {
    if (deferred >= held_.size() || held_[deferred].kind != Request::Kind::Deferred)
        fail_misuse("the exit reads the result of a statement that is not of this call");
    if (held_[deferred].result == nullptr) {
        frame_.throw_failure();
        pass_on(deferred + 1, true);
    }
    return held_[deferred].result;
}

const rh_rows* TargetRequests::query(std::string_view statement, Row parameters) {
    catch_up();
    return collect(statement, parameters);
}

void TargetRequests::hold(Request::Kind kind, std::string_view statement, Row parameters) {
    held_.push_back({kind, frame_.scratch().copy(statement), copy_row_with_text(parameters, frame_.scratch())});
}

void TargetRequests::pass_on(std::size_t end, bool keeps_results) {
    try {
        for (; next_ < end; ++next_) {
            Request& request = held_[next_];
            if (request.kind == Request::Kind::Emit) {
                services().emit(request.subject, request.row, request.write);
            } else if (request.kind == Request::Kind::Deferred && keeps_results) {
                request.result = collect(request.subject, request.parameters);
            } else {
                services().execute(request.subject, request.parameters);
            }
        }
    } catch (...) {
        // An exit that had waited would not have come to the rest.
        next_ = held_.size();
        throw;
    }
}

const rh_rows* TargetRequests::collect(std::string_view statement, Row parameters) {
    RowCollector rows(frame_);
    return rows.result(services().sql(statement, parameters, &rows));
}

}  // namespace rh::exits
