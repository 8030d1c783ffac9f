#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "exit_host/loader/load.hpp"

namespace rig {

/// `id bigint!` is a column that cannot be NULL. The first column is the key.
rh::Table table_of(const std::string& name, const std::vector<std::string>& columns);

/// `1|a|NULL|-`, the last being absent.
std::string show(rh::Row row);

rh::Param scalars(const std::vector<std::pair<std::string, std::string>>& items);

/// Writes down what it is asked. A statement returns two rows; the table `nowhere` and the statement `BAD` fail.
class FakeServices final : public rh::Services {
public:
    void emit(std::string_view table, std::span<const rh::NamedValue> row, rh::WriteKind kind) override;
    void execute(std::string_view statement, rh::Row parameters) override;
    /// Finds every key but 0, with the two values 7 and `found`.
    std::optional<rh::Row> look_up(std::size_t lookup, rh::Row key) override;
    void expect(std::size_t lookup, rh::Row key) override;
    std::uint64_t sql(std::string_view statement, rh::Row parameters, rh::RowSink* rows) override;
    std::optional<rh::Failure> run(std::string_view pipeline,
                                   std::optional<std::span<const rh::NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override;
    void count(std::string_view counter, std::int64_t amount) override;

    /// All since the last time, joined by `; `.
    std::string take();

private:
    std::vector<std::string> asked_;
};

/// A change with its final images, which are its source images mapped by name.
struct Trip {
    rh::Change change;
    rh::Call call;
};

/// One exit on one table, with no pipeline. Rows are written as `show` prints them.
class Rig {
public:
    explicit Rig(const std::vector<std::string>& columns, const std::vector<std::string>& added = {});

    void load(const std::string& library);
    void create(std::unique_ptr<rh::ExitLibrary> loaded);

    Trip& trip(rh::Operation operation, const std::string& before, const std::string& after);
    Trip& insert(const std::string& after) { return trip(rh::Operation::Insert, "", after); }

    /// `ok`, `skip`, `handled`, or the failure as it is described.
    std::string call(Trip& trip, rh::Point point);
    std::string before(Trip& trip) { return call(trip, trip.call.point); }
    std::string after(Trip& trip) { return call(trip, rh::Point{static_cast<int>(trip.call.point) + 1}); }

    rh::PipelineConfig pipeline;
    rh::TableRule rule;
    rh::ExitConfig config;
    rh::SourceTable source;
    rh::Table target;
    std::optional<rh::ClassicTables> classic;
    FakeServices services;
    std::unique_ptr<rh::ExitLibrary> library;
    std::unique_ptr<rh::Exit> exit;

private:
    rh::Row parse(const std::string& row);
    rh::MutableRow mapped(rh::Row row);

    rh::Arena arena_;
    std::deque<Trip> trips_;
};

/// Collects exits' log lines while it lives.
class LogCapture {
public:
    LogCapture();
    ~LogCapture();
    [[nodiscard]] std::string take() const;
};

}  // namespace rig
