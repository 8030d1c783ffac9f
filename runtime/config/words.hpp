#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include "config/source_config.hpp"
#include "config/table_rule.hpp"

namespace rh {

using Words = std::span<const std::string_view>;

/// How a configuration spells each value of an enumeration, in the order of the values.
template <class Enum>
inline constexpr std::nullptr_t spellings = nullptr;

template <>
inline constexpr std::string_view spellings<OnError>[] = {"stop", "skip", "error_table", "retry"};
template <>
inline constexpr std::string_view spellings<ExitKind>[] = {"native", "classic"};
template <>
inline constexpr std::string_view spellings<MappingKind>[] = {"standard",  "adaptive",        "audit",
                                                              "summarize", "consolidate_one", "consolidate_many"};
template <>
inline constexpr std::string_view spellings<ApplyMode>[] = {"row", "batch", "net"};
template <>
inline constexpr std::string_view spellings<NewColumns>[] = {"stop", "ignore", "add"};
template <>
inline constexpr std::string_view spellings<SchemaChanges>[] = {"stop", "follow"};
template <>
inline constexpr std::string_view spellings<Existing>[] = {"refuse", "replace", "keep"};
template <>
inline constexpr std::string_view spellings<OnAbsent>[] = {"fail", "default", "fetch"};
template <>
inline constexpr std::string_view spellings<BeforeImages>[] = {"auto", "whole", "partial"};
template <>
inline constexpr std::string_view spellings<JournalField>[] = {
    "code",     "entry_type", "sequence", "record_number", "timestamp", "library",        "object",
    "member",   "commit_id",  "position", "journal",       "system",    "user",           "job",
    "job_user", "job_number", "program",  "source_id",     "change_id", "source_position"};
template <>
inline constexpr std::string_view spellings<ConflictRule::Kind>[] = {"none",    "source_wins", "target_wins",
                                                                     "largest", "smallest",    "exit"};
template <>
inline constexpr std::string_view spellings<Scope>[] = {"map", "burst", "card"};
template <>
inline constexpr std::string_view spellings<NameCase>[] = {"keep", "lower", "upper"};
template <>
inline constexpr std::string_view spellings<Triggers>[] = {"auto", "fire", "skip"};
template <>
inline constexpr std::string_view spellings<Format>[] = {"auto",  "debezium",   "wal2json", "maxwell",
                                                         "canal", "goldengate", "flattened"};
template <>
inline constexpr std::string_view spellings<NotifyConfig::Method>[] = {"exit", "exit64", "exit_eon", "msg"};
template <>
inline constexpr std::string_view spellings<NotifyConfig::Level>[] = {"off", "low", "medium", "high", "ultra"};
template <>
inline constexpr std::string_view spellings<Encoding>[] = {"auto", "digits",  "base64", "hex",    "text",
                                                           "days", "seconds", "millis", "micros", "nanos"};

template <class Enum>
concept Spelt = std::is_array_v<decltype(spellings<Enum>)>;

/// The word for a value; NUL-terminated.
template <Spelt Enum>
std::string_view name_of(Enum value) {
    return spellings<Enum>[static_cast<std::size_t>(value)];
}

}  // namespace rh
