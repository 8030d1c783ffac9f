#pragma once

#include <string>
#include <string_view>

/// The text of a YAML file, before it is parsed and after it is written.
namespace rh {

/// A file as UTF-8 with `\n` line ends. It stops reading once it has more than `limit` bytes, so a result that is
/// longer than that is not the whole file. Throws a usage error.
std::string read_yaml_text(const std::string& path, std::uint64_t limit);

/// Throws a usage error for what an editor put in and YAML would misread: tabs or no-break spaces that indent, and
/// control characters.
void check_yaml_text(std::string_view text, const std::string& path);

/// Whether `text` needs no quotes in any position, and cannot be taken for a number, a boolean or null.
bool reads_as_plain_text(std::string_view text);

/// For a value that is read through `Reader::text`, which replaces `${NAME}`.
std::string escape_references(std::string_view text);

/// `text` as a scalar that `Reader::text` reads back the same in any position.
std::string yaml_setting(std::string_view text);

}  // namespace rh
