#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "model/change.hpp"
#include "model/identity/schema_change.hpp"
#include "ports/exit.hpp"

/// Exit tests, as a case file states them. Each `place` is a `file:line` for messages.
namespace rh::exit_test {

/// A value that does not know its column's type yet.
struct Cell {
    std::string column;
    Value::Kind kind = Value::Kind::Text;  ///< Absent, Null, Text or Bytes.
    std::string text;

    [[nodiscard]] Value value() const {
        if (kind == Value::Kind::Text) return Value::text(text);
        if (kind == Value::Kind::Bytes) return Value::bytes(text);
        return kind == Value::Kind::Null ? Value::null() : Value();
    }
};

struct CaseRow {
    std::string place;
    std::vector<Cell> cells;
    WriteKind write = WriteKind::Insert;  ///< Of an emitted row.
};

struct TableRows {
    std::string place;
    std::string table;  ///< `MAP/TABLE` for one of a nested map.
    std::vector<CaseRow> rows;
};

struct Expectation {
    std::string place;
    std::optional<std::string> result;
    std::optional<std::string> message;
    std::optional<CaseRow> final;
    std::optional<CaseRow> old_final;
    std::optional<std::vector<std::string>> calls;
    std::optional<std::vector<TableRows>> emitted;     ///< With no table: nothing at all is emitted.
    std::optional<std::vector<TableRows>> emitted_as;  ///< The same for every kind of write, and not only inserts.
    std::vector<TableRows> rows;
    std::map<std::string, std::int64_t> counters;
    std::optional<std::map<std::string, std::string>> puts;
    std::vector<std::string> output;
    std::optional<std::vector<std::string>> events;
    std::optional<std::uint64_t> held;
    std::optional<std::uint64_t> skipped;
    std::optional<std::vector<std::string>> messages;
    std::optional<bool> stopped;
};

/// What a case sets of the journal header.
struct Journal {
    std::optional<std::uint64_t> sequence;
    std::optional<std::int64_t> timestamp;
    std::map<std::string, std::string, std::less<>> texts;
    bool is_partial = false;
};

/// The texts of a journal header that a case can set, by their keys.
constexpr std::pair<std::string_view, const char * Origin::*> journal_texts[] = {
    {"position", &Origin::position},
    {"member", &Origin::member},
    {"commit_id", &Origin::commit_id},
    {"journal", &Origin::journal},
    {"system", &Origin::system},
    {"user", &Origin::user},
    {"job", &Origin::job},
    {"job_user", &Origin::job_user},
    {"job_number", &Origin::job_number},
    {"program", &Origin::program},
    {"source_position", &Origin::source_position}};

/// One change, a whole refresh or snapshot, or the news of a migration.
struct Step {
    enum class Kind { Insert, Update, Delete, Clear, Refresh, Snapshot, SchemaChange };

    std::string place;
    Kind kind = Kind::Insert;
    std::optional<CaseRow> before;
    std::optional<CaseRow> after;
    bool has_placeholder = false;
    std::vector<CaseRow> rows;  ///< Of a refresh or a snapshot.
    Journal journal;
    std::optional<Expectation> expect;
    SchemaChange schema_change;
    bool fails = false;  ///< The target refuses it, once its exits have been called.
    /// It is part of a `transaction` or a `burst`, whose `expect` is with the last part.
    bool is_in_burst = false;
    bool ends_transaction = true;
    bool ends_burst = true;
};

/// An event for a notify exit, with the fields that the case gives it.
struct Event {
    std::string name;
    std::map<std::string, std::uint64_t, std::less<>> numbers;
    std::map<std::string, std::string, std::less<>> texts;
};

struct Script {
    std::string place;
    std::string sql;
};

struct Case {
    std::string name;
    std::string place;
    /// One subscription, with the table under test as its one rule, or with none where only events are sent.
    std::shared_ptr<const Config> config;
    std::vector<Script> setup;
    std::vector<TableRows> given;
    std::vector<Step> steps;
    std::vector<Event> events;
    std::optional<Expectation> expect;

    [[nodiscard]] const PipelineConfig& pipeline() const { return config->subscriptions.front(); }
    [[nodiscard]] bool has_burst() const {
        return std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.is_in_burst; });
    }
};

}  // namespace rh::exit_test
