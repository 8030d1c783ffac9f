#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/point.hpp"
#include "model/table.hpp"

/// A configuration after it has been checked: defaults filled in, paths absolute, `${NAME}` replaced, and what a
/// subscription sets for its tables handed down to them. Each `place` is a `file:line` for messages.
namespace rh {

using Duration = std::chrono::milliseconds;

/// An exit's `params`, as YAML gave them.
struct Param {
    enum class Kind { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    std::string key;   ///< Its name in the map that holds it.
    std::string text;  ///< Of a scalar.
    std::vector<Param> items;
};

enum class OnError { Stop, Skip, ErrorTable, Retry };

struct RetryConfig {
    int attempts = 5;     ///< Tries in all, with the first.
    Duration delay{100};  ///< Doubles after each try.
    OnError then = OnError::Stop;
};

struct IsolationConfig {
    bool process = false;  ///< `isolation: process`.
    Duration timeout{30'000};
    std::uint64_t memory = 0;  ///< Bytes; 0 for no limit.
};

enum class ExitKind { Native, Classic };

struct ExitConfig {
    std::string place;
    std::string name;  ///< Default: the stock name, the function, or the library's stem.
    ExitKind kind = ExitKind::Native;
    std::string stock;
    std::string library;
    std::string function;
    PointSet points = 0;  ///< 0 when not given: a native exit is then called at those that it implements.
    std::vector<std::string> columns;
    Param params;
    bool partial_images = false;
    bool batch_safe = false;
    bool bypass_refresh = false;  ///< `on_refresh: bypass`.
    IsolationConfig isolation;
    std::optional<OnError> on_error;
    std::optional<RetryConfig> retry;
    std::map<std::string, OnError> on_code;
};

enum class MappingKind { Standard, Adaptive, Audit, Summarize, ConsolidateOne, ConsolidateMany };
enum class ApplyMode { Row, Batch, Net };
enum class NewColumns { Stop, Ignore, Add };
enum class OnAbsent { Fail, Default, Fetch };

enum class JournalField {
    Code,
    EntryType,
    Sequence,
    RecordNumber,
    Timestamp,
    Library,
    Object,
    Member,
    CommitId,
    Position,
    Journal,
    System,
    User,
    Job,
    JobUser,
    JobNumber,
    Program,
    SourceId,
    ChangeId,
};

/// One item of a table's `columns:`.
struct ColumnRule {
    enum class Kind { Renamed, Constant, Journal };

    std::string target;
    Kind kind = Kind::Renamed;
    std::string source;
    std::optional<std::string> constant;  ///< Nothing for `{value: null}`.
    JournalField journal = JournalField::Timestamp;
};

struct ConflictRule {
    enum class Kind { None, SourceWins, TargetWins, Largest, Smallest, Exit };

    Kind kind = Kind::None;
    std::string column;
};

/// One item of `accumulate:` or `deduct:`.
struct Sum {
    std::string target;
    std::string source;
    bool deduct = false;
};

/// Each is empty or 0 unless set, and is then worked out from the file or refused as ambiguous.
struct CsvConfig {
    char separator = 0;                    ///< `separator`: one character, or `tab`.
    std::string encoding;                  ///< `encoding`: a name that iconv knows.
    char decimal_mark = 0;                 ///< `decimal_mark`: `.` or `,`.
    std::string date_order;                ///< `date_order`: `ymd`, `dmy` or `mdy`.
    std::optional<std::string> null_text;  ///< `null_text`: an unquoted field that also means NULL.
};

struct RefreshConfig {
    std::string place;
    std::string csv;
    CsvConfig dialect;  ///< Its keys stand beside `csv`.
    std::string url;    ///< `sqlite:PATH` with the path made absolute, or a server's URL.
    std::string query;
};

struct Suppress {
    bool insert = false;
    bool update = false;
    bool remove = false;
    bool clear = false;
};

struct TableConfig {
    std::string place;
    std::string source;                           ///< `schema.table`, `table` or a glob.
    std::string target;                           ///< Empty for the source table's own name.
    std::size_t into = 0;                         ///< Index in the map's `targets`.
    std::optional<std::vector<std::string>> key;  ///< `key: []` says that there is none.
    std::optional<Table> schema;                  ///< Named after `source` unless that is a glob.
    std::vector<Column> add_columns;
    MappingKind mapping = MappingKind::Standard;
    std::optional<ApplyMode> apply;  ///< Nothing where the runtime chooses.
    std::vector<ColumnRule> columns;
    std::vector<std::string> exclude;
    Suppress suppress;
    ConflictRule conflict;
    std::vector<Sum> sums;
    std::string count;
    NewColumns new_columns = NewColumns::Stop;
    OnAbsent on_absent = OnAbsent::Fail;
    bool zero_dates_to_null = false;  ///< `zero_dates: null`; the default is `keep`.
    bool strip_nul = false;           ///< `nul_in_text: strip`; the default is `keep`.
    std::optional<RefreshConfig> refresh;
    OnError on_error = OnError::Stop;
    RetryConfig retry;
    std::vector<ExitConfig> exits;
};

enum class Scope { Map, Burst, Card };
enum class SourceKind { File, Spool, Postgres, Kafka };
enum class Format { Auto, Debezium, Wal2json, Maxwell, Canal, GoldenGate };
enum class OnSuccess { Keep, Delete, Move };
enum class Existing { Refuse, Replace, Keep };

struct SourceConfig {
    std::string place;
    SourceKind kind = SourceKind::File;
    Scope scope = Scope::Map;  ///< The default of PostgreSQL and Kafka is Burst.
    Format format = Format::Auto;
    bool drop_resent = false;
    std::string unavailable_value = "__debezium_unavailable_value";
    std::string date_order;  ///< For wal2json under another date style: `dmy` or `mdy`.

