#pragma once

#include <rowhook/abi.h>

#include <cstddef>
#include <memory>
#include <string_view>

#include "exit_host/toolkit/json_path.hpp"
#include "model/arena.hpp"
#include "model/value.hpp"

namespace rh::exits {

/// The values that a path has found in a document. All of it lives in the arena of one call.
struct JsonMatches : rh_json_matches {
    struct Place {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::string_view json;  ///< What is to stand there.
    };

    Value document;
    Place* places = nullptr;

    /// The document with its replacements. Every other byte stays, and so do long numbers and the order of members.
    [[nodiscard]] Value edited(Arena& arena) const;
};

/// Finds and replaces values in JSON text. It keeps its buffers from one document to the next.
class JsonEditor {
public:
    JsonEditor();
    ~JsonEditor();
    JsonEditor(const JsonEditor&) = delete;
    JsonEditor& operator=(const JsonEditor&) = delete;

    /// It throws RHDATA for what is not JSON.
    JsonMatches* find(const JsonPath& path, Value document, Arena& arena);
    void replace(JsonMatches& matches, std::size_t index, const rh_json_value& value, Arena& arena);

private:
    struct Buffers;
    std::unique_ptr<Buffers> buffers_;
};

}  // namespace rh::exits
