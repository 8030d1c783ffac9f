#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Writes one history of changes as each capture tool would.
namespace script {

enum class Format { Debezium, Wal2json1, Wal2json2, Maxwell, Canal, GoldenGate };

inline const std::vector<Format> all_formats{Format::Debezium, Format::Wal2json1, Format::Wal2json2,
                                             Format::Maxwell,  Format::Canal,     Format::GoldenGate};

std::string name_of(Format format);

std::vector<std::string> split(std::string_view text, std::string_view separator);

/// `columns` are such as `id bigint, note text`. The result is the value of an entry's `schema`.
std::string definition(std::string_view columns, std::string_view key = "id");

/// `changes` are such as `I 1|a; U 1|a > 1|NULL; D 1|~; T`, where `~` is a value that is not sent and an image can be
/// `none`. Each is a transaction of its own on the table `shop.t`, unless it starts as `other:I` does. They are
/// numbered from `first`, which gives their ids, positions and seconds after 2023-11-14 22:13:20.
std::string write(Format format, std::string_view columns, std::string_view changes, int first = 1);

}  // namespace script