    std::string path;  ///< `-` for standard input.
    std::string pattern = "*";
    OnSuccess on_success = OnSuccess::Keep;
    std::string move_to;

    std::string url;
    std::string publication;
    std::string slot;
    bool initial_refresh = true;
    Existing existing = Existing::Refuse;

    std::string brokers;
    std::vector<std::string> topics;
    std::string group;
    bool start_at_latest = false;
    std::vector<std::pair<std::string, std::string>> options;
};

enum class TargetKind { Sqlite, Postgres, Mariadb };

struct TargetConfig {
    std::string place;
    std::string name = "main";
    TargetKind kind = TargetKind::Sqlite;
    std::string path;  ///< `:memory:` is kept as it is.
    std::string url;
    Scope scope = Scope::Burst;
    bool commit_on_failure = false;
    Duration lock_timeout{5'000};  ///< How long one try waits for another writer.
};

struct BurstConfig {
    enum class Unit { Auto, All, Exact };

    Unit unit = Unit::Auto;
    std::uint64_t fetch_unit = 0;
    std::optional<Duration> latency;
    double rate = 0;  ///< Changes a second; 0 for no cap.
};

struct NotifyConfig {
    enum class Method { Exit, Exit64, ExitEon, Msg };
    enum class Level { Off, Low, Medium, High, Ultra };

    std::string place;
    Method method = Method::Exit;
    Level level = Level::Low;
    std::string library;
    std::string function = "_dynamn";
    std::string string;
    bool stop_on_error = false;  ///< `on_error: stop`; the default is `log`.
    IsolationConfig isolation;
};

/// A subscription, or an item of the top-level `maps:`.
struct MapConfig {
    std::string place;
    std::string name;
    std::string source_id;
    std::optional<SourceConfig> source;  ///< Only a nested map can be without.
    std::vector<TargetConfig> targets;
    std::vector<TableConfig> tables;
    BurstConfig burst;
    OnError on_error = OnError::Stop;  ///< For a record whose table cannot be told.
    RetryConfig retry;
    bool whole_transactions = false;  ///< `error_unit: transaction`.
    std::uint64_t error_limit = 10'000;
    std::optional<std::string> error_key;  ///< The secret itself; empty for `none`.
    std::optional<NotifyConfig> notify;
    Duration stream_lock_timeout{30'000};  ///< How long a second runtime waits for the first.
    Duration patience{20'000};  ///< How long a command that ends tries again after a lock or a lost connection.
};

/// The top-level `limits:`.
struct Limits {
    std::uint64_t record_size = std::uint64_t{64} << 20;
    std::uint64_t nesting = 200;
    std::uint64_t config_size = std::uint64_t{16} << 20;
    std::uint64_t read_ahead = std::uint64_t{64} << 20;
    std::uint64_t run_depth = 16;
};

struct Config {
    std::string path;    ///< As the user typed it, for the commands that messages suggest.
    std::string folder;  ///< Absolute; relative paths of `call.put` start here.
    Limits limits;
    std::vector<MapConfig> subscriptions;
    std::vector<MapConfig> maps;
};

}  // namespace rh
