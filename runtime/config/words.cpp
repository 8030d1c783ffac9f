#include "config/words.hpp"

namespace rh {

Words words_of(OnError) {
    static constexpr std::string_view words[] = {"stop", "skip", "error_table", "retry"};
    return words;
}

Words words_of(ExitKind) {
    static constexpr std::string_view words[] = {"native", "classic"};
    return words;
}

Words words_of(MappingKind) {
    static constexpr std::string_view words[] = {"standard",  "adaptive",        "audit",
                                                 "summarize", "consolidate_one", "consolidate_many"};
    return words;
}

Words words_of(ApplyMode) {
    static constexpr std::string_view words[] = {"row", "batch", "net"};
    return words;
}

Words words_of(NewColumns) {
    static constexpr std::string_view words[] = {"stop", "ignore", "add"};
    return words;
}

Words words_of(OnAbsent) {
    static constexpr std::string_view words[] = {"fail", "default", "fetch"};
    return words;
}

Words words_of(JournalField) {
    static constexpr std::string_view words[] = {"code",       "entry_type", "sequence",  "record_number", "timestamp",
                                                 "library",    "object",     "member",    "commit_id",     "position",
                                                 "journal",    "system",     "user",      "job",           "job_user",
                                                 "job_number", "program",    "source_id", "change_id"};
    return words;
}

Words words_of(ConflictRule::Kind) {
    static constexpr std::string_view words[] = {"none", "source_wins", "target_wins", "largest", "smallest", "exit"};
    return words;
}

Words words_of(Scope) {
    static constexpr std::string_view words[] = {"map", "burst", "card"};
    return words;
}

Words words_of(SourceKind) {
    static constexpr std::string_view words[] = {"file", "spool", "postgres", "kafka"};
    return words;
}

Words words_of(Format) {
    static constexpr std::string_view words[] = {"auto", "debezium", "wal2json", "maxwell", "canal", "goldengate"};
    return words;
}

Words words_of(OnSuccess) {
    static constexpr std::string_view words[] = {"keep", "delete", "move"};
    return words;
}

Words words_of(Existing) {
    static constexpr std::string_view words[] = {"refuse", "replace", "keep"};
    return words;
}

Words words_of(TargetKind) {
    static constexpr std::string_view words[] = {"sqlite", "postgres", "mariadb"};
    return words;
}

Words words_of(NotifyConfig::Method) {
    static constexpr std::string_view words[] = {"exit", "exit64", "exit_eon", "msg"};
    return words;
}

Words words_of(NotifyConfig::Level) {
    static constexpr std::string_view words[] = {"off", "low", "medium", "high", "ultra"};
    return words;
}

Words words_of(Encoding) {
    static constexpr std::string_view words[] = {"auto", "digits",  "base64", "hex",    "text",
                                                 "days", "seconds", "millis", "micros", "nanos"};
    return words;
}

}  // namespace rh
