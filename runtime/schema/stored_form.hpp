#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "formats/values/raw_change.hpp"
#include "support/json_writer.hpp"

/// The pieces of a stored change, which formats/stored_change.cpp reads back.
namespace rh::stored {

constexpr int version = 1;

/// In the order of the enumerations.
constexpr std::array<std::string_view, 6> operations{"insert", "update",        "delete",
                                                     "clear",  "refresh_begin", "refresh_end"};
constexpr std::array<std::string_view, 3> deliveries{"streamed", "snapshot", "refresh"};

constexpr std::array<std::pair<std::string_view, const char * Origin::*>, 12> origin_strings{{
    {"part", &Origin::part},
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
    {"source_position", &Origin::source_position},
}};

/// The version, operation, table and origin of `change`.
JsonObject head(const Change& change);

/// Adds the members that let a change stand without the definitions of its day.
void add_definition(JsonObject& out, std::span<const Column> columns, std::span<const std::string> key,
                    bool has_placeholder);

/// Adds a value so that its kind and every bit come back: what JSON lacks is an object that names its kind.
void add_value(JsonObject& out, std::string_view name, Value value);

/// Adds the fields that are not absent; nothing where there is no image.
void add_image(JsonObject& out, std::string_view name, const RawImage& image);

/// A change whose values were given by name and refused.
std::string given_row(const Change& change, const RawImage& before, const RawImage& after);

/// A line of a file that cannot be read apart from that file, so that a replay can only repeat its `failure`.
std::string whole_line(const Change& change, std::string_view line, const Failure& failure);

}  // namespace rh::stored
