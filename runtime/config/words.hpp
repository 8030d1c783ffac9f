#pragma once

#include <span>
#include <string_view>

#include "config/source_config.hpp"
#include "config/table_rule.hpp"

namespace rh {

using Words = std::span<const std::string_view>;

/// How a configuration spells each value of an enumeration, in the order of the values.
Words words_of(OnError);
Words words_of(ExitKind);
Words words_of(MappingKind);
Words words_of(ApplyMode);
Words words_of(NewColumns);
Words words_of(OnAbsent);
Words words_of(JournalField);
Words words_of(ConflictRule::Kind);
Words words_of(Scope);
Words words_of(SourceKind);
Words words_of(Format);
Words words_of(OnSuccess);
Words words_of(Existing);
Words words_of(TargetKind);
Words words_of(NotifyConfig::Method);
Words words_of(NotifyConfig::Level);
Words words_of(Encoding);

/// The word for a value; NUL-terminated.
template <class Enum>
requires requires(Enum value) {
    words_of(value);
}
std::string_view name_of(Enum value) {
    return words_of(value)[static_cast<std::size_t>(value)];
}

}  // namespace rh
