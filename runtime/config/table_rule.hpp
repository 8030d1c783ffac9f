#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/exit_config.hpp"
#include "config/name_case.hpp"
#include "model/table.hpp"

namespace rh {

enum class MappingKind { Standard, Adaptive, Audit, Summarize, ConsolidateOne, ConsolidateMany };
enum class ApplyMode { Row, Batch, Net };
enum class NewColumns { Stop, Ignore, Add };
enum class SchemaChanges { Stop, Follow };
enum class Existing { Refuse, Replace, Keep };
enum class OnAbsent { Fail, Default, Fetch };
enum class BeforeImages { Auto, Whole, Partial };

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
    SourcePosition,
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
    CsvConfig dialect;   ///< Its keys stand beside `csv`.
    std::string url;     ///< `sqlite:PATH` with the path made absolute, or a server's URL.
    std::string family;  ///< Of the driver that `url` leads to.
    std::string query;
};

struct Suppress {
    bool insert = false;
    bool update = false;
    bool remove = false;
    bool clear = false;
};

/// One item of `tables:`: which source tables it takes, and how they are written.
struct TableRule {
    std::string place;
    std::string source;               ///< `schema.table`, `table` or a glob.
    std::vector<std::string> except;  ///< Names and globs of the tables that a glob leaves out.
    std::string target;    ///< Empty for the source table's own name. A `*` stands for that, or for its schema.
    std::size_t into = 0;  ///< Index in the pipeline's `targets`.
    NameCase name_case = NameCase::Keep;          ///< That target's.
    std::vector<std::string> routes;              ///< Other tables of that target, to which an exit can send a write.
    std::optional<std::vector<std::string>> key;  ///< `key: []` says that there is none.
    std::optional<Table> schema;                  ///< Named after `source` unless that is a glob.
    std::vector<Column> add_columns;
    MappingKind mapping = MappingKind::Standard;
    std::optional<ApplyMode> apply;  ///< Nothing where the runtime chooses.
    std::vector<ColumnRule> columns;
    std::vector<std::string> exclude;
    std::vector<std::string> clear;  ///< Source columns, or globs of them, that may be copied as they are.
    Suppress suppress;
    ConflictRule conflict;
    std::vector<Sum> sums;
    std::string count;
    NewColumns new_columns = NewColumns::Stop;
    bool sets_new_columns = false;  ///< If not, that follows from `schema_changes`.
    SchemaChanges schema_changes = SchemaChanges::Stop;
    bool keeps_dropped_partitions = false;  ///< `dropped_partitions: keep`; the default is `remove`.
    OnAbsent on_absent = OnAbsent::Fail;
    BeforeImages before_images = BeforeImages::Auto;
    bool zero_dates_to_null = false;  ///< `zero_dates: null`; the default is `keep`.
    bool strip_nul = false;           ///< `nul_in_text: strip`; the default is `keep`.
    std::vector<std::string> round;   ///< Columns, by their name on either side, whose values may be rounded.
    std::optional<RefreshConfig> refresh;
    std::optional<Existing> existing;  ///< Nothing where the source's setting holds.
    OnError on_error = OnError::Stop;
    RetryConfig retry;
    std::vector<ExitConfig> exits;
};

}  // namespace rh
